#include "model/tile.h"

#include "base/number.h"
#include "tune/gpu/warp.h"

#include <math.h>

/* Instructions, counted in the PTX of kernels of this shape. */
enum {
    SETUP = 20,    /* indices and base addresses */
    COPY_ROW = 24, /* a turn of the copy's outer loop, with the inner loop's trip count */
    COPY_STEP = 2, /* a turn of the inner loop, beside its load and store */
    GUARD = 3,     /* a bounds test */
    UNROLL = 4,    /* loads that the compiler issues together in a loop of unknown length */
    BYTES = sizeof(float)
};

/* Sectors of a run of bytes, on average over all its alignments. */
static double mean_sectors(double bytes)
{
    return 1 + (bytes - BYTES) / STN_GPU_SECTOR_BYTES;
}

static int extent(const tile_kernel *k, int axis)
{
    return k->block[axis] * k->points[axis];
}

static stn_warp_rows block_rows(const tile_kernel *k, int64_t pitch, int64_t offset)
{
    return (stn_warp_rows){k->block[0] * k->block[1], k->block[0], BYTES, pitch, offset};
}

static int shared_pitch(const tile_kernel *k)
{
    int pitch = extent(k, 0) + k->border;
    while (k->padded && k->block[0] % STN_GPU_BANKS && (pitch - k->block[0]) % STN_GPU_BANKS)
        pitch++;
    return pitch * BYTES;
}

/* Adds `times` instructions of every warp, which between them need `wavefronts` each time. */
static void add_accesses(stn_gpu_work *work, double times, double wavefronts, int overhead)
{
    work->memory_instructions += times * work->warps;
    work->instructions += times * work->warps * (1 + overhead);
    work->wavefronts += times * wavefronts;
}

/* A pass through L1 serves four sectors. Loads start anywhere within a sector. */
static double load_wavefronts(const tile_kernel *k)
{
    const stn_warp_rows rows = block_rows(k, TILE_IMAGE * BYTES, BYTES);
    return fmax((double)stn_ceil_div(rows.threads, STN_GPU_WARP),
                stn_warp_global(&rows).sectors / 4.0);
}

static void add_shared_copy(const tile_kernel *k, stn_gpu_work *work)
{
    const int width = extent(k, 0) + k->border, height = extent(k, 1) + k->border;
    const stn_warp_rows rows = block_rows(k, shared_pitch(k), 0);
    const int passes = stn_warp_shared(&rows, BYTES);
    /* The compiler unrolls the inner loop, and runs the steps left over one at a time. A warp with
     * threads on both sides of the row's end goes through each part as often as any of them. */
    const int fewest = width / k->block[0], most = (int)stn_ceil_div(width, k->block[0]);
    const int singly = (int)stn_max(fewest % UNROLL, most % UNROLL), batches = most / UNROLL;
    const double such_warps = fmin((double)STN_GPU_WARP / k->block[0], 1);
    const double mean_steps = such_warps * (singly + UNROLL * batches) + (1 - such_warps) * fewest;
    const double turns = (double)height / k->block[1];
    work->instructions += work->warps * turns * COPY_ROW;
    add_accesses(work, turns * mean_steps, load_wavefronts(k), COPY_STEP + GUARD * k->guarded);
    add_accesses(work, turns * mean_steps, passes, 0);
    add_accesses(work, k->loads, passes, 0);
    work->waits = ceil(turns) * (singly + batches);
    work->barriers = 1;
}

static void add_direct_loads(const stn_gpu *gpu, const tile_kernel *k, stn_gpu_work *work)
{
    add_accesses(work, k->loads, load_wavefronts(k), GUARD * k->guarded);
    /* A warp waits once for each new row of the tile that it comes to. */
    work->waits = k->points[1] + floor((double)k->border / fmax(k->block[1], UNROLL));
    if (!stn_gpu_caches_loads(gpu))
        work->l2_sectors = k->loads * load_wavefronts(k) * 4;
}

stn_gpu_counts tile_counts(const stn_gpu *gpu, const tile_kernel *kernel)
{
    const int width = extent(kernel, 0), height = extent(kernel, 1), border = kernel->border;
    const int threads = kernel->block[0] * kernel->block[1];
    const int points = kernel->points[0] * kernel->points[1];
    stn_gpu_counts counts = {
        .threads = threads,
        .registers = (int)stn_min(kernel->registers, stn_gpu_register_limit(threads)),
        .shared_bytes = kernel->shared ? (int64_t)shared_pitch(kernel) * (height + border) : 0};

    /* Blocks at the image's edge run all the same instructions, so there is one type. */
    stn_gpu_work *work = &counts.type[0];
    work->blocks = (double)(stn_ceil_div(TILE_IMAGE, width) * stn_ceil_div(TILE_IMAGE, height));
    work->warps = (double)stn_ceil_div(threads, STN_GPU_WARP);
    work->fp32 = work->warps * points * kernel->flops;
    work->instructions = work->fp32 + work->warps * SETUP;
    work->dram_bytes = 2.0 * BYTES * TILE_IMAGE * TILE_IMAGE / work->blocks;
    work->dram_share = (double)width * height / ((double)(width + border) * (height + border));
    work->l2_sectors = mean_sectors((width + border) * BYTES) * (height + border);
    if (kernel->shared)
        add_shared_copy(kernel, work);
    else
        add_direct_loads(gpu, kernel, work);

    const stn_warp_rows rows = block_rows(kernel, TILE_IMAGE * BYTES, 0);
    const stn_warp_traffic stores = stn_warp_global(&rows);
    add_accesses(work, points, stores.lines, GUARD * kernel->guarded);
    work->l2_sectors += (double)points * stores.sectors;

    /* What spills is stored and loaded once, and is too much for L1 to keep. */
    const double spilled = 2.0 * (kernel->registers - counts.registers);
    add_accesses(work, spilled, work->warps, 0);
    work->l2_sectors += spilled * stores.sectors;
    return counts;
}
