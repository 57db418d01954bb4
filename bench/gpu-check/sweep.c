/* Times random single-step schedules beside the model's predictions, and beside its pick.
 *
 * Kernels are launched without an engine, so that all share two buffers and compile in parallel. */
#include "check.h"

#include "base/memory.h"
#include "kernels/build.h"
#include "stencil/evaluate.h"
#include "tune/layout.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

extern const char sweep_text[];

enum { BUFFERS = 2, MOST_AT_ONCE = 32, DRAWS_FOR_EACH = 100, HELPER_THREADS = 256 };

typedef struct candidate {
    stn_plan plan;
    stn_kernels *kernels;
    stn_error error;
} candidate;

typedef struct sweep {
    check_rig *rig;
    check_problem problem;
    stn_cuda_module *helpers;
    stn_span spans[BUFFERS];
    void *allocations[BUFFERS], *origins[BUFFERS], *total;
    double *uniforms;
    candidate pick;
    uint64_t right_checksum; /* the pick's, whose bits have been compared with the CPU's */
    candidate *batch, *running;
    stn_schedule *tried;
    int tried_count, draws_left;
    unsigned short seed[3];
    double best_seconds;
} sweep;

static stn_status plan_candidate(sweep *s, const char *keys, candidate *c)
{
    const stn_engine_setup setup = check_engine_setup(s->rig, &s->problem, STN_BACKEND_CUDA, keys);
    return stn_plan_create(&setup.request, &c->plan, &c->error);
}

static void build_candidate(const sweep *s, candidate *c)
{
    stn_device *gpu = s->rig->gpu;
    stn_comm comm = stn_comm_single();
    if (gpu->ops->enter(gpu, &c->error) != STN_OK)
        return;
    stn_kernels_build(&c->plan, gpu, &comm, &(stn_listener){0}, &c->kernels, &c->error);
    gpu->ops->leave(gpu);
}

static void free_candidate(candidate *c)
{
    if (c->kernels)
        c->kernels->ops->unload(c->kernels);
    stn_plan_free(&c->plan);
    *c = (candidate){0};
}

static int draw_power(sweep *s, int lowest, int highest)
{
    return 1 << (lowest + nrand48(s->seed) % (highest - lowest + 1));
}

/* Drawn without regard to the model, or to the space that it searches. */
static stn_schedule draw_schedule(sweep *s)
{
    stn_schedule drawn = {0};
    drawn.strategy = (stn_strategy)(STN_STRATEGY_UNBUFFERED + nrand48(s->seed) % 4);
    drawn.direction = nrand48(s->seed) % 2 ? STN_DIRECTION_Z : STN_DIRECTION_Y;
    drawn.block[0] = draw_power(s, 4, 8);
    drawn.block[3 - drawn.direction] = draw_power(s, 0, 4);
    drawn.block[drawn.direction] = nrand48(s->seed) % 4 ? 1 : draw_power(s, 1, 2);
    drawn.iterations = draw_power(s, 0, 8);
    drawn.points[0] = draw_power(s, 0, 1);
    drawn.points[1] = draw_power(s, 0, 2);
    return drawn;
}

static bool is_new(const sweep *s, const stn_schedule *drawn)
{
    for (int n = 0; n < s->tried_count; n++) {
        const stn_schedule *old = &s->tried[n];
        if (old->strategy == drawn->strategy && old->direction == drawn->direction &&
            old->iterations == drawn->iterations &&
            !memcmp(old->block, drawn->block, sizeof old->block) &&
            !memcmp(old->points, drawn->points, sizeof old->points))
            return false;
    }
    return true;
}

/* Plans a schedule that has not been tried and that can run. */
static stn_status draw_candidate(sweep *s, candidate *c, stn_error *error)
{
    while (s->draws_left-- > 0) {
        const stn_schedule drawn = draw_schedule(s);
        if (drawn.block[0] * drawn.block[1] * drawn.block[2] < STN_GPU_WARP || !is_new(s, &drawn))
            continue;
        stn_text keys = {0};
        check_schedule_keys(&drawn, 1, &keys);
        const stn_status status = plan_candidate(s, stn_text_get(&keys), c);
        stn_text_free(&keys);
        if (status != STN_ERR_INPUT) {
            s->tried[s->tried_count++] = drawn;
            *error = c->error;
            return status;
        }
        free_candidate(c);
    }
    return stn_fail(error, STN_ERR_INPUT, "the sweep has run out of schedules: ask for fewer");
}

static stn_status run_helper(sweep *s, const char *name, int buffer, stn_error *error)
{
    uint64_t count = s->spans[buffer].bytes / sizeof(double);
    const unsigned blocks =
        (unsigned)stn_min(stn_ceil_div((int64_t)count, HELPER_THREADS), 8 * s->rig->target.gpu.sms);
    stn_cuda_launch launch = {.grid = {blocks, 1, 1},
                              .block = {HELPER_THREADS, 1, 1},
                              .arguments = (void *[]){&s->allocations[buffer], &count, &s->total}};
    if (stn_cuda_find(s->rig->gpu, s->helpers, name, 0, &launch.function, error) != STN_OK)
        return error->status;
    return stn_cuda_run(s->rig->gpu, STN_QUEUE_MAIN, &launch, error);
}

static int stage_of(const stn_plan *plan)
{
    return plan->recipe.passes[STN_PASS_STEP].first;
}

static stn_status launch_running(void *context, int64_t count, stn_error *error)
{
    const sweep *s = context;
    stn_kernels *kernels = s->running->kernels;
    const stn_frame frame = {.buffers = s->origins, .uniforms = s->uniforms};
    for (int64_t n = 0; n < count && error->status == STN_OK; n++)
        kernels->ops->stage(kernels, &frame, stage_of(&s->running->plan),
                            stn_box_of(s->problem.domain.grid), error);
    return error->status;
}

static uint64_t checksum_of_a_step(sweep *s, stn_error *error)
{
    stn_device *gpu = s->rig->gpu;
    uint64_t sum = 0;
    if (stn_cuda_zero(gpu, STN_QUEUE_MAIN, s->allocations[1], s->spans[1].bytes, error) == STN_OK &&
        stn_cuda_zero(gpu, STN_QUEUE_MAIN, s->total, sizeof sum, error) == STN_OK &&
        launch_running(s, 1, error) == STN_OK && run_helper(s, "checksum", 1, error) == STN_OK &&
        gpu->ops->download(gpu, STN_QUEUE_MAIN, &sum, s->total, sizeof sum, error) == STN_OK)
        gpu->ops->wait(gpu, STN_QUEUE_MAIN, error);
    return sum;
}

/* Writes a JSON object, and gives the seconds of one launch: infinite unless it was right. */
static double measure(sweep *s, candidate *c, const char *key, stn_error *error)
{
    const stn_schedule *schedule = &c->plan.schedules[stage_of(&c->plan)].of[STN_SHAPE_WHOLE];
    stn_json *json = &s->rig->json;
    stn_text keys = {0};
    check_schedule_keys(schedule, 1, &keys);
    *error = c->error;
    s->running = c;
    const uint64_t checksum = error->status == STN_OK ? checksum_of_a_step(s, error) : 0;
    const double seconds = check_time(s->rig, launch_running, s, s->rig->small ? 1 : 8, error);
    stn_json_begin_object(json, key);
    stn_json_string(json, "schedule", stn_text_get(&keys));
    const bool right = error->status == STN_OK && checksum == s->right_checksum;
    if (error->status == STN_OK) {
        s->rig->wrong += !right;
        stn_json_bool(json, "same_bits", right);
        stn_json_double(json, "predicted_seconds", schedule->predicted_seconds);
        stn_json_double(json, "seconds", seconds);
        if (!right)
            printf("  WRONG BITS %s\n", stn_text_get(&keys));
    } else {
        stn_error_prefix(error, "the sweep, with '%s': ", stn_text_get(&keys));
        check_survive(s->rig, error);
    }
    stn_json_end_object(json);
    stn_text_free(&keys);
    return right ? seconds : INFINITY;
}

static stn_status compute_uniforms(sweep *s, stn_error *error)
{
    const stn_program *program = &s->problem.program;
    double values[STN_VALUE_NAMED] = {0};
    if (program->symbol_count || s->pick.plan.buffer_count != BUFFERS ||
        program->precision != STN_PRECISION_F64)
        return stn_fail(error, STN_ERR_INPUT,
                        "the sweep needs an f64 program of one field and no params");
    s->uniforms = STN_NEW(double, program->uniform_count);
    if (!s->uniforms)
        return stn_fail_memory(error);
    for (int axis = 0; axis < 3; axis++)
        values[STN_VALUE_NX + axis] = (double)s->problem.domain.grid[axis];
    stn_evaluate_uniforms(program, values, s->uniforms);
    return STN_OK;
}

/* The layout of a buffer does not depend on the schedule of a single step. */
static stn_status prepare(sweep *s, const check_case *spec, stn_error *error)
{
    stn_device *gpu = s->rig->gpu;
    if (!s->batch || !s->tried)
        return stn_fail_memory(error);
    if (check_problem_parse(s->rig, spec, &s->problem, error) != STN_OK)
        return error->status;
    if (plan_candidate(s, "time_block=1", &s->pick) == STN_OK)
        build_candidate(s, &s->pick);
    *error = s->pick.error;
    if (error->status != STN_OK || compute_uniforms(s, error) != STN_OK ||
        check_load_source(s->rig, sweep_text, &s->helpers, error) != STN_OK ||
        gpu->ops->allocate(gpu, sizeof(uint64_t), &s->total, error) != STN_OK)
        return error->status;
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        s->spans[buffer] = stn_buffer_span(&s->pick.plan, buffer);
        if (gpu->ops->allocate(gpu, s->spans[buffer].bytes, &s->allocations[buffer], error) !=
            STN_OK)
            return error->status;
        s->origins[buffer] = (char *)s->allocations[buffer] + s->spans[buffer].origin;
    }
    return run_helper(s, "fill", 0, error);
}

static void run_batch(sweep *s, int size, stn_error *error)
{
    int count = 0;
    while (count < size && draw_candidate(s, &s->batch[count], error) == STN_OK)
        count++;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++)
        build_candidate(s, &s->batch[i]);
    for (int i = 0; i < count && error->status == STN_OK; i++)
        s->best_seconds = fmin(s->best_seconds, measure(s, &s->batch[i], NULL, error));
    for (int i = 0; i < size; i++)
        free_candidate(&s->batch[i]);
}

static void release(sweep *s)
{
    stn_device *gpu = s->rig->gpu;
    stn_cuda_unload(gpu, s->helpers);
    free_candidate(&s->pick);
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        gpu->ops->release(gpu, s->allocations[buffer], s->spans[buffer].bytes);
    gpu->ops->release(gpu, s->total, sizeof(uint64_t));
    check_problem_free(&s->problem);
    free(s->uniforms);
    free(s->batch);
    free(s->tried);
}

double check_sweep(check_rig *rig, const check_case *spec, int count, stn_error *error)
{
    sweep s = {.rig = rig,
               .batch = STN_NEW(candidate, MOST_AT_ONCE),
               .tried = STN_NEW(stn_schedule, count),
               .draws_left = DRAWS_FOR_EACH * count,
               .seed = {1, 2, 3},
               .best_seconds = INFINITY};
    const int at_once = (int)stn_min(2 * rig->target.cpu.threads, MOST_AT_ONCE);
    double pick_seconds = 0;
    stn_json_begin_object(&rig->json, "sweep");
    stn_json_string(&rig->json, "case", spec->name);
    stn_json_begin_array(&rig->json, "schedules");
    if (prepare(&s, spec, error) == STN_OK) {
        s.running = &s.pick;
        s.right_checksum = checksum_of_a_step(&s, error);
    }
    while (error->status == STN_OK && s.tried_count < count && !check_out_of_time(rig))
        run_batch(&s, (int)stn_min(at_once, count - s.tried_count), error);
    stn_json_end_array(&rig->json);
    /* Last, so that it meets the card in the state that the others did. */
    if (error->status == STN_OK)
        pick_seconds = measure(&s, &s.pick, "pick", error);
    stn_json_end_object(&rig->json);
    if (error->status == STN_OK)
        printf("sweep of %s: %d of %d schedules; the best took %.4f ms, and the model's pick %.4f "
               "ms\n",
               spec->name, s.tried_count, count, 1e3 * s.best_seconds, 1e3 * pick_seconds);
    release(&s);
    return error->status == STN_OK && s.tried_count == count ? s.best_seconds / pick_seconds : 0;
}
