#include "kernels/kernels.h"

const stn_kernels_ops *stn_kernels_for(stn_backend backend)
{
    return backend == STN_BACKEND_CUDA ? &stn_cuda_kernels : &stn_cpu_kernels;
}

void stn_code_free(stn_code *code)
{
    stn_text_free(&code->source);
    stn_text_free(&code->flags);
    stn_text_free(&code->compiler);
    stn_text_free(&code->binary);
    stn_text_free(&code->log);
}

const stn_read *stn_star_read(const stn_stage *stage, int buffer)
{
    /* In stn_read.directions, the centre and the six faces. */
    enum { STAR = 1 << 4 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 14 | 1 << 16 | 1 << 22 };
    for (int n = 0; n < stage->read_count; n++) {
        const stn_read *read = &stage->reads[n];
        if (read->buffer == buffer)
            return read->directions && !(read->directions & ~(uint32_t)STAR) ? read : NULL;
    }
    return NULL;
}
