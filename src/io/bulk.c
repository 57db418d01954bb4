#include "io/bulk.h"

#include "io/checksum.h"
#include "io/crew.h"

#include <fcntl.h>

typedef struct transfer {
    stn_h5 *h5;
    const stn_bulk *bulk;
    hid_t dataset, space;
    uint64_t *checksum;
} transfer;

/* Puts a number for each axis into the file's order. */
static stn_h5_shape arrange(const stn_bulk *bulk, int64_t entry, const int64_t values[3])
{
    stn_h5_shape shape = {0};
    if (bulk->in_series)
        shape.extents[shape.rank++] = (hsize_t)entry;
    for (int axis = 2; axis >= 0; axis--)
        if (bulk->axes >> axis & 1)
            shape.extents[shape.rank++] = (hsize_t)values[axis];
    return shape;
}

stn_h5_shape stn_bulk_shape(const stn_bulk *bulk)
{
    return arrange(bulk, 0, bulk->grid);
}

static void add_checksum(transfer *job, stn_view slab)
{
    const int64_t *grid = job->bulk->grid;
    const size_t size = stn_real_bytes(job->bulk->precision);
    const int64_t length = stn_box_extent(slab.box, 0);
    const char *row = slab.data;
    for (int64_t z = slab.box.lo[2]; z < slab.box.hi[2]; z++)
        for (int64_t y = slab.box.lo[1]; y < slab.box.hi[1]; y++, row += (size_t)length * size)
            *job->checksum +=
                stn_checksum(row, size, (z * grid[1] + y) * grid[0] + slab.box.lo[0], length);
}

/* Independent, not collective: HDF5 leaves a collective transfer as soon as it fails on one rank,
 * and the others wait in it for ever. The crews have already done what it would do for speed. */
static void move_slab(transfer *job, stn_view slab)
{
    stn_h5 *h5 = job->h5;
    if (stn_box_empty(slab.box))
        return;
    int64_t extents[3];
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = stn_box_extent(slab.box, axis);
    const stn_h5_shape start = arrange(job->bulk, job->bulk->entry, slab.box.lo);
    const stn_h5_shape count = arrange(job->bulk, 1, extents);
    stn_h5_move_block(h5, job->dataset, job->space, start.extents, count,
                      stn_h5_real(job->bulk->precision), slab.data);
    if (job->checksum && stn_h5_good(h5))
        add_checksum(job, slab);
}

static void read_slabs(transfer *job, const stn_crew *crew)
{
    for (int64_t round = 0; round < crew->rounds; round++) {
        move_slab(job, stn_crew_slab(crew, round));
        stn_crew_deal(crew, round, job->h5->error);
    }
}

/* The disk starts on each slab while the next is made ready, not only at the final sync. */
static void write_slabs(transfer *job, const stn_crew *crew)
{
    for (int64_t round = 0; round < crew->rounds; round++) {
        stn_crew_collect(crew, round, job->h5->error);
        move_slab(job, stn_crew_slab(crew, round));
        if (round + 1 < crew->rounds)
            sync_file_range(job->h5->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
}

stn_status stn_checksum_merge(stn_comm *comm, uint64_t *checksum, stn_error *error)
{
    return stn_mpi_check(
        MPI_Allreduce(MPI_IN_PLACE, checksum, 1, MPI_UINT64_T, MPI_SUM, stn_mpi_handle(comm)),
        "MPI_Allreduce", error);
}

stn_status stn_bulk_move(stn_h5 *h5, stn_comm *comm, const stn_bulk *bulk, uint64_t *checksum)
{
    transfer job = {.h5 = h5, .bulk = bulk, .checksum = checksum};
    if (checksum)
        *checksum = 0;
    job.dataset = STN_H5_TRY(h5, H5Dopen2(h5->file, bulk->dataset, H5P_DEFAULT));
    job.space = STN_H5_TRY(h5, H5Dget_space(job.dataset));
    stn_crew crew;
    if (stn_crew_form(&crew, comm, bulk, h5->error) == STN_OK)
        (h5->mode == STN_H5_READ ? read_slabs : write_slabs)(&job, &crew);
    stn_crew_free(&crew);
    if (checksum)
        stn_checksum_merge(comm, checksum, h5->error);
    stn_h5_release(h5, job.space);
    stn_h5_release(h5, job.dataset);
    return stn_agree(comm, h5->error);
}
