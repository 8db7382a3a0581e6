#include "schema/error_message.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "schema/format.h"
#include "json/path.h"
#include "json/write.h"

enum { EXCERPT_BYTES = 64, PATTERN_BYTES = 160, MAX_LISTED = 32, MAX_NAMES_TRIED = 32 };

static const struct {
    const char *name;
    unsigned type;
} type_names[] = {
    {"object", TYPE_OBJECT},   {"array", TYPE_ARRAY},   {"number", TYPE_NUMBER},
    {"integer", TYPE_INTEGER}, {"string", TYPE_STRING}, {"boolean", TYPE_BOOLEAN},
    {"null", TYPE_NULL},
};

unsigned schema_find_type(const char *name)
{
    for (size_t i = 0; i < COUNT(type_names); i++)
        if (sorted_index_compare_names(type_names[i].name, name) == 0)
            return type_names[i].type;
    return 0;
}

static const char *format_excerpt(struct arena *arena, const char *stored)
{
    return string_format_excerpt(arena, json_get_bytes(arena, stored), EXCERPT_BYTES);
}

const char *schema_format_value(struct arena *arena, const cJSON *value)
{
    if (value->type == cJSON_String)
        return arena_format(arena, "\"%s\"", format_excerpt(arena, value->valuestring));
    if (json_is_number(value))
        return format_excerpt(arena, value->valuestring);
    return cJSON_IsBool(value) ? (cJSON_IsTrue(value) ? "true" : "false")
                               : json_get_type_name(value);
}

/* Returns "Expected a, b or c, received d". Reads at most MAX_LISTED of the `count` `choices`. */
static const char *format_mismatch(struct arena *arena, const char *const *choices, size_t count,
                                   const char *received)
{
    struct buffer list = {.arena = arena};
    for (size_t i = 0; i < count && i < MAX_LISTED; i++)
        buffer_append_format(&list, "%s%s",
                             i == 0           ? ""
                             : i + 1 == count ? " or "
                                              : ", ",
                             choices[i]);
    if (count > MAX_LISTED)
        buffer_append_format(&list, " or one of %zu more", count - MAX_LISTED);
    return arena_format(arena, "Expected %s, received %s",
                        count ? buffer_to_span(&list).data : "nothing", received);
}

static const char *format_type_error(struct arena *arena, unsigned types, const cJSON *value)
{
    const char *names[COUNT(type_names)];
    size_t count = 0;
    types |= types & TYPE_FRACTION ? TYPE_NUMBER : 0;
    for (size_t i = 0; i < COUNT(type_names); i++) {
        if ((types & type_names[i].type) == type_names[i].type) {
            names[count++] = type_names[i].name;
            types &= ~type_names[i].type;
        }
    }
    return format_mismatch(arena, names, count, json_get_type_name(value));
}

struct values {
    const cJSON **items;
    size_t count;
};

static void collect_enum_values(struct values *values, struct arena *arena,
                                const struct enum_values *enum_values)
{
    const cJSON *enum_value = enum_values ? enum_values->first : nullptr;
    for (size_t i = 0; enum_value && i < enum_values->count; i++, enum_value = enum_value->next)
        ARENA_PUSH(arena, values->items, values->count) = enum_value;
}

static struct values get_allowed_values(struct arena *arena, const struct schema_error *error)
{
    struct values values = {};
    if (error->kind == SCHEMA_ERROR_ENUM) {
        collect_enum_values(&values, arena, error->enum_values);
        return values;
    }
    const struct branches *branches = error->branches;
    for (size_t i = 0; i < branches->by_tag.count; i++)
        ARENA_PUSH(arena, values.items, values.count) =
            json_new_string(arena, branches->by_tag.entries[i].name);
    for (size_t i = 0; !branches->tag && i < branches->nodes.count; i++) {
        const struct schema_node *branch = branches->nodes.items[i];
        collect_enum_values(&values, arena,
                            branch->constant ? branch->constant : branch->enum_values);
    }
    return values;
}

static const char *format_enum_error(struct arena *arena, const struct schema_error *error)
{
    struct values allowed = get_allowed_values(arena, error);
    const char *received = schema_format_value(arena, error->value);
    struct suggestion suggestion = {.query = error->value->valuestring};
    for (size_t i = 0; cJSON_IsString(error->value) && i < allowed.count; i++)
        if (cJSON_IsString(allowed.items[i]))
            suggestion_add_candidate(&suggestion, allowed.items[i]->valuestring);
    if (suggestion.best_match)
        return arena_format(arena, "Unknown value %s; did you mean \"%s\"?", received,
                            format_excerpt(arena, suggestion.best_match));
    const char *choices[MAX_LISTED] = {};
    for (size_t i = 0; i < allowed.count && i < MAX_LISTED; i++)
        choices[i] =
            string_format_excerpt(arena, json_print(arena, allowed.items[i]), EXCERPT_BYTES);
    return format_mismatch(arena, choices, allowed.count, received);
}

static const char *format_bound_error(struct arena *arena, const char *relation,
                                      const struct decimal *bound, const cJSON *value)
{
    return arena_format(arena, "Expected %s %s, received %s", relation,
                        format_excerpt(arena, bound->text), schema_format_value(arena, value));
}

static const char *format_count_error(struct arena *arena, size_t min, size_t max, const char *unit,
                                      size_t count)
{
    size_t bound = count < min ? min : max;
    const char *relation = min == max ? "exactly" : count < min ? "at least" : "at most";
    return arena_format(arena, "Expected %s %zu %s%s, received %zu", relation, bound, unit,
                        bound == 1 ? "" : "s", count);
}

static const char *format_size_error(struct arena *arena, const struct schema_error *error)
{
    const struct schema_node *node = error->node;
    if (error->kind == SCHEMA_ERROR_CONTAINS)
        return format_count_error(arena, node->min_contains, node->max_contains, "matching item",
                                  error->count);
    if (error->value->type == cJSON_String)
        return format_count_error(arena, node->min_length, node->max_length, "character",
                                  error->count);
    if (error->value->type == cJSON_Array)
        return format_count_error(arena, node->min_items, node->max_items, "item", error->count);
    return format_count_error(arena, node->min_properties, node->max_properties, "member",
                              error->count);
}

static const char *format_reason(struct arena *arena, const struct schema_validator *validator)
{
    static const char *const fixed_messages[] = {
        [SCHEMA_ERROR_PROPERTY_NAME] = "This name is not allowed",
        [SCHEMA_ERROR_NOT] = "This value is not allowed",
        [SCHEMA_ERROR_MULTIPLE_BRANCHES] =
            "Expected exactly one oneOf schema to match, but several do",
        [SCHEMA_ERROR_STEP_LIMIT] = "Validation of this value exceeded the step limit",
        [SCHEMA_ERROR_NO_MEMORY] =
            "Validation exceeded the memory limit (SOLUA_MEMORY_BYTES). Retry later",
    };
    const struct schema_error *error = &validator->error;
    const struct schema_node *node = error->node;
    switch (error->kind) {
    case SCHEMA_ERROR_TYPE:
        return format_type_error(arena, error->types, error->value);
    case SCHEMA_ERROR_ENUM:
    case SCHEMA_ERROR_TAG:
        return format_enum_error(arena, error);
    case SCHEMA_ERROR_MINIMUM:
        return format_bound_error(arena, "at least", node->minimum, error->value);
    case SCHEMA_ERROR_MAXIMUM:
        return format_bound_error(arena, "at most", node->maximum, error->value);
    case SCHEMA_ERROR_EXCLUSIVE_MINIMUM:
        return format_bound_error(arena, "more than", node->exclusive_minimum, error->value);
    case SCHEMA_ERROR_EXCLUSIVE_MAXIMUM:
        return format_bound_error(arena, "less than", node->exclusive_maximum, error->value);
    case SCHEMA_ERROR_MULTIPLE:
        return format_bound_error(arena, "a multiple of", node->multiple_of, error->value);
    case SCHEMA_ERROR_SIZE:
    case SCHEMA_ERROR_CONTAINS:
        return format_size_error(arena, error);
    case SCHEMA_ERROR_PATTERN:
        return arena_format(
            arena, "Expected a string that matches %s, received %s",
            string_format_excerpt(arena, span_from_string(node->pattern->source), PATTERN_BYTES),
            schema_format_value(arena, error->value));
    case SCHEMA_ERROR_FORMAT:
        return format_mismatch(arena, &node->format->description, 1,
                               schema_format_value(arena, error->value));
    case SCHEMA_ERROR_DUPLICATE:
        return arena_format(arena, "Expected unique items, but this repeats %s",
                            json_path_find(arena, validator->root, error->duplicate));
    default:
        return fixed_messages[error->kind];
    }
}

static const char *find_closest_property(const struct schema_node *node, const char *name)
{
    struct suggestion suggestion = {.query = name};
    for (size_t i = 0; i < node->properties.count; i++)
        suggestion_add_candidate(&suggestion, node->properties.entries[i].name);
    return suggestion.best_match;
}

/* Returns a member of `object` that `node` rejects and that resembles a property, or nullptr. */
static const cJSON *find_misspelled_member(const struct schema_node *node, const cJSON *object)
{
    if (!node || !node->additional_properties || node->additional_properties->types ||
        node->pattern_properties.count)
        return nullptr;
    size_t tried = 0;
    for (const cJSON *member = object->child; member && tried < MAX_NAMES_TRIED;
         member = member->next) {
        if (sorted_index_find(&node->properties, member->string))
            continue;
        if (find_closest_property(node, member->string))
            return member;
        tried++;
    }
    return nullptr;
}

static const char *format_unknown_member_error(const struct schema_validator *validator,
                                               const cJSON *member)
{
    struct arena *arena = validator->arena;
    const char *closest_match = find_closest_property(validator->error.node, member->string);
    const char *hint = closest_match ? arena_format(arena, "; did you mean %s?",
                                                    format_excerpt(arena, closest_match))
                                     : "";
    return arena_format(arena, "Unknown %s %s%s",
                        validator->is_tool_arguments ? "argument" : "member",
                        json_path_find(arena, validator->root, member), hint);
}

const char *schema_format_error(const struct schema_validator *validator)
{
    const struct schema_error *error = &validator->error;
    struct arena *arena = validator->arena;
    const cJSON *unknown = error->kind == SCHEMA_ERROR_UNKNOWN_MEMBER ? error->value
                           : error->kind == SCHEMA_ERROR_MISSING
                               ? find_misspelled_member(error->node, error->value)
                               : nullptr;
    if (unknown)
        return format_unknown_member_error(validator, unknown);
    const char *path = json_path_find(arena, validator->root, error->value);
    if (error->kind == SCHEMA_ERROR_MISSING)
        return arena_format(arena, "%s%s%s is required", path, *path ? "." : "",
                            format_excerpt(arena, error->missing));
    if (error->kind == SCHEMA_ERROR_MESSAGE)
        return arena_format(
            arena, "%s%s%s", path, *path ? " " : "",
            string_format_excerpt(arena, span_from_string(error->node->message), 400));
    return arena_format(arena, "%s%s%s", path, *path ? ": " : "", format_reason(arena, validator));
}
