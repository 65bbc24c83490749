#include "base/pipeline.h"
#include "unit.h"

#include <sched.h>

#define JOB_COUNT 3000

struct jobs {
    u64 slots[PIPELINE_MAX_WORKERS * 4];
    u64 filled, committed, wrong, stop_at;
};

static bool fill(void *context, unsigned slot)
{
    struct jobs *jobs = context;
    jobs->slots[slot] = jobs->filled;
    return jobs->filled++ < JOB_COUNT;
}

static void work(void *context, UNUSED unsigned worker, unsigned slot)
{
    u64 *job = &((struct jobs *)context)->slots[slot];
    if (*job % 97 == 0)
        sched_yield();
    *job *= 3;
}

static bool commit(void *context, unsigned slot)
{
    struct jobs *jobs = context;
    jobs->wrong += jobs->slots[slot] != jobs->committed * 3;
    return ++jobs->committed != jobs->stop_at;
}

static void check_run(unsigned workers, u64 stop_at)
{
    struct jobs jobs = {.stop_at = stop_at};
    pipeline_run(&(struct pipeline){&jobs, workers, fill, work, commit});
    assert_int_equal(jobs.wrong, 0);
    assert_int_equal(jobs.committed, MIN(stop_at, JOB_COUNT));
}

TEST(all_work_is_committed_in_order)
{
    for (unsigned workers = 1; workers <= PIPELINE_MAX_WORKERS; workers *= 2)
        check_run(workers, UINT64_MAX);
}

TEST(nothing_is_committed_after_a_stop)
{
    REPEAT (i, 20)
        check_run(1 + (unsigned)random_below(8), 1 + random_below(200));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_work_is_committed_in_order),
        cmocka_unit_test(nothing_is_committed_after_a_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
