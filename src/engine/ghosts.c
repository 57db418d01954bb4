/* The ghosts beyond physical faces, and those that a call must renew before its first step. */
#include "engine/private.h"

#include "stencil/evaluate.h"
#include "tune/layout.h"

static void fill_patches(stn_engine *engine, const stn_frame *frame, const stn_read *read,
                         const stn_patch *patches, int count, stn_error *error)
{
    if (count && stn_engine_runs(engine, error))
        engine->kernels->ops->fill(engine->kernels, frame, read->rule, read->buffer, patches, count,
                                   error);
}

void stn_engine_fill(stn_engine *engine, const stn_frame *frame, const stn_read *read, stn_box box,
                     stn_error *error)
{
    stn_patch patches[STN_MAX_PATCHES];
    fill_patches(engine, frame, read, patches,
                 stn_ghost_patches(&engine->plan, read, box, false, patches), error);
}

/* The ghosts of a buffer that any step may use. */
static void usable_ghosts(const stn_plan *plan, int buffer, int64_t width[STN_FACES])
{
    for (int face = 0; face < STN_FACES; face++)
        width[face] = stn_min(plan->layouts[buffer].ghost[face],
                              stn_ghost_width(plan, face / 2, plan->halo_depth));
}

/* Any buffer may come to hold any field, so each gets the constant. A caller's array gets it only
 * if its own ghosts are read. */
static void fill_fixed_faces(stn_engine *engine, const stn_frame *frame, int buffer,
                             stn_error *error)
{
    const stn_plan *plan = &engine->plan;
    const int array = stn_buffer_array(plan, buffer);
    bool needed =
        array >= 0 && plan->recipe.changes[array] && !engine->setup.request.attached[array];
    for (int at = 0; at < plan->recipe.rule_count; at++) {
        const stn_ghost_rule *rule = &plan->recipe.rules[at];
        needed |= rule->array == array && (plan->recipe.changes[array] || !rule->steady);
    }
    if (!needed)
        return;
    int64_t width[STN_FACES];
    usable_ghosts(plan, buffer, width);
    for (int face = 0; face < STN_FACES; face++) {
        if (!plan->recipe.fixed[face] || plan->domain.sides[face] != STN_SIDE_PHYSICAL)
            continue;
        const int axis = face / 2;
        const int64_t cells = stn_min(width[face], plan->recipe.reach[axis]);
        stn_patch patch = {.face = face,
                           .box = stn_box_grow(stn_box_of(plan->domain.extents), width)};
        patch.box.lo[axis] = face % 2 ? plan->domain.extents[axis] : -cells;
        patch.box.hi[axis] = patch.box.lo[axis] + cells;
        const stn_read read = {.rule = plan->recipe.fixed_rule[face], .buffer = buffer};
        fill_patches(engine, frame, &read, &patch, !stn_box_empty(patch.box), error);
    }
}

static void fill_constant_arrays(stn_engine *engine, const stn_frame *frame, stn_error *error)
{
    const stn_plan *plan = &engine->plan;
    const stn_recipe *recipe = &plan->recipe;
    for (int number = 0; number < recipe->stage_count; number++) {
        const stn_stage *stage = &recipe->stages[number];
        for (int at = 0; at < stage->read_count; at++) {
            const stn_read *read = &stage->reads[at];
            if (!read->directions || recipe->changes[read->array] ||
                !recipe->rules[read->rule].steady)
                continue;
            int64_t width[STN_FACES];
            usable_ghosts(plan, read->buffer, width);
            stn_patch patches[STN_MAX_PATCHES];
            const int count =
                stn_ghost_patches(plan, read, stn_halo_box(&plan->domain, width), true, patches);
            fill_patches(engine, frame, read, patches, count, error);
        }
    }
}

/* The caller fills external ghosts in the buffer that holds the array now; its scratch needs them
 * too. */
static void spread_external_ghosts(stn_engine *engine, stn_error *error)
{
    const stn_plan *plan = &engine->plan;
    for (int buffer = engine->program->array_count; buffer < plan->buffer_count; buffer++) {
        const int array = stn_buffer_array(plan, buffer);
        for (int face = 0; face < STN_FACES; face++) {
            if (!engine->program->arrays[array].boundary[face].external ||
                plan->recipe.buffer_array[array] < 0 ||
                plan->domain.sides[face] != STN_SIDE_PHYSICAL)
                continue;
            int64_t width[STN_FACES];
            usable_ghosts(plan, buffer, width);
            stn_box slab = stn_box_grow(stn_box_of(plan->domain.extents), width);
            if (face % 2)
                slab.lo[face / 2] = plan->domain.extents[face / 2];
            else
                slab.hi[face / 2] = 0;
            stn_engine_copy_box(engine, buffer, array, slab, error);
        }
    }
}

/* Whether a call of one step is a single stage_back, which fills the array's fixed faces itself. */
static bool step_fills_fixed_faces(const stn_engine *engine, int array)
{
    const stn_recipe *recipe = &engine->plan.recipe;
    bool fills = engine->kernels->ops->stage_back != NULL;
    for (stn_pass_kind kind = STN_PASS_STEP; kind <= STN_PASS_REPORT && fills; kind++) {
        const stn_pass *pass = &recipe->passes[kind];
        if (pass->count != 1 || !stn_star_read(&recipe->stages[pass->first], array))
            return false;
        const stn_stage *stage = &recipe->stages[pass->first];
        fills = false;
        for (int n = 0; n < stage->write_count; n++)
            fills |= stage->writes[n].array == array && !stage->writes[n].in_place;
    }
    return fills;
}

void stn_engine_prepare_ghosts(stn_engine *engine, int64_t steps, stn_error *error)
{
    if (!engine->kernels)
        return;
    /* The caller may have changed its own arrays, ghosts included, without telling. */
    if (engine->ghosts_stale || engine->has_callers_arrays) {
        stn_evaluate_uniforms(engine->program, engine->state.values, engine->uniforms);
        const stn_frame frame = stn_engine_frame(engine, engine->uniforms, engine->state.step);
        bool constants_stale = engine->ghosts_stale;
        for (int buffer = 0; buffer < engine->plan.buffer_count; buffer++) {
            const bool callers = buffer < engine->program->array_count &&
                                 engine->setup.homes[buffer].kind == STN_HOME_CALLER;
            if (engine->ghosts_stale ||
                (callers && (steps != 1 || !step_fills_fixed_faces(engine, buffer))))
                fill_fixed_faces(engine, &frame, buffer, error);
            constants_stale |= callers && !engine->plan.recipe.changes[buffer];
        }
        if (constants_stale) {
            stn_engine_exchange(engine, &engine->exchanges.constant, error);
            fill_constant_arrays(engine, &frame, error);
        }
    }
    engine->ghosts_stale = false;
    spread_external_ghosts(engine, error);
}
