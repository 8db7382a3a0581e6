/* The third pass, over the subschemas that apply to the same value as their parent. Rejects cycles
 * among them, and computes each node's allowed types and each union's tag. */
#include "schema/compiler.h"

enum { MAX_LINK_DEPTH = 256, MAX_TAGS_TRIED = 8, MAX_REFERENCE_DEPTH = 8 };

/* Returns the only string that `node` accepts, or nullptr. */
static const char *get_constant_string(const struct schema_node *node)
{
    for (int depth = 0; node && depth < MAX_REFERENCE_DEPTH; depth++, node = node->target) {
        const struct enum_values *enum_values = node->constant ? node->constant : node->enum_values;
        if (enum_values && enum_values->count == 1 && enum_values->strings.count == 1)
            return enum_values->first->valuestring;
    }
    return nullptr;
}

static const struct sorted_index *get_properties(const struct schema_node *node)
{
    for (int depth = 0; !node->properties.count && node->target && depth < MAX_REFERENCE_DEPTH;
         depth++)
        node = node->target;
    return &node->properties;
}

static bool try_tag(struct arena *arena, struct branches *branches, const char *tag)
{
    struct sorted_index by_tag = {};
    for (size_t i = 0; i < branches->nodes.count; i++) {
        const struct schema_node *branch = branches->nodes.items[i];
        const char *value = get_constant_string(sorted_index_find(get_properties(branch), tag));
        if (!value)
            return false;
        sorted_index_add(&by_tag, arena, value, branch);
    }
    sorted_index_sort(&by_tag);
    if (sorted_index_find_duplicate(&by_tag))
        return false;
    branches->tag = tag;
    branches->by_tag = by_tag;
    return true;
}

static void find_tag(struct arena *arena, struct branches *branches)
{
    const struct sorted_index *candidates = get_properties(branches->nodes.items[0]);
    for (size_t i = 0, tried = 0; i < candidates->count && tried < MAX_TAGS_TRIED; i++) {
        if (!get_constant_string(candidates->entries[i].item))
            continue;
        if (try_tag(arena, branches, candidates->entries[i].name))
            return;
        tried++;
    }
}

static bool link_node(struct arena *arena, struct schema_node *node, unsigned depth);

static bool link_required(struct arena *arena, struct schema_node *node, struct schema_node *part,
                          unsigned depth)
{
    if (!link_node(arena, part, depth))
        return false;
    node->allowed_types &= part ? part->allowed_types : TYPE_ANY;
    return true;
}

static bool link_branches(struct arena *arena, struct schema_node *node, struct branches *branches,
                          unsigned depth)
{
    if (!branches->nodes.count)
        return true;
    unsigned branch_types = 0;
    for (size_t i = 0; i < branches->nodes.count; i++) {
        if (!link_node(arena, branches->nodes.items[i], depth))
            return false;
        branch_types |= branches->nodes.items[i]->allowed_types;
    }
    node->allowed_types &= branch_types;
    find_tag(arena, branches);
    return true;
}

static bool link_node(struct arena *arena, struct schema_node *node, unsigned depth)
{
    if (!node || node->state == LINKED)
        return true;
    if (node->state == LINKING || ++depth > MAX_LINK_DEPTH)
        return false;
    node->state = LINKING;
    node->allowed_types = node->types & (node->constant ? node->constant->types : TYPE_ANY) &
                          (node->enum_values ? node->enum_values->types : TYPE_ANY);
    for (size_t i = 0; i < node->all_of.count; i++)
        if (!link_required(arena, node, node->all_of.items[i], depth))
            return false;
    for (size_t i = 0; i < node->dependent_nodes.count; i++)
        if (!link_node(arena, (struct schema_node *)node->dependent_nodes.entries[i].item, depth))
            return false;
    bool ok = link_required(arena, node, node->target, depth) &&
              link_required(arena, node, node->also, depth) &&
              link_branches(arena, node, &node->any_of, depth) &&
              link_branches(arena, node, &node->one_of, depth) &&
              link_node(arena, node->not_schema, depth) &&
              link_node(arena, node->condition, depth) && link_node(arena, node->then, depth) &&
              link_node(arena, node->else_schema, depth);
    node->allowed_types |= node->nullable ? TYPE_NULL : 0;
    node->state = LINKED;
    return ok;
}

bool compiler_link(struct schema_compiler *compiler)
{
    for (size_t i = 0; i < compiler->location_count; i++)
        if (!link_node(compiler->arena, compiler->locations[i]->node, 0))
            return compiler_fail(
                compiler, compiler->locations[i], nullptr,
                "References form a cycle, or exceed the depth limit of %d, without "
                "reaching a member or an item",
                MAX_LINK_DEPTH);
    return true;
}
