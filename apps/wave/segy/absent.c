/* Takes the place of the other files here in a build without segyio. */
#include "wave/segy/segy.h"

#include <errno.h>

static void refuse(stn_fault *fault)
{
    stn_fault_record(fault, STN_EXIT_USAGE,
                     "this build has no SEG-Y; use HDF5, or install segyio and build again");
}

void stn_segy_open_model(stn_wave_model *model, stn_fault *fault)
{
    (void)model;
    refuse(fault);
}

void stn_segy_read_model(const stn_wave_model *model, const stn_wave_slab *box, double *values,
                         stn_fault *fault)
{
    (void)model, (void)box, (void)values;
    refuse(fault);
}

void stn_segy_close_model(stn_segy_model *segy)
{
    (void)segy;
}

void stn_segy_check_gather(const stn_shot *shot, stn_fault *fault)
{
    (void)shot;
    refuse(fault);
}

bool stn_segy_write_gather(const char *path, const stn_shot *shot, const double *traces)
{
    (void)path, (void)shot, (void)traces;
    errno = ENOTSUP;
    return false;
}
