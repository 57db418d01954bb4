#include "tool/finish.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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
