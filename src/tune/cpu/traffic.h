/* The bytes that cross each boundary between caches, from layer conditions. */
#ifndef STN_TUNE_CPU_TRAFFIC_H
#define STN_TUNE_CPU_TRAFFIC_H

#include "tune/tuner.h"

enum { STN_FROM_L2, STN_FROM_L3, STN_FROM_MEMORY, STN_BOUNDARIES };

/* What the stages of a question touch. */
typedef struct stn_streams {
    const stn_stage *stages;
    int stage_count;
    double real_bytes;
    double changing, constant; /* buffers that a step writes, and that it only reads */
    double slope[3];           /* how far a tile's edges move in a step */
} stn_streams;

stn_streams stn_streams_of(const stn_question *question);

/* Gives bytes for one point and one step, both ways together. The schedule's tile and inner extents
 * are those that really run; `march` is the axis along which tiles follow each other, or
 * STN_NO_AXIS. */
void stn_traffic(const stn_question *question, const stn_streams *streams,
                 const stn_schedule *schedule, int march, double bytes[STN_BOUNDARIES]);

#endif
