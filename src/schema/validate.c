/* Validates a value's type, and the keywords for enums, strings and numbers. */
#include "schema/format.h"
#include "schema/validator.h"
#include "json/equal.h"

static bool check_number(struct schema_validator *validator, const struct schema_node *node,
                         const cJSON *value)
{
    struct decimal number = decimal_parse(value->valuestring);
    if (node->minimum && decimal_compare(&number, node->minimum) < 0)
        return FAIL(validator, SCHEMA_ERROR_MINIMUM, .node = node, .value = value);
    if (node->maximum && decimal_compare(&number, node->maximum) > 0)
        return FAIL(validator, SCHEMA_ERROR_MAXIMUM, .node = node, .value = value);
    if (node->exclusive_minimum && decimal_compare(&number, node->exclusive_minimum) <= 0)
        return FAIL(validator, SCHEMA_ERROR_EXCLUSIVE_MINIMUM, .node = node, .value = value);
    if (node->exclusive_maximum && decimal_compare(&number, node->exclusive_maximum) >= 0)
        return FAIL(validator, SCHEMA_ERROR_EXCLUSIVE_MAXIMUM, .node = node, .value = value);
    if (node->multiple_of && (!validator_consume_steps(validator, value, 16 + number.digits.len) ||
                              !decimal_is_multiple(&number, node->multiple_of)))
        return FAIL(validator, SCHEMA_ERROR_MULTIPLE, .node = node, .value = value);
    return true;
}

static bool check_string(struct schema_validator *validator, const struct schema_node *node,
                         const cJSON *value)
{
    struct span text = span_from_string(value->valuestring);
    if (!validator_consume_steps(validator, value, text.len / VALIDATOR_BYTES_PER_STEP))
        return false;
    /* A character is 1 to 4 bytes, so the byte length often makes counting unnecessary. */
    if (text.len > node->max_length || (text.len + 3) / 4 < node->min_length) {
        size_t count = 0;
        for (size_t i = 0; i < text.len; i++)
            count += (text.data[i] & 0xC0) != 0x80;
        if (count < node->min_length || count > node->max_length)
            return FAIL(validator, SCHEMA_ERROR_SIZE, .node = node, .value = value, .count = count);
    }
    return !node->pattern || validator_match_pattern(validator, node->pattern, value, text.data) ||
           FAIL(validator, SCHEMA_ERROR_PATTERN, .node = node, .value = value);
}

static bool check_enum(struct schema_validator *validator, const struct enum_values *enum_values,
                       const cJSON *value, unsigned type)
{
    bool found = !enum_values;
    if (enum_values && type == TYPE_STRING) {
        found = sorted_index_find(&enum_values->strings, value->valuestring) != nullptr;
    } else if (enum_values && (enum_values->types & type)) {
        struct arena scratch = {};
        struct span canonical_key = json_get_canonical_key(&scratch, value);
        found = validator_consume_steps(validator, value, 4 + canonical_key.len / 2) &&
                sorted_index_find(&enum_values->others, canonical_key.data);
        arena_free(&scratch);
    }
    return found || FAIL(validator, SCHEMA_ERROR_ENUM, .value = value, .enum_values = enum_values);
}

static bool check_groups(struct schema_validator *validator, const struct schema_node *node,
                         const cJSON *value, unsigned type)
{
    if ((node->groups & GROUP_ENUM) && !(check_enum(validator, node->constant, value, type) &&
                                         check_enum(validator, node->enum_values, value, type)))
        return false;
    bool ok = true;
    if (node->groups & type)
        ok = type == TYPE_STRING   ? check_string(validator, node, value)
             : type == TYPE_OBJECT ? validator_check_object(validator, node, value)
             : type == TYPE_ARRAY  ? validator_check_array(validator, node, value)
                                   : check_number(validator, node, value);
    if (ok && node->format && (type & (TYPE_STRING | TYPE_NUMBER)) &&
        !schema_format_accepts(node->format, value))
        return FAIL(validator, SCHEMA_ERROR_FORMAT, .node = node, .value = value);
    return ok && (!(node->groups & GROUP_COMBINATORS) ||
                  validator_check_combinators(validator, node, value, type));
}

bool validator_check_value(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *value)
{
    size_t digits = value->type == cJSON_Raw ? strlen(value->valuestring) : 0;
    if (!validator_consume_steps(validator, value, 1 + digits / 4))
        return false;
    if (validator->depth >= VALIDATOR_MAX_DEPTH)
        return validator_stop(validator, SCHEMA_ERROR_STEP_LIMIT, value);
    unsigned type = schema_get_value_type(value);
    if (type == TYPE_NULL && node->nullable)
        return true;
    validator->depth++;
    bool ok = node->types & type ? check_groups(validator, node, value, type)
                                 : FAIL(validator, SCHEMA_ERROR_TYPE, .value = value,
                                        .types = node->types | (node->nullable ? TYPE_NULL : 0));
    validator->depth--;
    return ok ||
           (node->message && FAIL(validator, SCHEMA_ERROR_MESSAGE, .node = node, .value = value));
}

bool validator_check_child(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *child)
{
    validator->level++;
    bool ok = validator_check_value(validator, node, child);
    validator->level--;
    return ok;
}

bool schema_validate(const struct schema *schema, struct arena *arena, const cJSON *value,
                     const char **error)
{
    struct schema_validator validator = validator_start(arena, value, false);
    return validator_finish(&validator, validator_check_value(&validator, schema->root, value),
                            error);
}
