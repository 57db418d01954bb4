/* Counts to time: the limits that any such model must reach, and the cost of warps' addresses. */
#include "support/check.h"
#include "tune/gpu/timing.h"
#include "tune/gpu/warp.h"

#include <math.h>

static stn_gpu card(const char *name)
{
    stn_gpu gpu;
    stn_error error = {0};
    REQUIRE(stn_gpu_find(name, &gpu, &error) == STN_OK);
    return gpu;
}

static void test_occupancy(void)
{
    const stn_gpu a100 = card("a100");
    CHECK_INT(stn_gpu_resident(&a100, 256, 32, 0).blocks, 8);
    CHECK_INT(stn_gpu_resident(&a100, 256, 33, 0).blocks, 6);
    CHECK_INT(stn_gpu_resident(&a100, 32, 16, 0).blocks, 32);
    CHECK_INT(stn_gpu_resident(&a100, 128, 32, 41 * 1024).blocks, 3);
    CHECK_INT(stn_gpu_resident(&a100, 128, 32, 164 * 1024).blocks, 0);
    CHECK_INT(stn_gpu_resident(&a100, 1024, 65, 0).blocks, 0);
    for (int threads = 1; threads <= 1024; threads += 31) {
        const int limit = stn_gpu_register_limit(threads);
        CHECK(stn_gpu_resident(&a100, threads, limit, 0).blocks > 0);
        CHECK(limit == 255 || stn_gpu_resident(&a100, threads, limit + 1, 0).blocks == 0);
    }
}

/* A copy of `bytes` in which each thread moves `each` bytes after one wait. */
static stn_gpu_counts copy(double bytes, int each, int registers)
{
    const double moved = 2.0 * 256 * each;
    return (stn_gpu_counts){.threads = 256,
                            .registers = registers,
                            .type = {{.blocks = 2 * bytes / moved,
                                      .warps = 8,
                                      .instructions = 80,
                                      .memory_instructions = 16,
                                      .wavefronts = moved / 128,
                                      .l2_sectors = moved / 32,
                                      .dram_bytes = moved,
                                      .waits = 1,
                                      .dram_share = 1}}};
}

static stn_gpu_time predict(const stn_gpu *gpu, stn_gpu_counts counts)
{
    return stn_gpu_predict(gpu, &stn_gpu_fitted, &counts);
}

static void test_limits(void)
{
    const stn_gpu h100 = card("h100");
    const double bytes = 1 << 30, roofline = 2 * bytes / (1e9 * h100.dram_gbs);
    const stn_gpu_time deep = predict(&h100, copy(bytes, 64, 32));
    CHECK_INT(deep.limit, STN_GPU_DRAM);
    CHECK(deep.seconds > roofline && deep.seconds < 1.05 * roofline);

    /* Little's law: with 2 KiB in flight on an SM, no more than that arrives in one latency. */
    const stn_gpu_time shallow = predict(&h100, copy(bytes, 4, 128));
    CHECK_INT(shallow.limit, STN_GPU_LATENCY);
    CHECK(shallow.seconds >
          bytes / (2048.0 * h100.sms) * h100.dram_latency / (1e6 * h100.clock_mhz));

    CHECK_INT(predict(&h100, copy(4096, 16, 32)).limit, STN_GPU_LAUNCH);
    stn_gpu_counts too_big = copy(bytes, 16, 32);
    too_big.shared_bytes = 1 << 20;
    CHECK(isinf(predict(&h100, too_big).seconds));
}

/* Arithmetic alone: one block more than the SMs costs a second round. */
static void test_waves(void)
{
    const stn_gpu a100 = card("a100");
    stn_gpu_counts counts = {
        .threads = 1024,
        .registers = 64,
        .type = {{.blocks = 108, .warps = 32, .instructions = 1e7, .fp64 = 1e7}}};
    const stn_gpu_time one = predict(&a100, counts);
    CHECK_INT(one.limit, STN_GPU_ARITHMETIC);
    CHECK(one.seconds >= 1e7 / 1410e6);
    counts.type[0].blocks = 109;
    CHECK_NEAR(predict(&a100, counts).seconds / one.seconds, 2, 0.01);
}

static void test_warp_addresses(void)
{
    const stn_warp_traffic aligned = stn_warp_global(&(stn_warp_rows){64, 64, 8, 4096, 0});
    CHECK(aligned.sectors == 16 && aligned.lines == 4);
    const stn_warp_traffic shifted = stn_warp_global(&(stn_warp_rows){64, 64, 8, 4096, -8});
    CHECK(shifted.sectors == 18 && shifted.lines == 6);
    CHECK_INT(stn_warp_global(&(stn_warp_rows){32, 1, 4, 4096, 0}).sectors, 32);

    CHECK_INT(stn_warp_shared(&(stn_warp_rows){32, 32, 4, 0, 4}, 4), 1);
    CHECK_INT(stn_warp_shared(&(stn_warp_rows){32, 32, 8, 0, 8}, 4), 2);
    CHECK_INT(stn_warp_shared(&(stn_warp_rows){32, 32, 8, 0, 8}, 8), 1);
    CHECK_INT(stn_warp_shared(&(stn_warp_rows){32, 16, 4, 30 * 4, 0}, 4), 2);
    CHECK_INT(stn_warp_shared(&(stn_warp_rows){32, 16, 4, 48 * 4, 0}, 4), 1);
    CHECK_INT(stn_warp_shared(&(stn_warp_rows){32, 1, 4, 128, 0}, 4), 32);
}

int main(void)
{
    test_occupancy();
    test_limits();
    test_waves();
    test_warp_addresses();
    return check_summary();
}
