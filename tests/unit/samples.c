/* Samples with every mix of fields, laid out here from the description in perf_event_open(2). */
#include "perfdata/records.h"
#include "unit.h"

/* A word holds its field's flag, so that a value read from the wrong place is seen. */
static void add_field(struct text *out, u64 type, u64 field)
{
    if (type & field)
        text_u64(out, field);
}

#define add_words(out, ...)                                                                        \
    text_bytes(out, (const u64[]){__VA_ARGS__}, sizeof((u64[]){__VA_ARGS__}))

static void encode(struct text *out, u64 type)
{
    static const u64 front[] = {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,   PERF_SAMPLE_TID,
                                PERF_SAMPLE_TIME,       PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
                                PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD};
    size_t start = record_begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    REPEAT (i, COUNT_OF(front))
        add_field(out, type, front[i]);
    if (type & PERF_SAMPLE_READ)
        add_words(out, 2, 500, 10, 1, 20, 2);
    if (type & PERF_SAMPLE_CALLCHAIN)
        add_words(out, 2, 0x1000, 0x2000);
    if (type & PERF_SAMPLE_RAW) {
        text_u32(out, 4);
        text_add(out, "data");
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        add_words(out, 1, 9, 0x10, 0x20, 0);
    if (type & PERF_SAMPLE_REGS_USER)
        add_words(out, PERF_SAMPLE_REGS_ABI_64, 100, 102);
    if (type & PERF_SAMPLE_STACK_USER)
        add_words(out, 16, 0, 0, 8);
    add_field(out, type, PERF_SAMPLE_WEIGHT);
    add_field(out, type, PERF_SAMPLE_DATA_SRC);
    add_field(out, type, PERF_SAMPLE_TRANSACTION);
    if (type & PERF_SAMPLE_REGS_INTR)
        add_words(out, PERF_SAMPLE_REGS_ABI_NONE);
    add_field(out, type, PERF_SAMPLE_PHYS_ADDR);
    add_field(out, type, PERF_SAMPLE_CGROUP);
    add_field(out, type, PERF_SAMPLE_DATA_PAGE_SIZE);
    add_field(out, type, PERF_SAMPLE_CODE_PAGE_SIZE);
    if (type & PERF_SAMPLE_AUX)
        add_words(out, 8, 0);
    record_end(out, start);
}

static struct event event_with(u64 type)
{
    return (struct event){
        .attr = {.sample_type = type,
                 .sample_period = 77,
                 .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
                 .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
                 .sample_regs_user = 5,
                 .sample_regs_intr = 5}};
}

static void check_all_but_the_chain(const struct sample *sample, u64 type)
{
    assert_int_equal(sample->ip | sample->addr | sample->weight | sample->data_source |
                         sample->transaction,
                     type & (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT |
                             PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
    assert_int_equal(sample->addr, type & PERF_SAMPLE_ADDR);
    assert_int_equal(sample->data_source, type & PERF_SAMPLE_DATA_SRC);
    assert_int_equal(sample->physical_address, type & PERF_SAMPLE_PHYS_ADDR);
    assert_int_equal(sample->cgroup, type & PERF_SAMPLE_CGROUP);
    assert_int_equal(sample->data_page_size, type & PERF_SAMPLE_DATA_PAGE_SIZE);
    assert_int_equal(sample->code_page_size, type & PERF_SAMPLE_CODE_PAGE_SIZE);
    assert_int_equal(sample->period, type & PERF_SAMPLE_PERIOD ? PERF_SAMPLE_PERIOD : 77);
    assert_int_equal(sample->origin.time, type & PERF_SAMPLE_TIME ? PERF_SAMPLE_TIME : NO_TIME);
    assert_int_equal(sample->origin.time, record_time(sample->event, sample->record));
    assert_int_equal(sample->origin.pid, sample_task(sample->event, sample->record).pid);
    assert_int_equal(sample->raw.size, type & PERF_SAMPLE_RAW ? 4 : 0);
    assert_int_equal(sample->aux.size, type & PERF_SAMPLE_AUX ? 8 : 0);
    assert_int_equal(sample->user_stack.size, type & PERF_SAMPLE_STACK_USER ? 8 : 0);
    if (type & PERF_SAMPLE_READ)
        assert_int_equal(sample->counters.words[sample->counters.stride], 20);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        assert_true(sample->branch_hardware_index == 9 && sample->branches[0].to == 0x20);
    u64 value = 0;
    assert_false(registers_get(&sample->user_registers, 1, &value));
    assert_int_equal(registers_get(&sample->user_registers, 2, &value),
                     !!(type & PERF_SAMPLE_REGS_USER));
    assert_int_equal(value, type & PERF_SAMPLE_REGS_USER ? 102 : 0);
}

TEST(fields_are_found_and_a_short_record_is_refused)
{
    REPEAT (i, 5000) {
        u64 type = i < 24 ? BIT(i) : random_below(BIT(24));
        struct event event = event_with(type);
        struct sample sample;
        AUTO_TEXT out = {0};
        encode(&out, type);
        struct record *record = (struct record *)out.data;
        require(sample_parse(&sample, &event, record));
        check_all_but_the_chain(&sample, type);
        assert_int_equal(sample.chain_length, type & PERF_SAMPLE_CALLCHAIN ? 2 : 0);
        record->size -= 1 + random_below(record->size - sizeof(*record));
        assert_false(sample_parse(&sample, &event, record));
    }
}

TEST(unwinding_replaces_the_chain_and_keeps_the_rest)
{
    const u64 chain[] = {7, 8, 9}, dump = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    REPEAT (i, 2000) {
        u64 type = random_below(BIT(24)) | PERF_SAMPLE_CALLCHAIN | dump;
        struct event before = event_with(type), after = event_with(type & ~dump);
        struct sample sample;
        AUTO_TEXT original = {0};
        AUTO_TEXT unwound = {0};
        encode(&original, type);
        require(sample_parse(&sample, &before, (struct record *)original.data));
        sample_encode_unwound(&unwound, &sample, chain, COUNT_OF(chain));
        require(sample_parse(&sample, &after, (struct record *)unwound.data));
        check_all_but_the_chain(&sample, type & ~dump);
        assert_int_equal(sample.chain_length, COUNT_OF(chain));
        assert_memory_equal(sample.chain, chain, sizeof(chain));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_and_a_short_record_is_refused),
        cmocka_unit_test(unwinding_replaces_the_chain_and_keeps_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
