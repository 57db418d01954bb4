/* Finds where a table begins, which columns are wanted and how its numbers are spelt. */
#include "wave/table/table.h"

#include "wave/table/cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_ROWS = 50, ABSENT = -1 };

static const struct {
    const char *names;
    stn_unit_kind kind;
    double scale;
} units[] = {
    {"m|metres|meters", STN_UNIT_LENGTH, 1},
    {"km", STN_UNIT_LENGTH, 1000},
    {"ft|feet", STN_UNIT_LENGTH, 0.3048},
    {"s|sec|seconds", STN_UNIT_TIME, 1},
    {"ms", STN_UNIT_TIME, 1e-3},
    {"us", STN_UNIT_TIME, 1e-6},
};

static const char *const unit_hints[] = {[STN_UNIT_NONE] = "a linear one",
                                         [STN_UNIT_LENGTH] = "m, km or ft",
                                         [STN_UNIT_TIME] = "s, ms or us"};

typedef struct reader {
    const stn_column *columns;
    int column_count, required;
    stn_table *table;
    stn_cursor body; /* before the first row of numbers */
    int width;       /* the most cells that a row may have */
    int cell_of[STN_TABLE_MAX_COLUMNS];
    double scale[STN_TABLE_MAX_COLUMNS];
    char mark; /* the decimal mark; 0 if no number shows it */
    stn_cells cells;
} reader;

__attribute__((format(printf, 3, 4))) static bool fail(reader *self, int64_t line,
                                                       const char *format, ...)
{
    char *message = self->table->message;
    const size_t size = sizeof self->table->message;
    const size_t used = line ? (size_t)snprintf(message, size, "line %" PRId64 ": ", line) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, size - used, format, arguments);
    va_end(arguments);
    return false;
}

static int name_length(const stn_column *column)
{
    return (int)strcspn(column->names, "|");
}

/* If the next word of `text` is one of `names`, moves past it. */
static bool take_word(const char **text, const char *names)
{
    const char *word = *text;
    while (*word && !isalnum((unsigned char)*word))
        word++;
    size_t length = 0;
    while (isalnum((unsigned char)word[length]))
        length++;
    for (;; names++) {
        const size_t other = strcspn(names, "|");
        if (other == length && strncasecmp(word, names, length) == 0) {
            *text = word + length;
            return true;
        }
        names += other;
        if (!*names)
            return false;
    }
}

/* The factor that converts the column under a heading such as "Receiver X (km)": 0 if it is another
 * column, NaN if its unit is unknown. */
static double match_heading(const char *heading, const stn_column *column)
{
    take_word(&heading, "source|src|shot|receiver|rec|group");
    if (!take_word(&heading, column->names))
        return 0;
    if (take_word(&heading, ""))
        return 1;
    take_word(&heading, "in");
    if (column->unit == STN_UNIT_NONE)
        return take_word(&heading, "db") ? NAN : 1;
    for (size_t at = 0; at < sizeof units / sizeof units[0]; at++) {
        const char *rest = heading;
        if (units[at].kind == column->unit && take_word(&rest, units[at].names) &&
            take_word(&rest, ""))
            return units[at].scale;
    }
    return NAN;
}

/* Whether the present row names every required column. */
static bool match_header(reader *self)
{
    for (int column = 0; column < self->column_count; column++) {
        self->cell_of[column] = ABSENT;
        for (int cell = 0; cell < self->cells.count; cell++) {
            const double scale = match_heading(self->cells.text[cell], &self->columns[column]);
            if (scale != 0 && (self->cell_of[column] == ABSENT || isnan(self->scale[column]))) {
                self->cell_of[column] = cell;
                self->scale[column] = scale;
            }
        }
        if (self->cell_of[column] == ABSENT && column < self->required)
            return false;
    }
    return true;
}

static bool check_header(reader *self)
{
    const stn_cells *cells = &self->cells;
    for (int column = 0; column < self->column_count; column++) {
        const int first = self->cell_of[column];
        if (first == ABSENT)
            continue;
        if (isnan(self->scale[column]))
            return fail(self, cells->line, "the unit of '%s' is unknown; use %s",
                        cells->text[first], unit_hints[self->columns[column].unit]);
        for (int cell = first + 1; cell < cells->count; cell++)
            if (match_heading(cells->text[cell], &self->columns[column]) > 0)
                return fail(self, cells->line, "'%s' and '%s' mean the same; keep one of them",
                            cells->text[first], cells->text[cell]);
    }
    return true;
}

static bool is_number(const char *text)
{
    double value;
    return stn_cell_number(text, '.', &value) || stn_cell_number(text, ',', &value);
}

static bool all_numbers(const stn_cells *cells)
{
    for (int cell = 0; cell < cells->count; cell++)
        if (!is_number(cells->text[cell]))
            return false;
    return true;
}

static bool has_number(const stn_cells *cells)
{
    for (int cell = 0; cell < cells->count; cell++)
        if (is_number(cells->text[cell]))
            return true;
    return false;
}

/* numpy writes its header as a comment. Prose that happens to name the columns has other words too,
 * and so more cells than the rows below it. */
static bool is_header(reader *self, stn_cursor after)
{
    if (!match_header(self))
        return false;
    self->width = self->cells.count;
    self->body = after;
    self->body.read_comments = after.read_comments = false;
    if (!self->cells.comment)
        return true;
    stn_cells below;
    return stn_next_cells(&after, &below) && below.count == self->width && all_numbers(&below);
}

/* Headings may hold blanks, so blanks separate them only as a last resort. */
static bool find_header(reader *self, const char *text)
{
    for (const char *separator = "\t;|, "; *separator; separator++) {
        stn_cursor cursor = {text, 1, *separator, true};
        for (int row = 0; row < MAX_TITLE_ROWS && stn_next_cells(&cursor, &self->cells); row++)
            if (is_header(self, cursor))
                return true;
    }
    return false;
}

/* Looks for a row that is just the required numbers. The table begins at the first row with any
 * number, so that a mistyped one is reported. A header that is not understood is never skipped,
 * since it may give the columns another order. */
static bool find_bare_rows(reader *self, const char *text, char separator)
{
    stn_cursor cursor = {text, 1, separator, false};
    bool begun = false;
    for (int row = 0; row < MAX_TITLE_ROWS; row++) {
        if (!begun)
            self->body = cursor;
        if (!stn_next_cells(&cursor, &self->cells))
            return false;
        const bool fits = self->cells.count == self->required;
        if (fits && all_numbers(&self->cells))
            return true;
        begun = begun || is_number(self->cells.text[0]) || (fits && has_number(&self->cells));
        if (fits && !begun)
            return false;
    }
    return false;
}

static bool find_columns(reader *self, const char *text)
{
    if (find_header(self, text))
        return check_header(self);
    self->width = self->required;
    for (int column = 0; column < self->column_count; column++) {
        self->cell_of[column] = column < self->required ? column : ABSENT;
        self->scale[column] = 1;
    }
    /* Here a comma comes last, because it may be a decimal mark instead. */
    for (const char *separator = "\t;| ,"; *separator; separator++)
        if (find_bare_rows(self, text, *separator))
            return true;

    char names[128] = "";
    for (int column = 0; column < self->required; column++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%.*s", column ? "," : "",
                 name_length(&self->columns[column]), self->columns[column].names);
    return fail(self, 0,
                "found neither a header with the columns %s nor rows of just those %d numbers",
                names, self->required);
}

static const char *cell_text(const reader *self, int column)
{
    const int cell = self->cell_of[column];
    return cell != ABSENT && cell < self->cells.count ? self->cells.text[cell] : "";
}

/* Counts the rows, and takes the decimal mark from the first number that only one mark explains. */
static size_t survey(reader *self)
{
    size_t rows = 0;
    for (stn_cursor cursor = self->body; stn_next_cells(&cursor, &self->cells); rows++)
        for (int column = 0; column < self->column_count && !self->mark; column++) {
            double value;
            const bool point = stn_cell_number(cell_text(self, column), '.', &value);
            if (point != stn_cell_number(cell_text(self, column), ',', &value))
                self->mark = point ? '.' : ',';
        }
    return rows;
}

static bool read_value(reader *self, int column, double *value)
{
    const stn_column *wanted = &self->columns[column];
    const char *text = cell_text(self, column);
    const int64_t line = self->cells.line;
    *value = wanted->otherwise;
    if (!*text)
        return wanted->optional ||
               fail(self, line, "the value of %.*s is missing", name_length(wanted), wanted->names);
    if (!is_number(text))
        return fail(self, line, "%.*s is '%s', which is not a number", name_length(wanted),
                    wanted->names, text);
    /* Semicolons hint at a country where a point groups thousands. */
    if (!self->mark && strpbrk(text, self->body.separator == ';' ? ".," : ","))
        return fail(self, line,
                    "'%s' may have a decimal mark or a thousands mark; write it with four "
                    "decimals, or with no mark",
                    text);
    if (!stn_cell_number(text, self->mark ? self->mark : '.', value))
        return fail(self, line, "'%s' does not have the decimal mark '%c' of the rows above", text,
                    self->mark);
    *value *= self->scale[column];
    return isfinite(*value) || fail(self, line, "'%s' is too large", text);
}

static bool check_row(reader *self)
{
    const stn_cells *cells = &self->cells;
    const char separator = self->body.separator;
    /* Between blanks, a heading of two words or an empty cell would shift the columns unseen. */
    if (cells->count > self->width || (separator == ' ' && cells->count < self->width))
        return fail(
            self, cells->line, "there are %d values for %d columns%s", cells->count, self->width,
            separator == ',' ? "; with decimal commas, separate the columns by semicolons"
            : separator == ' '
                ? "; if a heading or a cell has blanks or is empty, separate the columns by commas"
                : "");
    const char *label = cells->text[0];
    if (take_word(&label, "total|sum") && take_word(&label, ""))
        return fail(self, cells->line, "this is a row of totals; delete it");
    return true;
}

static bool read_rows(reader *self)
{
    stn_table *table = self->table;
    const size_t rows = survey(self);
    if (!rows)
        return fail(self, 0, "there are no rows below the header");
    table->rows = calloc(rows, sizeof *table->rows);
    if (!table->rows)
        return fail(self, 0, "out of memory");
    for (stn_cursor cursor = self->body; stn_next_cells(&cursor, &self->cells);) {
        if (!check_row(self))
            return false;
        stn_table_row *row = &table->rows[table->row_count++];
        row->line = self->cells.line;
        for (int column = 0; column < self->column_count; column++)
            if (!read_value(self, column, &row->values[column]))
                return false;
    }
    return true;
}

bool stn_table_parse(const char *bytes, size_t length, const stn_column *columns, int column_count,
                     stn_table *table)
{
    reader self = {.columns = columns, .column_count = column_count, .table = table};
    *table = (stn_table){0};
    while (self.required < column_count && !columns[self.required].optional)
        self.required++;
    bool binary;
    char *text = stn_plain_text(bytes, length, &binary);
    if (!text)
        return fail(&self, 0, binary ? "this is not a text file; save it as CSV" : "out of memory");
    const bool read = find_columns(&self, text) && read_rows(&self);
    free(text);
    if (!read) {
        free(table->rows);
        table->rows = NULL;
        table->row_count = 0;
    }
    return read;
}
