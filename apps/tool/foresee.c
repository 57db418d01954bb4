#include "tool/foresee.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static stn_status read_options(const stn_app *app, stn_options *options, stn_error *error)
{
    static const char *const keys[] = {"grid",    "precision", "backend",   "model", "schedule",
                                       "threads", "network",   "transport", "shares"};
    for (int n = 0; n < STN_COUNT(keys) && error->status == STN_OK; n++)
        if (stn_app_flag(app, keys[n]))
            stn_options_set(options, keys[n], stn_app_flag(app, keys[n]), false, error);
    return error->status;
}

int stn_tool_foresee(const stn_app *app, stn_forecast_writer write)
{
    stn_options options = stn_options_default();
    stn_program program = {0};
    const stn_forecast_request request = {.program = &program,
                                          .options = &options,
                                          .ranks = stn_app_flag(app, "ranks"),
                                          .device = stn_app_flag(app, "device"),
                                          .ranks_per_node = stn_app_flag(app, "ranks-per-node"),
                                          .usual_ranks = 1};
    stn_forecast forecast = {0};
    stn_error error = {0};
    stn_text text = {0};
    read_options(app, &options, &error);
    const stn_precision precision = stn_options_precision(&options);
    if (error.status == STN_OK &&
        stn_program_read(app->operand, precision, &program, &error) == STN_OK &&
        stn_forecast_create(&request, &forecast, &error) == STN_OK)
        write(app, &forecast, &text, &error);
    stn_forecast_free(&forecast);
    stn_program_free(&program);
    stn_options_free(&options);
    return stn_tool_finish(app, &text, &error);
}

int stn_tool_finish(const stn_app *app, stn_text *text, stn_error *error)
{
    stn_text_status(text, error);
    if (error->status == STN_OK && (fputs(stn_text_get(text), stdout) < 0 || fflush(stdout) != 0))
        (void)stn_fail(error, STN_ERR_IO, "cannot write the output: %s", strerror(errno));
    stn_text_free(text);
    if (error->status == STN_OK)
        return STN_EXIT_DONE;
    stn_app_refuse(app, "%s", error->message);
    return error->status == STN_ERR_INPUT ? STN_EXIT_USAGE : STN_EXIT_FAILED;
}
