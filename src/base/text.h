/* Growing text, and help with names. */
#ifndef STN_BASE_TEXT_H
#define STN_BASE_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Start from zero. Running out of memory sets `failed`, so check once, at the end. */
typedef struct stn_text {
    char *data; /* NUL-terminated once anything is added */
    size_t length, capacity;
    int indent; /* of stn_text_line, in levels */
    bool failed;
} stn_text;

void stn_text_append(stn_text *text, const char *bytes, size_t length);
/* As printf, but in the C locale. */
void stn_text_add(stn_text *text, const char *format, ...) STN_PRINTF(2, 3);
/* One line of code. A leading '}' indents less, and a final '{' indents what follows. */
void stn_text_line(stn_text *text, const char *format, ...) STN_PRINTF(2, 3);
/* Appends a whole file, refusing one of more than `limit` bytes. */
stn_status stn_text_read_file(stn_text *text, const char *path, size_t limit, stn_error *error);
const char *stn_text_get(const stn_text *text); /* never NULL */
stn_status stn_text_status(const stn_text *text, stn_error *error);
void stn_text_free(stn_text *text);

/* The character at `text`, and its length in bytes. A byte that is not UTF-8 counts as Latin-1. */
int stn_decode_character(const char *text, unsigned *code);

/* Finds the name that a misspelt word most likely meant: set `word`, offer names, read `best`. */
typedef struct stn_nearest {
    const char *word;
    const char *best; /* NULL while nothing is close */
    int distance;
} stn_nearest;

void stn_nearest_offer(stn_nearest *nearest, const char *name);

#endif
