#include "common/program.h"

#include "common/fault.h"

#include <stdlib.h>

int stn_app_write_program(stn_app *app, const char *name, stn_program_writer write,
                          const void *problem)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    bool whole = false;
    if (out) {
        write(out, problem);
        whole = !ferror(out);
        whole = fclose(out) == 0 && whole && text;
    }
    int status = stn_app_agree_memory(app, whole, "the program");
    if (!status)
        status = stn_app_check(app, stn_sim_set_program(app->sim, text, name));
    free(text);
    return status;
}
