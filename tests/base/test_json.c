/* The writer of plans and reports. */
#include "base/json.h"

#include "support/check.h"

#include <math.h>
#include <string.h>

static void check_text(stn_text *text, const char *want)
{
    CHECK_MSG(strcmp(stn_text_get(text), want) == 0, "got %s, want %s", stn_text_get(text), want);
    stn_text_free(text);
}

static void check_string(const char *value, const char *want)
{
    stn_text text = {0};
    stn_json_string(&(stn_json){.text = &text}, NULL, value);
    check_text(&text, want);
}

static void test_strings(void)
{
    check_string(NULL, "null");
    check_string("a\"b\\c\n\x01%s", "\"a\\\"b\\\\c\\u000a\\u0001%s\"");
    check_string("\xC3\xA9\xE2\x82\xAC\xF0\x9F\x8C\x8A",
                 "\"\xC3\xA9\xE2\x82\xAC\xF0\x9F\x8C\x8A\"");
    check_string("\xFF", "\"\\ufffd\"");
    check_string("\xE2\x82", "\"\\ufffd\\ufffd\"");                       /* cut short */
    check_string("\xE0\x80\xAF", "\"\\ufffd\\ufffd\\ufffd\"");            /* overlong */
    check_string("\xED\xA0\x80", "\"\\ufffd\\ufffd\\ufffd\"");            /* a surrogate */
    check_string("\xF4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""); /* beyond Unicode */
}

static void test_structure(void)
{
    stn_text text = {0};
    stn_json json = {.text = &text};
    stn_json_begin_object(&json, NULL);
    stn_json_begin_array(&json, "none");
    stn_json_end_array(&json);
    stn_json_begin_array(&json, "some");
    stn_json_begin_object(&json, NULL);
    stn_json_double(&json, "x", 0.1);
    stn_json_double(&json, "y", NAN);
    stn_json_ints(&json, "z", (int64_t[]){INT64_MIN, 2}, 2);
    stn_json_end_object(&json);
    stn_json_raw(&json, NULL, "[1]!", 3);
    stn_json_end_array(&json);
    stn_json_bool(&json, "last", true);
    stn_json_end_object(&json);
    check_text(&text, "{\n"
                      "  \"none\": [],\n"
                      "  \"some\": [\n"
                      "    {\"x\": 0.1, \"y\": null, \"z\": [-9223372036854775808, 2]},\n"
                      "    [1]\n"
                      "  ],\n"
                      "  \"last\": true\n"
                      "}");
}

int main(void)
{
    test_strings();
    test_structure();
    return check_summary();
}
