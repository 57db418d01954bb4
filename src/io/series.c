#include "io/series.h"

#include "io/file.h"

#include <string.h>
#include <sys/stat.h>

#define ROOT "/VTKHDF"
#define STEPS ROOT "/Steps"
#define TIMES STEPS "/Values"
#define POINT_DATA ROOT "/PointData/"
/* Readers ignore what lies outside their root. */
#define STEP_NUMBERS "/steps"

enum { CHUNK_POINTS = 1 << 21, LIST_CHUNK = 256, METADATA_BYTES = 1 << 15 };

typedef struct series_file {
    stn_series *series;
    const stn_program *program;
    stn_h5 h5;
    stn_text name;
    stn_sampler sampler;
} series_file;

/* The attributes that give VTKHDF's version, and place the image in space. */
typedef struct geometry {
    int64_t version[2], extent[6];
    double origin[3], spacing[3], direction[9];
} geometry;

static geometry geometry_of(const stn_series *series)
{
    const stn_sampling *sampling = &series->sampling;
    /* Some releases of VTK cannot read an image that is flat in y alone, so that one is stored flat
     * in z, and turned. */
    const bool turned = sampling->count[1] == 1 && sampling->count[2] > 1;
    geometry image = {.version = {2, 0},
                      .direction = {1, 0, 0, 0, !turned, -turned, 0, turned, !turned}};
    for (int axis = 0; axis < 3; axis++) {
        const int stored = turned && axis > 0 ? 3 - axis : axis;
        const double spacing = series->units->spacing[axis];
        image.origin[axis] = series->units->origin[axis] + (double)sampling->start[axis] * spacing;
        image.spacing[stored] = (double)sampling->stride[axis] * spacing;
        image.extent[2 * stored + 1] = sampling->count[axis] - 1;
    }
    return image;
}

static series_file file_of(stn_series *series, stn_engine *engine)
{
    return (series_file){.series = series,
                         .program = stn_engine_plan(engine)->program,
                         .sampler = {engine, 0, series->sampling}};
}

static stn_bulk array_bulk(series_file *file, int array)
{
    const int64_t *count = file->series->sampling.count;
    file->sampler.array = array;
    stn_bulk bulk = stn_sampler_bulk(
        &file->sampler,
        stn_h5_join(&file->h5, &file->name, POINT_DATA, file->program->arrays[array].name),
        1U | (count[1] > 1 ? 2U : 0) | (count[2] > 1 ? 4U : 0));
    bulk.in_series = true;
    bulk.entry = file->series->count;
    return bulk;
}

/* Chunks are of nearly equal size, since HDF5 stores the last ones whole. Gives the points that
 * those of one snapshot take. */
static int64_t choose_chunk(const int64_t count[3], int64_t chunk[3])
{
    const stn_slabs slabs = stn_slabs_of(stn_box_of(count), CHUNK_POINTS);
    int64_t stored = 1;
    for (int axis = 0; axis < 3; axis++) {
        chunk[axis] = stn_ceil_div(count[axis], stn_max(slabs.counts[axis], 1));
        stored *= chunk[axis] * slabs.counts[axis];
    }
    return stored;
}

int64_t stn_series_bytes(const stn_series *series, const stn_program *program)
{
    int64_t chunk[3], bytes = METADATA_BYTES;
    const int64_t data =
        choose_chunk(series->sampling.count, chunk) * (int64_t)stn_real_bytes(program->precision);
    for (int array = 0; array < program->array_count; array++)
        bytes += series->arrays[array] ? data + data / 4096 + METADATA_BYTES : 0;
    return bytes;
}

static void add_array(series_file *file, int array)
{
    const stn_bulk bulk = array_bulk(file, array);
    stn_bulk piece = bulk;
    choose_chunk(bulk.grid, piece.grid);
    stn_h5_shape chunk = stn_bulk_shape(&piece);
    chunk.extents[0] = 1;
    stn_h5_add_dataset(&file->h5, bulk.dataset, stn_h5_real(bulk.precision), stn_bulk_shape(&bulk),
                       chunk.extents);
}

static void create(series_file *file, stn_error *error)
{
    const char *path = file->series->path;
    stn_h5 *h5 = &file->h5;
    stn_draft draft = {0};
    stn_draft_begin(&draft, path, stn_series_bytes(file->series, file->program), error);
    stn_h5_open(h5, draft.path, path, STN_H5_CREATE, NULL, error);
    const geometry image = geometry_of(file->series);
    stn_h5_add_group(h5, ROOT);
    stn_h5_set_attribute(h5, ROOT, "Version", H5T_NATIVE_INT64, 2, image.version);
    stn_h5_set_text(h5, ROOT, "Type", "ImageData");
    stn_h5_set_attribute(h5, ROOT, "WholeExtent", H5T_NATIVE_INT64, 6, image.extent);
    stn_h5_set_attribute(h5, ROOT, "Origin", H5T_NATIVE_DOUBLE, 3, image.origin);
    stn_h5_set_attribute(h5, ROOT, "Spacing", H5T_NATIVE_DOUBLE, 3, image.spacing);
    stn_h5_set_attribute(h5, ROOT, "Direction", H5T_NATIVE_DOUBLE, 9, image.direction);
    stn_h5_add_group(h5, STEPS);
    stn_h5_set_int(h5, STEPS, "NSteps", 0);
    const hsize_t chunk = LIST_CHUNK;
    stn_h5_add_dataset(h5, TIMES, H5T_NATIVE_DOUBLE, (stn_h5_shape){1, {0}}, &chunk);
    stn_h5_add_dataset(h5, STEP_NUMBERS, H5T_NATIVE_INT64, (stn_h5_shape){1, {0}}, &chunk);
    stn_h5_add_group(h5, POINT_DATA);
    for (int array = 0; array < file->program->array_count; array++)
        if (file->series->arrays[array])
            add_array(file, array);
    if (stn_h5_close(h5) == STN_OK)
        stn_draft_publish(&draft, false, error);
    stn_draft_discard(&draft);
}

static bool same_numbers(const double *a, const double *b, int count)
{
    for (int at = 0; at < count; at++)
        if (a[at] != b[at])
            return false;
    return true;
}

static bool is_same_series(series_file *file)
{
    stn_h5 *h5 = &file->h5;
    const geometry image = geometry_of(file->series);
    geometry saved = {0};
    stn_h5_get_attribute(h5, ROOT, "WholeExtent", H5T_NATIVE_INT64, 6, saved.extent);
    stn_h5_get_attribute(h5, ROOT, "Origin", H5T_NATIVE_DOUBLE, 3, saved.origin);
    stn_h5_get_attribute(h5, ROOT, "Spacing", H5T_NATIVE_DOUBLE, 3, saved.spacing);
    stn_h5_get_attribute(h5, ROOT, "Direction", H5T_NATIVE_DOUBLE, 9, saved.direction);
    stn_h5_get_attribute(h5, ROOT, "Version", H5T_NATIVE_INT64, 2, saved.version);
    bool same = memcmp(image.version, saved.version, sizeof saved.version) == 0 &&
                same_numbers(image.direction, saved.direction, 9) &&
                memcmp(image.extent, saved.extent, sizeof saved.extent) == 0 &&
                same_numbers(image.origin, saved.origin, 3) &&
                same_numbers(image.spacing, saved.spacing, 3);
    for (int array = 0; array < file->program->array_count; array++)
        same = same &&
               stn_h5_exists(h5, array_bulk(file, array).dataset) == file->series->arrays[array];
    return same;
}

/* Gives how many snapshots come before `step`, or -1 if the file cannot be continued. */
static int64_t count_earlier(series_file *file, int64_t step, stn_error *error)
{
    stn_h5 *h5 = &file->h5;
    stn_error reading = {0};
    stn_h5_open(h5, file->series->path, file->series->path, STN_H5_READ, NULL, &reading);
    int64_t count = is_same_series(file) ? stn_h5_get_int(h5, STEPS, "NSteps") : -1;
    for (int64_t number = 0; count > 0 && stn_h5_good(h5); count--) {
        stn_h5_move_row(h5, STEP_NUMBERS, (hsize_t)count - 1, H5T_NATIVE_INT64, &number);
        if (number < step)
            break;
    }
    if (stn_h5_close(h5) == STN_ERR_NOMEM)
        stn_fail_memory(error);
    h5->error = error;
    return reading.status == STN_OK ? count : -1;
}

/* Gives every list `length` entries, of which readers see the series' count. */
static void resize(series_file *file, int64_t length)
{
    stn_h5 *h5 = &file->h5;
    stn_h5_set_int(h5, STEPS, "NSteps", file->series->count);
    stn_h5_resize(h5, TIMES, (hsize_t)length);
    stn_h5_resize(h5, STEP_NUMBERS, (hsize_t)length);
    for (int array = 0; array < file->program->array_count; array++)
        if (file->series->arrays[array])
            stn_h5_resize(h5, array_bulk(file, array).dataset, (hsize_t)length);
}

static bool resume_file(series_file *file, int64_t step, const stn_listener *listener,
                        stn_error *error)
{
    const char *path = file->series->path;
    const int64_t count = count_earlier(file, step, error);
    if (count < 0) {
        if (error->status == STN_OK && stn_file_set_aside(path, error) == STN_OK)
            stn_warn(listener,
                     "%s is damaged or holds other snapshots; it is now %s" STN_PREVIOUS_SUFFIX
                     ", and a new series begins",
                     path, path);
        return false;
    }
    file->series->count = count;
    stn_h5_open(&file->h5, path, path, STN_H5_UPDATE, NULL, error);
    resize(file, count);
    stn_h5_close(&file->h5);
    return true;
}

stn_status stn_series_open(stn_series *series, bool resume, stn_comm *comm, stn_engine *engine,
                           const stn_listener *listener, stn_error *error)
{
    series_file file = file_of(series, engine);
    series->count = 0;
    if (comm->rank == 0 && !(resume && stn_file_exists(series->path) &&
                             resume_file(&file, stn_engine_state(engine)->step, listener, error)))
        create(&file, error);
    stn_text_free(&file.name);
    comm->ops->max(comm, &series->count, 1, error);
    return stn_agree(comm, error);
}

/* On rank 0. */
static void make_room(series_file *file, const stn_engine *engine, stn_error *error)
{
    const stn_series *series = file->series;
    struct stat facts;
    if (stat(series->path, &facts) != 0)
        stn_file_fail(series->path, error);
    else
        stn_file_reserve(series->path, series->path, facts.st_size,
                         stn_series_bytes(series, file->program), error);
    int64_t step = stn_engine_state(engine)->step;
    double time;
    stn_time_now(series->units, engine, &time);
    stn_h5_open(&file->h5, series->path, series->path, STN_H5_UPDATE, NULL, error);
    resize(file, series->count + 1);
    stn_h5_move_row(&file->h5, TIMES, (hsize_t)series->count, H5T_NATIVE_DOUBLE, &time);
    stn_h5_move_row(&file->h5, STEP_NUMBERS, (hsize_t)series->count, H5T_NATIVE_INT64, &step);
    stn_h5_close(&file->h5);
}

stn_status stn_series_append(stn_series *series, stn_comm *comm, stn_engine *engine,
                             stn_error *error)
{
    series_file file = file_of(series, engine);
    if (comm->rank == 0)
        make_room(&file, engine, error);

    stn_agree(comm, error);
    stn_h5_open(&file.h5, series->path, series->path, STN_H5_UPDATE, comm, error);
    for (int array = 0; array < file.program->array_count; array++) {
        if (!series->arrays[array])
            continue;
        const stn_bulk bulk = array_bulk(&file, array);
        stn_bulk_move(&file.h5, comm, &bulk, NULL);
    }
    if (stn_h5_close(&file.h5) == STN_OK && comm->rank == 0) {
        stn_h5_open(&file.h5, series->path, series->path, STN_H5_UPDATE, NULL, error);
        stn_h5_set_int(&file.h5, STEPS, "NSteps", series->count + 1);
        stn_h5_close(&file.h5);
    }
    stn_text_free(&file.name);
    if (stn_agree(comm, error) == STN_OK)
        series->count++;
    return error->status;
}
