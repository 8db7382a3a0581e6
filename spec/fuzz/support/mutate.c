/* Structure-aware mutator. Byte-level mutation usually produces invalid JSON, which exercises only
 * the scanner, so JSON input is usually mutated as a tree. */
#include "fuzz.h"
#include "json/write.h"
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const char *const EDGE_VALUES[] = {"0",
                                          "-1",
                                          "1",
                                          "2",
                                          "0.5",
                                          "255",
                                          "65536",
                                          "4294967296",
                                          "18446744073709551615",
                                          "1e30",
                                          "null",
                                          "true",
                                          "false",
                                          "[]",
                                          "{}",
                                          "\"\"",
                                          "\"\\u0000\\u001b\\u202e\""};

struct tree {
    struct arena arena;
    cJSON **nodes;
    size_t count;
    unsigned seed;
};

static size_t next_random(struct tree *tree, size_t limit)
{
    return (size_t)rand_r(&tree->seed) % limit;
}

static void collect_nodes(struct tree *tree, cJSON *node)
{
    ARENA_PUSH(&tree->arena, tree->nodes, tree->count) = node;
    JSON_FOR_EACH (child, node)
        collect_nodes(tree, child);
}

static bool add_document(struct tree *tree, const uint8_t *data, size_t size)
{
    cJSON *root = fuzz_parse(&tree->arena, (struct span){(const char *)data, size});
    if (root)
        collect_nodes(tree, root);
    return root != nullptr;
}

static char *mutate_text(struct tree *tree, const char *text)
{
    size_t len = strlen(text), capacity = len + 24;
    char *changed = memcpy(arena_alloc(&tree->arena, capacity + 1), text, len);
    changed[LLVMFuzzerMutate((uint8_t *)changed, len, capacity)] = '\0';
    return changed;
}

/* Returns a random donor node, preferring one with the same member name or type as `node`. */
static const cJSON *pick_similar_node(struct tree *tree, const cJSON *node)
{
    const cJSON *donor = tree->nodes[next_random(tree, tree->count)];
    for (size_t attempts = next_random(tree, 24); attempts > 0; attempts--) {
        if (donor != node && donor->type == node->type &&
            (attempts < 8 ||
             span_equal(span_from_string(donor->string), span_from_string(node->string))))
            break;
        donor = tree->nodes[next_random(tree, tree->count)];
    }
    return donor;
}

static void insert_copy(struct tree *tree, cJSON *container, const cJSON *donor)
{
    const cJSON *part = donor->child ? donor->child : donor;
    while (donor->child && part->next && next_random(tree, 3))
        part = part->next;
    const char *name = part->string ? part->string : "a";
    if (json_get(container, name))
        json_remove(container, json_get(container, name));
    json_add(container, name, json_copy(&tree->arena, part));
}

static void mutate_node(struct tree *tree, cJSON *node)
{
    const cJSON *donor = pick_similar_node(tree, node);
    size_t mutation = next_random(tree, 8);
    if (mutation == 0)
        json_assign(
            node, fuzz_parse(&tree->arena,
                             span_from_string(EDGE_VALUES[next_random(tree, COUNT(EDGE_VALUES))])));
    else if (mutation == 1 && node->string)
        node->string = mutate_text(tree, node->string);
    else if (mutation == 2 && node->child)
        json_remove(node, next_random(tree, 2) ? node->child : node->child->prev);
    else if (mutation < 6 && node->valuestring)
        node->valuestring = mutate_text(tree, node->valuestring);
    else if (mutation < 6 && (cJSON_IsArray(node) || cJSON_IsObject(node)))
        insert_copy(tree, node, donor);
    else
        json_assign(node, json_copy(&tree->arena, donor));
}

/* Mutates `data` with nodes from `data` or `other`. Returns the length written to `out`, or 0 if
 * `data` is not JSON or the result exceeds `max_size`. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t max_size, unsigned seed)
{
    struct tree tree = {.seed = seed};
    struct span text = {};
    if (add_document(&tree, data, size)) {
        size_t target_node_count = tree.count;
        add_document(&tree, other, other_size);
        mutate_node(&tree, tree.nodes[next_random(&tree, target_node_count)]);
        text = json_print(&tree.arena, tree.nodes[0]);
    }
    size_t len = text.len <= max_size ? text.len : 0;
    if (len)
        memcpy(out, text.data, len);
    arena_free(&tree.arena);
    return len;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size_t len =
        seed % 4 ? LLVMFuzzerCustomCrossOver(data, size, data, 0, data, max_size, seed / 4) : 0;
    return len ? len : LLVMFuzzerMutate(data, size, max_size);
}
