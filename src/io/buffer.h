/* A box of values in host memory, in either precision. Its rows are dense, but may lie apart. */
#ifndef STN_IO_BUFFER_H
#define STN_IO_BUFFER_H

#include "engine/engine.h"

typedef struct stn_buffer {
    stn_view view;
    stn_precision precision;
} stn_buffer;

/* The address of a point of its box. */
void *stn_buffer_at(const stn_buffer *values, int64_t x, int64_t y, int64_t z);

/* Copies the points that both hold. */
void stn_buffer_copy(stn_buffer to, stn_buffer from);

#endif
