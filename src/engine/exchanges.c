/* Which halos are exchanged when. */
#include "engine/private.h"

#include "base/memory.h"
#include "tune/layout.h"

/* Widens the buffer's entry, or adds one. There is room for every array's two versions. */
static void add_need(const stn_plan *plan, stn_needs *needs, stn_need added)
{
    bool any = false;
    for (int face = 0; face < STN_FACES; face++) {
        if (!stn_axis_open(plan, face / 2))
            added.width[face] = 0;
        any |= added.width[face] > 0;
    }
    if (!any)
        return;
    stn_need *need = needs->items;
    while (need < needs->items + needs->count && need->buffer != added.buffer)
        need++;
    if (need == needs->items + needs->count) {
        needs->items[needs->count++] = added;
        return;
    }
    need->directions |= added.directions;
    for (int face = 0; face < STN_FACES; face++)
        need->width[face] = stn_max(need->width[face], added.width[face]);
}

static stn_need need_of_read(const stn_read *read)
{
    stn_need need = {.buffer = read->buffer, .directions = read->directions};
    for (int face = 0; face < STN_FACES; face++)
        need.width[face] = read->reach[face];
    return need;
}

/* What a stage of a band's first step reads; with no stage, what its second step starts from. */
static stn_need need_of_band(const stn_plan *plan, int steps, int buffer, const stn_stage *stage,
                             bool shifted)
{
    stn_need need = {.buffer = buffer, .directions = STN_ALL_DIRECTIONS};
    for (int face = 0; face < STN_FACES; face++) {
        const int axis = face / 2, slope = plan->recipe.slope[axis];
        need.width[face] = (int64_t)steps * slope - (stage ? stage->lag[axis] : slope) +
                           (stage && shifted ? stage->reach[axis] : 0);
    }
    return need;
}

static void add_band(const stn_plan *plan, int steps, bool changing, stn_needs *needs)
{
    const stn_recipe *recipe = &plan->recipe;
    const stn_pass *pass = &recipe->passes[STN_PASS_STEP];
    bool written[STN_MAX_ARRAYS] = {false};
    for (int n = pass->first; n < pass->first + pass->count; n++) {
        const stn_stage *stage = &recipe->stages[n];
        for (int at = 0; at < stage->read_count; at++) {
            const stn_read *read = &stage->reads[at];
            if (!read->primed && recipe->changes[read->array] == changing)
                add_need(plan, needs,
                         need_of_band(plan, steps, read->buffer, stage, read->directions));
        }
        for (int write = 0; write < stage->write_count; write++)
            if (stage->writes[write].buffer < plan->program->array_count)
                written[stage->writes[write].buffer] = true;
    }
    /* A buffer that only rotates hands its halo to the next step. */
    for (int array = 0; array < plan->program->array_count && changing; array++) {
        const int source = pass->rotation[array];
        if (recipe->changes[array] && recipe->buffer_array[array] >= 0 &&
            source < plan->program->array_count && !written[source])
            add_need(plan, needs, need_of_band(plan, steps, source, NULL, false));
    }
}

const stn_needs *stn_exchanges_band(stn_engine *engine, int steps)
{
    stn_exchanges *exchanges = &engine->exchanges;
    if (steps == engine->plan.halo_depth || exchanges->in_flight == &exchanges->band)
        return &exchanges->band;
    exchanges->short_band.count = 0;
    add_band(&engine->plan, steps, true, &exchanges->short_band);
    return &exchanges->short_band;
}

static bool create_needs(stn_needs *needs, int most)
{
    needs->items = STN_NEW(stn_need, most);
    return needs->items != NULL;
}

stn_halo stn_engine_halo(const stn_engine *engine)
{
    return (stn_halo){.plan = &engine->plan,
                      .device = engine->setup.device,
                      .kernels = engine->kernels,
                      .comm = engine->setup.comm};
}

stn_status stn_exchanges_create(stn_engine *engine, stn_error *error)
{
    const stn_plan *plan = &engine->plan;
    const stn_recipe *recipe = &plan->recipe;
    stn_exchanges *exchanges = &engine->exchanges;
    engine->halo = stn_engine_halo(engine);
    exchanges->stages = STN_NEW(stn_needs, recipe->stage_count);
    const int arrays = plan->program->array_count;
    if (!exchanges->stages || !create_needs(&exchanges->band, arrays) ||
        !create_needs(&exchanges->short_band, arrays) ||
        !create_needs(&exchanges->constant, arrays))
        return stn_fail_memory(error);
    for (int n = 0; n < recipe->stage_count; n++) {
        const stn_stage *stage = &recipe->stages[n];
        if (!create_needs(&exchanges->stages[n], stage->read_count))
            return stn_fail_memory(error);
        for (int at = 0; at < stage->read_count; at++) {
            const stn_read *read = &stage->reads[at];
            if (!recipe->changes[read->array])
                add_need(plan, &exchanges->constant, need_of_read(read));
            else if (read->refresh)
                add_need(plan, &exchanges->stages[n], need_of_read(read));
        }
        stn_halo_expect(&engine->halo, &exchanges->stages[n]);
    }
    if (plan->halo_depth > 1) {
        add_band(plan, plan->halo_depth, true, &exchanges->band);
        add_band(plan, plan->halo_depth, false, &exchanges->constant);
    }
    stn_halo_expect(&engine->halo, &exchanges->band);
    stn_halo_expect(&engine->halo, &exchanges->constant);
    return stn_halo_allocate(&engine->halo, error);
}

void stn_exchanges_free(stn_engine *engine)
{
    stn_exchanges *exchanges = &engine->exchanges;
    stn_halo_free(&engine->halo);
    for (int n = 0; exchanges->stages && n < engine->plan.recipe.stage_count; n++)
        free(exchanges->stages[n].items);
    free(exchanges->stages);
    free(exchanges->band.items);
    free(exchanges->short_band.items);
    free(exchanges->constant.items);
    *exchanges = (stn_exchanges){0};
}

void stn_engine_exchange(stn_engine *engine, const stn_needs *needs, stn_error *error)
{
    const stn_needs *early = engine->exchanges.in_flight;
    engine->exchanges.in_flight = NULL;
    if (early)
        stn_halo_finish(&engine->halo, early, engine->buffers, error);
    if (!needs || needs == early || !needs->count)
        return;
    stn_halo_begin(&engine->halo, needs, engine->buffers, error);
    stn_halo_finish(&engine->halo, needs, engine->buffers, error);
}
