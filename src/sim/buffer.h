/* A box of values in host memory, without gaps and in either precision. */
#ifndef STN_SIM_BUFFER_H
#define STN_SIM_BUFFER_H

#include "sim/sim.h"

typedef struct stn_buffer {
    stn_view view;
    stn_precision precision;
} stn_buffer;

/* Checks the arguments of a call against a grid. The buffer is empty if that fails. */
stn_buffer stn_callers_buffer(stn_sim *sim, const char *call, const int64_t grid[3],
                              const int64_t offset[3], const int64_t extents[3], stn_type type,
                              void *data);

/* Copies the points that both hold. */
void stn_buffer_copy(stn_buffer to, stn_buffer from);

#endif
