#include "base/text.h"

#include "base/number.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INDENT_WIDTH = 4, LONGEST_NAME = 64 };

static bool reserve(stn_text *text, size_t more)
{
    if (text->failed)
        return false;
    if (text->data && text->length + more < text->capacity)
        return true;
    const size_t capacity = 2 * (text->length + more) + 64;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void stn_text_append(stn_text *text, const char *bytes, size_t length)
{
    if (!reserve(text, length))
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

static void add_formatted(stn_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const locale_t callers = stn_locale_enter();
    const int length = vsnprintf(NULL, 0, format, arguments);
    if (length >= 0 && reserve(text, (size_t)length)) {
        vsnprintf(text->data + text->length, (size_t)length + 1, format, again);
        text->length += (size_t)length;
    }
    stn_locale_leave(callers);
    va_end(again);
}

void stn_text_add(stn_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void stn_text_line(stn_text *text, const char *format, ...)
{
    if (format[0] == '}' && text->indent > 0)
        text->indent--;
    stn_text_add(text, "%*s", INDENT_WIDTH * text->indent, "");
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
    if (text->length && text->data[text->length - 1] == '{')
        text->indent++;
    stn_text_append(text, "\n", 1);
}

stn_status stn_text_read_file(stn_text *text, const char *path, size_t limit, stn_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return stn_fail(error, STN_ERR_INPUT, "cannot read '%s': %s; check the path", path,
                        strerror(errno));
    char block[4096];
    size_t total = 0, got;
    while (total <= limit && (got = fread(block, 1, sizeof block, file)) > 0) {
        stn_text_append(text, block, got);
        total += got;
    }
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return stn_fail(error, STN_ERR_INPUT, "cannot read '%s': %s; check the path", path,
                        strerror(cause));
    if (total > limit)
        return stn_fail(error, STN_ERR_INPUT,
                        "'%s' is larger than the limit of %zu bytes; is it the right file?", path,
                        limit);
    return stn_text_status(text, error);
}

const char *stn_text_get(const stn_text *text)
{
    return text->data ? text->data : "";
}

stn_status stn_text_status(const stn_text *text, stn_error *error)
{
    return text->failed ? stn_fail_memory(error) : STN_OK;
}

void stn_text_free(stn_text *text)
{
    free(text->data);
    *text = (stn_text){0};
}

int stn_decode_character(const char *text, unsigned *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const unsigned lead = *code = bytes[0];
    if (lead < 0xc2 || lead > 0xf4)
        return 1;
    const int length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    unsigned decoded = lead & 0x7fU >> length;
    for (int n = 1; n < length; n++) {
        if ((bytes[n] & 0xc0) != 0x80)
            return 1;
        decoded = decoded << 6 | (bytes[n] & 0x3f);
    }
    const unsigned least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    if (decoded < least || decoded > 0x10ffff || (decoded >= 0xd800 && decoded < 0xe000))
        return 1;
    *code = decoded;
    return length;
}

static int lower(int letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Edits that turn a into b, ignoring case; swapping two neighbours is one edit. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int64_t best = cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            best = stn_min(best, stn_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = stn_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
        }
    }
    return cost[a_length][b_length];
}

void stn_nearest_offer(stn_nearest *nearest, const char *name)
{
    const int word_length = (int)strnlen(nearest->word, LONGEST_NAME);
    const int distance =
        edit_distance(nearest->word, word_length, name, (int)strnlen(name, LONGEST_NAME));
    /* With more than about one letter in three changed, it is another word. */
    if (distance <= (word_length + 1) / 3 && (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
