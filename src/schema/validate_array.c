#include "base/interrupt.h"
#include "schema/validator.h"
#include "json/equal.h"

static bool check_unique(struct schema_validator *validator, const struct schema_node *node,
                         const cJSON *array)
{
    struct arena scratch = {};
    struct sorted_index items = {};
    struct buffer canonical_key = {.arena = &scratch};
    size_t steps = 0;
    for (const cJSON *item = array->child; item && !is_interrupted(); item = item->next) {
        canonical_key.len = 0;
        json_append_canonical_key(&canonical_key, item);
        sorted_index_add(&items, &scratch, arena_copy(&scratch, buffer_to_span(&canonical_key)),
                         item);
        steps += 8 + canonical_key.len / 2;
    }
    sorted_index_sort(&items);
    const struct sorted_index_entry *duplicates = sorted_index_find_duplicate(&items);
    bool ok = validator_consume_steps(validator, array, steps) &&
              (!duplicates || FAIL(validator, SCHEMA_ERROR_DUPLICATE, .node = node,
                                   .value = duplicates[1].item, .duplicate = duplicates[0].item));
    arena_free(&scratch);
    return ok;
}

static bool check_contains(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *array)
{
    size_t count = 0;
    JSON_FOR_EACH (item, array) {
        if (count >= node->min_contains && node->max_contains == SIZE_MAX)
            break;
        count += validator_check_child(validator, node->contains, item);
    }
    return (count >= node->min_contains && count <= node->max_contains) ||
           FAIL(validator, SCHEMA_ERROR_CONTAINS, .node = node, .value = array, .count = count);
}

bool validator_check_array(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *array)
{
    size_t count = 0, index = 0;
    JSON_FOR_EACH (item, array)
        count++;
    if (!validator_consume_steps(validator, array, count / 2))
        return false;
    if (count < node->min_items || count > node->max_items)
        return FAIL(validator, SCHEMA_ERROR_SIZE, .node = node, .value = array, .count = count);
    JSON_FOR_EACH (item, array) {
        const struct schema_node_list *prefix = &node->prefix_items;
        const struct schema_node *rule =
            index < prefix->count ? prefix->items[index++] : node->items;
        if (rule && !validator_check_child(validator, rule, item))
            return false;
    }
    return (!node->contains || check_contains(validator, node, array)) &&
           (!node->unique_items || count < 2 || check_unique(validator, node, array));
}
