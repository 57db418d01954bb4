#include "base/box.h"
#include "base/text.h"
#include "support/check.h"

#include <string.h>

static const char *nearest_to(const char *word)
{
    stn_nearest nearest = {.word = word};
    stn_nearest_offer(&nearest, "alpha");
    stn_nearest_offer(&nearest, "laplace");
    stn_nearest_offer(&nearest, "u");
    return nearest.best ? nearest.best : "nothing";
}

static void names_are_suggested(void)
{
    CHECK_CONTAINS(nearest_to("alhpa"), "alpha");
    CHECK_CONTAINS(nearest_to("Laplce"), "laplace");
    CHECK_CONTAINS(nearest_to("energy"), "nothing");
    CHECK_CONTAINS(nearest_to("U"), "u");
    CHECK_CONTAINS(nearest_to("t"), "nothing");
}

static void code_is_indented(void)
{
    stn_text text = {0};
    stn_text_line(&text, "if (%d) {", 1);
    stn_text_line(&text, "a;");
    stn_text_line(&text, "} else {");
    stn_text_line(&text, "b;");
    stn_text_line(&text, "}");
    CHECK(strcmp(stn_text_get(&text), "if (1) {\n    a;\n} else {\n    b;\n}\n") == 0);
    stn_text_free(&text);
}

static void numbers_are_read_whole(void)
{
    int64_t extents[3];
    CHECK_INT(stn_parse_extents("64x32", extents), 2);
    CHECK(extents[0] == 64 && extents[1] == 32 && extents[2] == 1);
    const char *bad[] = {"", "x", "4x", "0x4", "4x-1", "1x2x3x4", "4 x 4", "99999999999999999999"};
    for (size_t n = 0; n < sizeof bad / sizeof *bad; n++)
        CHECK_MSG(stn_parse_extents(bad[n], extents) == 0, "accepted '%s'", bad[n]);
    double value;
    CHECK(stn_parse_double("-.5e1", &value) && value == -5);
    CHECK(!stn_parse_double("1,5", &value) && !stn_parse_double("nan", &value));
    CHECK(strcmp(stn_show_double(0.1).text, "0.1") == 0);
    CHECK(strcmp(stn_show_double(0.1 + 0.2).text, "0.30000000000000004") == 0);
    CHECK(strcmp(stn_show_bytes(1536).text, "1.5 KiB") == 0);
}

static void pieces_cover_a_box_once(void)
{
    const stn_box box = {{-1, 2, 0}, {4, 5, 4}};
    const int64_t stride[3] = {1, 5, 15};
    for (int64_t most = 1; most < 70; most++) {
        int64_t next = 0;
        for (int64_t n = 0; !stn_box_empty(stn_box_piece(box, most, n)); n++) {
            const stn_box piece = stn_box_piece(box, most, n);
            CHECK(stn_box_points(piece) <= most);
            CHECK_INT(stn_offset(stride, piece.lo) - stn_offset(stride, box.lo), next);
            next += stn_box_points(piece);
        }
        CHECK_INT(next, 60);
    }
}

static void the_first_failure_is_kept(void)
{
    stn_error error = {0};
    stn_error_record(&error, STN_ERR_IO, "disk %s", "full");
    stn_error_record(&error, STN_ERR_MPI, "a consequence");
    stn_error_prefix(&error, "%s: ", "out.h5");
    CHECK(error.status == STN_ERR_IO && strcmp(error.message, "out.h5: disk full") == 0);
}

int main(void)
{
    names_are_suggested();
    code_is_indented();
    numbers_are_read_whole();
    pieces_cover_a_box_once();
    the_first_failure_is_kept();
    return check_summary();
}
