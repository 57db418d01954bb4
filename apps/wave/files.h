/* File names, and writing a file so that it is replaced only by a whole one. */
#ifndef STN_APPS_WAVE_FILES_H
#define STN_APPS_WAVE_FILES_H

#include "common/fault.h"

#include <limits.h>

typedef enum { STN_FORMAT_UNKNOWN, STN_FORMAT_HDF5, STN_FORMAT_SEGY, STN_FORMAT_PNG } stn_format;

/* By the extension. */
stn_format stn_file_format(const char *path);

/* Collective; gives an exit status. Refuses a --gather or a --picture that rank 0 cannot write, and
 * any result that would replace a file that another flag names. */
int stn_file_check_flags(const stn_app *app);

typedef struct stn_draft {
    char target[PATH_MAX];                   /* with links followed */
    char path[PATH_MAX + sizeof ".partial"]; /* beside it, to write first */
} stn_draft;

/* Removes any draft that a killed run left. */
stn_draft stn_draft_of(const char *target);
/* Moves the draft to its target if it is `whole`; otherwise removes it and records the fault. */
void stn_draft_finish(const stn_draft *draft, bool whole, stn_fault *fault);

#endif
