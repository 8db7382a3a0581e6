#include "idl/compiler.h"
#include "base/sorted_index.h"
#include "base/string.h"
#include <stdlib.h>

enum { MAX_DOCS_BYTES = 600, ALLOCATION_OVERHEAD = 8 };

struct idl_type *type_create(struct idl_compiler *compiler, enum idl_kind kind)
{
    struct idl_type *type = compiler_alloc(compiler, sizeof *type);
    type->kind = kind;
    return ARENA_PUSH(&compiler->scratch, compiler->types, compiler->type_count) = type;
}

struct idl_type *type_mark_invalid(struct idl_compiler *compiler, struct idl_type *type,
                                   const char *format, ...)
{
    type = type ? type : type_create(compiler, IDL_INVALID);
    va_list args;
    va_start(args, format);
    const char *reason = compiler_copy(compiler, arena_vformat(&compiler->scratch, format, args));
    va_end(args);
    *type = (struct idl_type){
        .name = type->name, .error_message = reason, .layout_state = LAYOUT_COMPUTED};
    return type;
}

void *compiler_alloc(struct idl_compiler *compiler, size_t size)
{
    compiler->size += size + ALLOCATION_OVERHEAD;
    return arena_alloc(compiler->arena, size);
}

static const char *copy_span(struct idl_compiler *compiler, struct span text)
{
    compiler->size += text.len + ALLOCATION_OVERHEAD;
    return arena_copy(compiler->arena, text);
}

const char *compiler_copy(struct idl_compiler *compiler, const char *text)
{
    return text ? copy_span(compiler, span_from_string(text)) : nullptr;
}

const char *compiler_get_docs(struct idl_compiler *compiler, const cJSON *node)
{
    char joined[MAX_DOCS_BYTES + 1];
    size_t len = 0;
    JSON_FOR_EACH (line, json_get(node, "docs")) {
        if (!cJSON_IsString(line) || !*line->valuestring)
            continue;
        struct span full_line = span_from_string(line->valuestring);
        struct span part = string_truncate(full_line, MAX_DOCS_BYTES - len);
        memcpy(joined + len, part.data, part.len);
        len += part.len;
        joined[len++] = ' ';
        if (part.len < full_line.len || len >= MAX_DOCS_BYTES)
            break;
    }
    return len ? copy_span(compiler, (struct span){joined, len - 1}) : nullptr;
}

size_t get_array_length(const cJSON *array)
{
    return cJSON_IsArray(array) ? (size_t)cJSON_GetArraySize(array) : 0;
}

struct span compiler_parse_bytes(struct idl_compiler *compiler, const cJSON *array)
{
    if (!cJSON_IsArray(array))
        return (struct span){};
    char *bytes = compiler_alloc(compiler, get_array_length(array) + 1), *end = bytes;
    JSON_FOR_EACH (item, array) {
        /* Plain digits are the fast path; other notations, such as 9.7e1, are also valid. */
        uint64_t integer;
        double value = json_to_unsigned(&integer, item) ? (double)integer
                       : json_is_number(item)           ? strtod(item->valuestring, nullptr)
                                                        : -1;
        if (value < 0 || value > UINT8_MAX || value != (uint8_t)value)
            return (struct span){};
        *end++ = (char)(uint8_t)value;
    }
    return span_from_range(bytes, end);
}

const char *compiler_find_duplicate_name(struct idl_compiler *compiler, const void *items,
                                         size_t count, size_t item_size)
{
    struct sorted_index names = {};
    for (size_t i = 0; i < count; i++) {
        const void *item = (const char *)items + i * item_size;
        sorted_index_add(&names, &compiler->scratch, *(const char *const *)item, item);
    }
    sorted_index_sort(&names);
    const struct sorted_index_entry *duplicate = sorted_index_find_duplicate(&names);
    return duplicate ? duplicate->name : nullptr;
}
