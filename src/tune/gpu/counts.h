/* The first half of the modern model: from a generated kernel's shape to what its blocks do. */
#ifndef STN_TUNE_GPU_COUNTS_H
#define STN_TUNE_GPU_COUNTS_H

#include "tune/gpu/estimate.h"
#include "tune/gpu/timing.h"

/* How far L2 is trusted to serve a halo that a neighbouring block loads too. */
typedef enum stn_halo_reuse {
    STN_REUSE_DRIFTING, /* resident blocks drift apart as they walk, as on a card */
    STN_REUSE_IN_STEP,  /* they keep in step, as in the test driver */
    STN_REUSE_PERFECT   /* every halo is served: for a lower bound */
} stn_halo_reuse;

typedef struct stn_launch {
    const stn_gpu *gpu;
    const stn_kernel_shape *shape;
    const int64_t *extents; /* of the box */
    int element_bytes;
    stn_estimate estimate;
    double warm; /* the share of the arrays that L2 still holds from the launch before */
    stn_halo_reuse reuse;
} stn_launch;

/* On one SM, if the kernel wants that many registers and spills those that it may not have. */
int stn_resident_blocks(const stn_gpu *gpu, const stn_kernel_shape *shape, int registers);

stn_gpu_counts stn_launch_counts(const stn_launch *launch);

/* The bytes that one launch must move for a point: each buffer once. */
double stn_compulsory_bytes(const stn_kernel_shape *shape, int element_bytes);

#endif
