#include "cmd/options.h"

#include "unit.h"

struct inner {
    bool force, fast;
};

struct settings {
    bool all, no_inherit;
    int verbose, level;
    enum choice children;
    const char *output;
    u64 count;
    struct inner inner;
};

static struct error *choose_level(void *settings, const char *value)
{
    ((struct settings *)settings)->level = value ? (int)strlen(value) : -1;
    return NULL;
}

#define SETTINGS struct inner
static const struct option inner_options[] = {
    OPT_FLAG('f', "force", force, "force it"),
    OPT_FLAG('a', "fast", fast, NULL),
    OPT_END,
};
#undef SETTINGS

#define SETTINGS struct settings
static const struct option options[] = {
    OPT_FLAG('a', "all", all, "everything"),
    OPT_FLAG(0, "no-inherit", no_inherit, "no children"),
    OPT_COUNTER('v', "verbose", verbose, "more"),
    OPT_CHOICE(0, "children", children, "callers too"),
    OPT_STRING('o', "output", output, "file", "where"),
    OPT_NUMBER('c', "count", count, "n", "how many"),
    OPT_OPTIONAL('z', "level", choose_level, "n", "how hard"),
    OPT_TABLE(inner, inner_options),
    OPT_END,
};

static struct settings got;
static struct parsed_words rest;

/* The results point into static storage, and last until the next call. */
static struct error *parse(const char *line, bool takes_command)
{
    static char buffer[200], *argv[20];
    memcpy(buffer, line, strlen(line) + 1);
    char *cursor = buffer;
    for (size_t i = 0; (argv[i] = strsep(&cursor, " "));)
        i++;
    got = (struct settings){0};
    return options_parse(&(struct option_syntax){options, "H:hierarchy all-cpus", takes_command},
                         &got, argv, &rest);
}

TEST(every_spelling_of_a_value_means_the_same)
{
    static const char *const lines[] = {
        "-a -o x",          "-aox",       "-ao x",       "--output x --all",
        "--all --output=x", "-a --out x", "-o y -a -o x"};
    REPEAT (i, COUNT_OF(lines)) {
        assert_ok(parse(lines[i], false));
        assert_true(got.all && !got.inner.fast && !rest.count);
        assert_string_equal(got.output, "x");
    }
}

TEST(each_kind_is_stored)
{
    assert_ok(parse("-vv --verbose -c 0x10 -f --fast --children --no-inherit -o -", false));
    assert_true(got.verbose == 3 && got.count == 16 && got.children == CHOICE_YES);
    assert_true(got.inner.force && got.inner.fast && got.no_inherit);
    assert_string_equal(got.output, "-");
}

TEST(no_in_front_undoes_an_option)
{
    assert_ok(parse("-vv --no-verbose --no-child -o x --no-output --no-inherit --inherit", false));
    assert_true(!got.verbose && got.children == CHOICE_NO && !got.output && !got.no_inherit);
}

TEST(an_optional_value_must_be_joined)
{
    assert_ok(parse("-z 123", false));
    assert_true(got.level == -1 && rest.count == 1);
    assert_ok(parse("--level=123", false));
    assert_int_equal(got.level, 3);
}

TEST(a_command_keeps_its_own_options)
{
    assert_ok(parse("-v ls -a --help", true));
    assert_true(rest.count == 3 && !got.all && !rest.wants_help && !rest.words[3]);
    assert_ok(parse("one -a -- -v", false));
    assert_true(rest.count == 2 && got.all);
    assert_string_equal(rest.words[1], "-v");
}

TEST(mistakes_name_the_option)
{
    static const char *const cases[][2] = {
        {"-x", "there is no option -x"},
        {"--verbsoe", "did you mean '--verbose'?"},
        {"--c", "--c could be --children or --count"},
        {"-o", "--output: it needs a value"},
        {"--all=1", "--all: it takes no value"},
        {"-c 1x", "--count: '1x' is not a number"},
        {"--no-count", "--no-count"},
        {"-aH", "-H (--hierarchy) is not implemented"},
        {"--all-c", "--all-cpus is not implemented"},
    };
    REPEAT (i, COUNT_OF(cases))
        assert_error(parse(cases[i][0], false), cases[i][1]);
}

TEST(help_shows_arguments_and_leaves_hidden_options_out)
{
    AUTO_TEXT help = {0};
    options_describe(options, &help);
    assert_contains(text_string(&help), "    -o, --output <file>   where\n");
    assert_contains(text_string(&help), "--level[=<n>]");
    assert_contains(text_string(&help), "--force");
    assert_null(strstr(text_string(&help), "--fast"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_value_means_the_same),
        cmocka_unit_test(each_kind_is_stored),
        cmocka_unit_test(no_in_front_undoes_an_option),
        cmocka_unit_test(an_optional_value_must_be_joined),
        cmocka_unit_test(a_command_keeps_its_own_options),
        cmocka_unit_test(mistakes_name_the_option),
        cmocka_unit_test(help_shows_arguments_and_leaves_hidden_options_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
