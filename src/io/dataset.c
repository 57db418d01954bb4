/* Finding and reading one array of a file. */
#include "io/input.h"

#include "io/lzf.h"

static void check_filters(stn_h5 *h5, hid_t creation, const char *path)
{
    const int count = (int)STN_H5_TRY(h5, H5Pget_nfilters(creation));
    for (int at = 0; stn_h5_good(h5) && at < count; at++) {
        char name[64] = "";
        unsigned flags, configuration;
        size_t parameters = 0;
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)at, &flags, &parameters,
                                                   NULL, sizeof name, name, &configuration);
        if (!stn_h5_ok(h5, filter) || H5Zfilter_avail(filter) > 0)
            continue;
        if (filter == STN_LZF_FILTER)
            stn_h5_ok(h5, stn_lzf_register());
        else
            stn_error_record(h5->error, STN_ERR_INPUT,
                             "%s: %s is compressed with filter %d (%s), which this HDF5 lacks; "
                             "set HDF5_PLUGIN_PATH, or write it with gzip",
                             h5->name, path, filter, name);
    }
}

static void inspect_storage(stn_h5 *h5, hid_t id, stn_dataset *dataset)
{
    const char *path = stn_text_get(&dataset->path);
    const hid_t type = STN_H5_TRY(h5, H5Dget_type(id));
    const hid_t kind = STN_H5_TRY(h5, H5Tget_class(type));
    /* h5py writes booleans as an enumeration. */
    if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM)
        stn_error_record(h5->error, STN_ERR_INPUT,
                         "%s: %s does not hold real numbers; store it as floats or integers",
                         h5->name, path);
    stn_h5_release(h5, type);
    const hid_t creation = STN_H5_TRY(h5, H5Dget_create_plist(id));
    check_filters(h5, creation, path);
    dataset->contiguous = STN_H5_TRY(h5, H5Pget_layout(creation)) == H5D_CONTIGUOUS;
    stn_h5_release(h5, creation);
}

static void inspect_shape(stn_h5 *h5, stn_dataset *dataset)
{
    const char *path = stn_text_get(&dataset->path);
    const stn_h5_shape shape = stn_h5_get_shape(h5, path);
    if (shape.rank < 1 || shape.rank > 3) {
        stn_error_record(h5->error, STN_ERR_INPUT, "%s: %s has %d axes, and an array has 1, 2 or 3",
                         h5->name, path, shape.rank);
        return;
    }
    dataset->dims = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
        dataset->extents[axis] = (int64_t)shape.extents[shape.rank - 1 - axis];
        if (dataset->extents[axis] < 1)
            stn_error_record(h5->error, STN_ERR_INPUT, "%s: %s is empty", h5->name, path);
    }
}

/* Gives a negative id if there is nothing there, or a group. */
static hid_t open_if_dataset(stn_h5 *h5, const char *path)
{
    if (!stn_h5_exists(h5, path))
        return H5I_INVALID_HID;
    const hid_t id = STN_H5_TRY(h5, H5Oopen(h5->file, path, H5P_DEFAULT));
    if (STN_H5_TRY(h5, H5Iget_type(id)) == H5I_DATASET)
        return id;
    stn_h5_release(h5, id);
    return H5I_INVALID_HID;
}

void stn_dataset_find(stn_h5 *h5, const char *name, stn_dataset *dataset)
{
    *dataset = (stn_dataset){.extents = {1, 1, 1}};
    hid_t id = H5I_INVALID_HID;
    if (name[0] != '/') {
        /* An array may itself be called "fields". */
        id = open_if_dataset(h5, "/fields");
        const bool grouped = id < 0;
        stn_h5_release(h5, id);
        id = grouped ? open_if_dataset(h5, stn_h5_join(h5, &dataset->path, "/fields/", name))
                     : H5I_INVALID_HID;
    }
    if (id < 0)
        id = open_if_dataset(h5, stn_h5_join(h5, &dataset->path, name[0] == '/' ? "" : "/", name));
    if (id < 0)
        return;
    inspect_shape(h5, dataset);
    inspect_storage(h5, id, dataset);
    stn_h5_release(h5, id);
}

void stn_dataset_free(stn_dataset *dataset)
{
    stn_text_free(&dataset->path);
}

stn_status stn_dataset_read(stn_h5 *h5, stn_comm *comm, const stn_dataset *dataset, stn_bulk bulk,
                            uint64_t *checksum)
{
    bulk.dataset = stn_text_get(&dataset->path);
    bulk.axes = stn_first_axes(dataset->dims);
    for (int axis = 0; axis < 3; axis++)
        bulk.grid[axis] = dataset->extents[axis];
    return stn_bulk_move(h5, comm, &bulk, checksum);
}

typedef struct destination {
    stn_engine *engine;
    int array;
} destination;

static stn_status store(void *context, stn_view slab, stn_error *error)
{
    const destination *to = context;
    return stn_engine_write(to->engine, to->array, slab, error);
}

stn_status stn_dataset_load(stn_h5 *h5, stn_comm *comm, const stn_dataset *dataset,
                            stn_engine *engine, int array, uint64_t *checksum)
{
    destination to = {engine, array};
    const stn_bulk bulk = {.precision = stn_engine_plan(engine)->program->precision,
                           .box = stn_own_box(engine),
                           /* A chunk is unpacked whole, so whole rows would only touch more. */
                           .tiles = dataset->contiguous,
                           .handle = store,
                           .context = &to};
    const stn_status status = stn_dataset_read(h5, comm, dataset, bulk, checksum);
    stn_engine_changed(engine, array);
    return status;
}
