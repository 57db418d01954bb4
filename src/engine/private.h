/* What the engine's files share. */
#ifndef STN_ENGINE_PRIVATE_H
#define STN_ENGINE_PRIVATE_H

#include "engine/engine.h"
#include "engine/probes.h"
#include "engine/store.h"
#include "halo/halo.h"

/* The exchanges that a plan can ask for. */
typedef struct stn_exchanges {
    stn_needs *stages;    /* before each stage, when steps run one at a time */
    stn_needs band;       /* before halo_depth steps */
    stn_needs short_band; /* before fewer; rewritten each time */
    stn_needs constant;   /* arrays without an update, whenever the caller has changed them */
    const stn_needs *in_flight;
} stn_exchanges;

typedef struct stn_bare_exchange {
    stn_halo halo;
    stn_need all[STN_MAX_ARRAYS], chosen[STN_MAX_ARRAYS];
    stn_needs needs; /* no items unless in flight */
    stn_error failure;
} stn_bare_exchange;

/* The counts of a store, summed over an engine's arrays. */
typedef struct stn_history {
    int64_t uses, changes;
} stn_history;

struct stn_engine {
    stn_engine_setup setup;
    const stn_program *program;
    stn_plan plan;
    stn_kernels *kernels; /* NULL on an idle rank, which only keeps the values in step */
    bool entered;         /* the device */
    stn_halo halo;
    stn_exchanges exchanges;
    stn_bare_exchange *bare; /* NULL until the caller asks for one */
    stn_probes probes;

    stn_store *store;
    stn_history seen;
    bool has_callers_arrays;
    void **buffers, **rotated; /* point (0, 0, 0) of each; `rotated` is for the next numbering */

    stn_state state;
    double *uniforms;  /* for each step of a band */
    stn_total *totals; /* by symbol, and then the same number again to merge them in */
    bool observed;     /* the unprimed reductions describe the present state */
    bool ghosts_stale; /* fixed faces and the halos of constant arrays need filling */
};

/* Collective: plans so that all ranks agree and the arrays fit. */
stn_status stn_engine_choose_plan(stn_engine *engine, stn_error *error);
/* Collective: tries the model's first picks, or recalls which won, and sets the request's pick. */
stn_status stn_engine_measure(stn_engine *engine, stn_error *error);

/* Bracket the use of the device and the buffers; `leave` waits for it, and gives the status. */
stn_status stn_engine_enter(stn_engine *engine, stn_error *error);
stn_status stn_engine_leave(stn_engine *engine, stn_error *error);

/* A rank that has failed launches nothing more, but keeps up its part in every message. */
static inline bool stn_engine_runs(const stn_engine *engine, const stn_error *error)
{
    return engine->kernels && error->status == STN_OK;
}

static inline double stn_engine_uniform(const stn_engine *engine, const double *uniforms, int node)
{
    return uniforms[engine->program->uniform_slot[node]];
}

/* The frame of the step that follows `step` completed ones. */
stn_frame stn_engine_frame(const stn_engine *engine, const double *uniforms, int64_t step);
/* Gives the scalars their start values, or the params that were not set their defaults. Leaves the
 * first row of uniforms up to date. */
void stn_engine_reset_values(stn_engine *engine, stn_symbol_kind kind);

/* arrays.c */
/* Joins the stores of borrowed arrays; stn_arrays_free leaves them, also after a failure. */
stn_status stn_arrays_adopt(stn_engine *engine, stn_error *error);
stn_status stn_arrays_allocate(stn_engine *engine, stn_error *error);
void stn_arrays_free(stn_engine *engine);
/* Tells other engines where the arrays are now, and which have `changed` (by array; may be NULL).
 */
void stn_arrays_publish(stn_engine *engine, const bool *changed);
/* If a caller's array is not in its own memory, the scratch buffer that this memory now is; or -1.
 */
int stn_arrays_stray(const stn_engine *engine, void *const *buffers, int array);
void stn_arrays_bring_home(stn_engine *engine, stn_error *error);

static inline void stn_swap_buffers(void **buffers, int a, int b)
{
    void *first = buffers[a];
    buffers[a] = buffers[b];
    buffers[b] = first;
}

/* bare_exchange.c */
void stn_bare_exchange_free(stn_engine *engine);

/* exchanges.c */
stn_halo stn_engine_halo(const stn_engine *engine); /* not yet allocated */
stn_status stn_exchanges_create(stn_engine *engine, stn_error *error);
void stn_exchanges_free(stn_engine *engine);
const stn_needs *stn_exchanges_band(stn_engine *engine, int steps);
/* Completes the exchange, which may be in flight already. NULL completes only what is. */
void stn_engine_exchange(stn_engine *engine, const stn_needs *needs, stn_error *error);

/* ghosts.c */
/* Fills the physical ghosts that belong to `box`. */
void stn_engine_fill(stn_engine *engine, const stn_frame *frame, const stn_read *read, stn_box box,
                     stn_error *error);
/* Brings up to date the ghosts that the call's `steps` steps do not. */
void stn_engine_prepare_ghosts(stn_engine *engine, int64_t steps, stn_error *error);

/* sweep.c */
/* One pass, with exchanges and reductions between its stages, on the uniforms of the first row.
 * `more` tells that a step follows. With `report`, its reductions end up in the values table. */
void stn_engine_run_pass(stn_engine *engine, stn_pass_kind kind, bool report, bool more,
                         stn_error *error);
/* Steps after one exchange. `first` counts those completed before them. */
void stn_engine_run_band(stn_engine *engine, int64_t first, int steps, bool more, stn_error *error);

/* transfer.c */
/* Copies a box between two buffers of one layout. */
void stn_engine_copy_box(stn_engine *engine, int to, int from, stn_box box, stn_error *error);

#endif
