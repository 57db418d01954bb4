#include "decomp/boxes.h"

#include "base/memory.h"

#include <inttypes.h>

typedef struct survey {
    const stn_decomp_request *request;
    const stn_box *boxes;
    stn_decomp decomp; /* with the places numbered x first */
} survey;

static int compare_cuts(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Cuts wherever a box starts or ends. */
static bool find_cuts(survey *state, int axis)
{
    stn_decomp *decomp = &state->decomp;
    int64_t *cuts = decomp->cuts[axis] = STN_NEW(int64_t, 2 * (size_t)state->request->ranks + 2);
    if (!cuts)
        return false;
    size_t count = 2;
    cuts[1] = decomp->grid[axis];
    for (const stn_box *box = state->boxes; box < state->boxes + state->request->ranks; box++)
        if (!stn_box_empty(*box)) {
            cuts[count++] = box->lo[axis];
            cuts[count++] = box->hi[axis];
        }
    qsort(cuts, count, sizeof *cuts, compare_cuts);
    int pieces = 0;
    decomp->thinnest[axis] = decomp->grid[axis];
    for (size_t n = 1; n < count; n++) {
        const int64_t width = cuts[n] - cuts[pieces];
        if (width == 0)
            continue;
        cuts[++pieces] = cuts[n];
        decomp->thinnest[axis] = stn_min(decomp->thinnest[axis], width);
        decomp->thickest[axis] = stn_max(decomp->thickest[axis], width);
    }
    decomp->ranks[axis] = decomp->brick[axis] = pieces;
    return true;
}

static stn_status find_grid(survey *state, stn_error *error)
{
    const stn_decomp_request *request = state->request;
    for (int axis = 0; axis < 3; axis++) {
        state->decomp.grid[axis] = request->grid[axis];
        state->decomp.periodic[axis] = request->periodic[axis];
        for (int rank = 0; rank < request->ranks; rank++) {
            const stn_box box = state->boxes[rank];
            if (stn_box_empty(box))
                continue;
            const int64_t most = axis >= request->dims ? 1
                                 : request->grid[axis] ? request->grid[axis]
                                                       : INT64_MAX;
            if (box.lo[axis] < 0 || box.hi[axis] > most)
                return stn_fail(error, STN_ERR_INPUT,
                                "the box of rank %d runs from %" PRId64 " to %" PRId64 " along %c, "
                                "outside the grid; offsets count from 0 and leave out ghosts",
                                rank, box.lo[axis], box.hi[axis] - 1, "xyz"[axis]);
            state->decomp.grid[axis] = stn_max(state->decomp.grid[axis], box.hi[axis]);
        }
        if (state->decomp.grid[axis] == 0)
            return stn_fail(error, STN_ERR_INPUT,
                            "every rank's box is empty; give extents of at least 1, also for an "
                            "axis that the program does not have");
        if (!find_cuts(state, axis))
            return stn_fail_memory(error);
    }
    return STN_OK;
}

/* Runs only on the way to an error, since it compares every pair. */
static stn_status explain(const survey *state, stn_error *error)
{
    double points = 0;
    for (int rank = 0; rank < state->request->ranks; rank++) {
        points += (double)stn_box_points(state->boxes[rank]);
        for (int other = 0; other < rank; other++) {
            const stn_box both = stn_box_intersect(state->boxes[rank], state->boxes[other]);
            if (!stn_box_empty(both))
                return stn_fail(error, STN_ERR_INPUT,
                                "the boxes of ranks %d and %d overlap at (%" PRId64 ", %" PRId64
                                ", %" PRId64 "); give each point to one rank, and leave out ghosts",
                                other, rank, both.lo[0], both.lo[1], both.lo[2]);
        }
    }
    const int64_t *grid = state->decomp.grid;
    const double missing = (double)grid[0] * (double)grid[1] * (double)grid[2] - points;
    if (missing > 0)
        return stn_fail(error, STN_ERR_INPUT,
                        "the boxes leave a hole: %.0f points of the grid %s belong to no rank; "
                        "give each point to one",
                        missing, stn_show_extents(grid, state->request->dims).text);
    return stn_fail(
        error, STN_ERR_INPUT,
        "the boxes do not line up: a face of one touches several others; make every cut "
        "run through the whole grid, as in a Cartesian process grid");
}

/* The place that a box fills exactly, or -1. */
static int place_of(const stn_decomp *decomp, stn_box box)
{
    int place = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t *cut = bsearch(&box.lo[axis], decomp->cuts[axis], (size_t)decomp->ranks[axis],
                                     sizeof(int64_t), compare_cuts);
        if (!cut || cut[1] != box.hi[axis])
            return -1;
        place = place * decomp->ranks[axis] + (int)(cut - decomp->cuts[axis]);
    }
    return place;
}

static stn_status find_owners(survey *state, stn_error *error)
{
    stn_decomp *decomp = &state->decomp;
    for (int rank = 0; rank < state->request->ranks; rank++)
        decomp->active += !stn_box_empty(state->boxes[rank]);
    if ((double)decomp->ranks[0] * decomp->ranks[1] * decomp->ranks[2] != decomp->active)
        return explain(state, error);
    decomp->owners = STN_NEW(int, decomp->active);
    decomp->places = STN_NEW(int, state->request->ranks);
    if (!decomp->owners || !decomp->places)
        return stn_fail_memory(error);
    for (int place = 0; place < decomp->active; place++)
        decomp->owners[place] = STN_NO_RANK;
    for (int rank = 0; rank < state->request->ranks; rank++) {
        decomp->places[rank] = decomp->active;
        if (stn_box_empty(state->boxes[rank]))
            continue;
        const int place = decomp->places[rank] = place_of(decomp, state->boxes[rank]);
        if (place < 0 || decomp->owners[place] != STN_NO_RANK)
            return explain(state, error);
        decomp->owners[place] = rank;
    }
    const int64_t *least = state->request->least;
    for (int axis = 0; axis < 3; axis++)
        if (decomp->ranks[axis] > 1 && decomp->thinnest[axis] < least[axis])
            return stn_fail(error, STN_ERR_INPUT,
                            "a box is only %" PRId64
                            " cells thick along %c, but the program needs %" PRId64
                            "; make it thicker",
                            decomp->thinnest[axis], "xyz"[axis], least[axis]);
    return STN_OK;
}

stn_status stn_decomp_from_boxes(const stn_decomp_request *request, const stn_box *boxes,
                                 stn_decomp *decomp, stn_error *error)
{
    survey state = {.request = request, .boxes = boxes};
    if (find_grid(&state, error) == STN_OK)
        find_owners(&state, error);
    *decomp = state.decomp;
    return error->status;
}
