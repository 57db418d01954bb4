#include "tune/gpu/timing.h"

#include "base/number.h"

#include <math.h>

const stn_gpu_constants stn_gpu_fitted = {
    .pipe_overlap = 2.52,
    .latency_overlap = 2.64,
    .issue_cycles = 5.2,
    .barrier_cycles = 80,
    .turnover = 0.943,
    .drain = 0.398,
};

/* Each scheduler has its own quarter of the register file, and gives a thread 8 at a time. */
enum { SCHEDULER_REGISTERS = STN_GPU_SM_REGISTERS / STN_GPU_SCHEDULERS, REGISTER_UNIT = 8 };

int stn_gpu_register_limit(int threads)
{
    const int64_t warps = stn_ceil_div(threads, STN_GPU_WARP * STN_GPU_SCHEDULERS);
    const int64_t units = SCHEDULER_REGISTERS / (warps * STN_GPU_WARP * REGISTER_UNIT);
    return (int)stn_min(units * REGISTER_UNIT, STN_GPU_THREAD_REGISTERS);
}

static void limit_blocks(stn_gpu_occupancy *occupancy, int64_t blocks, const char *limit)
{
    if (blocks < occupancy->blocks)
        *occupancy = (stn_gpu_occupancy){(int)blocks, limit};
}

stn_gpu_occupancy stn_gpu_resident(const stn_gpu *gpu, int threads, int registers,
                                   int64_t shared_bytes)
{
    if (threads > STN_GPU_BLOCK_THREADS)
        return (stn_gpu_occupancy){0, "threads"};
    if (shared_bytes > 1024LL * gpu->shared_kib_per_block)
        return (stn_gpu_occupancy){0, "shared memory"};
    const int64_t warps = stn_ceil_div(threads, STN_GPU_WARP);
    const int64_t warp_registers =
        STN_GPU_WARP * stn_round_up(stn_max(registers, 1), REGISTER_UNIT);
    /* From Ampere on, the system keeps 1 KiB for each block. */
    const int64_t held =
        stn_round_up(shared_bytes, 128) + (gpu->compute_capability >= 80 ? 1024 : 0);

    stn_gpu_occupancy occupancy = {(int)(gpu->threads_per_sm / STN_GPU_WARP / warps), "threads"};
    limit_blocks(&occupancy, gpu->blocks_per_sm, "block slots");
    limit_blocks(&occupancy, SCHEDULER_REGISTERS / warp_registers * STN_GPU_SCHEDULERS / warps,
                 "registers");
    if (shared_bytes > 0)
        limit_blocks(&occupancy, 1024LL * gpu->shared_kib_per_sm / held, "shared memory");
    return occupancy;
}

stn_gpu_work stn_gpu_total(const stn_gpu_counts *counts)
{
    stn_gpu_work total = {0};
    for (int i = 0; i < STN_BLOCK_TYPES; i++) {
        const stn_gpu_work *w = &counts->type[i];
        if (w->blocks == 0)
            continue;
        total.blocks += w->blocks;
        total.warps += w->blocks * w->warps;
        total.instructions += w->blocks * w->instructions;
        total.fp32 += w->blocks * w->fp32;
        total.fp64 += w->blocks * w->fp64;
        total.memory_instructions += w->blocks * w->memory_instructions;
        total.expansions += w->blocks * w->expansions;
        total.sectors += w->blocks * w->sectors;
        total.used_bytes += w->blocks * w->used_bytes;
        total.wavefronts += w->blocks * w->wavefronts;
        total.l2_sectors += w->blocks * w->l2_sectors;
        total.dram_bytes += w->blocks * w->dram_bytes;
    }
    return total;
}

/* The cycles for which `work` keeps each pipe of one SM busy, with its fair share of DRAM. */
static void pipe_cycles(const stn_gpu *gpu, const stn_gpu_work *work,
                        double cycles[STN_GPU_LATENCY])
{
    const double dram_bytes_per_cycle = 1e3 * gpu->dram_gbs / gpu->clock_mhz / gpu->sms;
    cycles[STN_GPU_DRAM] = work->dram_bytes / dram_bytes_per_cycle;
    cycles[STN_GPU_L2] = work->l2_sectors * STN_GPU_SECTOR_BYTES / gpu->l2_bytes_per_cycle;
    cycles[STN_GPU_L1] = fmax(work->wavefronts * STN_GPU_LINE_BYTES / gpu->l1_bytes_per_cycle,
                              work->memory_instructions * STN_GPU_WARP / gpu->load_store_lanes);
    cycles[STN_GPU_ARITHMETIC] =
        STN_GPU_WARP * fmax(work->fp32 / gpu->fp32_lanes, work->fp64 / gpu->fp64_lanes);
    cycles[STN_GPU_ISSUE] = work->instructions / STN_GPU_SCHEDULERS;
}

static double soft_max(double a, double b, double exponent)
{
    const double larger = fmax(a, b);
    return larger > 0 ? larger * pow(1 + pow(fmin(a, b) / larger, exponent), 1 / exponent) : 0;
}

/* The soft maximum of the pipes that an SM has to itself. */
static double local_cycles(const stn_gpu_constants *k, const double cycles[STN_GPU_LATENCY])
{
    double sum = 0;
    for (int pipe = STN_GPU_L1; pipe < STN_GPU_LATENCY; pipe++)
        sum += pow(cycles[pipe], k->pipe_overlap);
    return pow(sum, 1 / k->pipe_overlap);
}

/* The life of one block on an otherwise idle card. Blocks over this time is Little's law: the
 * loads between two waits are the bytes in flight. */
static double path_cycles(const stn_gpu *gpu, const stn_gpu_constants *k, const stn_gpu_work *work)
{
    double cycles[STN_GPU_LATENCY];
    pipe_cycles(gpu, work, cycles);
    double busy = k->issue_cycles * work->instructions / work->warps;
    for (int pipe = STN_GPU_L1; pipe < STN_GPU_LATENCY; pipe++)
        busy = fmax(busy, cycles[pipe]);
    busy += work->barriers * k->barrier_cycles;
    const double latency =
        gpu->l2_latency + work->dram_share * (gpu->dram_latency - gpu->l2_latency);
    return work->waits * latency + fmax(busy, work->hidden_waits * latency) +
           k->turnover * gpu->dram_latency;
}

/* What a launch asks of the card, in cycles. */
typedef struct demand {
    double blocks;
    double pipes[STN_GPU_LATENCY]; /* of all blocks, if one SM ran them */
    double dram, l2, local, path;  /* of the mean block */
    double longest_path;
} demand;

static demand demand_of(const stn_gpu *gpu, const stn_gpu_constants *k,
                        const stn_gpu_counts *counts)
{
    const stn_gpu_work total = stn_gpu_total(counts);
    demand d = {.blocks = total.blocks};
    pipe_cycles(gpu, &total, d.pipes);
    d.dram = d.pipes[STN_GPU_DRAM] / d.blocks;
    d.l2 = d.pipes[STN_GPU_L2] / d.blocks;
    d.local = local_cycles(k, d.pipes) / d.blocks;
    for (int i = 0; i < STN_BLOCK_TYPES; i++) {
        if (counts->type[i].blocks == 0)
            continue;
        const double path = path_cycles(gpu, k, &counts->type[i]);
        d.path += path * counts->type[i].blocks / d.blocks;
        d.longest_path = fmax(d.longest_path, path);
    }
    return d;
}

/* A wave in which the busiest SM holds `most` blocks and the average one `mean`. */
static double wave_cycles(const stn_gpu_constants *k, const demand *d, double most, double mean,
                          double path)
{
    const double memory = soft_max(mean * d->dram, most * d->l2, k->pipe_overlap);
    const double throughput = soft_max(memory, (most + k->drain) * d->local, k->pipe_overlap);
    return soft_max(throughput, path, k->latency_overlap);
}

static stn_gpu_time predict(const stn_gpu *gpu, const stn_gpu_constants *constants,
                            const stn_gpu_counts *counts, bool steady)
{
    stn_gpu_time time = {.seconds = INFINITY,
                         .occupancy = stn_gpu_resident(gpu, counts->threads, counts->registers,
                                                       counts->shared_bytes)};
    const double resident = time.occupancy.blocks;
    if (resident == 0)
        return time;
    const demand d = demand_of(gpu, constants, counts);
    time.waves = d.blocks / (resident * gpu->sms);
    const double full_waves = steady ? time.waves : ceil(time.waves) - 1;
    const double last = (d.blocks - full_waves * resident * gpu->sms) / gpu->sms;
    double cycles = steady ? 0 : wave_cycles(constants, &d, ceil(last), last, d.longest_path);
    if (full_waves > 0)
        cycles += full_waves * wave_cycles(constants, &d, resident, resident, d.path);

    const double cycle = 1e-6 / gpu->clock_mhz;
    for (int pipe = 0; pipe < STN_GPU_LATENCY; pipe++)
        time.alone[pipe] = cycle * d.pipes[pipe] / gpu->sms;
    time.alone[STN_GPU_LATENCY] = cycle * (full_waves * d.path + d.longest_path);
    time.alone[STN_GPU_LAUNCH] = 1e-6 * gpu->launch_microseconds;
    /* A block alone on an SM is as slow as its busiest pipe: the pipe takes such a near tie. */
    for (int resource = 0; resource < STN_GPU_RESOURCES; resource++)
        if (time.alone[resource] > 1.01 * time.alone[time.limit])
            time.limit = (stn_gpu_resource)resource;
    time.seconds = cycle * cycles + time.alone[STN_GPU_LAUNCH];
    return time;
}

stn_gpu_time stn_gpu_predict(const stn_gpu *gpu, const stn_gpu_constants *constants,
                             const stn_gpu_counts *counts)
{
    return predict(gpu, constants, counts, false);
}

stn_gpu_time stn_gpu_predict_steady(const stn_gpu *gpu, const stn_gpu_constants *constants,
                                    const stn_gpu_counts *counts)
{
    return predict(gpu, constants, counts, true);
}

const char *stn_gpu_resource_name(stn_gpu_resource resource)
{
    static const char *const names[STN_GPU_RESOURCES] = {
        "DRAM bandwidth", "L2 bandwidth", "L1 and shared memory", "arithmetic", "instruction issue",
        "latency",        "the launch"};
    return names[resource];
}
