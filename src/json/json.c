#include "json/json.h"
#include "base/string.h"

cJSON *json_get(const cJSON *object, const char *name)
{
    if (!object || object->type != cJSON_Object)
        return nullptr;
    JSON_FOR_EACH (member, object)
        if (member->string[0] == name[0] && strcmp(member->string, name) == 0)
            return member;
    return nullptr;
}

const char *json_get_string(const cJSON *object, const char *name)
{
    const cJSON *member = json_get(object, name);
    return member && member->type == cJSON_String ? member->valuestring : nullptr;
}

bool json_get_boolean(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_get(object, name));
}

bool json_get_optional_boolean(bool *out, const cJSON *object, const char *name)
{
    const cJSON *member = json_get(object, name);
    *out = cJSON_IsTrue(member);
    return !member || cJSON_IsBool(member);
}

bool json_string_equals(const cJSON *node, const char *text)
{
    return cJSON_IsString(node) && strcmp(node->valuestring, text) == 0;
}

bool json_member_equals(const cJSON *object, const char *name, const char *text)
{
    return span_equals_string(span_from_string(json_get_string(object, name)), text);
}

bool json_is_number(const cJSON *node)
{
    return node && node->type == cJSON_Raw;
}

bool json_to_unsigned(uint64_t *out, const cJSON *node)
{
    return json_is_number(node) && string_to_unsigned(out, span_from_string(node->valuestring));
}

const char *json_get_type_name(const cJSON *node)
{
    switch (node ? node->type : cJSON_NULL) {
    case cJSON_Object:
        return "object";
    case cJSON_Array:
        return "array";
    case cJSON_String:
        return "string";
    case cJSON_Raw:
        return "number";
    case cJSON_NULL:
        return "null";
    default:
        return "boolean";
    }
}

struct span json_get_bytes(struct arena *arena, const char *stored)
{
    const char *cursor = strchrnul(stored, '\xC0');
    if (!*cursor)
        return span_from_range(stored, cursor);
    struct buffer bytes = {.arena = arena};
    for (cursor = stored; *cursor; cursor++) {
        bool is_nul = cursor[0] == '\xC0' && cursor[1] == '\x80';
        buffer_append_byte(&bytes, is_nul ? '\0' : *cursor);
        cursor += is_nul;
    }
    return buffer_to_span(&bytes);
}

static cJSON *create_node(struct arena *arena, int type, char *text)
{
    cJSON *node = ARENA_NEW(arena, cJSON, 1);
    node->type = type;
    node->valuestring = text;
    return node;
}

cJSON *json_new_object(struct arena *arena)
{
    return create_node(arena, cJSON_Object, nullptr);
}

cJSON *json_new_array(struct arena *arena)
{
    return create_node(arena, cJSON_Array, nullptr);
}

cJSON *json_new_null(struct arena *arena)
{
    return create_node(arena, cJSON_NULL, nullptr);
}

cJSON *json_new_boolean(struct arena *arena, bool value)
{
    return create_node(arena, value ? cJSON_True : cJSON_False, nullptr);
}

cJSON *json_new_unsigned(struct arena *arena, uint64_t value)
{
    return create_node(arena, cJSON_Raw, arena_format(arena, "%ju", (uintmax_t)value));
}

cJSON *json_new_signed(struct arena *arena, int64_t value)
{
    return create_node(arena, cJSON_Raw, arena_format(arena, "%jd", (intmax_t)value));
}

cJSON *json_new_string_span(struct arena *arena, struct span text)
{
    if (!text.len || !memchr(text.data, '\0', text.len))
        return create_node(arena, cJSON_String, arena_copy(arena, text));
    struct buffer stored = {.arena = arena};
    for (size_t i = 0; i < text.len; i++)
        buffer_append(&stored, text.data[i] ? (struct span){text.data + i, 1} : SPAN("\xC0\x80"));
    return create_node(arena, cJSON_String, (char *)buffer_to_span(&stored).data);
}

cJSON *json_new_string(struct arena *arena, const char *text)
{
    return json_new_string_span(arena, span_from_string(text));
}

cJSON *json_new_raw(struct arena *arena, struct span text)
{
    return create_node(arena, cJSON_Raw, arena_copy(arena, text));
}

cJSON *json_copy(struct arena *arena, const cJSON *node)
{
    char *text = arena_copy_string(arena, node->valuestring);
    cJSON *copy = create_node(arena, node->type, text);
    JSON_FOR_EACH (item, node)
        json_add(copy, arena_copy_string(arena, item->string), json_copy(arena, item));
    return copy;
}

cJSON *json_copy_members(struct arena *arena, const cJSON *object)
{
    cJSON *copy = json_new_object(arena);
    JSON_FOR_EACH (member, object)
        json_assign(json_add(copy, member->string, json_new_null(arena)), member);
    return copy;
}

cJSON *json_add(cJSON *object, const char *name, cJSON *item)
{
    item->string = (char *)name;
    return json_push(object, item);
}

cJSON *json_push(cJSON *array, cJSON *item)
{
    cJSON_AddItemToArray(array, item);
    return item;
}

void json_add_string(struct arena *arena, cJSON *object, const char *name, const char *text)
{
    if (text)
        json_add(object, name, json_new_string(arena, text));
}

void json_add_boolean(struct arena *arena, cJSON *object, const char *name, bool value)
{
    json_add(object, name, json_new_boolean(arena, value));
}

void json_push_string(struct arena *arena, cJSON *array, const char *text)
{
    json_push(array, json_new_string(arena, text));
}

void json_assign(cJSON *node, const cJSON *value)
{
    node->type = value->type;
    node->child = value->child;
    node->valuestring = value->valuestring;
}

void json_remove(cJSON *container, cJSON *item)
{
    cJSON_DetachItemViaPointer(container, item);
}

void json_remove_member(cJSON *object, const char *name)
{
    cJSON_DetachItemViaPointer(object, json_get(object, name));
}

struct sorted_index json_index_members(struct arena *arena, const cJSON *object)
{
    struct sorted_index index = {};
    JSON_FOR_EACH (member, object)
        sorted_index_add(&index, arena, member->string, member);
    sorted_index_sort(&index);
    return index;
}
