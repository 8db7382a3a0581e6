/* An IDL's named types. Each is compiled once for each layout and each set of generic arguments
 * that it is used with, from a queue, so that a long chain of them takes no stack. */
#include "idl/compiler.h"
#include "idl/sanitize.h"
#include <stdlib.h>

/* Generic expansion is unbounded, so its cost is limited, counted in bytes and comparisons. */
enum { MAX_INSTANCES = 256, MAX_GENERIC_COST = 8 << 20 };

struct idl_definition {
    const char *name;
    const cJSON *node;
    size_t generic_count;
    bool is_duplicate;
    struct idl_type_instance *instances;
};

static int compare_definitions(const void *a, const void *b)
{
    return strcmp(((const struct idl_definition *)a)->name,
                  ((const struct idl_definition *)b)->name);
}

void types_start(struct idl_compiler *compiler, const cJSON *definitions)
{
    struct idl_definition *list =
        ARENA_NEW(&compiler->scratch, struct idl_definition, get_array_length(definitions) + 1);
    size_t count = 0;
    JSON_FOR_EACH (node, cJSON_IsArray(definitions) ? definitions : nullptr)
        if (json_get_string(node, "name"))
            list[count++] = (struct idl_definition){
                json_get_string(node, "name"), node,
                .generic_count = get_array_length(json_get(node, "generics"))};
    qsort(list, count, sizeof *list, compare_definitions);
    for (size_t i = 1; i < count; i++)
        if (compare_definitions(&list[i - 1], &list[i]) == 0)
            list[i - 1].is_duplicate = list[i].is_duplicate = true;
    compiler->definitions = list;
    compiler->definition_count = count;
}

static struct idl_definition *find_definition(const struct idl_compiler *compiler, const char *name)
{
    return bsearch(&(struct idl_definition){.name = name}, compiler->definitions,
                   compiler->definition_count, sizeof(struct idl_definition), compare_definitions);
}

static bool is_same_type(struct idl_compiler *compiler, const struct idl_type *a,
                         const struct idl_type *b)
{
    for (; a != b; a = a->item, b = b->item, compiler->generic_cost++)
        if (!a || !b || a->name || b->name || !a->item || a->kind != b->kind ||
            a->count != b->count)
            return false;
    return true;
}

static bool is_same_instance(struct idl_compiler *compiler, const struct idl_type_instance *a,
                             const struct idl_type_instance *b)
{
    for (size_t i = 0; i < a->argument_count; i++)
        if (a->arguments[i].constant != b->arguments[i].constant ||
            !is_same_type(compiler, a->arguments[i].type, b->arguments[i].type))
            return false;
    return a->layout == b->layout;
}

const struct idl_type *type_instantiate(struct idl_compiler *compiler, const char *name,
                                        struct idl_type_instance requested)
{
    struct idl_definition *definition = find_definition(compiler, name);
    const char *reason = !definition                ? "is not defined in the IDL"
                         : definition->is_duplicate ? "is defined twice in the IDL"
                                                    : nullptr;
    if (!reason && definition->generic_count != requested.argument_count)
        reason = "has the wrong number of generic arguments";
    size_t count = 0;
    for (struct idl_type_instance *existing = reason ? nullptr : definition->instances;
         existing && !reason; existing = existing->next) {
        if (is_same_instance(compiler, existing, &requested))
            return existing->type;
        if (++count == MAX_INSTANCES ||
            (requested.argument_count && compiler->generic_cost > MAX_GENERIC_COST))
            reason = "has generics that exceed the expansion limit";
    }
    if (reason)
        return type_mark_invalid(compiler, nullptr, "the type %s %s",
                                 sanitize_name(&compiler->scratch, name), reason);

    struct idl_type_instance *instance = ARENA_NEW(&compiler->scratch, struct idl_type_instance, 1);
    *instance = requested;
    instance->definition = definition->node;
    instance->type = type_create(compiler, IDL_INVALID);
    instance->type->name = compiler_copy(compiler, name);
    instance->next = definition->instances;
    definition->instances = instance;
    ARENA_PUSH(&compiler->scratch, compiler->pending, compiler->pending_count) = instance;
    return instance->type;
}

const struct idl_type *type_get_definition(struct idl_compiler *compiler, const char *name,
                                           bool is_account)
{
    const struct idl_definition *definition =
        is_account ? find_definition(compiler, name) : nullptr;
    enum layout layout = definition ? layout_get_for_account(definition->node) : LAYOUT_BORSH;
    return type_instantiate(compiler, name, (struct idl_type_instance){.layout = layout});
}

void types_finish(struct idl_compiler *compiler)
{
    for (size_t i = 0; i < compiler->pending_count; i++) {
        const struct idl_type_instance *instance = compiler->pending[i];
        size_t size_before = compiler->size;
        if (instance->argument_count && compiler->generic_cost > MAX_GENERIC_COST)
            type_mark_invalid(compiler, instance->type,
                              "the IDL's generics exceed the expansion limit");
        else
            type_fill(compiler, instance);
        compiler->generic_cost += instance->argument_count ? compiler->size - size_before : 0;
    }
    for (size_t i = 0; i < compiler->type_count; i++)
        layout_measure(compiler, compiler->types[i]);
}
