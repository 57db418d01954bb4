/* Streams. Queued work runs only when the host demands its result, so that a missing
 * synchronisation gives a wrong answer. */
#ifndef GPUSIM_QUEUE_H
#define GPUSIM_QUEUE_H

#include "driver/driver.h"
#include "machine/launch.h"

typedef enum { WORK_LAUNCH, WORK_COPY, WORK_FILL, WORK_WAIT, WORK_MARK } sim_work_kind;

typedef struct sim_work {
    struct sim_work *next;
    uint64_t number; /* counts up over all streams */
    sim_work_kind kind;
    uint64_t to, from; /* of a copy or a fill */
    size_t bytes;
    uint32_t pattern;
    uint64_t awaited; /* the number of the work that a wait is for */
    CUevent event;    /* that a mark completes, unless it has been destroyed or recorded again */
    sim_launch launch;
    void *owned; /* freed with the work */
} sim_work;

struct CUstream_st {
    CUcontext context;
    int priority;
    bool is_default, blocking;
    sim_work *head, *tail;
};

struct CUevent_st {
    CUcontext context;
    sim_work *mark; /* while it is queued */
};

CUstream sim_stream_create(CUcontext context, bool blocking, int priority);
bool sim_stream_destroy(CUstream stream); /* false if there is no such stream */
/* Turns a caller's handle into a stream of the current context. */
CUresult sim_stream_resolve(CUstream *stream);
#define ENTER_STREAM(stream)                                                                       \
    ENTER(CALL_CONTEXT);                                                                           \
    if (sim_stream_resolve(&(stream)) != CUDA_SUCCESS)                                             \
    return CUDA_ERROR_INVALID_HANDLE

sim_work *sim_queue_add(CUstream stream, sim_work work);
void sim_queue_step(CUstream stream); /* runs its oldest work, and all that this waits for */
void sim_queue_finish(CUstream stream);
void sim_queue_finish_work(uint64_t number);
void sim_queue_finish_context(CUcontext context); /* NULL for all */
bool sim_queue_touches(uint64_t address, size_t bytes);

#endif
