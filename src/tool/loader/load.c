#include "tool/loader/load.h"
#include "base/embedded.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "bindings/support/registry.h"
#include "net/route.h"
#include "tool/loader/auth.h"
#include "tool/loader/field_line.h"
#include "tool/loader/permissions.h"
#include "tool/loader/provider.h"
#include "tool/schemas.h"
#include <ctype.h>
#include <stdlib.h>

enum { MAX_NAME_BYTES = 128, MAX_REASON_BYTES = 600 };

static struct schema *fields_schema;
static const char **field_names; /* ends with nullptr */

static void compile_fields_schema()
{
    static struct arena arena;
    struct json_error error;
    const cJSON *document =
        json_parse_lenient(&arena, embedded_find("tool/loader/fields.schema.json"), &error);
    fields_schema = schema_compile(&arena, document, nullptr);
    size_t count = 0;
    JSON_FOR_EACH (field, json_get(document, "properties"))
        ARENA_PUSH(&arena, field_names, count) = field->string;
    ARENA_PUSH(&arena, field_names, count) = nullptr;
}

/* Validates one field at a time, so that an error has a field. */
static struct tool_error check_fields(struct arena *scratch, cJSON *fields)
{
    static const char *const required_fields[] = {"description", "run"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_fields_schema);
    JSON_FOR_EACH (field, fields) {
        /* An empty Lua table is also an empty list. */
        if (cJSON_IsObject(field) && !field->child &&
            (strcmp(field->string, "hosts") == 0 || strcmp(field->string, "secrets") == 0 ||
             strcmp(field->string, "requires") == 0))
            field->type = cJSON_Array;
        const char *message = suggestion_check_name(scratch, "field", field->string, field_names);
        cJSON *single_field = json_new_object(scratch);
        json_add(single_field, field->string, json_copy(scratch, field));
        if (message || !schema_validate(fields_schema, scratch, single_field, &message))
            return (struct tool_error){field->string, message};
    }
    for (size_t i = 0; i < COUNT(required_fields); i++)
        if (!json_get(fields, required_fields[i]))
            return (struct tool_error){
                .message = arena_format(scratch, "%s is required", required_fields[i])};
    return (struct tool_error){};
}

static cJSON *copy_field(struct tool *tool, const cJSON *fields, const char *name)
{
    const cJSON *field = json_get(fields, name);
    return field ? json_copy(&tool->arena, field) : nullptr;
}

static void set_access_rules(struct tool *tool, const cJSON *fields)
{
    static const char *const names[] = {"scope", "limit", "unbound", "no_limit"};
    JSON_FOR_EACH (item, json_get(fields, "requires"))
        tool->requirements[find_name_index(names, COUNT(names), item->valuestring)] = true;
    tool->requirements[REQUIRES_ALL_WALLETS] = json_member_equals(fields, "scope", "all");
    tool->scope = copy_field(tool, fields, "scope");
}

static struct tool_error set_http_route(struct tool *tool, const char *definition)
{
    struct arena *arena = &tool->arena;
    struct http_route *route = tool->http_route = ARENA_NEW(arena, struct http_route, 1);
    const char *message = http_route_load(route, arena, definition, &tool->permissions);
    return (struct tool_error){"run", message ? arena_format(arena, "run: %s", message) : nullptr};
}

static struct tool_error apply_manifest(struct tool *tool, const struct tool_manifest *manifest,
                                        bool mock_secrets)
{
    const cJSON *fields = manifest->fields, *timeout = json_get(fields, "timeout");
    tool->description =
        arena_copy(&tool->arena, span_from_string(json_get_string(fields, "description")));
    tool->timeout_ms = timeout ? (int64_t)(strtod(timeout->valuestring, nullptr) * 1000) : 0;
    tool->generic = json_get_boolean(fields, "generic");
    tool->needs_approval = json_get_boolean(fields, "approval");
    tool->has_approval_function = json_member_equals(fields, "approval", "function");
    tool->is_critical = json_get_boolean(fields, "critical");
    set_access_rules(tool, fields);
    const struct gateway_route *route = manifest->native_handler;
    if (route)
        *(tool->route = ARENA_NEW(&tool->arena, struct gateway_route, 1)) = *route;
    struct tool_error error =
        permissions_resolve(&tool->permissions, &tool->arena, fields, mock_secrets);
    if (!error.message && manifest->http_route)
        error = set_http_route(tool, manifest->http_route);
    return error.message ? error
                         : tool_set_schemas(tool, copy_field(tool, fields, "input"),
                                            copy_field(tool, fields, "output"));
}

const char *tool_validate_name(const char *name)
{
    bool is_valid = strlen(name) <= MAX_NAME_BYTES && !strstr(name, "..");
    for (const char *cursor = name; *cursor; cursor++)
        is_valid &=
            isalnum((unsigned char)*cursor) || *cursor == '_' || *cursor == '.' || *cursor == '-';
    return is_valid ? nullptr
                    : "a tool's name may contain only letters, digits, _ and -, up to 128 of them; "
                      "rename it";
}

/* An optional tool is disabled while one of its secrets is unset. */
static bool is_disabled(const cJSON *fields)
{
    JSON_FOR_EACH (name, json_get(fields, "secrets"))
        if (!span_from_string(getenv(name->valuestring)).len)
            return json_get_boolean(fields, "optional");
    return json_get_boolean(fields, "optional") && auth_lacks_secret(json_get(fields, "auth"));
}

static struct tool_error apply_table(struct tool *tool, struct arena *scratch,
                                     const struct tool_manifest *manifest, bool mock_secrets)
{
    if (!cJSON_IsObject(manifest->fields))
        return (struct tool_error){
            .message = "the file must return a table with named fields, not a list"};
    tool->kind = provider_get_kind(tool->name);
    if (tool->kind != KIND_TOOL && manifest->native_handler)
        return (struct tool_error){"run", "run must be a function; call a route through a tool"};
    if (tool->kind != KIND_TOOL)
        return provider_apply_fields(tool, scratch, manifest->fields);
    struct tool_error error = check_fields(scratch, manifest->fields);
    return error.message || (!mock_secrets && is_disabled(manifest->fields))
               ? error
               : apply_manifest(tool, manifest, mock_secrets);
}

/* Returns nullptr or an error message. Leaves `tool->description` unset if the tool is disabled. */
static const char *build_tool(struct tool *tool, struct arena *scratch, const struct source *source,
                              struct manifest_loader *manifest_loader, bool mock_secrets, int *line)
{
    struct tool_manifest manifest;
    const char *error_message = tool_validate_name(source->name);
    if (error_message)
        return error_message;
    tool->path = arena_copy(&tool->arena, span_from_string(source->path));
    memcpy(tool->digest, source->digest, sizeof tool->digest);
    tool->script.id = script_new_id();
    tool->script.builtins = bindings_get_modules();
    tool->script.library = &tool->library_set->libraries[source->directory_index];
    chunk_copy(&tool->script.chunk, &tool->arena, &source->chunk);
    if (!manifest_loader_read(&manifest, manifest_loader, scratch, &tool->script)) {
        *line = manifest.line ? manifest.line : field_line_find(source->text, manifest.error_field);
        return manifest.error;
    }
    struct tool_error error = apply_table(tool, scratch, &manifest, mock_secrets);
    if (error.message)
        *line = field_line_find(source->text, error.field);
    return error.message;
}

void source_load(struct source *source, struct manifest_loader *manifest_loader,
                 struct library_set *library_set, bool mock_secrets)
{
    struct arena scratch = {};
    struct tool *discarded = nullptr;
    const char *error_message = source->chunk.error;
    source->error_line = source->chunk.line;
    if (!error_message && !source->is_module) {
        struct tool *tool = tool_new(source->name);
        tool->library_set = library_set_retain(library_set);
        error_message =
            build_tool(tool, &scratch, source, manifest_loader, mock_secrets, &source->error_line);
        if (!error_message && !tool->description) {
            tool_release(tool);
            tool = nullptr;
        }
        discarded = error_message ? tool : source->tool;
        source->tool = error_message ? source->tool : tool;
    }
    free(source->error);
    source->error = error_message
                        ? strdup(string_format_excerpt(&scratch, span_from_string(error_message),
                                                       MAX_REASON_BYTES))
                        : nullptr;
    tool_release(discarded);
    arena_free(&scratch);
}
