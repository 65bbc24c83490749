/* Address spaces against a plain array of what each address holds. */
#include "machine/space.h"

#include "unit.h"

#define ADDRESSES 200

struct model {
    struct space *space;
    struct mapping at[ADDRESSES];
};

/* Objects are only compared, so any distinct pointers will do. */
static u64 objects[3];

static void check(const struct model *model)
{
    REPEAT (address, ADDRESSES) {
        const struct mapping *found = space_find(model->space, address);
        assert_ptr_equal(found ? found->object : NULL, model->at[address].object);
        if (found)
            assert_int_equal(found->bias, model->at[address].bias);
    }
}

TEST(later_mappings_cover_earlier_ones_and_snapshots_never_change)
{
    static struct model models[8];
    struct space_builder builder = {0};
    REPEAT (step, 3000) {
        struct model *model = &models[random_below(COUNT_OF(models))];
        if (!random_below(10)) {
            space_builder_freeze(&builder);
            models[random_below(COUNT_OF(models))] = *model;
        }
        u64 start = random_below(ADDRESSES), end = start + random_below(step % 20 ? 12 : 150);
        u64 choice = random_below(COUNT_OF(objects));
        struct mapping mapping = {start, MIN(end, ADDRESSES), random_below(2),
                                  choice ? (struct object *)&objects[choice] : NULL};
        model->space = space_insert(&builder, model->space, &mapping);
        for (u64 address = mapping.start; address < mapping.end; address++)
            model->at[address] = mapping;
        check(model);
        check(&models[step % COUNT_OF(models)]);
    }
    arena_free(&builder.arena);
}

static size_t depth(const struct space *space)
{
    size_t left = space->left ? depth(space->left) : 0;
    size_t right = space->right ? depth(space->right) : 0;
    return 1 + MAX(left, right);
}

TEST(mappings_in_address_order_make_a_shallow_tree)
{
    struct space_builder builder = {0};
    struct space *space = NULL;
    REPEAT (page, 100000)
        space = space_insert(
            &builder, space,
            &(struct mapping){page * 4096, (page + 1) * 4096, page, (struct object *)objects});
    require(space);
    assert_in_range(depth(space), 17, 200);
    arena_free(&builder.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_mappings_cover_earlier_ones_and_snapshots_never_change),
        cmocka_unit_test(mappings_in_address_order_make_a_shallow_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
