/* Failures that a single rank may meet, and how all come to know of them. */
#ifndef STN_APPS_COMMON_FAULT_H
#define STN_APPS_COMMON_FAULT_H

#include "common/app.h"

/* Zero means that nothing went wrong; the first fault is kept. */
typedef struct stn_fault {
    int status; /* an exit status */
    char message[1024];
} stn_fault;

void stn_fault_record(stn_fault *fault, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Collective. Prints the fault of the lowest rank that has one, and gives its status to all. */
int stn_app_agree(const stn_app *app, const stn_fault *fault);
/* Collective. The same for memory, which this rank has `got` or not. */
int stn_app_agree_memory(const stn_app *app, bool got, const char *purpose);

#endif
