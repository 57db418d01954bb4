/* A disk that fills up under one rank, on a file system that lets no space be claimed ahead and
 * that, once full, cannot even overwrite. It says so at a write or, as NFS does, only at a sync. */
#include "sim/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define REPLACES __attribute__((visibility("default")))

static const char *watched; /* part of the file's name; NULL while the disk has room for all */
static int calls_left;      /* writes of new bytes, and syncs */
static bool refused;

static bool is_full(int file, bool counts)
{
    char link[64], path[512] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (!watched || readlink(link, path, sizeof path - 1) < 0 || !strstr(path, watched))
        return false;
    refused = refused || (counts && calls_left-- == 0);
    if (refused)
        errno = ENOSPC;
    return refused;
}

static bool refuses(int file, off_t offset, size_t bytes)
{
    if (!watched)
        return false;
    const off_t position = lseek(file, 0, SEEK_CUR), hole = lseek(file, offset, SEEK_HOLE);
    lseek(file, position, SEEK_SET);
    return is_full(file, hole < offset + (off_t)bytes);
}

/* HDF5 and MPI-IO find these before the C library's. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those names are reserved. */
REPLACES int fallocate(int file, int mode, off_t offset, off_t bytes)
{
    (void)file, (void)mode, (void)offset, (void)bytes;
    errno = EOPNOTSUPP;
    return -1;
}

REPLACES int fsync(int file)
{
    return is_full(file, true) ? -1 : (int)syscall(SYS_fsync, file);
}

REPLACES ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    return refuses(file, offset, bytes) ? -1 : syscall(SYS_pwrite64, file, data, bytes, offset);
}

REPLACES ssize_t pwrite64(int file, const void *data, size_t bytes, off64_t offset)
{
    return pwrite(file, data, bytes, offset);
}

REPLACES ssize_t writev(int file, const struct iovec *parts, int count)
{
    return refuses(file, lseek(file, 0, SEEK_CUR), parts[0].iov_len)
               ? -1
               : syscall(SYS_writev, file, parts, count);
}

REPLACES ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset)
{
    return refuses(file, offset, parts[0].iov_len)
               ? -1
               : syscall(SYS_pwritev, file, parts, count, offset, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static const char program[] = "field u, v\ninit u = 1 + i\ninit v = 2 + j\nu' = u + v\nsum s = u\n";

static void watch(const char *name, int victim, int allowed)
{
    refused = false;
    calls_left = allowed;
    watched = world_rank == victim ? name : NULL;
}

static bool was_full(MPI_Comm comm)
{
    watched = NULL;
    int struck = refused;
    MPI_Allreduce(MPI_IN_PLACE, &struck, 1, MPI_INT, MPI_MAX, comm);
    return struck;
}

static void fill_under_checkpoints(MPI_Comm comm, const char *options, int victim)
{
    stn_sim *sim = start(comm, program, options);
    CHECK_OK(sim, stn_sim_write_checkpoint(sim, "c.h5"));
    const double saved = value_of(sim, "s");
    CHECK_OK(sim, stn_sim_step(sim, 1));
    for (int allowed = 0;; allowed++) {
        watch(".partial", victim, allowed);
        const stn_status status = stn_sim_write_checkpoint(sim, "c.h5");
        if (!was_full(comm)) {
            CHECK_OK(sim, status);
            CHECK(allowed > 0);
            break;
        }
        check_status(sim, status, STN_ERR_IO, "cannot write c.h5: No space", __FILE__, __LINE__);
        CHECK(access("c.h5.partial", F_OK) != 0);
        stn_sim *again = start(comm, program, "backend cpu restart c.h5");
        CHECK(value_of(again, "s") == saved);
        stn_sim_destroy(again);
    }
    stn_sim_destroy(sim);
}

static const char filming[] = "backend cpu grid 64x48x4 ranks 1x1x2 steps 1 snapshot s.vtkhdf";

static void fill_under_snapshots(int victim)
{
    for (int allowed = 0, full = true; full; allowed++) {
        stn_sim *sim = describe(MPI_COMM_WORLD, program, filming);
        watch("s.vtkhdf", victim, allowed);
        const stn_status status = stn_sim_run(sim);
        full = was_full(MPI_COMM_WORLD);
        CHECK(full || allowed > 0);
        check_status(sim, status, full ? STN_ERR_IO : STN_OK, full ? "cannot write s.vtkhdf" : "",
                     __FILE__, __LINE__);
        stn_sim_destroy(sim);
    }
}

/* As on a node's own disk: the name leads elsewhere on rank 1. */
static void check_a_folder_that_is_not_shared(void)
{
    REQUIRE(world_rank == 0 || (mkdir("own", 0700) == 0 && chdir("own") == 0));
    stn_sim *sim = describe(MPI_COMM_WORLD, program, filming);
    check_status(sim, stn_sim_run(sim), STN_ERR_IO, "rank 1 does not see it", __FILE__, __LINE__);
    stn_sim_destroy(sim);
}

int main(void)
{
    harness_begin(false);
    if (world_rank == 0)
        fill_under_checkpoints(MPI_COMM_SELF, "backend cpu grid 64x48x40", 0);
    for (int victim = 0; victim < world_size; victim++) {
        fill_under_checkpoints(MPI_COMM_WORLD, "backend cpu grid 64x48x40 ranks 1x1x2", victim);
        fill_under_checkpoints(MPI_COMM_WORLD, "backend cpu grid 64x48x60 ranks 2x1x1", victim);
        fill_under_snapshots(victim);
    }
    check_a_folder_that_is_not_shared();
    return harness_end();
}
