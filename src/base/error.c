#include "base/error.h"

#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

STN_PRINTF(3, 0)
static void write_message(char *message, size_t size, const char *format, va_list arguments)
{
    const locale_t callers = stn_locale_enter();
    vsnprintf(message, size, format, arguments);
    stn_locale_leave(callers);
}

void stn_error_record(stn_error *error, stn_status status, const char *format, ...)
{
    if (error->status != STN_OK)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    write_message(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void stn_error_prefix(stn_error *error, const char *format, ...)
{
    const stn_error old = *error;
    va_list arguments;
    va_start(arguments, format);
    write_message(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->message);
    const size_t kept = strnlen(old.message, sizeof error->message - used - 1);
    memcpy(error->message + used, old.message, kept);
    error->message[used + kept] = '\0';
}

void stn_error_clear(stn_error *error)
{
    error->status = STN_OK;
    error->message[0] = '\0';
}

void stn_warn(const stn_listener *listener, const char *format, ...)
{
    if (!listener || !listener->say)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    write_message(message, sizeof message, format, arguments);
    va_end(arguments);
    listener->say(listener->context, message);
}
