/* The run-time compiler: its cubins, its figures and its refusals. */
#include "kernels/cuda/nvrtc.h"
#include "support/check.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const char two_kernels[] =
    "extern \"C\" __global__ void __launch_bounds__(1024, 2) spills(volatile double *p) {\n"
    "    double held[40];\n"
    "    for (int i = 0; i < 40; i++) held[i] = p[i];\n"
    "    for (int i = 0; i < 40; i++) p[i] = held[39 - i];\n"
    "}\n"
    "extern \"C\" __global__ void spill(float *p) {\n"
    "    __shared__ float tile[64];\n"
    "    tile[threadIdx.x] = p[0] * p[1] + p[2];\n"
    "    __syncthreads();\n"
    "    p[3] = tile[5];\n"
    "}\n";

static void compiles_exact_arithmetic(void)
{
    stn_text cubin = {0}, log = {0};
    stn_error error = {0};
    stn_kernel_usage usage;
    REQUIRE(stn_nvrtc_compile(two_kernels, 80, &cubin, &log, &error) == STN_OK);
    CHECK(memcmp(cubin.data, "\177ELF", 4) == 0);
    CHECK(memmem(cubin.data, cubin.length, "mul.rn.ftz.f32", 14) != NULL);
    CHECK(memmem(cubin.data, cubin.length, "fma.", 4) == NULL);

    CHECK(stn_nvrtc_usage(stn_text_get(&log), "spills", &usage));
    CHECK(usage.registers == 32 && usage.spill_bytes > 0 && usage.shared_bytes == 0);
    CHECK(stn_nvrtc_usage(stn_text_get(&log), "spill", &usage));
    CHECK(usage.registers > 0 && usage.spill_bytes == 0 && usage.shared_bytes == 256);
    CHECK(!stn_nvrtc_usage(stn_text_get(&log), "spil", &usage));
    stn_text_free(&cubin);
    stn_text_free(&log);
}

/* NVRTC cannot compile without this library, and does not look for it in its own folder. */
static void builtins_need_no_search_path(int version)
{
    char name[64];
    snprintf(name, sizeof name, "libnvrtc-builtins.so.%d.%d", version / 1000, version % 1000 / 10);
    CHECK(dlopen(name, RTLD_NOW | RTLD_NOLOAD) != NULL);
}

static void a_newer_card_gets_its_familys_code(void)
{
    stn_text cubin = {0}, log = {0};
    stn_error error = {0};
    CHECK(stn_nvrtc_compile("__global__ void k() {}", 99, &cubin, &log, &error) == STN_OK);
    CHECK_CONTAINS(stn_text_get(&log), "for 'sm_90'");
    stn_text_free(&cubin);
    stn_text_free(&log);
}

static void check_refusal(const char *source, int compute_capability, const char *cause)
{
    stn_text cubin = {0}, log = {0};
    stn_error error = {0};
    CHECK_INT(stn_nvrtc_compile(source, compute_capability, &cubin, &log, &error), STN_ERR_DEVICE);
    CHECK_CONTAINS(error.message, cause);
    CHECK_INT(cubin.length, 0);
    stn_text_free(&log);
}

int main(void)
{
    stn_error error = {0};
    stn_text options = {0};
    int version = 0;
    CHECK(stn_nvrtc_version(&version, &error) == STN_OK);
    CHECK_INT(version / 1000, CUDA_VERSION / 1000);
    builtins_need_no_search_path(version);
    stn_nvrtc_options(86, &options);
    CHECK_CONTAINS(stn_text_get(&options), "sm_86");
    stn_text_free(&options);

    compiles_exact_arithmetic();
    a_newer_card_gets_its_familys_code();
    check_refusal(two_kernels, 30, "compute capability 3.0: rebuild with an older CUDA toolkit");
    check_refusal(two_kernels, 990, "compute capability 99.0: rebuild with a newer CUDA toolkit");
    check_refusal("__global__ void k() { nonsense(); }", 80, "nonsense");
    return check_summary();
}
