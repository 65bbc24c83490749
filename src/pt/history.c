#include "pt/history.h"

enum subject { OF_THREAD, OF_PROCESS, OF_KERNEL, OF_CPU };

struct moment {
    u64 time;
    union {
        struct {
            const struct thread *thread;
            const struct thread_name *name;
            const struct process *process;
        };
        const struct space *space;
        s32 tid;
        u64 words[3];
    };
};

typedef VEC(struct moment) timeline;

static void note(struct history *history, enum subject subject, u64 key, struct moment moment)
{
    union map_value *slot = map_slot(&history->timelines, subject, key);
    if (!slot->pointer)
        slot->pointer = alloc_one(timeline);
    timeline *moments = slot->pointer;
    if (moments->count && !memcmp(vec_last(moments)->words, moment.words, sizeof(moment.words)))
        return;
    if (moments->count && vec_last(moments)->time == history->now)
        moments->count--;
    moment.time = history->now;
    vec_push(moments, moment);
}

static void advance(struct history *history, u64 time)
{
    history->now = time == NO_TIME ? history->now : MAX(history->now, time);
}

void history_note_thread(struct history *history, u64 time, const struct thread_snapshot *snapshot)
{
    const struct thread *thread = snapshot->thread;
    struct moment user = {.words = {0}}, kernel = {.words = {0}};
    user.space = snapshot->user_space;
    kernel.space = snapshot->kernel_space;
    advance(history, time);
    note(history, OF_THREAD, (u32)thread->tid,
         (struct moment){.thread = thread, .name = snapshot->name, .process = thread->process});
    note(history, OF_PROCESS, (uintptr_t)thread->process, user);
    note(history, OF_KERNEL, 0, kernel);
}

void history_note_switch(struct history *history, u64 time, s32 cpu, s32 tid)
{
    struct moment moment = {.words = {0}};
    moment.tid = tid;
    advance(history, time);
    note(history, OF_CPU, (u32)cpu, moment);
}

bool history_knows_thread(const struct history *history, s32 tid)
{
    return map_get(&history->timelines, OF_THREAD, (u32)tid).pointer;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->timelines.capacity; i++) {
        timeline *moments = history->timelines.entries[i].value.pointer;
        if (moments)
            free(moments->items);
        free(moments);
    }
    map_free(&history->timelines);
}

/* Before the first moment, that is the best guess. Narrows the situation to while it holds. */
static const struct moment *look_up(const struct history *history, enum subject subject, u64 key,
                                    u64 time, struct situation *situation)
{
    const timeline *moments = map_get(&history->timelines, subject, key).pointer;
    if (!moments)
        return NULL;
    size_t low = 1, high = moments->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (moments->items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 1)
        situation->since = MAX(situation->since, moments->items[low - 1].time);
    if (low < moments->count)
        situation->until = MIN(situation->until, moments->items[low].time);
    return &moments->items[low - 1];
}

struct situation history_at(const struct history *history, s32 cpu, s32 tid, u64 time)
{
    struct situation situation = {.until = UINT64_MAX};
    const struct moment *running =
        cpu < 0 ? NULL : look_up(history, OF_CPU, (u32)cpu, time, &situation);
    const struct moment *thread =
        look_up(history, OF_THREAD, (u32)(running ? running->tid : tid), time, &situation);
    situation.snapshot = (struct thread_snapshot){
        thread->thread, thread->name,
        look_up(history, OF_PROCESS, (uintptr_t)thread->process, time, &situation)->space,
        look_up(history, OF_KERNEL, 0, time, &situation)->space};
    return situation;
}
