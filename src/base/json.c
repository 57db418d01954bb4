#include "base/json.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>

/* Values nested deeper than this stay on their parent's line. */
enum { LINE_DEPTH = 2 };

static void add_quoted(stn_text *text, const char *value)
{
    stn_text_append(text, "\"", 1);
    while (*value) {
        unsigned code;
        const int length = stn_decode_character(value, &code);
        if (code >= 0x80 && length == 1)
            stn_text_add(text, "\\ufffd");
        else if (code == '"' || code == '\\')
            stn_text_add(text, "\\%c", *value);
        else if (code < ' ')
            stn_text_add(text, "\\u%04x", code);
        else
            stn_text_append(text, value, (size_t)length);
        value += length;
    }
    stn_text_append(text, "\"", 1);
}

static void begin_value(stn_json *json, const char *key)
{
    if (json->depth > 0 && json->depth <= LINE_DEPTH)
        stn_text_add(json->text, "%s\n%*s", json->follows ? "," : "", 2 * json->depth, "");
    else if (json->follows)
        stn_text_append(json->text, ", ", 2);
    if (key) {
        add_quoted(json->text, key);
        stn_text_append(json->text, ": ", 2);
    }
    json->follows = true;
}

static void begin(stn_json *json, const char *key, const char *bracket)
{
    begin_value(json, key);
    stn_text_append(json->text, bracket, 1);
    json->depth++;
    json->follows = false;
}

static void end(stn_json *json, const char *bracket)
{
    json->depth--;
    if (json->follows && json->depth < LINE_DEPTH)
        stn_text_add(json->text, "\n%*s", 2 * json->depth, "");
    stn_text_append(json->text, bracket, 1);
    json->follows = true;
}

void stn_json_begin_object(stn_json *json, const char *key)
{
    begin(json, key, "{");
}

void stn_json_end_object(stn_json *json)
{
    end(json, "}");
}

void stn_json_begin_array(stn_json *json, const char *key)
{
    begin(json, key, "[");
}

void stn_json_end_array(stn_json *json)
{
    end(json, "]");
}

void stn_json_string(stn_json *json, const char *key, const char *value)
{
    begin_value(json, key);
    if (value)
        add_quoted(json->text, value);
    else
        stn_text_add(json->text, "null");
}

void stn_json_double(stn_json *json, const char *key, double value)
{
    begin_value(json, key);
    stn_text_add(json->text, "%s", isfinite(value) ? stn_show_double(value).text : "null");
}

void stn_json_int(stn_json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    stn_text_add(json->text, "%" PRId64, value);
}

void stn_json_bool(stn_json *json, const char *key, bool value)
{
    begin_value(json, key);
    stn_text_add(json->text, "%s", value ? "true" : "false");
}

void stn_json_ints(stn_json *json, const char *key, const int64_t *values, int count)
{
    begin_value(json, key);
    stn_text_append(json->text, "[", 1);
    for (int n = 0; n < count; n++)
        stn_text_add(json->text, "%s%" PRId64, n ? ", " : "", values[n]);
    stn_text_append(json->text, "]", 1);
}

void stn_json_raw(stn_json *json, const char *key, const char *value, size_t length)
{
    begin_value(json, key);
    stn_text_append(json->text, value, length);
}
