#include "profile/call_tree.h"

#include <math.h>

#define ENDED UINT32_MAX

struct chain_cursor {
    const u32 *at;
    u32 left;
    u32 class; /* of the frame where the set was last split */
    struct tally tally;
};

struct class_bucket {
    struct tally tally;
    u32 count, next_place;
};

/* A child that is still to be grown. */
struct branch_start {
    u32 class;
    size_t first, count;
    struct tally tally;
};

struct classifier {
    const struct site *sites;
    enum chain_key key;
};

static int compare_text(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_sites(const void *left, const void *right, void *context)
{
    const struct classifier *classifier = context;
    const struct site *a = &classifier->sites[*(const u32 *)left],
                      *b = &classifier->sites[*(const u32 *)right];
    bool a_is_inlined = a->symbol && a->symbol->container,
         b_is_inlined = b->symbol && b->symbol->container;
    int order = COMPARE(a_is_inlined, b_is_inlined);
    /* An inlined function is the same wherever it was inlined. */
    if (!order && (!a_is_inlined || classifier->key == CHAIN_BY_ADDRESS)) {
        bool by_address = classifier->key == CHAIN_BY_ADDRESS;
        order = COMPARE(b->symbol && !by_address ? b->symbol->start : b->address,
                        a->symbol && !by_address ? a->symbol->start : a->address);
        if (!order)
            order = compare_text(a->object ? a->object->recorded.path : NULL,
                                 b->object ? b->object->recorded.path : NULL);
    }
    if (!order)
        order =
            compare_text(a->symbol ? a->symbol->name : NULL, b->symbol ? b->symbol->name : NULL);
    return order || classifier->key == CHAIN_BY_FUNCTION ? order : compare_text(a->line, b->line);
}

void chain_classes_init(struct chain_classes *classes, const struct profile *profile,
                        enum chain_key key)
{
    struct classifier classifier = {profile->sites.items, key};
    AUTO_VEC u32_vec sorted = {0};
    *classes = (struct chain_classes){alloc_array(u32, profile->sites.count + 1),
                                      alloc_array(const struct site *, profile->sites.count + 1)};
    for (u32 i = 0; i < profile->sites.count; i++)
        vec_push(&sorted, i);
    vec_sort_with(&sorted, compare_sites, &classifier);
    vec_each (site, &sorted) {
        if (site == sorted.items || compare_sites(site - 1, site, &classifier))
            classes->sites[classes->count++] = &profile->sites.items[*site];
        classes->of_site[*site] = (u32)classes->count - 1;
    }
}

void chain_classes_free(struct chain_classes *classes)
{
    free(classes->of_site);
    free(classes->sites);
}

static inline ptrdiff_t step_of(const struct call_tree_builder *builder)
{
    return builder->histogram->options.callers_first ? -1 : 1;
}

/* How many frames, from where they stand, all of the chains have in common. */
static u32 common_length(const struct call_tree_builder *builder,
                         const struct chain_cursor *cursors, size_t count)
{
    const u32 *of_site = builder->classes->of_site;
    ptrdiff_t step = step_of(builder);
    u32 length = cursors[0].left;
    for (size_t i = 1; i < count && length > 1; i++) {
        u32 same = 1, limit = MIN(length, cursors[i].left);
        while (same < limit &&
               of_site[cursors[i].at[same * step]] == of_site[cursors[0].at[same * step]])
            same++;
        length = same;
    }
    return length;
}

/* Steps over the node's own frames, and weighs each way that the chains go on. */
static void weigh_branches(struct call_tree_builder *builder, struct call_node *node,
                           struct chain_cursor *cursors, size_t count)
{
    const size_t lookahead = 8;
    ptrdiff_t distance = (ptrdiff_t)node->site_count * step_of(builder);
    builder->touched.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct chain_cursor *cursor = &cursors[i];
        if (i + lookahead < count)
            __builtin_prefetch(cursors[i + lookahead].at);
        cursor->left -= (u32)node->site_count;
        if (!cursor->left) {
            cursor->class = ENDED;
            tally_add(&node->self, cursor->tally);
            continue;
        }
        cursor->at += distance;
        cursor->class = builder->classes->of_site[*cursor->at];
        struct class_bucket *bucket = &builder->buckets[cursor->class];
        if (!bucket->count++)
            vec_push(&builder->touched, cursor->class);
        tally_add(&bucket->tally, cursor->tally);
    }
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch_start *a = left, *b = right;
    return a->tally.period != b->tally.period ? COMPARE(b->tally.period, a->tally.period)
                                              : COMPARE(a->class, b->class);
}

/* Moves the chains of each branch together, and drops the rest. */
static void gather_branches(struct call_tree_builder *builder, struct chain_cursor *cursors,
                            size_t count, size_t branch_count, size_t kept)
{
    /* With one branch, no chain moves forward, so they can be moved in place. */
    struct chain_cursor *to = branch_count == 1 ? cursors : builder->spare.items;
    for (size_t i = 0; branch_count && i < count; i++) {
        u32 class = cursors[i].class;
        if (class != ENDED && builder->buckets[class].next_place != ENDED)
            to[builder->buckets[class].next_place++] = cursors[i];
    }
    if (branch_count > 1)
        memcpy(cursors, to, kept * sizeof(*cursors));
    vec_each (class, &builder->touched)
        builder->buckets[*class] = (struct class_bucket){0};
}

static void grow(struct call_tree_builder *builder, struct call_node *node,
                 struct chain_cursor *cursors, size_t count, const struct call_tree_limits *limits)
{
    weigh_branches(builder, node, cursors, count);
    u64 share =
        (u64)ceil((double)(node->total.period - node->self.period) * limits->least_percent / 100);
    AUTO_VEC VEC(struct branch_start) branches = {0};
    size_t kept = 0;
    vec_each (class, &builder->touched) {
        struct class_bucket *bucket = &builder->buckets[*class];
        bucket->next_place = ENDED;
        if (bucket->tally.period < MAX(share, limits->least_period))
            continue;
        vec_push(&branches, {*class, kept, bucket->count, bucket->tally});
        bucket->next_place = (u32)kept;
        kept += bucket->count;
    }
    gather_branches(builder, cursors, count, branches.count, kept);
    vec_sort(&branches, compare_branches);

    node->children = arena_array(&builder->arena, struct call_node, branches.count);
    vec_each (branch, &branches) {
        struct chain_cursor *own = cursors + branch->first;
        struct call_node *child = &node->children[node->child_count++];
        *child = (struct call_node){.total = branch->tally, .parent = node};
        child->site_count = common_length(builder, own, branch->count);
        child->sites = arena_array(&builder->arena, const struct site *, child->site_count);
        for (size_t i = 0; i < child->site_count; i++)
            child->sites[i] =
                builder->classes
                    ->sites[builder->classes->of_site[own->at[(ptrdiff_t)i * step_of(builder)]]];
        grow(builder, child, own, branch->count, limits);
    }
}

const struct call_node *call_tree_build(struct call_tree_builder *builder, const struct row *row,
                                        const struct call_tree_limits *limits)
{
    const struct counted_stack *stacks = builder->histogram->profile->stacks.items;
    if (!builder->buckets)
        builder->buckets = alloc_array(struct class_bucket, builder->classes->count + 1);
    arena_free(&builder->arena);
    vec_reserve(&builder->cursors, row->chain_count);
    vec_reserve(&builder->spare, row->chain_count);
    struct call_node *root = arena_one(&builder->arena, struct call_node);
    for (size_t i = 0; i < row->chain_count; i++) {
        const struct counted_stack *stack = &stacks[row->chains[i].stack];
        u32 skipped = row->chains[i].skipped, left = stack->depth - skipped;
        builder->cursors.items[i] = (struct chain_cursor){
            stack->sites + (step_of(builder) < 0 ? left - 1 : skipped), left, 0, stack->tally};
        tally_add(&root->total, stack->tally);
    }
    grow(builder, root, builder->cursors.items, row->chain_count, limits);
    return root;
}

void call_tree_builder_free(struct call_tree_builder *builder)
{
    arena_free(&builder->arena);
    vec_free(&builder->cursors);
    vec_free(&builder->spare);
    vec_free(&builder->touched);
    free(builder->buckets);
}
