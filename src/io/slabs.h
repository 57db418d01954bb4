/* Cuts a box into pieces of bounded size, each a contiguous run of the box. */
#ifndef STN_IO_SLABS_H
#define STN_IO_SLABS_H

#include "engine/engine.h"

typedef struct stn_slabs {
    stn_box box;
    int64_t counts[3];     /* along each axis */
    int64_t count, points; /* the number of slabs, and the points of the largest */
} stn_slabs;

/* Put in terms of the extents, so that the static analyser sees that none is 0. */
static inline bool stn_has_points(stn_box box)
{
    return stn_box_extent(box, 0) > 0 && stn_box_extent(box, 1) > 0 && stn_box_extent(box, 2) > 0;
}

static inline stn_slabs stn_slabs_of(stn_box box, int64_t most_points)
{
    if (!stn_has_points(box))
        return (stn_slabs){.box = box};
    const stn_box first = stn_box_piece(box, most_points, 0);
    stn_slabs slabs = {.box = box, .count = 1, .points = stn_box_points(first)};
    for (int axis = 0; axis < 3; axis++) {
        slabs.counts[axis] =
            stn_ceil_div(stn_box_extent(box, axis), stn_max(stn_box_extent(first, axis), 1));
        slabs.count *= slabs.counts[axis];
    }
    return slabs;
}

/* Empty from slabs->count on. */
static inline stn_box stn_slab(const stn_slabs *slabs, int64_t index)
{
    return stn_has_points(slabs->box) ? stn_box_piece(slabs->box, slabs->points, index)
                                      : slabs->box;
}

/* The index in a view's data of a point of its box. */
static inline int64_t stn_view_index(const stn_view *view, int64_t x, int64_t y, int64_t z)
{
    const int64_t *lo = view->box.lo;
    return stn_offset(view->stride, (int64_t[3]){x - lo[0], y - lo[1], z - lo[2]});
}

/* This rank's points, in global indices. */
static inline stn_box stn_own_box(const stn_engine *engine)
{
    return stn_domain_box(&stn_engine_plan(engine)->domain);
}

#endif
