/* A velocity model from SEG-Y: a line of traces, or a cube with inline and crossline numbers. */
#include "wave/segy/segy.h"

#include <errno.h>
#include <inttypes.h>
#include <segyio/segy.h>
#include <stdlib.h>
#include <string.h>

struct stn_segy_model {
    segy_file *file;
    int format, samples, trace_count, trace_bytes;
    long first_trace; /* byte offset */
    float *buffer;    /* a trace */

    /* Along x, crossline numbers change; along y, inline numbers do. */
    int64_t stride[2]; /* in traces */
    bool numbered;     /* the shape came from those numbers, so every trace must bear it out */
    int64_t first_number[2], number_step[2];
};

static bool read_numbers(const stn_segy_model *segy, int64_t trace, int64_t numbers[2])
{
    char header[SEGY_TRACE_HEADER_SIZE];
    int32_t crossline = 0, in_line = 0;
    const bool read =
        !segy_traceheader(segy->file, (int)trace, header, segy->first_trace, segy->trace_bytes) &&
        !segy_get_field(header, SEGY_TR_CROSSLINE, &crossline) &&
        !segy_get_field(header, SEGY_TR_INLINE, &in_line);
    numbers[0] = crossline;
    numbers[1] = in_line;
    return read;
}

/* Gives the remedy for a file that cannot be used, or NULL. */
static const char *read_layout(stn_segy_model *segy)
{
    char header[SEGY_BINARY_HEADER_SIZE];
    if (segy_binheader(segy->file, header))
        return "it is too short for SEG-Y";
    /* A little-endian file has the code in its other byte. */
    const int code = segy_format(header), swapped = code & 0xFF ? 0 : SEGY_LSB;
    segy->format = swapped ? code >> 8 : code;
    if (segy->format != SEGY_IBM_FLOAT_4_BYTE && segy->format != SEGY_IEEE_FLOAT_4_BYTE)
        return "its samples must be IBM or IEEE floats (format 1 or 5)";
    if (segy_set_format(segy->file, segy->format | swapped) || segy_binheader(segy->file, header))
        return "segyio cannot read its format";
    segy->samples = segy_samples(header) & 0xFFFF;
    segy->first_trace = segy_trace0(header);
    if (!segy->samples || segy->first_trace < SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE)
        return "its binary header must give the number of samples and of extended headers";
    segy->trace_bytes = segy_trsize(segy->format, segy->samples);
    if (segy_traces(segy->file, &segy->trace_count, segy->first_trace, segy->trace_bytes) ||
        segy->trace_count < 1)
        return "it does not hold a whole number of traces; was it cut short?";
    return NULL;
}

/* A cube has runs of traces in which just one of the two numbers changes. Gives the length of the
 * first run, which is every trace if the file is a line. */
static int64_t find_lines(stn_segy_model *segy, int *fast)
{
    int64_t *first = segy->first_number, next[2];
    if (segy->trace_count < 4 || !read_numbers(segy, 0, first) || !read_numbers(segy, 1, next) ||
        (next[0] != first[0]) == (next[1] != first[1]))
        return segy->trace_count;
    *fast = next[0] != first[0] ? 0 : 1;
    const int slow = 1 - *fast;
    segy->number_step[*fast] = next[*fast] - first[*fast];
    for (int64_t trace = 2; trace < segy->trace_count && read_numbers(segy, trace, next); trace++)
        if (next[slow] != first[slow]) {
            segy->number_step[slow] = next[slow] - first[slow];
            return trace;
        }
    return segy->trace_count;
}

static void find_shape(stn_wave_model *model, stn_fault *fault)
{
    stn_segy_model *segy = model->segy;
    int fast = 0;
    const int64_t run = find_lines(segy, &fast);
    segy->numbered = run < segy->trace_count;
    const int64_t lines = segy->numbered ? segy->trace_count / run : 1;
    if (!segy->numbered)
        fast = 0;
    if (lines * run != segy->trace_count)
        stn_fault_record(fault, STN_EXIT_USAGE,
                         "%s is not a full cube: its %d traces do not make lines of %" PRId64,
                         model->path, segy->trace_count, run);
    model->dims = segy->numbered ? 3 : 2;
    model->extents[fast] = run;
    model->extents[1 - fast] = lines;
    model->extents[model->dims - 1] = segy->samples;
    segy->stride[fast] = 1;
    segy->stride[1 - fast] = run;
}

static void take_shape(const stn_wave_model *model, stn_fault *fault)
{
    stn_segy_model *segy = model->segy;
    const int64_t traces = model->extents[0] * (model->dims == 3 ? model->extents[1] : 1);
    if (traces != segy->trace_count || model->extents[model->dims - 1] != segy->samples)
        stn_fault_record(fault, STN_EXIT_USAGE,
                         "--grid does not fit the %d traces of %d samples in %s", segy->trace_count,
                         segy->samples, model->path);
    segy->stride[0] = 1;
    segy->stride[1] = model->extents[0];
}

void stn_segy_open_model(stn_wave_model *model, stn_fault *fault)
{
    stn_segy_model *segy = model->segy = calloc(1, sizeof *segy);
    if (segy && (segy->buffer = calloc(UINT16_MAX, sizeof *segy->buffer)))
        segy->file = segy_open(model->path, "rb");
    if (!segy || !segy->file) {
        stn_fault_record(fault, STN_EXIT_USAGE, "cannot open %s: %s", model->path, strerror(errno));
        return;
    }
    const char *problem = read_layout(segy);
    if (problem)
        stn_fault_record(fault, STN_EXIT_USAGE, "cannot read %s: %s", model->path, problem);
    else if (model->dims)
        take_shape(model, fault);
    else
        find_shape(model, fault);
}

static bool is_in_place(const stn_segy_model *segy, int64_t trace, int64_t x, int64_t y)
{
    int64_t numbers[2];
    return !segy->numbered || (read_numbers(segy, trace, numbers) &&
                               numbers[0] == segy->first_number[0] + x * segy->number_step[0] &&
                               numbers[1] == segy->first_number[1] + y * segy->number_step[1]);
}

static bool read_column(const stn_wave_model *model, int64_t x, int64_t y, int64_t top,
                        int64_t count, stn_fault *fault)
{
    const stn_segy_model *segy = model->segy;
    const int64_t trace = x * segy->stride[0] + y * segy->stride[1];
    if (!is_in_place(segy, trace, x, y))
        stn_fault_record(fault, STN_EXIT_USAGE,
                         "%s: the inline and crossline numbers of trace %" PRId64 " break the "
                         "pattern; sort the file, or give --grid to take the traces as they come",
                         model->path, trace + 1);
    else if (segy_readsubtr(segy->file, (int)trace, (int)top, (int)(top + count), 1, segy->buffer,
                            NULL, segy->first_trace, segy->trace_bytes) ||
             segy_to_native(segy->format, count, segy->buffer))
        stn_fault_record(fault, STN_EXIT_FAILED, "cannot read trace %" PRId64 " of %s", trace + 1,
                         model->path);
    return !fault->status;
}

void stn_segy_read_model(const stn_wave_model *model, const stn_wave_slab *box, double *values,
                         stn_fault *fault)
{
    const int down = model->dims - 1;
    const int64_t depth = box->extents[down],
                  columns = depth ? stn_wave_slab_points(box) / depth : 0;
    for (int64_t column = 0; column < columns; column++) {
        const int64_t x = box->offset[0] + column % box->extents[0];
        const int64_t y = down == 2 ? box->offset[1] + column / box->extents[0] : 0;
        if (!read_column(model, x, y, box->offset[down], depth, fault))
            return;
        for (int64_t row = 0; row < depth; row++)
            values[row * columns + column] = model->segy->buffer[row];
    }
}

void stn_segy_close_model(stn_segy_model *segy)
{
    if (!segy)
        return;
    if (segy->file)
        segy_close(segy->file);
    free(segy->buffer);
    free(segy);
}
