#include "count/repeats.h"
#include "unit.h"

#include <math.h>

static struct error *literal(UNUSED void *context, UNUSED const char *pmu, const char *name,
                             double *value)
{
    *value = 1;
    return string_equals(name, "smt_on") ? NULL : error_new("no constant %s", name);
}

static bool has_event(UNUSED void *context, UNUSED const char *pmu, const char *name)
{
    return string_equals(name, "a");
}

/* Each event counts as many as its name has letters. Appends their names, if `events` is given. */
static double evaluate(const char *expression, struct text *events)
{
    struct tables *tables = tables_new("0x00000000410fd493");
    tables_add_metric(tables, &(struct table_metric){"twice", "2 * abc", ""});
    CLEANUP(formula_free) struct formula formula = {0};
    u32 result;
    assert_ok(formula_add(&formula, expression, NULL, tables,
                          &(struct machine_facts){NULL, literal, has_event}, &result));
    tables_free(tables);
    AUTO_FREE struct formula_input *inputs =
        alloc_array(struct formula_input, formula.events.count + 1);
    AUTO_FREE double *values = alloc_array(double, formula.steps.count);
    REPEAT (i, formula.events.count) {
        inputs[i] = (struct formula_input){(double)strlen(formula.events.items[i]), 4};
        if (events)
            text_format(events, "%s ", formula.events.items[i]);
    }
    formula_run(&formula, inputs, values);
    return values[result];
}

TEST(operators_mean_what_they_do_in_perf)
{
    static const struct {
        const char *expression;
        double value;
    } cases[] = {
        {"1 + 2 * 3 - -4", 11},
        {"8 / 4 / 2", 1},
        {"7.9 % 4.2", 3},
        {"2 | 4", 1},
        {"2 & 4", 1},
        {"2 ^ 4", 0},
        {"1 | 1 ^ 1", 1},
        {"1 ^ 1 & 0", 1},
        {"1 > 2 | 2 > 1 & 3 < 4", 1},
        {"1 + 1 if 0 else 2 if 0 else 3", 3},
        {"d_ratio(a, 0)", 0},
        {"min(a, abc) + max(a, abc)", 4},
        {"1e3 * 5e-3 + .5", 5.5},
        {"twice + twice", 12},
        {"source_count(a)", 4},
        {"has_event(a) + has_event(b)", 1},
        {"#SMT_on", 1},
        {"1st.event", 9},
        {"strcmp_cpuid_str(0x410fd490) + 2 * strcmp_cpuid_str(0x411fd490)", 1},
        {"NaN > 1 | a", 1},
        {"iffy + minor", 9},
    };
    REPEAT (i, COUNT_OF(cases))
        if (evaluate(cases[i].expression, NULL) != cases[i].value)
            fail_msg("%s is not %g", cases[i].expression, cases[i].value);
    assert_true(isnan(evaluate("a / 0", NULL)) && isnan(evaluate("a % 0", NULL)) &&
                isnan(evaluate("max(NaN, a)", NULL)));
}

TEST(dead_branches_need_no_events)
{
    AUTO_TEXT events = {0};
    evaluate("(cpu@x\\,cmask\\=1@u if #smt_on else dead) + (gone if has_event(gone) else 0 * "
             "kept\\-too)",
             &events);
    assert_text(&events, "cpu/x,cmask=1/u kept-too ");
}

TEST(what_perf_would_misread_is_refused)
{
    static const char *const faults[] = {"a >= 1", "a == 1", "a $ b", "a b", "(a",
                                         "min(a)", "a if b", "",      "a +"};
    CLEANUP(arena_free) struct arena arena = {0};
    const struct expression *tree;
    REPEAT (i, COUNT_OF(faults))
        assert_error(expression_parse(faults[i], &arena, &tree), "expected");
}

/* Writes a random expression twice, with events and with their values, and returns its value. */
static double random_expression(struct text *named, struct text *constant, unsigned depth)
{
    if (!depth) {
        size_t length = 1 + random_below(9);
        text_repeat(named, 'e', length);
        text_format(constant, "%zu", length);
        return (double)length;
    }
    char sign = "+-*<"[random_below(4)];
    text_char(named, '(');
    text_char(constant, '(');
    double left = random_expression(named, constant, (unsigned)random_below(depth));
    text_format(named, " %c ", sign);
    text_char(constant, sign);
    double right = random_expression(named, constant, depth - 1);
    text_char(named, ')');
    text_char(constant, ')');
    return sign == '+'   ? left + right
           : sign == '-' ? left - right
           : sign == '*' ? left * right
                         : left < right;
}

TEST(folding_and_running_agree_with_c)
{
    REPEAT (trial, 500) {
        AUTO_TEXT named = {0};
        AUTO_TEXT constant = {0};
        double value = random_expression(&named, &constant, 5);
        assert_true(evaluate(text_string(&named), NULL) == value);
        assert_true(evaluate(text_string(&constant), NULL) == value);
    }
}

TEST(each_interval_of_each_cpu_is_scaled_by_its_own_time)
{
    CLEANUP(tally_free) struct tally tally = {.breakdown = BY_SOCKET};
    AUTO_VEC int_vec cpus = {0};
    struct reading readings[8] = {0};
    tally_add_event(&tally, "cycles", &(struct perf_event_attr){0});
    REPEAT (cpu, COUNT_OF(readings)) {
        vec_push(&cpus, (int)cpu);
        vec_push(&tally.positions, {.socket = cpu % 2 ? 2 : 10});
        readings[cpu].cpu = (int)cpu;
    }
    tally_place_cpus(&tally, &cpus);
    assert_string_equal(tally.places.items[0].label, "S2");
    REPEAT (interval, 100) {
        u64 expected[2] = {0};
        assert_ok(tally_clear(&tally));
        REPEAT (cpu, COUNT_OF(readings)) {
            u64 count = random_below(100000), running = 1 + random_below(1000),
                factor = 1 + random_below(4);
            readings[cpu].value += count;
            readings[cpu].running += running;
            readings[cpu].enabled += running * factor;
            tally_add(&tally, &readings[cpu]);
            expected[1 - cpu % 2] += count * factor;
        }
        REPEAT (place, 2)
            assert_int_equal((u64)tally_cell(&tally, 0, (u32)place).value, expected[place]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_mean_what_they_do_in_perf),
        cmocka_unit_test(dead_branches_need_no_events),
        cmocka_unit_test(what_perf_would_misread_is_refused),
        cmocka_unit_test(folding_and_running_agree_with_c),
        cmocka_unit_test(each_interval_of_each_cpu_is_scaled_by_its_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
