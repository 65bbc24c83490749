#include "base/words.h"

#include "base/notices.h"
#include "unit.h"

#include <errno.h>

TEST(quantities_are_parsed_exactly_or_refused)
{
    static const struct {
        bool (*parse)(const char *, u64 *);
        const char *text;
        u64 value; /* 0 for refused */
    } cases[] = {
        {parse_u64, "010", 10},
        {parse_u64, "0xfF", 255},
        {parse_u64, "18446744073709551615", UINT64_MAX},
        {parse_u64, "18446744073709551616"},
        {parse_u64, ""},
        {parse_u64, "-1"},
        {parse_u64, "1 "},
        {parse_u64, "0x"},
        {parse_size, "3", 3},
        {parse_size, "4k", 4096},
        {parse_size, "2G", 2 * GIB},
        {parse_size, "4KK"},
        {parse_size, "17179869184G"},
        {parse_duration, "5ms", 5000000},
        {parse_duration, "2m", 120 * NS_PER_SECOND},
        {parse_duration, "5"},
        {parse_duration, "999999d"},
        {parse_seconds, "1.5", 1500000000},
        {parse_seconds, "12345678.000000001", 12345678000000001},
        {parse_seconds, "1.0000000001"},
        {parse_seconds, "1e3"},
        {parse_seconds, "18446744074"},
    };
    REPEAT (i, COUNT_OF(cases)) {
        u64 value = 0;
        bool parsed = cases[i].parse(cases[i].text, &value);
        if (parsed != !!cases[i].value || (parsed && value != cases[i].value))
            fail_msg("'%s' was parsed wrongly", cases[i].text);
    }
}

TEST(a_number_list_is_the_union_of_its_ranges)
{
    REPEAT (trial, 500) {
        AUTO_TEXT list = {0};
        AUTO_VEC int_vec numbers = {0};
        u64 expected = 0;
        REPEAT (i, 1 + random_below(6)) {
            int first = (int)random_below(50), last = first + (int)random_below(10);
            text_format(&list, "%s%d", i ? "," : "", first);
            if (last > first)
                text_format(&list, "-%d", last);
            expected |= BIT(last + 1) - BIT(first);
        }
        assert_ok(parse_number_list(text_string(&list), &numbers));
        assert_int_equal(numbers.count, __builtin_popcountll(expected));
        REPEAT (number, 64)
            assert_int_equal(numbers_contain(&numbers, (int)number), expected >> number & 1);
    }
}

TEST(a_bad_number_list_is_quoted)
{
    static const char *const bad[] = {"3-1", "1-", "-1", "a", "0-2000000000", "4294967296"};
    REPEAT (i, COUNT_OF(bad)) {
        AUTO_VEC int_vec numbers = {0};
        assert_error(parse_number_list(bad[i], &numbers), bad[i]);
    }
}

TEST(splitting_drops_blanks_and_empty_pieces)
{
    AUTO_WORDS list = {0};
    words_split(&list, " a b ,,\r\n;c,", ",;");
    require(list.count == 2);
    assert_string_equal(list.items[0], "a b");
    assert_string_equal(list.items[1], "c");
}

TEST(only_a_close_word_is_suggested)
{
    struct suggestion near = {.typed = "reprot"}, far = {.typed = "banana"};
    static const char *const candidates[] = {"script", "report", "top"};
    REPEAT (i, COUNT_OF(candidates)) {
        suggestion_offer(&near, candidates[i]);
        suggestion_offer(&far, candidates[i]);
    }
    assert_error(suggestion_attach(&near, "--", error_new("no")), "no; did you mean '--report'?");
    assert_null(far.best);
}

TEST(an_error_keeps_its_cause_and_gains_context)
{
    errno = ENOENT;
    struct error *error = error_within(error_errno("cannot open %s", "x"), "byte %d", 8);
    assert_int_equal(error->code, ENOENT);
    assert_error(error_first(error, error_new("later")), "byte 8: cannot open x: No such file");
    assert_null(error_within(NULL, "nothing"));
}

TEST(a_notice_is_handed_out_once)
{
    struct notices notices = NOTICES_INIT;
    notices_add(&notices, "lost %d", 1);
    assert_string_equal(notices_next(&notices), "lost 1");
    notices_add(&notices, "lost %d", 1);
    assert_null(notices_next(&notices));
    notices_free(&notices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_parsed_exactly_or_refused),
        cmocka_unit_test(a_number_list_is_the_union_of_its_ranges),
        cmocka_unit_test(a_bad_number_list_is_quoted),
        cmocka_unit_test(splitting_drops_blanks_and_empty_pieces),
        cmocka_unit_test(only_a_close_word_is_suggested),
        cmocka_unit_test(an_error_keeps_its_cause_and_gains_context),
        cmocka_unit_test(a_notice_is_handed_out_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
