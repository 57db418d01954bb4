/* A gather as HDF5; docs/wave.md has the layout. */
#include "wave/gather.h"

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool write_dataset(hid_t file, const char *name, hid_t type, int64_t rows, int64_t columns,
                          const double *values)
{
    const hsize_t shape[2] = {(hsize_t)rows, (hsize_t)columns};
    const hid_t space = H5Screate_simple(columns ? 2 : 1, shape, NULL);
    const hid_t dataset =
        H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const herr_t written =
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Sclose(space);
    return H5Dclose(dataset) >= 0 && written >= 0;
}

static bool write_attribute(hid_t file, const char *name, hid_t type, double value)
{
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const herr_t written = H5Awrite(attribute, H5T_NATIVE_DOUBLE, &value);
    H5Sclose(space);
    return H5Aclose(attribute) >= 0 && written >= 0;
}

static bool write_positions(hid_t file, const char *name, const stn_stations *stations, int dims)
{
    double *values = calloc((size_t)stations->count, (size_t)dims * sizeof *values);
    for (int64_t at = 0; values && at < stations->count; at++)
        memcpy(values + at * dims, stations->items[at].position, (size_t)dims * sizeof *values);
    const bool written =
        values && write_dataset(file, name, H5T_IEEE_F64LE, stations->count, dims, values);
    free(values);
    return written;
}

static bool write_times(hid_t file, const stn_wave_timing *timing)
{
    double *times = calloc((size_t)timing->samples, sizeof *times);
    for (int64_t n = 0; times && n < timing->samples; n++)
        times[n] = (double)n * timing->interval;
    const bool written =
        times && write_dataset(file, "time", H5T_IEEE_F64LE, timing->samples, 0, times);
    free(times);
    return written;
}

static bool write_contents(hid_t file, const stn_shot *shot, const double *traces, bool f32)
{
    return write_dataset(file, "traces", f32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE,
                         shot->receivers.count, shot->timing.samples, traces) &&
           write_times(file, &shot->timing) &&
           write_positions(file, "receivers", &shot->receivers, shot->model.dims) &&
           write_positions(file, "sources", &shot->sources, shot->model.dims) &&
           write_attribute(file, "format_version", H5T_STD_I64LE, 1) &&
           write_attribute(file, "sample_interval", H5T_IEEE_F64LE, shot->timing.interval) &&
           write_attribute(file, "time_step", H5T_IEEE_F64LE, shot->timing.dt) &&
           write_attribute(file, "delay", H5T_IEEE_F64LE, shot->wavelet.delay);
}

static bool save_image(hid_t file, const char *path)
{
    const ssize_t size =
        H5Fflush(file, H5F_SCOPE_LOCAL) < 0 ? -1 : H5Fget_file_image(file, NULL, 0);
    void *image = size > 0 ? malloc((size_t)size) : NULL;
    FILE *out =
        image && H5Fget_file_image(file, image, (size_t)size) == size ? fopen(path, "wb") : NULL;
    const bool written = out && fwrite(image, (size_t)size, 1, out) == 1;
    free(image);
    return out && fclose(out) == 0 && written;
}

/* The file is built in memory, since HDF5 1.10 cannot close one whose disk has filled up, and then
 * crashes at exit. */
bool stn_gather_write_hdf5(const char *path, const stn_shot *shot, const double *traces, bool f32)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 20, false);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    if (file < 0)
        return false;
    const bool whole = write_contents(file, shot, traces, f32) && save_image(file, path);
    H5Fclose(file);
    return whole;
}
