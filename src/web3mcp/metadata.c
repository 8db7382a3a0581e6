#include "web3mcp/metadata.h"
#include "idl/sanitize.h"

enum { TITLE_BYTES = 120, DESCRIPTION_BYTES = 1000, SUMMARY_BYTES = 500 };

static void copy_sanitized_member(struct arena *arena, cJSON *to, const cJSON *from,
                                  const char *name, size_t max_bytes)
{
    json_add_string(arena, to, name, sanitize_line(arena, json_get_string(from, name), max_bytes));
}

cJSON *publisher_sanitize_metadata(struct arena *arena, const cJSON *tool)
{
    const cJSON *hints = json_get(tool, "annotations");
    const cJSON *effects = json_get(json_get(tool, "solana"), "effects");
    cJSON *metadata = json_new_object(arena);
    copy_sanitized_member(arena, metadata, tool, "title", TITLE_BYTES);
    copy_sanitized_member(arena, metadata, tool, "description", DESCRIPTION_BYTES);
    if (hints)
        json_add(metadata, "annotations", json_copy(arena, hints));
    if (effects) {
        cJSON *copy = json_add(metadata, "effects", json_new_object(arena));
        json_add(copy, "stateChanging", json_copy(arena, json_get(effects, "stateChanging")));
        json_add(copy, "financial", json_copy(arena, json_get(effects, "financial")));
        copy_sanitized_member(arena, copy, effects, "summary", SUMMARY_BYTES);
    }
    return metadata;
}

cJSON *publisher_sanitize_errors(struct arena *arena, const cJSON *errors)
{
    cJSON *sanitized = json_new_array(arena);
    JSON_FOR_EACH (error, errors) {
        uint64_t code;
        if (!json_to_unsigned(&code, json_get(error, "code")) || !json_get_string(error, "name"))
            continue;
        cJSON *copy = json_push(sanitized, json_new_object(arena));
        json_add(copy, "code", json_new_unsigned(arena, code));
        copy_sanitized_member(arena, copy, error, "name", PUBLISHER_NAME_BYTES);
        copy_sanitized_member(arena, copy, error, "msg", SUMMARY_BYTES);
    }
    return sanitized;
}

static const char *create_placeholder_name(struct arena *arena, const struct name_index *names,
                                           const char *kind, size_t index)
{
    const char *name = arena_format(arena, "%s_%zu", kind, index + 1);
    for (unsigned attempt = 2; name_index_find(names, name); attempt++)
        name = arena_format(arena, "%s_%zu_%u", kind, index + 1, attempt);
    return name;
}

const char *publisher_sanitize_field_name(struct arena *arena, const struct name_index *names,
                                          const char *name, size_t index)
{
    const char *sanitized = sanitize_line(arena, name, PUBLISHER_NAME_BYTES);
    return strcmp(sanitized, name) == 0 ? sanitized
                                        : create_placeholder_name(arena, names, "field", index);
}

const char *publisher_sanitize_input_name(struct arena *arena, const struct name_index *names,
                                          const char *name, size_t index)
{
    const char *identifier = sanitize_identifier(arena, name);
    return *name && !strchr(identifier, '?') && strcmp(identifier, name) == 0
               ? identifier
               : create_placeholder_name(arena, names, "input", index);
}
