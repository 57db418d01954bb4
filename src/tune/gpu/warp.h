/* What it costs when the threads of a block each touch their own place in rows of memory. */
#ifndef STN_TUNE_GPU_WARP_H
#define STN_TUNE_GPU_WARP_H

#include <stdint.h>

/* Thread t stands in row t / row_threads and column t % row_threads. It touches `width` bytes at
 * offset + row * pitch + column * width. */
typedef struct stn_warp_rows {
    int threads, row_threads;
    int width;
    int64_t pitch, offset; /* bytes; offset 0 is the start of a line */
} stn_warp_rows;

/* Summed over the warps of the block, for one instruction. */
typedef struct stn_warp_traffic {
    int sectors, lines;
} stn_warp_traffic;

/* For global memory. Rows are taken to share no sector. */
stn_warp_traffic stn_warp_global(const stn_warp_rows *rows);

/* For shared memory with banks of `bank_bytes`: the passes that all the warps need. */
int stn_warp_shared(const stn_warp_rows *rows, int bank_bytes);

#endif
