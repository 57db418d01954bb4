/* Pictures as a seismologist reads them: time or depth downwards, clipped to show weak events. */
#include "wave/gather.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PIXELS = 2048 };
static const double unclipped_share = 0.99;

typedef struct drawing {
    double *values;
    int64_t width, height;
    const char *title, *x_label, *y_label;
    double edges[4];
} drawing;

/* The magnitude that most values stay within, to 1 part in 8; but at least a thousandth of the
 * greatest, since a wave may fill little of the picture. */
static double clip_level(const double *values, int64_t count)
{
    double peak = 0;
    for (int64_t at = 0; at < count; at++)
        peak = fmax(peak, fabs(values[at]));
    double level = peak;
    while (level > 1e-3 * peak) {
        int64_t within = 0;
        for (int64_t at = 0; at < count; at++)
            within += fabs(values[at]) <= 0.875 * level;
        if ((double)within < unclipped_share * (double)count)
            break;
        level *= 0.875;
    }
    return peak > 0 ? level : 1;
}

static void draw(const stn_app *app, const char *path, const drawing *picture, stn_fault *fault)
{
    if (!picture->values) {
        stn_fault_record(fault, STN_EXIT_FAILED, "out of memory for %s", path);
        return;
    }
    const double level = clip_level(picture->values, picture->width * picture->height);
    if (stn_sim_write_picture(app->sim, path, picture->values, picture->width, picture->height,
                              picture->title, picture->x_label, picture->y_label, picture->edges,
                              (double[]){-level, level}) != STN_OK)
        stn_fault_record(fault, STN_EXIT_FAILED, "%s", stn_sim_message(app->sim));
}

/* Whether x alone tells the receivers apart, in even steps. */
static bool evenly_along_x(const stn_stations *receivers)
{
    const stn_station *items = receivers->items;
    const double step = receivers->count > 1 ? items[1].position[0] - items[0].position[0] : 0;
    for (int64_t at = 2; at < receivers->count; at++)
        if (fabs(items[at].position[0] - items[at - 1].position[0] - step) > 0.01 * fabs(step))
            return false;
    return step != 0;
}

void stn_gather_draw(const stn_app *app, const char *path, const stn_shot *shot,
                     const double *traces, stn_fault *fault)
{
    const int64_t count = shot->receivers.count, samples = shot->timing.samples;
    const int64_t across = (count - 1) / MAX_PIXELS + 1, down = (samples - 1) / MAX_PIXELS + 1;
    drawing picture = {.width = (count - 1) / across + 1,
                       .height = (samples - 1) / down + 1,
                       .title = "shot gather",
                       .x_label = "receiver",
                       .y_label = "time (s)"};
    const int64_t last = (picture.width - 1) * across;
    picture.edges[0] = 1;
    picture.edges[1] = (double)last + 1;
    picture.edges[3] = (double)((picture.height - 1) * down) * shot->timing.interval;
    if (evenly_along_x(&shot->receivers)) {
        picture.x_label = "x (m)";
        picture.edges[0] = shot->receivers.items[0].position[0];
        picture.edges[1] = shot->receivers.items[last].position[0];
    }
    picture.values = calloc((size_t)(picture.width * picture.height), sizeof *picture.values);
    for (int64_t x = 0; picture.values && x < picture.width; x++)
        for (int64_t y = 0; y < picture.height; y++)
            picture.values[y * picture.width + x] = traces[x * across * samples + y * down];
    draw(app, path, &picture, fault);
    free(picture.values);
}

/* The plane of the model to draw: it lies across `axis`, which is 2 for the whole of a 2D model. */
typedef struct plane {
    int axis;
    int64_t index;
} plane;

static int choose_plane(const stn_app *app, const stn_shot *shot, plane *chosen)
{
    const stn_wave_model *model = &shot->model;
    const char *text = stn_app_flag(app, "picture-slice");
    *chosen = (plane){2, 0};
    if (model->dims == 2)
        return text ? stn_app_refuse(app, "--picture-slice applies only to a 3D model") : 0;
    if (!text) {
        const double y = shot->sources.items[0].position[1];
        *chosen = (plane){1, llround((y - model->origin[1]) / model->spacing[1])};
        return STN_EXIT_DONE;
    }
    char *end = NULL;
    if (*text >= 'x' && *text <= 'z' && text[1] == '=')
        *chosen = (plane){*text - 'x', strtoll(text + 2, &end, 10)};
    if (!end || end == text + 2 || *end || chosen->index < 0 ||
        chosen->index >= model->extents[chosen->axis])
        return stn_app_refuse(app,
                              "--picture-slice %s: give an axis and an index of the model, "
                              "such as y=%" PRId64,
                              text, model->extents[1] / 2);
    return STN_EXIT_DONE;
}

int stn_wave_check_picture(const stn_app *app, const stn_shot *shot)
{
    if (stn_app_flag(app, "picture-slice") && !stn_app_flag(app, "picture"))
        return stn_app_refuse(app, "--picture-slice needs --picture PATH");
    plane chosen;
    return choose_plane(app, shot, &chosen);
}

/* Sets all but the values and the title, and gives the plane's box in the grid. */
static stn_wave_slab frame_plane(const stn_shot *shot, plane chosen, drawing *picture)
{
    const stn_wave_model *model = &shot->model;
    const char *labels[3] = {"x (m)", model->dims == 3 ? "y (m)" : "depth (m)", "depth (m)"};
    const int shown[2] = {chosen.axis == 0 ? 1 : 0, chosen.axis == 2 ? 1 : 2};
    stn_wave_slab box = {{0}, {1, 1, 1}};
    box.offset[chosen.axis] = chosen.index + shot->grid.corner[chosen.axis];
    for (int side = 0; side < 2; side++) {
        const int axis = shown[side];
        const int64_t skipped = shot->grid.corner[axis] < 0; /* a free surface is not stored */
        box.offset[axis] = shot->grid.corner[axis] + skipped;
        box.extents[axis] = model->extents[axis] - skipped;
        picture->edges[2 * side] = model->origin[axis] + (double)skipped * model->spacing[axis];
        picture->edges[2 * side + 1] = model->origin[axis] + stn_model_span(model, axis);
    }
    picture->x_label = labels[shown[0]];
    picture->y_label = labels[shown[1]];
    picture->width = box.extents[shown[0]];
    picture->height = box.extents[shown[1]];
    return box;
}

int stn_wave_draw_picture(const stn_app *app, const stn_shot *shot)
{
    const char *path = stn_app_flag(app, "picture");
    plane chosen;
    if (!path || choose_plane(app, shot, &chosen))
        return STN_EXIT_DONE;
    char title[64];
    snprintf(title, sizeof title, "pressure at %.4g s",
             (double)shot->timing.steps * shot->timing.dt);
    drawing picture = {.title = title};
    stn_wave_slab box = frame_plane(shot, chosen, &picture);
    if (app->rank == 0)
        picture.values = calloc((size_t)stn_wave_slab_points(&box), sizeof *picture.values);
    /* The plane of a free surface stays 0. */
    if (!picture.values || box.offset[chosen.axis] < 0)
        box = (stn_wave_slab){{0}, {0}};
    const int status =
        stn_app_check(app, stn_sim_read_array(app->sim, "pressure", box.offset, box.extents,
                                              STN_TYPE_DOUBLE, picture.values));
    stn_fault fault = {0};
    if (!status && app->rank == 0)
        draw(app, path, &picture, &fault);
    free(picture.values);
    return status ? status : stn_app_agree(app, &fault);
}
