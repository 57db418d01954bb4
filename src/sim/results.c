#include "sim/results.h"

#include "base/clock.h"
#include "base/trace.h"
#include "io/checksum.h"
#include "io/file.h"

#include <string.h>

static double begin_io(const char *name)
{
    stn_trace_begin(name);
    return stn_seconds();
}

static stn_status end_io(stn_sim *sim, double began)
{
    sim->io_seconds += stn_seconds() - began;
    stn_trace_end();
    return sim->error.status;
}

/* The least power of ten that gives at most `most` records. */
static int64_t interval_for(int64_t steps, int64_t most)
{
    int64_t every = 1;
    while (steps > most * every)
        every *= 10;
    return every;
}

stn_status stn_results_open(stn_sim *sim)
{
    const stn_options *options = &sim->options;
    stn_results *results = &sim->results;
    if (results->open)
        return STN_OK;
    const double began = begin_io("open results");
    if (options->snapshot) {
        results->snapshot_every = options->snapshot_every > 0 ? options->snapshot_every
                                  : options->steps >= 0       ? interval_for(options->steps, 100)
                                                              : 100;
        stn_series_open(&results->series, sim->restored, sim->comm, sim->engine, &sim->listener,
                        &sim->error);
    }
    if (options->csv && sim->error.status == STN_OK) {
        results->csv_every =
            options->csv_every > 0 ? options->csv_every : interval_for(options->steps, 1000);
        results->last_row = -1;
        stn_csv_close(&results->csv); /* left by an earlier attempt */
        results->csv = (stn_csv){.path = options->csv, .time_step = options->units.time_step};
        if (sim->comm->rank == 0)
            stn_csv_open(&results->csv, sim->restored, sim->engine, &sim->listener, &sim->error);
        stn_agree(sim->comm, &sim->error);
    }
    results->open = end_io(sim, began) == STN_OK;
    return results->open ? stn_results_record(sim) : sim->error.status;
}

static stn_status write_row(stn_sim *sim)
{
    stn_results *results = &sim->results;
    if (results->last_row == stn_sim_now(sim) ||
        stn_engine_observe(sim->engine, &sim->error) != STN_OK)
        return sim->error.status;
    const double began = begin_io("csv");
    results->last_row = stn_sim_now(sim);
    if (sim->comm->rank == 0)
        stn_csv_append(&results->csv, sim->engine, &sim->error);
    stn_agree(sim->comm, &sim->error);
    return end_io(sim, began);
}

stn_status stn_results_record(stn_sim *sim)
{
    stn_results *results = &sim->results;
    const int64_t step = stn_sim_now(sim);
    if (results->csv_every > 0 && step % results->csv_every == 0 && write_row(sim) != STN_OK)
        return sim->error.status;
    if (results->snapshot_every == 0 || step % results->snapshot_every != 0)
        return STN_OK;
    const double began = begin_io("snapshot");
    stn_series_append(&results->series, sim->comm, sim->engine, &sim->error);
    return end_io(sim, began);
}

static stn_status write_state(stn_sim *sim, const char *path, bool keep_previous)
{
    const double began = begin_io("checkpoint");
    stn_checkpoint_write(path, keep_previous, sim->comm, sim->engine, &sim->extras, &sim->error);
    return end_io(sim, began);
}

/* The state must have been scanned. */
static stn_status update_checkpoint(stn_sim *sim)
{
    if (!sim->options.checkpoint || sim->saved_step == stn_sim_now(sim))
        return STN_OK;
    if (write_state(sim, sim->options.checkpoint, true) == STN_OK)
        sim->saved_step = stn_sim_now(sim);
    sim->pacing.saved_at = stn_seconds();
    return sim->error.status;
}

stn_status stn_results_checkpoint(stn_sim *sim)
{
    if (!sim->options.checkpoint || sim->saved_step == stn_sim_now(sim))
        return STN_OK;
    return stn_sim_scan(sim) == STN_OK ? update_checkpoint(sim) : sim->error.status;
}

stn_status stn_sim_write_checkpoint(stn_sim *sim, const char *path)
{
    STN_PLAIN_FLOATS(callers_mode);
    const stn_status status = stn_sim_enter(sim, __func__, STN_PHASE_STARTED);
    if (status != STN_OK)
        return status;
    if (!path && !sim->options.checkpoint)
        stn_error_record(&sim->error, STN_ERR_INPUT,
                         "%s: give a path, or set the option `checkpoint`", __func__);
    const int64_t digest = (int64_t)stn_checksum_text(path ? path : sim->options.checkpoint);
    if (stn_first_difference(sim->comm, &digest, 1, &sim->error) >= 0)
        stn_error_record(&sim->error, STN_ERR_INPUT,
                         "%s: the ranks give different paths; together they write one file, so "
                         "every rank must give the same",
                         __func__);
    if (stn_agree(sim->comm, &sim->error) == STN_OK && stn_sim_scan(sim) == STN_OK)
        write_state(sim, path ? path : sim->options.checkpoint, true);
    return stn_sim_survive(sim);
}

static stn_status write_report(stn_sim *sim)
{
    if (stn_sim_make_report(sim) == STN_OK && sim->comm->rank == 0)
        stn_file_write(sim->options.report, sim->report.data, sim->report.length, &sim->error);
    return stn_agree(sim->comm, &sim->error);
}

static stn_status write_final_state(stn_sim *sim)
{
    const stn_options *options = &sim->options;
    if ((options->csv && write_row(sim) != STN_OK) ||
        (options->output && write_state(sim, options->output, false) != STN_OK))
        return sim->error.status;
    if (!options->picture)
        return STN_OK;
    const double began = begin_io("picture");
    stn_results_draw(sim);
    return end_io(sim, began);
}

stn_status stn_results_finish(stn_sim *sim)
{
    if (stn_sim_scan(sim) != STN_OK || update_checkpoint(sim) != STN_OK ||
        (!sim->interrupted && write_final_state(sim) != STN_OK))
        return sim->error.status;
    return sim->options.report ? write_report(sim) : STN_OK;
}
