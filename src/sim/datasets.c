/* Datasets of any HDF5 file, read into the caller's memory. */
#include "sim/buffer.h"

#include "io/input.h"

#include <string.h>

/* Close the file and release the dataset, also after a failure. */
static void open_dataset(stn_sim *sim, const char *call, const char *path, const char *name,
                         stn_h5 *h5, stn_dataset *dataset)
{
    stn_sim_require(sim, path, call, "path");
    stn_sim_require(sim, name, call, "name");
    stn_h5_open(h5, path, path, STN_H5_READ, NULL, &sim->error);
    stn_dataset_find(h5, name ? name : "", dataset);
}

stn_status stn_sim_find_dataset(stn_sim *sim, const char *path, const char *name, int64_t *dims,
                                int64_t extents[3])
{
    const stn_status status = stn_sim_enter(sim, __func__, STN_PHASE_WORKING);
    if (status != STN_OK)
        return status;
    stn_h5 h5;
    stn_dataset dataset;
    open_dataset(sim, __func__, path, name, &h5, &dataset);
    if (stn_sim_require(sim, dims, __func__, "dims") == STN_OK &&
        stn_sim_require(sim, extents, __func__, "extents") == STN_OK) {
        *dims = dataset.dims;
        memcpy(extents, dataset.extents, sizeof dataset.extents);
    }
    stn_dataset_free(&dataset);
    stn_h5_close(&h5);
    return stn_agree(sim->comm, &sim->error);
}

static stn_status hand_over(void *context, stn_view slab, stn_error *error)
{
    (void)error;
    const stn_buffer *callers = context;
    stn_buffer_copy(*callers, (stn_buffer){slab, callers->precision});
    return STN_OK;
}

stn_status stn_sim_read_dataset(stn_sim *sim, const char *path, const char *name,
                                const int64_t offset[3], const int64_t extents[3], stn_type type,
                                void *data)
{
    STN_PLAIN_FLOATS(callers_mode);
    const stn_status status = stn_sim_enter(sim, __func__, STN_PHASE_WORKING);
    if (status != STN_OK)
        return status;
    stn_h5 h5;
    stn_dataset dataset;
    open_dataset(sim, __func__, path, name, &h5, &dataset);
    if (dataset.dims == 0 && stn_h5_good(&h5))
        stn_error_record(&sim->error, STN_ERR_INPUT, "%s has no dataset '%s'", path, name);
    stn_buffer callers =
        stn_callers_buffer(sim, __func__, dataset.extents, offset, extents, type, data);
    stn_dataset_read(&h5, sim->comm, &dataset,
                     (stn_bulk){.precision = callers.precision,
                                .box = callers.view.box,
                                .handle = hand_over,
                                .context = &callers},
                     NULL);
    stn_dataset_free(&dataset);
    stn_h5_close(&h5);
    return stn_agree(sim->comm, &sim->error);
}
