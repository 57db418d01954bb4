/* The values of a program's own flags, and numbers for the library's options. */
#ifndef STN_APPS_COMMON_VALUES_H
#define STN_APPS_COMMON_VALUES_H

#include "common/app.h"

/* Reads up to `most` finite decimal numbers with commas between them, and moves `text` past the
 * last one. Gives how many. */
int stn_app_scan(const char **text, double *values, int most);

/* These give an exit status, and leave their result alone if the flag was not given. */
int stn_app_number(const stn_app *app, const char *name, double *value);
int stn_app_positive(const stn_app *app, const char *name, double *value);
int stn_app_whole(const stn_app *app, const char *name, int least, int most, int *value);
/* One of two words. */
int stn_app_either(const stn_app *app, const char *name, const char *first, const char *second,
                   bool *is_second);
/* One number for all the axes, or one for each of `dims`. */
int stn_app_per_axis(const stn_app *app, const char *name, int dims, double values[3]);
/* --spacing: the same, and above 0. */
int stn_app_spacing(const stn_app *app, int dims, double spacing[3]);
/* --grid; the axes that it lacks get extent 1. */
int stn_app_grid(const stn_app *app, int *dims, int64_t extents[3]);

/* These set a library option, and give an exit status. The first yields to the user's flag. */
int stn_app_default(stn_app *app, const char *key, const char *value);
int stn_app_set_numbers(stn_app *app, const char *key, const double *values, int count);

#endif
