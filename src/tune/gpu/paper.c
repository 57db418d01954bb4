#include "tune/gpu/paper.h"

#include "tune/gpu/blocks.h"
#include "tune/gpu/warp.h"

#include <math.h>

enum {
    LAMBDA = 4,   /* loads that a thread has in flight */
    ALPHA = 10,   /* cycles a warp at a barrier */
    THETA_SM = 1, /* shared-memory accesses a cycle */
    KEPLER = 35,
    KEPLER_GMEM_LATENCY = 200,
    /* The paper gives no T_init: an address takes ten dependent instructions, at its 11 cycles. */
    T_INIT = 110
};

stn_paper_machine stn_paper_machine_of(const stn_gpu *gpu, int element_bytes)
{
    const bool kepler = gpu->compute_capability <= KEPLER;
    const double clock_hz = 1e6 * gpu->clock_mhz;
    return (stn_paper_machine){.sms = gpu->sms,
                               .clock_hz = clock_hz,
                               .gmem_latency = kepler ? KEPLER_GMEM_LATENCY : gpu->dram_latency,
                               .sm_latency = gpu->l1_latency,
                               /* The paper reads a data sheet's GB as GiB. */
                               .theta_gmem = ldexp(gpu->dram_nominal_gbs, 30) /
                                             (clock_hz * gpu->sms * element_bytes),
                               .theta_fp = element_bytes == 8 ? gpu->fp64_lanes : gpu->fp32_lanes,
                               .element_bytes = element_bytes,
                               .bank_bytes = kepler ? 8 : 4};
}

/* Eq. 6 */
static int d_cubed(const int d[3])
{
    return d[0] * d[1] * d[2];
}

/* Eq. 7, 8 and 9 */
static int r(const stn_paper_array *array, const int d[3], int axis)
{
    return d[axis] + array->reach[2 * axis] + array->reach[2 * axis + 1];
}

/* Eq. 10. A block narrower than one row loads with all its threads. */
static int d_cut(const stn_paper_array *array, const int d[3])
{
    const int whole_rows = d_cubed(d) / r(array, d, 0) * r(array, d, 0);
    return whole_rows > 0 ? whole_rows : d_cubed(d);
}

/* Eq. 11, for a region of any size. */
static int d_cmin(const stn_paper_array *array, const int d[3], int elements)
{
    return (int)stn_min(d_cut(array, d), elements);
}

/* Two rows of Table 1: `copies` regions of `row` x `rows` elements, in full rounds and a remainder.
 */
static int region_terms(const stn_paper_array *array, const int d[3], int row, int rows, int offset,
                        int copies, stn_paper_term *terms)
{
    const int elements = row * rows, threads = d_cmin(array, d, elements);
    if (elements == 0)
        return 0;
    terms[0] = (stn_paper_term){threads, elements / threads * copies, row, offset};
    terms[1] = (stn_paper_term){elements % threads, copies, row, offset};
    return terms[1].threads > 0 ? 2 : 1;
}

int stn_paper_terms(const stn_paper_array *array, const int d[3], bool first,
                    stn_paper_term terms[STN_PAPER_TERMS])
{
    const int *reach = array->reach;
    const int r_x = r(array, d, 0), r_y = r(array, d, 1), r_z = r(array, d, 2);
    if (array->strategy == STN_STRATEGY_SHARED)
        return region_terms(array, d, r_x, r_y, -reach[0], first ? r_z : d[2], terms);

    int p = 1;
    terms[0] = (stn_paper_term){d_cubed(d), array->elements, d[0], 0};
    if (array->strategy != STN_STRATEGY_SHARED_REGISTERS)
        return p;
    if (first) {
        terms[0].loads = r_z - d[2];
        return p + region_terms(array, d, r_x, r_y, -reach[0], d[2], terms + p);
    }
    terms[0].loads = 1;
    for (int side = 0; side < 2; side++) {
        p += region_terms(array, d, r_x, reach[2 + side], -reach[0], 1, terms + p);
        p += region_terms(array, d, reach[side], d[1], side ? d[0] : -reach[0], 1, terms + p);
    }
    return p;
}

static double n_warp(int threads)
{
    return (double)stn_ceil_div(threads, STN_GPU_WARP);
}

static stn_warp_rows rows_of(const stn_paper_machine *m, int threads, int row, int64_t pitch,
                             int offset)
{
    return (stn_warp_rows){threads, row, m->element_bytes, pitch * m->element_bytes,
                           (int64_t)offset * m->element_bytes};
}

/* Bytes asked for over bytes moved. Rows of the grid start on a sector. */
static double beta_gm(const stn_paper_machine *m, int threads, int row, int offset)
{
    const stn_warp_rows rows = rows_of(m, threads, row, 1 << 20, offset);
    return (double)threads * m->element_bytes /
           (stn_warp_global(&rows).sectors * STN_GPU_SECTOR_BYTES);
}

/* Passes through the banks for a warp's access, in a buffer of rows `pitch` elements apart. */
static double beta_sm(const stn_paper_machine *m, int threads, int row, int pitch)
{
    const stn_warp_rows rows = rows_of(m, threads, row, pitch, 0);
    return stn_warp_shared(&rows, m->bank_bytes) / n_warp(threads);
}

/* The first part of Eq. 5. */
static double latency_time(const stn_paper_machine *m, int loads)
{
    return (double)stn_ceil_div(loads, LAMBDA) * m->gmem_latency;
}

/* One term of the second part of Eq. 5. */
static double congestion_time(const stn_paper_machine *m, const stn_paper_term *term, double beta)
{
    return ceil((double)term->threads * term->loads / (m->theta_gmem * beta));
}

/* Of an unbuffered array's loads, those with an offset in x straddle sectors. */
static double term_beta_gm(const stn_paper_machine *m, const stn_paper_array *array,
                           const stn_paper_term *term)
{
    const double aligned = beta_gm(m, term->threads, term->row, term->offset);
    if (array->strategy != STN_STRATEGY_UNBUFFERED || array->off_centre == 0)
        return aligned;
    const double share = (double)array->off_centre / array->elements;
    return 1 / ((1 - share) / aligned + share / beta_gm(m, term->threads, term->row, 1));
}

/* Eq. 5 */
static double t_gld(const stn_paper_machine *m, const stn_paper_kernel *kernel, const int d[3],
                    bool first)
{
    int loads = 0;
    double congestion = 0;
    for (int a = 0; a < kernel->array_count; a++) {
        stn_paper_term terms[STN_PAPER_TERMS];
        const int p = stn_paper_terms(&kernel->arrays[a], d, first, terms);
        for (int i = 0; i < p; i++) {
            loads += terms[i].loads;
            congestion +=
                congestion_time(m, &terms[i], term_beta_gm(m, &kernel->arrays[a], &terms[i]));
        }
    }
    return latency_time(m, loads) + congestion;
}

/* Eq. 5, for the results. */
static double t_gst(const stn_paper_machine *m, const stn_paper_kernel *kernel, const int d[3])
{
    const stn_paper_term term = {d_cubed(d), kernel->stores, d[0], 0};
    return latency_time(m, term.loads) +
           congestion_time(m, &term, beta_gm(m, term.threads, d[0], 0));
}

/* Eq. 12 */
static double t_sst(const stn_paper_machine *m, const stn_paper_array *array, const int d[3],
                    bool first)
{
    stn_paper_term terms[STN_PAPER_TERMS];
    const int p = stn_paper_terms(array, d, first, terms);
    double accesses = 0;
    for (int i = 0; i < p; i++)
        accesses += terms[i].loads * n_warp(terms[i].threads) *
                    beta_sm(m, terms[i].threads, terms[i].row, r(array, d, 0));
    return ceil(accesses / THETA_SM);
}

/* Eq. 13 */
static double t_sync(const stn_paper_machine *m, const int d[3])
{
    return m->gmem_latency + ALPHA * n_warp(d_cubed(d));
}

/* Eq. 14 */
static double t_sld(const stn_paper_machine *m, const stn_paper_array *array, double beta)
{
    const int n_sld = array->strategy == STN_STRATEGY_SHARED ? array->elements : array->in_plane;
    return n_sld * beta * m->sm_latency;
}

/* Eq. 16 */
static double t_diff_issue(const int d[3])
{
    return ceil(n_warp(d_cubed(d)) / STN_GPU_SCHEDULERS);
}

/* Eq. 17 */
static double t_diff_comp(const stn_paper_machine *m, const int d[3])
{
    return ceil(n_warp(d_cubed(d)) / (m->theta_fp / STN_GPU_WARP));
}

/* Eq. 18 */
static double t_diff_shmem(const int d[3], double beta)
{
    return beta * n_warp(d_cubed(d));
}

/* Eq. 15; `beta` is 0 without shared memory. */
static double t_diff(const stn_paper_machine *m, const int d[3], double beta)
{
    return fmax(fmax(t_diff_issue(d), t_diff_comp(m, d)), t_diff_shmem(d, beta));
}

/* Eq. 4 */
static double t_comp(const stn_paper_machine *m, const stn_paper_kernel *kernel, const int d[3])
{
    return kernel->flops * t_diff_comp(m, d);
}

stn_paper_block stn_paper_block_of(const stn_paper_machine *machine, const stn_paper_kernel *kernel,
                                   const int d[3])
{
    stn_paper_iteration both = {.comp = t_comp(machine, kernel, d),
                                .gst = t_gst(machine, kernel, d)};
    double worst_beta = 0, sst_first = 0, sst_other = 0;
    for (int a = 0; a < kernel->array_count; a++) {
        const stn_paper_array *array = &kernel->arrays[a];
        if (array->strategy == STN_STRATEGY_UNBUFFERED)
            continue;
        const double beta = beta_sm(machine, d_cubed(d), d[0], r(array, d, 0));
        worst_beta = fmax(worst_beta, beta);
        both.sync = t_sync(machine, d);
        both.sld += t_sld(machine, array, beta);
        sst_first += t_sst(machine, array, d, true);
        sst_other += t_sst(machine, array, d, false);
    }
    stn_paper_block block = {both, both, t_diff(machine, d, worst_beta)};
    block.first.gld = t_gld(machine, kernel, d, true);
    block.first.sst = sst_first;
    block.other.gld = t_gld(machine, kernel, d, false);
    block.other.sst = sst_other;
    return block;
}

/* Eq. 3 */
double stn_paper_iteration_time(const stn_paper_iteration *iteration)
{
    return iteration->gld + iteration->sst + iteration->sync + iteration->sld + iteration->comp +
           iteration->gst;
}

/* Eq. 2 */
static double t_block(const stn_paper_block *block, int64_t iterations)
{
    return T_INIT + stn_paper_iteration_time(&block->first) +
           (double)(iterations - 1) * stn_paper_iteration_time(&block->other) + block->diff;
}

/* Arrays with different strategies count by the elements that they supply. */
double stn_paper_factor(const stn_paper_kernel *kernel)
{
    static const double factors[] = {[STN_STRATEGY_UNBUFFERED] = 1.5,
                                     [STN_STRATEGY_SHARED] = 3.1,
                                     [STN_STRATEGY_SHARED_REGISTERS] = 2.5};
    double sum = 0, elements = 0;
    for (int a = 0; a < kernel->array_count; a++) {
        sum += factors[kernel->arrays[a].strategy] * kernel->arrays[a].elements;
        elements += kernel->arrays[a].elements;
    }
    return elements > 0 ? sum / elements : factors[STN_STRATEGY_UNBUFFERED];
}

/* Eq. 19, with one block on an SM. */
double stn_paper_seconds(const stn_paper_machine *machine, const stn_paper_kernel *kernel,
                         const int64_t extents[3], const int d[3], int64_t iterations)
{
    const int64_t tile[3] = {d[0], d[1], d[2] * iterations};
    double cycles = 0;
    for (int type = 0; type < STN_BLOCK_TYPES; type++) {
        int64_t covered[3];
        const int64_t count = stn_blocks_of_type(extents, tile, type, covered);
        if (count == 0)
            continue;
        const int active[3] = {(int)covered[0], (int)covered[1], (int)stn_min(covered[2], d[2])};
        const stn_paper_block block = stn_paper_block_of(machine, kernel, active);
        cycles += (double)count * t_block(&block, stn_ceil_div(covered[2], d[2]));
    }
    return cycles / machine->sms / machine->clock_hz / stn_paper_factor(kernel);
}
