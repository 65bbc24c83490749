#include "base/cursor.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>

TEST(numbers_are_written_as_printf_writes_them)
{
    AUTO_TEXT text = {0};
    char expected[200];
    REPEAT (i, 20000) {
        u64 value = i < 64 ? BIT(i) : random_u64() >> random_below(64);
        s64 either_sign = (s64)(i % 2 ? value : ~value);
        int width = (int)random_below(49) - 24, digits = (int)random_below(20);
        text_unsigned(&text, value, width);
        text_signed(&text, either_sign, width);
        text_hex(&text, value, width);
        text_digits(&text, value, digits);
        text_aligned(&text, "name", width);
        snprintf(expected, sizeof(expected), "%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64 "%*s",
                 width, value, width, either_sign, width, value, digits, value, width, "name");
        assert_text(&text, expected);
    }
}

TEST(percentages_are_rounded_as_printf_rounds_them)
{
    AUTO_TEXT text = {0};
    char expected[400];
    const double odd[] = {-0.0, -0.001, 0.125, 0.375, 99.995, 1e4, 1e300, NAN, INFINITY};
    REPEAT (i, 100000) {
        double whole = (double)(1 + random_below(i % 2 ? 40000 : UINT32_MAX));
        double percent =
            i < COUNT_OF(odd) ? odd[i] : 100 * (double)random_below((u64)whole) / whole;
        int width = (int)random_below(9);
        text_percent(&text, percent, width);
        snprintf(expected, sizeof(expected), "%*.2f%%", width, percent);
        assert_text(&text, expected);
    }
}

TEST(seconds_are_cut_and_not_rounded)
{
    AUTO_TEXT text = {0};
    text_seconds(&text, 12000999999, 5, false);
    assert_text(&text, "   12.000999");
    text_seconds(&text, 7, 0, true);
    assert_text(&text, "0.000000007");
}

TEST(formatting_grows_the_buffer)
{
    AUTO_TEXT text = {0};
    REPEAT (width, 1000) {
        size_t start = text.size;
        text_format(&text, "%*s|", (int)width, "");
        assert_int_equal(text.size, start + width + 1);
        assert_int_equal(text.data[text.size - 1], '|');
    }
}

TEST(control_characters_are_spelled_out_and_unicode_is_not)
{
    AUTO_TEXT text = {0};
    text_add(&text, "a\033[2J\tb\r\n\x7f größe");
    text_escape_from(&text, 0);
    assert_text(&text, "a\\x1b[2J\tb\\x0d\n\\x7f größe");
}

TEST(the_quick_check_never_misses_what_needs_escaping)
{
    REPEAT (i, 20000) {
        AUTO_TEXT text = {0};
        AUTO_TEXT escaped = {0};
        text_repeat(&text, 'a', random_below(70));
        random_bytes(&text, 2);
        text_repeat(&text, 'z', random_below(70));
        text_escaped(&escaped, text.data, text.size);
        assert_true(escaped.size == text.size || !text_is_printable(text_span(&text)));
        REPEAT (at, escaped.size)
            assert_true((u8)escaped.data[at] >= ' ' || escaped.data[at] == '\n' ||
                        escaped.data[at] == '\t');
    }
}

TEST(a_cursor_reads_both_byte_orders)
{
    const u32 stored[] = {0x01020304, 0x01020304};
    struct cursor cursor = cursor_over(stored, sizeof(stored));
    assert_int_equal(cursor_u32(&cursor), 0x01020304);
    cursor.swapped = true;
    struct cursor part = cursor_split(&cursor, sizeof(u32));
    assert_int_equal(cursor_u32(&part), 0x04030201);
    assert_false(cursor.failed || part.failed);
}

TEST(a_cursor_that_failed_stays_failed)
{
    struct cursor cursor = cursor_over("abcdef", 6);
    assert_int_equal(cursor_u64(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);

    cursor = cursor_over("abcdef", 6);
    assert_null(cursor_array(&cursor, BIT(61), 8));

    cursor = cursor_over("ab\0cd", 5);
    assert_string_equal(cursor_string(&cursor), "ab");
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_as_printf_writes_them),
        cmocka_unit_test(percentages_are_rounded_as_printf_rounds_them),
        cmocka_unit_test(seconds_are_cut_and_not_rounded),
        cmocka_unit_test(formatting_grows_the_buffer),
        cmocka_unit_test(control_characters_are_spelled_out_and_unicode_is_not),
        cmocka_unit_test(the_quick_check_never_misses_what_needs_escaping),
        cmocka_unit_test(a_cursor_reads_both_byte_orders),
        cmocka_unit_test(a_cursor_that_failed_stays_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
