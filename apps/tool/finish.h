/* The end of a command that gathers its output in a text. */
#ifndef STN_APPS_TOOL_FINISH_H
#define STN_APPS_TOOL_FINISH_H

#include "base/text.h"
#include "common/app.h"

/* Prints `text`, or the error if there is one, and gives the exit status. Frees `text`. */
int stn_tool_finish(const stn_app *app, stn_text *text, stn_error *error);

#endif
