/* Finds the cells of each source and receiver that lie on this rank, and gives them memory. */
#include "engine/probes.h"

#include "base/memory.h"
#include "halo/halo.h"
#include "tune/layout.h"

#include <string.h>

enum { WINDOW_BYTES = 16 << 20, MOST_ROWS = 1024 };

/* Adds a tap for each place in `box` where a global cell appears: a periodic halo repeats it. */
static bool add_images(const stn_plan *plan, stn_box box, const int64_t cell[3], stn_tap tap,
                       stn_taps *taps)
{
    int64_t first[3], period[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = cell[axis] - plan->domain.offset[axis];
        period[axis] = INT64_MAX / 2;
        if (plan->program->periodic[axis]) {
            period[axis] = plan->domain.grid[axis];
            first[axis] -= stn_floor_div(first[axis] - box.lo[axis], period[axis]) * period[axis];
        }
        if (first[axis] < box.lo[axis])
            return true;
    }
    for (tap.point[2] = first[2]; tap.point[2] < box.hi[2]; tap.point[2] += period[2])
        for (tap.point[1] = first[1]; tap.point[1] < box.hi[1]; tap.point[1] += period[1])
            for (tap.point[0] = first[0]; tap.point[0] < box.hi[0]; tap.point[0] += period[0]) {
                if (!STN_GROW(taps->items, taps->count))
                    return false;
                taps->items[taps->count++] = tap;
            }
    return true;
}

static int compare_order(const void *a, const void *b)
{
    const stn_tap *left = a, *right = b;
    return (left->order > right->order) - (left->order < right->order);
}

static int compare_cells(const void *a, const void *b)
{
    const stn_tap *left = a, *right = b;
    if (left->array != right->array)
        return left->array - right->array;
    for (int axis = 2; axis >= 0; axis--)
        if (left->point[axis] != right->point[axis])
            return left->point[axis] < right->point[axis] ? -1 : 1;
    return 0;
}

/* Numbers the different cells, and lists them in `points`. */
static void number_cells(stn_taps *taps, int64_t *points)
{
    qsort(taps->items, (size_t)taps->count, sizeof *taps->items, compare_cells);
    for (stn_tap *tap = taps->items; tap < taps->items + taps->count; tap++) {
        stn_cells *cells = &taps->cells[tap->array];
        if (tap == taps->items || compare_cells(tap, tap - 1) != 0) {
            for (int axis = 0; axis < 3; axis++) {
                const int64_t at = points[3 * taps->cell_count + axis] = tap->point[axis];
                cells->bounds.lo[axis] = cells->count ? stn_min(cells->bounds.lo[axis], at) : at;
                cells->bounds.hi[axis] =
                    cells->count ? stn_max(cells->bounds.hi[axis], at + 1) : at + 1;
            }
            cells->count++;
            taps->cell_count++;
        }
        tap->column = cells->count - 1;
    }
    qsort(taps->items, (size_t)taps->count, sizeof *taps->items, compare_order);
}

static size_t points_bytes(const stn_taps *taps)
{
    return 3 * (size_t)taps->cell_count * sizeof(int64_t);
}

static stn_status find_taps(const stn_plan *plan, stn_device *device, const stn_probe *probes,
                            int64_t count, stn_box box, stn_taps *taps, stn_error *error)
{
    stn_tap tap = {0};
    for (tap.probe = 0; tap.probe < count && !plan->domain.idle; tap.probe++) {
        const stn_probe *probe = &probes[tap.probe];
        tap.array = probe->array;
        for (int n = 0; n < probe->cell_count; n++, tap.order++) {
            tap.weight = probe->weights[n];
            if (!add_images(plan, box, probe->cells + 3 * (size_t)n, tap, taps))
                return stn_fail_memory(error);
        }
    }
    if (!taps->count)
        return STN_OK;
    int64_t *points = STN_NEW(int64_t, 3 * taps->count);
    if (!points)
        return stn_fail_memory(error);
    number_cells(taps, points);
    void *memory = NULL;
    if (device->ops->allocate(device, points_bytes(taps), &memory, error) == STN_OK &&
        device->ops->upload(device, STN_QUEUE_MAIN, memory, points, points_bytes(taps), error) ==
            STN_OK)
        device->ops->wait(device, STN_QUEUE_MAIN, error);
    taps->points = memory;
    free(points);
    return error->status;
}

static size_t values_bytes(const stn_probes *probes, int64_t cells)
{
    return (size_t)(probes->rows * cells) *
           stn_real_bytes(probes->setup->request.program->precision);
}

static stn_status allocate_values(const stn_probes *probes, stn_taps *taps, stn_error *error)
{
    if (!taps->count)
        return STN_OK;
    stn_device *device = probes->setup->device;
    const size_t bytes = values_bytes(probes, taps->cell_count);
    void *values = NULL, *staged = NULL;
    if (device->ops->allocate(device, bytes, &values, error) == STN_OK)
        device->ops->allocate_staging(device, bytes, &staged, error);
    taps->values = values;
    taps->staged = staged;
    for (int64_t array = 0, before = 0; array < STN_MAX_ARRAYS && staged; array++) {
        taps->cells[array].points = taps->points + 3 * before;
        taps->cells[array].values = taps->values + values_bytes(probes, before);
        before += taps->cells[array].count;
    }
    return error->status;
}

/* Collective. Learns which receivers are shared, and the most cells that any rank has. `facts` has
 * an entry for each receiver and one more. */
static int64_t share_receivers(stn_probes *probes, const stn_plan *plan, int64_t *facts,
                               stn_error *error)
{
    const stn_engine_setup *setup = probes->setup;
    for (int64_t n = 0; n < probes->receivers.count; n++)
        facts[probes->receivers.items[n].probe]++;
    for (int64_t n = 0; n < setup->receiver_count; n++) {
        const stn_probe *receiver = &setup->receivers[n];
        facts[n] = facts[n] > 0 && facts[n] < receiver->cell_count;
        int64_t first[3] = {0};
        for (int axis = 0; axis < 3; axis++)
            first[axis] =
                (receiver->cell_count ? receiver->cells[axis] : 0) - plan->domain.offset[axis];
        probes->traces[n].kept = stn_box_holds(stn_box_of(plan->domain.extents), first);
    }
    facts[setup->receiver_count] = probes->sources.cell_count + probes->receivers.cell_count;
    setup->comm->ops->max(setup->comm, facts, (size_t)setup->receiver_count + 1, error);
    for (int64_t n = 0; n < setup->receiver_count; n++)
        probes->traces[n].straddler = facts[n] ? probes->straddler_count++ : -1;
    return facts[setup->receiver_count];
}

stn_status stn_probes_create(const stn_engine_setup *setup, const stn_plan *plan,
                             stn_probes *probes, stn_error *error)
{
    *probes = (stn_probes){.setup = setup};
    if (!setup->source_count && !setup->receiver_count)
        return STN_OK;
    int64_t width[STN_FACES];
    for (int face = 0; face < STN_FACES; face++)
        width[face] = plan->halo_depth > 1 ? stn_ghost_width(plan, face / 2, plan->halo_depth) : 0;
    if (find_taps(plan, setup->device, setup->sources, setup->source_count,
                  stn_halo_box(&plan->domain, width), &probes->sources, error) == STN_OK)
        find_taps(plan, setup->device, setup->receivers, setup->receiver_count,
                  stn_box_of(plan->domain.extents), &probes->receivers, error);
    int64_t *facts = STN_NEW(int64_t, setup->receiver_count + 1);
    probes->traces = STN_NEW(stn_trace, setup->receiver_count);
    probes->scratch = STN_NEW(double, stn_max(probes->sources.count, probes->receivers.count));
    if (!facts || !probes->traces || !probes->scratch)
        stn_fail_memory(error);
    if (stn_agree(setup->comm, error) == STN_OK && facts && probes->traces) {
        const int64_t cells = share_receivers(probes, plan, facts, error);
        const int64_t row_bytes = 1 + cells * (int64_t)sizeof(double) +
                                  probes->straddler_count * (int64_t)sizeof(stn_total);
        probes->rows = stn_round_up(stn_max(stn_min(WINDOW_BYTES / row_bytes, MOST_ROWS), 1),
                                    plan->halo_depth);
        probes->partials = STN_NEW(stn_total, probes->rows * probes->straddler_count);
        if (!probes->partials)
            stn_fail_memory(error);
        else if (allocate_values(probes, &probes->sources, error) == STN_OK)
            allocate_values(probes, &probes->receivers, error);
        stn_agree(setup->comm, error);
    }
    free(facts);
    return error->status;
}

static void free_taps(const stn_probes *probes, stn_taps *taps)
{
    stn_device *device = probes->setup->device;
    if (taps->points) {
        device->ops->release(device, taps->points, points_bytes(taps));
        device->ops->release(device, taps->values, values_bytes(probes, taps->cell_count));
        device->ops->release_staging(device, taps->staged);
    }
    free(taps->items);
}

void stn_probes_free(stn_probes *probes)
{
    if (!probes->setup)
        return;
    free_taps(probes, &probes->sources);
    free_taps(probes, &probes->receivers);
    for (int64_t n = 0; probes->traces && n < probes->setup->receiver_count; n++)
        free(probes->traces[n].samples);
    free(probes->traces);
    free(probes->partials);
    free(probes->scratch);
    memset(probes, 0, sizeof *probes);
}
