/* Failures and warnings. Their messages are formatted in the C locale. */
#ifndef STN_BASE_ERROR_H
#define STN_BASE_ERROR_H

#include "stencilon_status.h"

#define STN_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Zero means no failure. The first failure is kept: later ones are its consequences. */
typedef struct stn_error {
    stn_status status;
    char message[2048];
} stn_error;

void stn_error_record(stn_error *error, stn_status status, const char *format, ...)
    STN_PRINTF(3, 4);

/* Records a failure and gives `status`. The message names the cause and the remedy. */
#define stn_fail(error, status, ...) (stn_error_record(error, status, __VA_ARGS__), (status))

static inline stn_status stn_fail_memory(stn_error *error)
{
    return stn_fail(error, STN_ERR_NOMEM, "out of memory");
}

/* Puts context, such as a file name, before the message. */
void stn_error_prefix(stn_error *error, const char *format, ...) STN_PRINTF(2, 3);
void stn_error_clear(stn_error *error);

/* Where warnings go; `say` may be NULL. */
typedef struct stn_listener {
    void (*say)(void *context, const char *message);
    void *context;
} stn_listener;

void stn_warn(const stn_listener *listener, const char *format, ...) STN_PRINTF(2, 3);

#endif
