#include "kernels/cuda/nvrtc.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static const char *const fixed_options[] = {
    "--std=c++17",      "--fmad=false",    "--ftz=true", "--prec-div=true",
    "--prec-sqrt=true", "--device-int128", "-lineinfo",  "--ptxas-options=-v"};

#define ARCHITECTURE_OPTION "--gpu-architecture=sm_%d"

void stn_nvrtc_options(int compute_capability, stn_text *options)
{
    stn_text_add(options, ARCHITECTURE_OPTION, compute_capability);
    for (int i = 0; i < STN_COUNT(fixed_options); i++)
        stn_text_add(options, " %s", fixed_options[i]);
}

/* The number before `unit`, if that occurs before `end`; else 0. */
static int figure(const char *start, const char *end, const char *unit)
{
    const char *at = strstr(start, unit);
    if (!at || (end && at > end))
        return 0;
    while (at > start && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return (int)strtol(at, NULL, 10);
}

bool stn_nvrtc_usage(const char *log, const char *kernel, stn_kernel_usage *usage)
{
    static const char heading[] = "Compiling entry function '";
    const size_t length = strlen(kernel);
    for (const char *at = strstr(log, heading); at; at = strstr(at, heading)) {
        at += strlen(heading);
        if (strncmp(at, kernel, length) != 0 || at[length] != '\'')
            continue;
        const char *end = strstr(at, heading);
        *usage = (stn_kernel_usage){.registers = figure(at, end, " registers"),
                                    .spill_bytes = figure(at, end, " bytes spill stores"),
                                    .shared_bytes = figure(at, end, " bytes smem")};
        return true;
    }
    return false;
}

#ifdef STN_HAVE_CUDA
#include <cuda.h>
#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion)                                                                                \
    X(nvrtcGetErrorString)                                                                         \
    X(nvrtcGetNumSupportedArchs)                                                                   \
    X(nvrtcGetSupportedArchs)                                                                      \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetCUBIN)

#define MEMBER(name) __typeof__(name) *(name);
typedef struct nvrtc_library {
    NVRTC_FUNCTIONS(MEMBER)
    int version;
} nvrtc_library;

#define SYMBOL(name) {#name, offsetof(nvrtc_library, name)},
static const struct {
    const char *name;
    size_t offset;
} symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};

enum { FIRST_VERSION_WITH_CACHE = 12090, MAX_ARCHITECTURES = 128 };

/* NVRTC asks the loader for its second library by name alone, which fails unless their folder is
 * on the search path or the library is loaded already. If it is elsewhere, NVRTC may yet find it.
 */
static void load_builtins(const void *in_nvrtc, int major, int minor)
{
    Dl_info found;
    const char *slash = dladdr(in_nvrtc, &found) ? strrchr(found.dli_fname, '/') : NULL;
    if (!slash)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - found.dli_fname),
             found.dli_fname, major, minor);
    void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    if (library)
        dlclose(library);
}

/* Only the toolkit's own major version will do: that is the one the driver is checked against. */
static stn_status load(nvrtc_library *nvrtc, stn_error *error)
{
    char soname[32];
    snprintf(soname, sizeof soname, "libnvrtc.so.%d", CUDA_VERSION / 1000);
    void *library = dlopen(soname, RTLD_NOW | RTLD_NODELETE);
    if (!library)
        library = dlopen(STN_NVRTC_LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!library)
        return stn_fail(error, STN_ERR_DEVICE,
                        "cannot load NVRTC: put the folder of %s in LD_LIBRARY_PATH (%s)", soname,
                        dlerror());
    const char *missing = NULL;
    void *address = NULL;
    for (int i = 0; i < STN_COUNT(symbols); i++) {
        address = dlsym(library, symbols[i].name);
        memcpy((char *)nvrtc + symbols[i].offset, &address, sizeof address);
        missing = address ? missing : symbols[i].name;
    }
    dlclose(library);
    if (missing)
        return stn_fail(error, STN_ERR_DEVICE, "NVRTC lacks %s: use a newer CUDA toolkit", missing);
    int major = 0, minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->version = 1000 * major + 10 * minor;
    load_builtins(address, major, minor);
    return STN_OK;
}

stn_status stn_nvrtc_version(int *version, stn_error *error)
{
    nvrtc_library nvrtc = {0};
    const stn_status status = load(&nvrtc, error);
    *version = nvrtc.version;
    return status;
}

/* For a card that NVRTC does not know, takes the first of its major version, whose code it runs. */
static stn_status choose_architecture(const nvrtc_library *nvrtc, int *architecture,
                                      stn_error *error)
{
    const int wanted = *architecture;
    int count = 0, supported[MAX_ARCHITECTURES];
    /* If it will not say, the compilation will. */
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count < 1 ||
        count > MAX_ARCHITECTURES || nvrtc->nvrtcGetSupportedArchs(supported) != NVRTC_SUCCESS)
        return STN_OK;
    *architecture = 0;
    for (int i = 0; i < count && *architecture != wanted; i++)
        if (supported[i] == wanted || supported[i] == wanted / 10 * 10)
            *architecture = supported[i];
    if (*architecture)
        return STN_OK;
    return stn_fail(error, STN_ERR_DEVICE,
                    "NVRTC %d.%d cannot compile for compute capability %d.%d: rebuild with %s CUDA "
                    "toolkit, or use the CPU back end",
                    nvrtc->version / 1000, nvrtc->version % 1000 / 10, wanted / 10, wanted % 10,
                    wanted < supported[0] ? "an older" : "a newer");
}

/* Appends the log or the cubin, less `trim` bytes at its end. */
static nvrtcResult fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                         nvrtcResult (*get)(nvrtcProgram, char *), size_t trim, stn_text *text)
{
    size_t size = 0;
    nvrtcResult result = get_size(program, &size);
    if (result != NVRTC_SUCCESS || size < trim)
        return result;
    char *bytes = stn_alloc(size, 1);
    result = bytes ? get(program, bytes) : NVRTC_ERROR_OUT_OF_MEMORY;
    if (result == NVRTC_SUCCESS)
        stn_text_append(text, bytes, size - trim);
    free(bytes);
    return text->failed ? NVRTC_ERROR_OUT_OF_MEMORY : result;
}

static nvrtcResult compile(const nvrtc_library *nvrtc, nvrtcProgram program, int compute_capability)
{
    char architecture[48];
    const char *options[STN_COUNT(fixed_options) + 2] = {architecture};
    int count = 1;
    snprintf(architecture, sizeof architecture, ARCHITECTURE_OPTION, compute_capability);
    for (int i = 0; i < STN_COUNT(fixed_options); i++)
        options[count++] = fixed_options[i];
    /* A hit in NVRTC's own cache would leave ptxas's figures out of the log. */
    if (nvrtc->version >= FIRST_VERSION_WITH_CACHE)
        options[count++] = "--no-cache";
    return nvrtc->nvrtcCompileProgram(program, count, options);
}

stn_status stn_nvrtc_compile(const char *source, int compute_capability, stn_text *cubin,
                             stn_text *log, stn_error *error)
{
    nvrtc_library nvrtc = {0};
    stn_status status = load(&nvrtc, error);
    if (status == STN_OK)
        status = choose_architecture(&nvrtc, &compute_capability, error);
    if (status != STN_OK)
        return status;

    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, source, "stencilon.cu", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS) {
        result = compile(&nvrtc, program, compute_capability);
        const nvrtcResult logged =
            fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, 1, log);
        if (result == NVRTC_SUCCESS)
            result = logged;
        if (result == NVRTC_SUCCESS)
            result = fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, 0, cubin);
        nvrtc.nvrtcDestroyProgram(&program);
    }
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return stn_fail_memory(error);
    if (result != NVRTC_SUCCESS)
        return stn_fail(error, STN_ERR_DEVICE, "NVRTC failed (%s):\n%s",
                        nvrtc.nvrtcGetErrorString(result), stn_text_get(log));
    return STN_OK;
}

#else

static stn_status refuse(stn_error *error)
{
    return stn_fail(error, STN_ERR_DEVICE,
                    "this build has no NVRTC: install the CUDA toolkit and rebuild");
}

stn_status stn_nvrtc_version(int *version, stn_error *error)
{
    *version = 0;
    return refuse(error);
}

stn_status stn_nvrtc_compile(const char *source, int compute_capability, stn_text *cubin,
                             stn_text *log, stn_error *error)
{
    (void)source, (void)compute_capability, (void)cubin, (void)log;
    return refuse(error);
}
#endif
