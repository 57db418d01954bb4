/* Snapshots: a time series of images in one VTKHDF file. */
#ifndef STN_IO_SERIES_H
#define STN_IO_SERIES_H

#include "io/sample.h"
#include "io/units.h"

typedef struct stn_series {
    const char *path;
    bool arrays[STN_MAX_ARRAYS]; /* those that it holds */
    stn_sampling sampling;
    const stn_units *units;
    int64_t count; /* of snapshots in the file */
} stn_series;

/* Local. The size of one snapshot. */
int64_t stn_series_bytes(const stn_series *series, const stn_program *program);

/* Collective. Starts an empty series or, with `resume`, goes on with the file's snapshots from
 * before the present step. A file that cannot be continued is set aside, with a warning. */
stn_status stn_series_open(stn_series *series, bool resume, stn_comm *comm, stn_engine *engine,
                           const stn_listener *listener, stn_error *error);
/* Collective. The file is closed between calls, and counts a snapshot only once it is whole. */
stn_status stn_series_append(stn_series *series, stn_comm *comm, stn_engine *engine,
                             stn_error *error);

#endif
