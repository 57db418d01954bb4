#include "sim/buffer.h"

#include "io/slabs.h"

#include <inttypes.h>
#include <string.h>

static void convert_row(void *to, stn_precision to_precision, const void *from,
                        stn_precision from_precision, int64_t count)
{
    if (to_precision == from_precision)
        memcpy(to, from, (size_t)count * stn_real_bytes(to_precision));
    else if (to_precision == STN_PRECISION_F32)
        for (int64_t at = 0; at < count; at++)
            ((float *)to)[at] = (float)((const double *)from)[at];
    else
        for (int64_t at = 0; at < count; at++)
            ((double *)to)[at] = ((const float *)from)[at];
}

static void *address(const stn_buffer *values, int64_t x, int64_t y, int64_t z)
{
    return (char *)values->view.data +
           (size_t)stn_view_index(&values->view, x, y, z) * stn_real_bytes(values->precision);
}

void stn_buffer_copy(stn_buffer to, stn_buffer from)
{
    const stn_box box = stn_box_intersect(to.view.box, from.view.box);
    for (int64_t z = box.lo[2]; z < box.hi[2]; z++)
        for (int64_t y = box.lo[1]; y < box.hi[1]; y++)
            convert_row(address(&to, box.lo[0], y, z), to.precision,
                        address(&from, box.lo[0], y, z), from.precision, stn_box_extent(box, 0));
}

stn_buffer stn_callers_buffer(stn_sim *sim, const char *call, const int64_t grid[3],
                              const int64_t offset[3], const int64_t extents[3], stn_type type,
                              void *data)
{
    const stn_buffer none = {.view.data = NULL};
    if (stn_sim_require(sim, offset, call, "offset") != STN_OK ||
        stn_sim_require(sim, extents, call, "extents") != STN_OK)
        return none;
    if (type != STN_TYPE_DOUBLE && type != STN_TYPE_FLOAT)
        stn_error_record(&sim->error, STN_ERR_INPUT, "%s: the type is no stn_type", call);
    if (extents[0] == 0 || extents[1] == 0 || extents[2] == 0)
        return none;
    for (int axis = 0; axis < 3; axis++)
        if (offset[axis] < 0 || extents[axis] < 0 || extents[axis] > grid[axis] - offset[axis])
            stn_error_record(&sim->error, STN_ERR_INPUT,
                             "%s: along %c the box has %" PRId64 " points from %" PRId64
                             " on, but there are only %" PRId64 ", from 0 on",
                             call, 'x' + axis, extents[axis], offset[axis], grid[axis]);
    stn_sim_require(sim, data, call, "data");
    if (sim->error.status != STN_OK)
        return none;
    return (stn_buffer){stn_view_dense(stn_box_at(offset, extents), data), stn_precision_of(type)};
}
