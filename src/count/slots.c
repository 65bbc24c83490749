#include "count/slots.h"

#include "pmu/tables.h"

#define FIRST_SHARE_CONFIG 0x8000
#define SHARE_INDEX_BITS 0x700

typedef VEC(struct selector) selector_list;

static bool has_slots(const struct selector *selector)
{
    return selector->pmu && selector->pmu->is_core && selector->attr.type == selector->pmu->type &&
           pmu_find_alias(selector->pmu, "slots");
}

bool selector_is_slots(const struct selector *selector)
{
    return selector->attr.config == SLOTS_CONFIG && has_slots(selector);
}

bool selector_needs_slots(const struct selector *selector)
{
    return (selector->attr.config & ~(u64)SHARE_INDEX_BITS) == FIRST_SHARE_CONFIG &&
           has_slots(selector);
}

struct selector slots_leader_for(const struct selector *member, struct selection *selection)
{
    struct selector slots = *member;
    slots.attr.config = SLOTS_CONFIG;
    slots.alias = pmu_find_alias(member->pmu, "slots");
    slots.has_own_name = false;
    const char *levels = member->attr.exclude_kernel ? "u" : member->attr.exclude_user ? "k" : "";
    slots.name = selection->pmus->core_count > 1
                     ? arena_format(&selection->arena, "%s/slots/%s", member->pmu->name, levels)
                     : arena_format(&selection->arena, "slots%s%s", *levels ? ":" : "", levels);
    return slots;
}

/* Slots, then its shares, then the rest. */
static void add_led_by_slots(struct selection *selection, const selector_list *members)
{
    const struct selector *slots = NULL, *share = NULL;
    vec_each (member, members) {
        slots = !slots && selector_is_slots(member) ? member : slots;
        share = !share && selector_needs_slots(member) ? member : share;
    }
    size_t first = selection->selectors.count;
    if (share)
        vec_push(&selection->selectors, slots ? *slots : slots_leader_for(share, selection));
    for (int pass = 0; pass < 2; pass++)
        vec_each (member, members)
            if (selector_needs_slots(member) == !pass && (member != slots || !share))
                vec_push(&selection->selectors, *member);
    for (size_t i = first; i < selection->selectors.count; i++) {
        struct selector *selector = &selection->selectors.items[i];
        selector->group_size = i == first ? (u32)(selection->selectors.count - first) : 0;
        selector->stays_with_leader = selector_needs_slots(selector);
        selector->attr.pinned = i == first && members->items[0].attr.pinned;
        selector->attr.exclusive = i == first && members->items[0].attr.exclusive;
    }
}

static bool is_lone_part(const struct selector *selector)
{
    return selector->group_size == 1 &&
           (selector_is_slots(selector) || selector_needs_slots(selector));
}

void slots_regroup(struct selection *selection)
{
    AUTO_VEC selector_list all = {0};
    vec_each (selector, &selection->selectors)
        vec_push(&all, *selector);
    selection->selectors.count = 0;
    vec_each (leader, &all) {
        AUTO_VEC selector_list members = {0};
        bool has_share = false;
        for (u32 i = 0; i < leader->group_size; i++)
            vec_push(&members, leader[i]);
        for (struct selector *other = leader + 1;
             is_lone_part(leader) && other < all.items + all.count; other++) {
            has_share |= selector_needs_slots(vec_last(&members));
            if (is_lone_part(other) && other->pmu == leader->pmu &&
                table_same_pmu(other->cgroup, leader->cgroup) &&
                (has_share || selector_needs_slots(other))) {
                vec_push(&members, *other);
                other->group_size = 0;
            }
        }
        if (members.count)
            add_led_by_slots(selection, &members);
    }
}
