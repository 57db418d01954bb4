/* The discretisation: order, time step, absorbing layers and the length of the record. */
#include "wave/shot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const double default_share_of_limit = 0.9;
static const double sponge_wavelengths = 2.5;
static const double tolerated_velocity_error = 0.01;
enum { PML_CELLS = 20, MIN_SPONGE_CELLS = 20, MAX_LAYER_CELLS = 1000 };

/* The squared wavenumber, in radians a cell, that d2 of this order sees in a wave of `wavenumber`.
 */
static double d2_response(int order, double wavenumber)
{
    const int reach = order / 2;
    double ratio = 1, sum = 0;
    for (int m = 1; m <= reach; m++) {
        ratio *= (double)(reach - m + 1) / (reach + m);
        sum += (m % 2 ? 4 : -4) * ratio / (m * m) * (1 - cos(m * wavenumber));
    }
    return sum;
}

static double points_needed_in_a_wavelength(int order)
{
    double wavenumber = M_PI;
    while (sqrt(d2_response(order, wavenumber)) < (1 - tolerated_velocity_error) * wavenumber)
        wavenumber *= 0.995;
    return 2 * M_PI / wavenumber;
}

/* Down to two digits, which from 10 microseconds on is a whole number of them, as SEG-Y needs. */
static double round_step(double dt)
{
    const double power = pow(10, 1 - floor(log10(dt)));
    return floor(dt * power) / power;
}

int stn_wave_choose_step(const stn_app *app, stn_shot *shot)
{
    const stn_wave_model *model = &shot->model;
    stn_wave_timing *timing = &shot->timing;
    int order = 8;
    int status = stn_app_whole(app, "order", 2, 16, &order);
    if (status)
        return status;
    if (order % 2)
        return stn_app_refuse(app, "--order must be even, not %d", order);
    shot->grid.order = order;

    double inverse_squares = 0;
    for (int axis = 0; axis < model->dims; axis++)
        inverse_squares += pow(model->spacing[axis], -2);
    timing->limit = 2 / (model->fastest * sqrt(d2_response(order, M_PI) * inverse_squares));
    timing->dt = round_step(default_share_of_limit * timing->limit);
    if (!isnormal(timing->dt))
        return stn_app_refuse(app, "no time step suits this spacing and velocity; check the units");
    status = stn_app_positive(app, "time-step", &timing->dt);
    if (!status && timing->dt > timing->limit)
        return stn_app_refuse(
            app,
            "--time-step %g is unstable: at %g m/s the CFL limit is %.4g s. Give a "
            "shorter step, or none",
            timing->dt, model->fastest, timing->limit);
    timing->exact = true;
    return status ? status
                  : stn_app_either(app, "time-dispersion", "keep", "remove", &timing->exact);
}

static void warn_of_dispersion(const stn_app *app, const stn_shot *shot)
{
    const stn_wave_model *model = &shot->model;
    const double wavelength = model->slowest / shot->wavelet.high;
    const double needed = points_needed_in_a_wavelength(shot->grid.order);
    double coarsest = 0;
    for (int axis = 0; axis < model->dims; axis++)
        coarsest = fmax(coarsest, model->spacing[axis]);
    if (wavelength < needed * coarsest)
        stn_app_warn(app,
                     "only %.2g points per wavelength (%g m/s at %.3g Hz), where order %d needs "
                     "%.2g, so the waves will disperse. Use a spacing of %.2g m or less, a lower "
                     "frequency%s",
                     wavelength / coarsest, model->slowest, shot->wavelet.high, shot->grid.order,
                     needed, round_step(wavelength / needed),
                     shot->grid.order < 16 ? " or a higher --order" : "");
}

/* Whether the echo from some layer meets it at over 45 degrees. A sponge turns a wave round about a
 * quarter of the way in. */
static bool grazes(const stn_shot *shot, const double *from, const double *to, double thickness)
{
    const stn_wave_model *model = &shot->model;
    for (int axis = 0; axis < model->dims; axis++) {
        const int one = (axis + 1) % 3, other = (axis + 2) % 3;
        const double along = hypot(to[one] - from[one], to[other] - from[other]);
        const double to_low = from[axis] + to[axis] - 2 * model->origin[axis];
        const double to_high = 2 * stn_model_span(model, axis) - to_low;
        const bool open_top = shot->grid.free_surface && axis == model->dims - 1;
        if (along > (open_top ? to_high : fmin(to_low, to_high)) + thickness / 2)
            return true;
    }
    return false;
}

static bool survey_grazes(const stn_shot *shot, double thickness)
{
    for (int64_t source = 0; source < shot->sources.count; source++)
        for (int64_t receiver = 0; receiver < shot->receivers.count; receiver++)
            if (grazes(shot, shot->sources.items[source].position,
                       shot->receivers.items[receiver].position, thickness))
                return true;
    return false;
}

/* A PML is cheap enough to take unasked only in 2D. */
static int choose_absorber(const stn_app *app, stn_shot *shot, double sponge_cells)
{
    if (stn_app_flag(app, "absorber") || stn_app_flag(app, "absorber-cells"))
        return stn_app_either(app, "absorber", "sponge", "pml", &shot->grid.pml);
    if (!survey_grazes(shot, sponge_cells * shot->grid.finest))
        return STN_EXIT_DONE;
    shot->grid.pml = shot->model.dims == 2;
    if (!shot->grid.pml)
        stn_app_warn(app,
                     "waves to some receivers graze the sponge, which then reflects over 1%% of "
                     "them. --absorber pml does not, but is slower; --absorber sponge accepts it");
    return STN_EXIT_DONE;
}

static int choose_layer(const stn_app *app, stn_shot *shot)
{
    stn_wave_grid *grid = &shot->grid;
    const double wavelength = shot->model.fastest / shot->wavelet.dominant / grid->finest;
    if (wavelength < 2)
        return stn_app_refuse(
            app,
            "at %g m/s and %.3g Hz a wavelength spans %.2g cells, too few to hold a wave; "
            "check that the units are m/s, Hz and m",
            shot->model.fastest, shot->wavelet.dominant, wavelength);
    double cells = fmax(ceil(sponge_wavelengths * wavelength), MIN_SPONGE_CELLS);
    int status = choose_absorber(app, shot, cells);
    if (grid->pml) {
        cells = 0;
        for (int axis = 0; axis < shot->model.dims; axis++)
            cells = fmax(cells, floor(PML_CELLS * shot->model.spacing[axis] / grid->finest));
    }
    if (status)
        return status;
    if (cells > MAX_LAYER_CELLS && !stn_app_flag(app, "absorber-cells"))
        return stn_app_refuse(
            app,
            "a wavelength spans %.3g cells, and the absorbing layer would need %.3g; "
            "check the units, or give --absorber pml or --absorber-cells",
            wavelength, cells);
    grid->layer = (int)fmin(cells, MAX_LAYER_CELLS);
    status = stn_app_whole(app, "absorber-cells", 0, MAX_LAYER_CELLS, &grid->layer);
    grid->pml = grid->pml && grid->layer > 0;
    return status;
}

static void warn_of_silence(const stn_app *app, const stn_shot *shot, const stn_stations *stations,
                            const char *kind)
{
    const int down = shot->model.dims - 1;
    for (int64_t at = 0; at < stations->count; at++)
        if (stations->items[at].position[down] == shot->model.origin[down]) {
            stn_app_warn(app,
                         "%s %" PRId64 " is on the free surface, where the pressure is always "
                         "0; put it deeper",
                         kind, at + 1);
            return;
        }
}

int stn_wave_choose_grid(const stn_app *app, stn_shot *shot)
{
    const stn_wave_model *model = &shot->model;
    stn_wave_grid *grid = &shot->grid;
    grid->free_surface = stn_app_flag(app, "free-surface");
    grid->finest = INFINITY;
    for (int axis = 0; axis < model->dims; axis++)
        grid->finest = fmin(grid->finest, model->spacing[axis]);
    const int status = choose_layer(app, shot);
    if (status)
        return status;

    grid->extents[2] = 1;
    for (int axis = 0; axis < model->dims; axis++) {
        const int64_t cells =
            (int64_t)ceil((double)grid->layer * (grid->finest / model->spacing[axis]));
        grid->corner[axis] = grid->free_surface && axis == model->dims - 1 ? -1 : cells;
        grid->extents[axis] = grid->corner[axis] + model->extents[axis] + cells;
    }
    warn_of_dispersion(app, shot);
    if (grid->free_surface) {
        warn_of_silence(app, shot, &shot->sources, "source");
        warn_of_silence(app, shot, &shot->receivers, "receiver");
    }
    return STN_EXIT_DONE;
}

/* About the time that a wave takes from corner to corner. */
static double default_duration(const stn_shot *shot)
{
    const stn_wave_model *model = &shot->model;
    double diagonal = 0;
    for (int axis = 0; axis < model->dims; axis++)
        diagonal = hypot(diagonal, stn_model_span(model, axis));
    return 2 * diagonal / (model->slowest + model->fastest) + stn_wavelet_end(&shot->wavelet);
}

int stn_wave_choose_record(const stn_app *app, stn_shot *shot)
{
    const double slack = 1e-6; /* of a step or a sample, for rounding */
    const double most = 2e9;   /* a trace is sent with an int for its length */
    stn_wave_timing *timing = &shot->timing;
    const char *steps = stn_app_flag(app, "steps"); /* the library has checked it */
    if (steps && stn_app_flag(app, "time"))
        return stn_app_refuse(app, "give --time or --steps, not both");
    double duration = steps ? strtod(steps, NULL) * timing->dt : default_duration(shot);
    timing->interval = timing->dt;
    int status = stn_app_positive(app, "time", &duration);
    if (!status)
        status = stn_app_positive(app, "sample-interval", &timing->interval);
    if (status)
        return status;
    if (duration > most * fmin(timing->dt, timing->interval))
        return stn_app_refuse(app, "%g s is over %g steps or samples; check the units", duration,
                              most);
    if (timing->interval > timing->dt && timing->interval * shot->wavelet.dominant > 0.5)
        return stn_app_refuse(app,
                              "--sample-interval %g s cannot record a wavelet of %.3g Hz; it is in "
                              "seconds, as in 0.002",
                              timing->interval, shot->wavelet.dominant);
    const double onset = shot->wavelet.delay + shot->wavelet.start;
    if (stn_app_flag(app, "time") && onset > duration)
        stn_app_warn(app,
                     "the wavelet comes at %g s, after the record has ended; --delay and --time "
                     "are in seconds",
                     onset);
    timing->steps = (int64_t)ceil(duration / timing->dt - slack);
    timing->samples = (int64_t)(duration / timing->interval + slack) + 1;
    return STN_EXIT_DONE;
}
