#include "io/csv.h"

#include "base/text.h"
#include "io/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Unless the program has a column of that name itself. */
static bool has_time(const stn_csv *csv, const stn_program *program)
{
    const int own = stn_program_find_symbol(program, "time", NULL);
    return csv->time_step > 0 && (own < 0 || program->symbols[own].kind == STN_SYMBOL_PARAM);
}

/* The bytes of the header and the whole rows before `step`; 0 if the header is another. */
static off_t bytes_to_keep(FILE *file, const char *header, int64_t step)
{
    for (const char *expected = header; *expected; expected++)
        if (getc(file) != (unsigned char)*expected)
            return 0;
    for (;;) {
        const off_t kept = ftello(file);
        char start[24];
        if (!fgets(start, sizeof start, file) || strtoll(start, NULL, 10) >= step)
            return kept;
        for (int c = strchr(start, '\n') ? '\n' : 0; c != '\n'; c = getc(file))
            if (c == EOF)
                return kept;
    }
}

static bool resume_file(const stn_csv *csv, const char *header, int64_t step,
                        const stn_listener *listener, stn_error *error)
{
    FILE *old = stn_file_is_stream(csv->path) ? NULL : fopen(csv->path, "re");
    if (!old)
        return false;
    const off_t kept = bytes_to_keep(old, header, step);
    fclose(old);
    if (kept > 0 && truncate(csv->path, kept) != 0)
        stn_file_fail(csv->path, error);
    if (kept <= 0 && stn_file_set_aside(csv->path, error) == STN_OK)
        stn_warn(listener, "%s has other columns; it is now %s" STN_PREVIOUS_SUFFIX, csv->path,
                 csv->path);
    return kept > 0;
}

/* Flushes each row, so that a killed run loses none and a plot can follow a live one. */
static stn_status put(stn_csv *csv, const stn_text *row, stn_error *error)
{
    if (stn_text_status(row, error) == STN_OK &&
        (fputs(stn_text_get(row), csv->file) == EOF || fflush(csv->file) != 0))
        stn_file_fail(csv->path, error);
    return error->status;
}

stn_status stn_csv_open(stn_csv *csv, bool resume, const stn_engine *engine,
                        const stn_listener *listener, stn_error *error)
{
    const stn_program *program = stn_engine_plan(engine)->program;
    stn_text header = {0};
    stn_text_add(&header, has_time(csv, program) ? "step,time" : "step");
    for (int at = 0; at < program->symbol_count; at++)
        if (program->symbols[at].kind != STN_SYMBOL_PARAM)
            stn_text_add(&header, ",%s", program->symbols[at].name);
    stn_text_add(&header, "\n");
    const bool continued =
        stn_text_status(&header, error) == STN_OK && resume &&
        resume_file(csv, stn_text_get(&header), stn_engine_state(engine)->step, listener, error);
    if (error->status == STN_OK) {
        csv->file = continued || stn_file_is_stream(csv->path) ? stn_file_open_end(csv->path)
                                                               : fopen(csv->path, "we");
        if (!csv->file)
            stn_file_fail(csv->path, error);
        else if (!continued)
            put(csv, &header, error);
    }
    stn_text_free(&header);
    return error->status;
}

stn_status stn_csv_append(stn_csv *csv, const stn_engine *engine, stn_error *error)
{
    const stn_program *program = stn_engine_plan(engine)->program;
    const stn_state *state = stn_engine_state(engine);
    stn_text row = {0};
    stn_text_add(&row, "%" PRId64, state->step);
    if (has_time(csv, program))
        stn_text_add(&row, ",%.15g", (double)state->step * csv->time_step);
    for (int at = 0; at < program->symbol_count; at++) {
        const double value = state->values[STN_VALUE_NAMED + at];
        if (program->symbols[at].kind != STN_SYMBOL_PARAM)
            stn_text_add(&row, ",%s", isnan(value) ? "nan" : stn_show_double(value).text);
    }
    stn_text_add(&row, "\n");
    put(csv, &row, error);
    stn_text_free(&row);
    return error->status;
}

void stn_csv_close(stn_csv *csv)
{
    if (csv->file)
        fclose(csv->file);
    csv->file = NULL;
}
