/* Records other than samples, event names and tracing data: what is encoded is what is decoded. */
#include "perfdata/records.h"

#include "perfdata/event_name.h"
#include "perfdata/tracing_data.h"
#include "unit.h"

static struct record_stamp random_stamp(struct event *event)
{
    *event = (struct event){
        .attr = {.sample_type = random_below(BIT(17)), .sample_id_all = random_below(4) > 0}};
    return (struct record_stamp){event, {11, 12, 3, random_u64(), random_u64(), random_u64()}};
}

static const struct record *checked_record(const struct text *out, const struct record_stamp *stamp)
{
    const struct record *record = (const struct record *)out->data;
    require(record);
    assert_int_equal(record->size, out->size);
    assert_int_equal(record->size % 8, 0);
    u64 type = stamp->event->attr.sample_id_all ? stamp->event->attr.sample_type : 0;
    struct origin got = record_origin(stamp->event, record), put = stamp->origin;
    assert_int_equal(got.pid, type & PERF_SAMPLE_TID ? put.pid : -1);
    assert_int_equal(got.tid, type & PERF_SAMPLE_TID ? put.tid : -1);
    assert_int_equal(got.cpu, type & PERF_SAMPLE_CPU ? put.cpu : -1);
    assert_int_equal(got.time, type & PERF_SAMPLE_TIME ? put.time : NO_TIME);
    assert_int_equal(got.stream_id, type & PERF_SAMPLE_STREAM_ID ? put.stream_id : UINT64_MAX);
    assert_int_equal(got.id,
                     type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? put.id : UINT64_MAX);
    return record;
}

static const char *random_name(void)
{
    static const char longest[] = "/usr/lib/some library.so.1";
    return longest + random_below(sizeof(longest));
}

TEST(mappings_round_trip)
{
    REPEAT (i, 1000) {
        AUTO_TEXT out = {0};
        struct event event;
        struct record_stamp stamp = random_stamp(&event);
        struct mmap_record put = {1,
                                  2,
                                  random_u64(),
                                  random_u64(),
                                  random_u64(),
                                  .protection = 4,
                                  .path = random_name()},
                           got;
        if (i % 3 == 1)
            put.identity = (struct file_identity){8, 1, random_u64(), random_u64()};
        if (i % 3 == 2)
            put.build_id = build_id_from("0123456789abcdefghij", 1 + random_below(20));
        mmap_record_encode(&out, &put, i % 3 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
                           PERF_RECORD_MISC_USER, &stamp);
        assert_true(mmap_record_parse(&got, checked_record(&out, &stamp)));
        assert_memory_equal(&got, &put, offsetof(struct mmap_record, build_id));
        assert_memory_equal(&got.build_id, &put.build_id, sizeof(put.build_id));
        assert_int_equal(got.protection, put.protection);
        assert_string_equal(got.path, put.path);

        ((struct record *)out.data)->size = (u16)(8 + random_below(33));
        assert_false(mmap_record_parse(&got, (struct record *)out.data));
    }
}

TEST(names_and_tasks_round_trip)
{
    REPEAT (i, 1000) {
        AUTO_TEXT out = {0};
        struct event event;
        struct record_stamp stamp = random_stamp(&event);
        struct comm_record comm = {5, 6, random_name()}, got_comm;
        comm_record_encode(&out, &comm, 0, &stamp);
        assert_true(comm_record_parse(&got_comm, checked_record(&out, &stamp)));
        assert_true(got_comm.pid == 5 && got_comm.tid == 6);
        assert_string_equal(got_comm.name, comm.name);

        out.size = 0;
        struct task_record task = {1, 2, 3, 4, random_u64()}, got_task;
        task_record_encode(&out, &task, PERF_RECORD_FORK, 0, &stamp);
        const struct record *record = checked_record(&out, &stamp);
        assert_true(task_record_parse(&got_task, record));
        assert_memory_equal(&got_task, &task, sizeof(task));
        assert_int_equal(record_subject(&event, record).tid, 3);
    }
}

TEST(cache_event_names_round_trip)
{
    size_t named = 0;
    REPEAT (i, 8 * 4 * 3) {
        AUTO_TEXT name = {0};
        u64 config = i % 8 | (i / 8 % 4) << 8 | (i / 32) << 16, parsed = 0;
        if (!cache_event_name(&name, config))
            continue;
        named++;
        assert_true(cache_event_parse(text_string(&name), &parsed));
        assert_int_equal(parsed, config);
    }
    assert_int_equal(named, 32);
}

TEST(tracing_data_round_trips_and_a_cut_is_noticed)
{
    static const char format[] = "name: sched_switch\nID: 316\nformat:\n";
    struct tracing_data put = {.long_size = 8, .page_size = 4096}, got;
    tracing_data_add_format(&put, "sched", (struct span){(const u8 *)format, strlen(format)});
    AUTO_TEXT section = {0};
    tracing_data_encode(&put, &section);
    tracing_data_free(&put);

    assert_true(tracing_data_parse(text_span(&section), &got));
    const struct tracepoint_format *found = tracing_data_find(&got, 316);
    require(found);
    assert_string_equal(found->system, "sched");
    assert_int_equal(found->name.size, strlen("sched_switch"));
    assert_memory_equal(found->text.data, format, strlen(format));
    assert_int_equal(got.page_size, 4096);
    tracing_data_free(&got);

    /* The last word counts saved command lines, which old files lack. */
    REPEAT (size, section.size - sizeof(u64)) {
        assert_false(tracing_data_parse((struct span){(u8 *)section.data, size}, &got));
        tracing_data_free(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_round_trip),
        cmocka_unit_test(names_and_tasks_round_trip),
        cmocka_unit_test(cache_event_names_round_trip),
        cmocka_unit_test(tracing_data_round_trips_and_a_cut_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
