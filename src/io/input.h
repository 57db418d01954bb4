/* Arrays in users' HDF5 files, however they were written. Files are opened without a comm. */
#ifndef STN_IO_INPUT_H
#define STN_IO_INPUT_H

#include "io/bulk.h"

typedef struct stn_dataset {
    stn_text path; /* within the file */
    int dims;      /* 0 if there is no such dataset */
    int64_t extents[3];
    bool contiguous; /* not chunked or virtual */
} stn_dataset;

/* Local. Looks under /fields, then from the root, and fails on what is not an array of numbers.
 * Release with stn_dataset_free, also after a failure. */
void stn_dataset_find(stn_h5 *h5, const char *name, stn_dataset *dataset);
void stn_dataset_free(stn_dataset *dataset);

/* Collective. Reads the rank's box, for which `bulk` need give only the precision, the box and the
 * handler. `checksum` is as for stn_bulk_move. */
stn_status stn_dataset_read(stn_h5 *h5, stn_comm *comm, const stn_dataset *dataset, stn_bulk bulk,
                            uint64_t *checksum);
/* Collective. The same into an array of the engine. */
stn_status stn_dataset_load(stn_h5 *h5, stn_comm *comm, const stn_dataset *dataset,
                            stn_engine *engine, int array, uint64_t *checksum);

/* Collective. Finds the grid from the first of the program's arrays that the file holds, unless
 * grid[0] is set already, and checks them all against it. Marks them in `given`. */
stn_status stn_input_survey(const char *path, stn_comm *comm, const stn_program *program,
                            int64_t grid[3], bool given[STN_MAX_ARRAYS],
                            const stn_listener *listener, stn_error *error);
/* Collective. Reads the `given` arrays. */
stn_status stn_input_load(const char *path, stn_comm *comm, stn_engine *engine,
                          const bool given[STN_MAX_ARRAYS], stn_error *error);

#endif
