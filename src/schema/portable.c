/* Rewrites a listed schema with only the keywords of Gemini's Schema type, the smallest set among
 * model APIs. The result accepts every value that the original does. A constraint that has no
 * equivalent moves to the description, where a model still reads it. */
#include "base/string.h"
#include "core/call.h"
#include "schema/error_message.h"
#include "schema/keywords.h"
#include "schema/node.h"
#include "json/write.h"

/* Inlining references can multiply a schema's size. */
enum { MAX_DEPTH = 48, MAX_EXTRA_BYTES = 1 << 20 };

/* The schemas that enclose the one being rewritten, innermost first. */
struct ancestor {
    const cJSON *schema;
    const struct ancestor *parent;
    unsigned depth;
};

struct rewrite {
    struct arena *arena;
    const cJSON *root;
    size_t remaining_bytes;
    bool failed;
};

static const char *const portable_keywords[] = {
    "anyOf",   "default",   "description",      "enum",    "example",       "format",
    "items",   "maxItems",  "maxLength",        "maximum", "maxProperties", "minItems",
    "minimum", "minLength", "minProperties",    "pattern", "properties",    "required",
    "title",   "type",      "propertyOrdering",
};

/* The member for a result's constraints that are not portable, until write_notes. No JSON name
 * equals it. */
static const char NOTES[] = "\xFF";

static bool is_string_list(const cJSON *list)
{
    JSON_FOR_EACH (item, list)
        if (!cJSON_IsString(item))
            return false;
    return json_get_first_child(list);
}

bool schema_keyword_is_portable(const cJSON *member)
{
    const char *name = member->string;
    if (strcmp(name, "type") == 0 || strcmp(name, "description") == 0 || strcmp(name, "title") == 0)
        return cJSON_IsString(member);
    if (strcmp(name, "format") == 0)
        return json_string_equals(member, "date-time");
    if (strcmp(name, "enum") == 0)
        return is_string_list(member);
    if (strcmp(name, "items") == 0)
        return !cJSON_IsArray(member);
    return find_name_index(portable_keywords, COUNT(portable_keywords), name) >= 0;
}

/* Identifiers, definitions and vendor extensions tell a model nothing. A closed object is what it
 * assumes. */
static bool is_omitted(const cJSON *member)
{
    struct span name = span_from_string(member->string);
    return span_starts_with(name, "$") || span_starts_with(name, "x-") ||
           span_equals_string(name, "definitions") ||
           (span_equals_string(name, "additionalProperties") && cJSON_IsFalse(member));
}

static cJSON *ensure_object(struct rewrite *rewrite, cJSON *object, const char *name)
{
    cJSON *member = json_get(object, name);
    return member ? member : json_add(object, name, json_new_object(rewrite->arena));
}

static bool consume_budget(struct rewrite *rewrite, size_t bytes)
{
    rewrite->failed |= bytes > rewrite->remaining_bytes;
    rewrite->remaining_bytes -= rewrite->failed ? 0 : bytes;
    return !rewrite->failed;
}

static cJSON *copy_value(struct rewrite *rewrite, const cJSON *value)
{
    return !rewrite->failed && consume_budget(rewrite, json_print(rewrite->arena, value).len)
               ? json_copy(rewrite->arena, value)
               : json_new_object(rewrite->arena);
}

static void add_note(struct rewrite *rewrite, cJSON *out, const cJSON *member)
{
    json_add(ensure_object(rewrite, out, NOTES), member->string, copy_value(rewrite, member));
}

/* Moves `member` into `out`, where it applies together with what `out` already has. */
static void merge_keyword(struct rewrite *rewrite, cJSON *out, cJSON *member)
{
    const char *name = member->string;
    cJSON *existing = json_get(out, name);
    bool is_union = strcmp(name, "required") == 0 || strcmp(name, NOTES) == 0;
    if (!existing) {
        json_add(out, name, member);
    } else if (is_union || strcmp(name, "properties") == 0) {
        for (cJSON *item; (item = member->child) && consume_budget(rewrite, 1);) {
            json_remove(member, item);
            bool is_present = !is_union && json_get(existing, item->string);
            JSON_FOR_EACH (other, cJSON_IsArray(existing) ? existing : nullptr)
                is_present |= json_string_equals(other, item->valuestring);
            if (!is_present)
                json_add(existing, item->string, item);
        }
    } else if (!cJSON_IsString(member) || !json_string_equals(existing, member->valuestring)) {
        add_note(rewrite, out, member);
    }
}

static void merge_schema(struct rewrite *rewrite, cJSON *out, cJSON *schema)
{
    for (cJSON *member; (member = schema->child);) {
        json_remove(schema, member);
        merge_keyword(rewrite, out, member);
    }
}

static void merge_value(struct rewrite *rewrite, cJSON *out, const char *name, cJSON *value)
{
    value->string = (char *)name;
    merge_keyword(rewrite, out, value);
}

static cJSON *convert_schema(struct rewrite *rewrite, const cJSON *schema,
                             const struct ancestor *parent);

/* Gemini's SDK rejects `type` beside `anyOf`, and a required name that is not a property. */
static void resolve_conflicts(struct rewrite *rewrite, cJSON *out)
{
    cJSON *branches = json_get(out, "anyOf"), *type = json_get(out, "type");
    if (branches && type) {
        bool is_redundant = !json_get_first_child(json_get(out, "properties")) &&
                            !json_get(out, "items") && !json_get(out, "required");
        JSON_FOR_EACH (branch, branches)
            is_redundant &= json_member_equals(branch, "type", type->valuestring);
        if (is_redundant) {
            json_remove(out, type);
            json_remove_member(out, "properties");
        } else {
            add_note(rewrite, out, branches);
            json_remove(out, branches);
        }
    }
    if (!json_member_equals(out, "type", "object"))
        return;
    cJSON *properties = ensure_object(rewrite, out, "properties");
    JSON_FOR_EACH (name, json_get(out, "required"))
        ensure_object(rewrite, properties, name->valuestring);
}

static cJSON *write_notes(struct rewrite *rewrite, cJSON *out)
{
    cJSON *notes = json_get(out, NOTES);
    if (!notes)
        return out;
    const char *description = json_get_string(out, "description");
    const char *text =
        arena_format(rewrite->arena, "%s%sJSON Schema: %.*s", description ? description : "",
                     description ? "\n" : "", SPAN_ARG(json_print(rewrite->arena, notes)));
    json_remove(out, notes);
    json_remove_member(out, "description");
    json_add_string(rewrite->arena, out, "description", text);
    return out;
}

static cJSON *convert_child(struct rewrite *rewrite, const cJSON *schema,
                            const struct ancestor *parent)
{
    cJSON *out = convert_schema(rewrite, schema, parent);
    resolve_conflicts(rewrite, out);
    return write_notes(rewrite, out);
}

static cJSON *convert_children(struct rewrite *rewrite, const cJSON *container,
                               const struct ancestor *parent)
{
    bool is_array = cJSON_IsArray(container);
    cJSON *out = is_array ? json_new_array(rewrite->arena) : json_new_object(rewrite->arena);
    JSON_FOR_EACH (child, container) {
        cJSON *converted = convert_child(rewrite, child, parent);
        if (is_array)
            json_push(out, converted);
        else if (consume_budget(rewrite, strlen(child->string)))
            json_add(out, child->string, converted);
    }
    return out;
}

/* Follows a JSON Pointer through objects, such as "#/$defs/leg". nullptr for any other form. */
static const cJSON *resolve_reference(struct rewrite *rewrite, const char *reference)
{
    struct span remainder = span_from_string(reference), name;
    if (!string_split(&name, &remainder, '/') || !span_equals_string(name, "#") ||
        strpbrk(reference, "~%"))
        return nullptr;
    const cJSON *target = rewrite->root;
    while (string_split(&name, &remainder, '/'))
        target = json_get(target, arena_copy(rewrite->arena, name));
    return target;
}

static void inline_reference(struct rewrite *rewrite, cJSON *out, const struct ancestor *self)
{
    const cJSON *target = resolve_reference(rewrite, json_get_string(self->schema, "$ref"));
    rewrite->failed |= !target;
    /* A recursive reference has no finite expansion. */
    for (const struct ancestor *ancestor = self; ancestor; ancestor = ancestor->parent)
        rewrite->failed |= ancestor->schema == target;
    /* Draft-07 ignores the constraints beside a reference. */
    const cJSON *description = json_get(self->schema, "description");
    cJSON *inlined = convert_schema(rewrite, target, self);
    if (cJSON_IsString(description)) {
        json_add(out, "description", copy_value(rewrite, description));
        json_remove_member(inlined, "description");
    }
    merge_schema(rewrite, out, inlined);
}

/* The mask of the types to which the keyword applies, or 0 if it applies to all. */
static unsigned get_keyword_types(const cJSON *member)
{
    const struct keyword *keyword = keyword_find(member->string);
    return keyword ? keyword->group & TYPE_ANY : 0;
}

/* `type: [a, b]` becomes an `anyOf` with each type and its own keywords in one branch. */
static cJSON *split_types(struct rewrite *rewrite, const struct ancestor *self)
{
    cJSON *branches = json_new_array(rewrite->arena);
    JSON_FOR_EACH (type, json_get(self->schema, "type")) {
        unsigned mask = schema_find_type(type->valuestring);
        cJSON *branch = json_new_object(rewrite->arena);
        json_add_string(rewrite->arena, branch, "type", type->valuestring);
        JSON_FOR_EACH (member, self->schema)
            if (get_keyword_types(member) & mask)
                json_add(branch, member->string, copy_value(rewrite, member));
        json_push(branches, convert_child(rewrite, branch, self));
    }
    return branches;
}

/* An exclusive bound implies the inclusive one. */
static void add_inclusive_bound(struct rewrite *rewrite, cJSON *out, const char *exclusive,
                                const char *inclusive, const cJSON *schema)
{
    const cJSON *bound = json_get(schema, exclusive);
    if (json_is_number(bound) && !json_get(out, inclusive))
        json_add(out, inclusive, copy_value(rewrite, bound));
}

static void convert_keyword(struct rewrite *rewrite, cJSON *out, const cJSON *member,
                            const struct ancestor *self)
{
    struct span name = span_from_string(member->string);
    if (span_equals_string(name, "properties")) {
        merge_value(rewrite, out, "properties", convert_children(rewrite, member, self));
    } else if (span_equals_string(name, "anyOf") || span_equals_string(name, "oneOf")) {
        merge_value(rewrite, out, "anyOf", convert_children(rewrite, member, self));
    } else if (span_equals_string(name, "type") && cJSON_IsArray(member)) {
        merge_value(rewrite, out, "anyOf", split_types(rewrite, self));
    } else if (span_equals_string(name, "const") && cJSON_IsString(member)) {
        cJSON *values = json_new_array(rewrite->arena);
        json_push(values, copy_value(rewrite, member));
        merge_value(rewrite, out, "enum", values);
    } else if (span_equals_string(name, "prefixItems") || span_equals_string(name, "items")) {
        bool is_tuple = cJSON_IsArray(member) || json_get(self->schema, "prefixItems");
        if (is_tuple)
            add_note(rewrite, out, member);
        if (!json_get(out, "items"))
            json_add(out, "items",
                     is_tuple ? json_new_object(rewrite->arena)
                              : convert_child(rewrite, member, self));
    } else if (schema_keyword_is_portable(member)) {
        merge_value(rewrite, out, member->string, copy_value(rewrite, member));
    } else if (!span_equals_string(name, "allOf")) {
        add_note(rewrite, out, member);
    }
}

/* The result may contain NOTES. */
static cJSON *convert_schema(struct rewrite *rewrite, const cJSON *schema,
                             const struct ancestor *parent)
{
    struct ancestor self = {schema, parent, parent ? parent->depth + 1 : 0};
    cJSON *out = json_new_object(rewrite->arena);
    /* A nested $id changes what the references below it mean. */
    rewrite->failed |= self.depth > MAX_DEPTH || (parent && json_get(schema, "$id"));
    if (!consume_budget(rewrite, 2))
        return out;
    if (cJSON_IsFalse(schema))
        json_add_string(rewrite->arena, out, "description", "No value is valid.");
    if (json_get(schema, "$ref")) {
        inline_reference(rewrite, out, &self);
        return out;
    }
    bool has_type_list = cJSON_IsArray(json_get(schema, "type"));
    JSON_FOR_EACH (member, schema)
        if (!is_omitted(member) && !(has_type_list && get_keyword_types(member)))
            convert_keyword(rewrite, out, member, &self);
    JSON_FOR_EACH (branch, json_get(schema, "allOf"))
        merge_schema(rewrite, out, convert_schema(rewrite, branch, &self));
    if (!has_type_list) {
        add_inclusive_bound(rewrite, out, "exclusiveMinimum", "minimum", schema);
        add_inclusive_bound(rewrite, out, "exclusiveMaximum", "maximum", schema);
    }
    if (json_get(out, "enum") && !json_get(out, "type") && !json_get(out, "anyOf"))
        json_add_string(rewrite->arena, out, "type", "string");
    return out;
}

const cJSON *schema_build_portable(struct arena *arena, const cJSON *public_schema)
{
    const char *dialect = json_get_string(public_schema, "$schema");
    if (!json_member_equals(public_schema, "type", "object") ||
        (dialect && strstr(dialect, "2020-12")))
        return public_schema;
    struct rewrite rewrite = {.arena = arena,
                              .root = public_schema,
                              .remaining_bytes =
                                  2 * json_print(arena, public_schema).len + MAX_EXTRA_BYTES};
    cJSON *out = convert_schema(&rewrite, public_schema, nullptr);
    /* MCP requires this type at the root, even beside a union. */
    json_remove_member(out, "type");
    json_add_string(arena, out, "type", "object");
    ensure_object(&rewrite, out, "properties");
    if (!json_get(out, "anyOf"))
        resolve_conflicts(&rewrite, out);
    return rewrite.failed ? public_schema : write_notes(&rewrite, out);
}
