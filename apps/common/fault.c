#include "common/fault.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void stn_fault_record(stn_fault *fault, int status, const char *format, ...)
{
    if (fault->status)
        return;
    fault->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
}

int stn_app_agree(const stn_app *app, const stn_fault *fault)
{
    int first = fault->status ? app->rank : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == INT_MAX)
        return STN_EXIT_DONE;
    stn_fault shared = *fault;
    MPI_Bcast(&shared, sizeof shared, MPI_BYTE, first, MPI_COMM_WORLD);
    stn_app_refuse(app, "%s", shared.message);
    return shared.status;
}

int stn_app_agree_memory(const stn_app *app, bool got, const char *purpose)
{
    stn_fault fault = {0};
    if (!got)
        stn_fault_record(&fault, STN_EXIT_FAILED, "out of memory for %s", purpose);
    return stn_app_agree(app, &fault);
}
