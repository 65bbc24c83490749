#include "count/tally.h"

#include <math.h>

#define MOST_CELLS (4 * MIB)

struct tally_event *tally_add_event(struct tally *tally, const char *name,
                                    const struct perf_event_attr *attr)
{
    u32 index = (u32)tally->events.count;
    vec_push(&tally->events,
             {.name = arena_string(&tally->arena, name),
              .unit = "",
              .scale = 1,
              .type = attr->type,
              .config = attr->config,
              .exclusions = attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_hv << 2 |
                            attr->exclude_host << 3 | attr->exclude_idle << 4,
              .tool = tool_event_named(name),
              .leader = index,
              .head = index});
    struct tally_event *event = vec_last(&tally->events);
    if (event->tool)
        event->unit = "ns";
    if (tally_event_is_clock(event)) {
        event->unit = "msec";
        event->scale = 1e-6;
    }
    return event;
}

/* On a hybrid CPU, cpu_core/cycles/ and cpu_atom/cycles/ are one event. */
static const char *name_without_pmu(const struct tally_event *event)
{
    return !event->is_uncore && string_starts(event->name, event->pmu)
               ? event->name + strlen(event->pmu)
               : event->name;
}

static bool can_join(const struct tally *tally, u32 head, u32 index)
{
    const struct tally_event *events = tally->events.items, *event = &events[index];
    if (events[head].head != head || !events[head].pmu ||
        events[head].is_hidden != event->is_hidden ||
        !string_equals(name_without_pmu(&events[head]), name_without_pmu(event)) ||
        !table_same_pmu(events[head].cgroup, event->cgroup))
        return false;
    for (u32 i = head; i < index; i++)
        if (events[i].head == head && string_equals(events[i].pmu, event->pmu))
            return false;
    return true;
}

void tally_merge_events(struct tally *tally, bool cores)
{
    for (u32 index = 0; index < tally->events.count; index++) {
        struct tally_event *event = &tally->events.items[index];
        for (u32 head = 0;
             event->pmu && (cores || event->is_uncore) && head < index && event->head == index;
             head++)
            if (can_join(tally, head, index))
                event->head = head;
    }
    vec_each (event, &tally->events) {
        struct tally_event *head = &tally->events.items[event->head];
        const char *rest = head == event ? "" : name_without_pmu(head), *end = strrchr(rest, '/');
        if (*rest == '/' && end > rest)
            head->name = arena_format(&tally->arena, "%.*s%s%s", (int)(end - rest - 1), rest + 1,
                                      end[1] ? ":" : "", end + 1);
    }
}

struct place *tally_add_place(struct tally *tally, const char *label)
{
    vec_push(&tally->places,
             {arena_string(&tally->arena, label), "", .first_in_core = (u32)tally->places.count});
    return vec_last(&tally->places);
}

static char *label_of(const struct tally *tally, enum breakdown breakdown, int cpu)
{
    struct cpu_position at = topology_position(&tally->positions, cpu);
    switch (breakdown) {
    case BY_SOCKET:
        return alloc_format("S%d", at.socket);
    case BY_DIE:
        return alloc_format("S%d-D%d", at.socket, at.die);
    case BY_CLUSTER:
        return alloc_format("S%d-D%d-CLS%d", at.socket, at.die, at.cluster);
    case BY_CACHE:
        return alloc_format("S%d-D%d-L%d-ID%d", at.socket, at.die, at.cache_level, at.cache);
    case BY_CORE:
        return alloc_format("S%d-D%d-C%d", at.socket, at.die, at.core);
    case BY_NODE:
        return alloc_format("N%d", at.node);
    default:
        return alloc_format("CPU%d", cpu);
    }
}

static int compare_labels(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static u32 place_named(const struct tally *tally, const char *label)
{
    const struct place *found =
        bsearch(&label, tally->places.items, tally->places.count, sizeof(*found), compare_labels);
    return (u32)(found - tally->places.items);
}

void tally_place_cpus(struct tally *tally, const int_vec *cpus)
{
    if (tally->breakdown == BY_NOTHING)
        return (void)tally_add_place(tally, "");
    AUTO_WORDS labels = {0};
    vec_each (cpu, cpus)
        vec_push(&labels, label_of(tally, tally->breakdown, *cpu));
    vec_sort(&labels, compare_labels);
    vec_each (label, &labels)
        if (label == labels.items || !string_equals(*label, label[-1]))
            tally_add_place(tally, *label);
    struct map cores = {0};
    vec_each (cpu, cpus) {
        AUTO_FREE char *label = label_of(tally, tally->breakdown, *cpu);
        AUTO_FREE char *core = label_of(tally, BY_CORE, *cpu);
        u32 index = place_named(tally, label);
        vec_extend(&tally->place_of_cpu, (size_t)*cpu + 1);
        tally->place_of_cpu.items[*cpu] = index + 1;
        tally->places.items[index].cpus++;
        if (tally->breakdown != BY_CPU)
            continue;
        union map_value *first = map_slot(&cores, hash_bytes(core, strlen(core)), 0);
        first->number = first->number ? first->number : index + 1;
        tally->places.items[index].core = arena_string(&tally->arena, core);
        tally->places.items[index].first_in_core = (u32)first->number - 1;
    }
    map_free(&cores);
}

struct error *tally_clear(struct tally *tally)
{
    if (tally->events.count * tally->places.count > MOST_CELLS)
        return error_new("%zu events in %zu places are too many", tally->events.count,
                         tally->places.count);
    tally->cells.count = 0;
    vec_extend(&tally->cells, tally->events.count * tally->places.count);
    map_free(&tally->packages_seen);
    return NULL;
}

static struct reading gain_of(struct tally *tally, const struct reading *reading)
{
    union map_value *slot =
        map_slot(&tally->earlier, reading->event, (u64)(u32)reading->cpu << 32 | reading->thread);
    if (!slot->pointer)
        slot->pointer = arena_one(&tally->arena, struct reading);
    struct reading *earlier = slot->pointer, gain = *reading;
    gain.value -= earlier->value;
    gain.enabled -= earlier->enabled;
    gain.running -= earlier->running;
    *earlier = *reading;
    return gain;
}

void tally_add(struct tally *tally, const struct reading *reading)
{
    const struct tally_event *event = &tally->events.items[reading->event];
    u32 place = tally->breakdown == BY_THREAD ? reading->thread : 0;
    if (tally->breakdown != BY_THREAD && tally->breakdown != BY_NOTHING)
        place = (size_t)reading->cpu < tally->place_of_cpu.count
                    ? tally->place_of_cpu.items[reading->cpu] - 1
                    : UINT32_MAX;
    if (place >= tally->places.count)
        return;
    struct reading gain = event->is_snapshot ? *reading : gain_of(tally, reading);
    struct cpu_position at = topology_position(&tally->positions, reading->cpu);
    if (event->per_package && gain.running &&
        map_slot(&tally->packages_seen, reading->event, (u64)at.socket << 32 | (u32)at.die)
            ->number++)
        return;
    struct cell *cell = tally_slot(tally, reading->event, place);
    double value = (double)gain.value;
    if (!tally->is_raw && gain.running < gain.enabled)
        value = gain.running ? floor(value * (double)gain.enabled / (double)gain.running) : 0;
    cell->value += value;
    cell->enabled += gain.enabled;
    cell->running += gain.running;
    cell->parts++;
}

void tally_forget(struct tally *tally)
{
    for (size_t i = 0; i < tally->earlier.capacity; i++)
        if (tally->earlier.entries[i].value.pointer)
            *(struct reading *)tally->earlier.entries[i].value.pointer = (struct reading){0};
}

static void add_cell(struct cell *sum, struct cell more)
{
    sum->value += more.value;
    sum->enabled += more.enabled;
    sum->running += more.running;
    sum->parts += more.parts;
    sum->deviation = hypot(sum->deviation, more.deviation);
}

struct cell tally_cell(const struct tally *tally, u32 event, u32 place)
{
    if (!tally->events.items[event].per_core || tally->breakdown != BY_CPU)
        return *tally_slot(tally, event, place);
    struct cell sum = {0};
    for (u32 other = 0; other < tally->places.count; other++)
        if (tally->places.items[other].first_in_core == tally->places.items[place].first_in_core)
            add_cell(&sum, *tally_slot(tally, event, other));
    return sum;
}

struct cell tally_line(const struct tally *tally, u32 event, u32 place)
{
    struct cell sum = tally_cell(tally, event, place);
    for (u32 other = event + 1; tally->events.items[event].pmu && other < tally->events.count;
         other++)
        if (tally->events.items[other].head == event)
            add_cell(&sum, tally_cell(tally, other, place));
    return sum;
}

void tally_free(struct tally *tally)
{
    arena_free(&tally->arena);
    vec_free(&tally->events);
    vec_free(&tally->places);
    vec_free(&tally->cells);
    vec_free(&tally->positions);
    vec_free(&tally->place_of_cpu);
    map_free(&tally->earlier);
    map_free(&tally->packages_seen);
}
