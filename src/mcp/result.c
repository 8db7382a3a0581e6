#include "mcp/result.h"
#include "base/string.h"
#include "core/settings.h"
#include "mcp/truncate.h"
#include "json/write.h"

#define WRAPPER "{\"data\":"

bool mcp_has_output_schema(const struct tool *tool)
{
    return tool->output &&
           span_equals_string(json_find_member(tool->output_json, "type"), "\"object\"");
}

void mcp_write_tool(struct buffer *out, const struct tool *tool)
{
    json_write_comma(out);
    buffer_append_byte(out, '{');
    json_write_string_member(out, "name", tool->mcp_name);
    json_write_string_member(out, "description", tool->description);
    json_write_raw_member(out, "inputSchema", tool->portable_input);
    if (mcp_has_output_schema(tool))
        json_write_raw_member(out, "outputSchema", tool->portable_output);
    json_write_raw_member(out, "annotations",
                          tool->permissions.effect == EFFECT_READ
                              ? SPAN("{\"readOnlyHint\":true,\"destructiveHint\":false}")
                              : SPAN("{\"readOnlyHint\":false,\"destructiveHint\":true}"));
    buffer_append_byte(out, '}');
}

static bool exceeds_limit(size_t size)
{
    return settings.max_result_bytes && size > settings.max_result_bytes;
}

/* Legacy clients throw on structuredContent that is not an object. */
static void append_as_object(struct buffer *out, struct span json,
                             void (*add)(struct buffer *, struct span))
{
    bool wrapped = *json.data != '{';
    add(out, wrapped ? SPAN(WRAPPER) : SPAN(""));
    add(out, json);
    add(out, wrapped ? SPAN("}") : SPAN(""));
}

static bool needs_truncation(struct span json)
{
    return json.len && exceeds_limit(json.len + (*json.data == '{' ? 0 : strlen(WRAPPER "}")));
}

static struct span truncate_result(struct arena *arena, struct span json,
                                   struct truncation_hints hints)
{
    struct buffer object = {.arena = arena};
    append_as_object(&object, json, buffer_append);
    return truncate_json(arena, buffer_to_span(&object), settings.max_result_bytes, hints);
}

static void write_text_block(struct buffer *out, struct span text)
{
    json_write_comma(out);
    buffer_append_string(out, "{\"type\":\"text\",\"text\":");
    json_write_string(out, text);
    buffer_append_byte(out, '}');
}

static struct truncation_hints get_truncation_hints(const struct tool *tool)
{
    if (tool && tool->permissions.effect != EFFECT_READ)
        return (struct truncation_hints){
            .general =
                "The call succeeded, so do not repeat it. Fetch the remainder with a read tool."};
    struct truncation_hints hints = {
        .general =
            "Request less data, or call over REST (POST /mcp/call), which does not truncate."};
    struct span properties = tool ? json_find_member(tool->input_json, "properties") : SPAN("{}");
    if (json_find_member(properties, "offset").data)
        hints.one_list = "For the next items, call again with `offset` raised by `shown`.";
    else if (json_find_member(properties, "limit").data)
        hints.one_list = "This page is truncated. Repeat this call with `limit` set to `shown`, "
                         "and continue from that result.";
    return hints;
}

static void write_audio_as_resource(struct buffer *out, struct span block)
{
    buffer_append_string(out, "{\"type\":\"resource\",\"resource\":{\"uri\":\"solua:audio\"");
    json_write_raw_member(out, "mimeType", json_find_member(block, "mimeType"));
    json_write_raw_member(out, "blob", json_find_member(block, "data"));
    buffer_append_string(out, "}}");
}

/* Image and audio blocks do not count toward the size limit, as a model does not read them as text.
 */
static void write_blocks(struct buffer *out, const struct mcp_outcome *outcome)
{
    struct json_scan scan;
    size_t used_bytes = 0, omitted_bytes = 0;
    json_enter(&scan, json_find_member(outcome->result.json, "content"), '[');
    for (struct span block; json_next(&scan, nullptr, &block);) {
        bool is_media = json_find_member(block, "data").data;
        if (is_media || !exceeds_limit(used_bytes + block.len)) {
            json_write_comma(out);
            if (outcome->lacks_audio &&
                span_equals_string(json_find_member(block, "type"), "\"audio\""))
                write_audio_as_resource(out, block);
            else
                buffer_append(out, block);
            used_bytes += is_media ? 0 : block.len;
            continue;
        }
        const char *text = json_get_string(json_parse_lenient(out->arena, block, nullptr), "text");
        struct span prefix =
            string_truncate(span_from_string(text), settings.max_result_bytes - used_bytes);
        if (prefix.len)
            write_text_block(out, prefix);
        used_bytes += prefix.len;
        omitted_bytes += (text ? strlen(text) : block.len) - prefix.len;
    }
    if (omitted_bytes)
        write_text_block(out,
                         span_from_string(arena_format(
                             out->arena, "%zu more bytes were omitted (SOLUA_MAX_RESULT_BYTES). %s",
                             omitted_bytes, get_truncation_hints(outcome->tool).general)));
}

/* Returns whether `json` matches the outputSchema that the client was given, if there is one. */
static bool is_accepted_by_client(struct arena *arena, const struct mcp_outcome *outcome,
                                  struct span json)
{
    if (!outcome->has_output_schema)
        return true;
    struct json_error error;
    const cJSON *value = json_parse_lenient(arena, json, &error);
    return value && schema_validate(outcome->tool->output, arena, value, &error.message);
}

void mcp_write_success(struct buffer *out, const struct mcp_outcome *outcome)
{
    struct arena *arena = out->arena;
    json_write_raw_member(out, "content", SPAN("["));
    if (outcome->result.is_content) {
        write_blocks(out, outcome);
        buffer_append_byte(out, ']');
        return;
    }
    struct span complete = json_minify(arena, outcome->result.json);
    struct span displayed = complete, structured = complete;
    if (needs_truncation(complete)) {
        displayed = truncate_result(arena, complete, get_truncation_hints(outcome->tool));
        /* A client rejects a truncated result that violates the output schema. */
        if (is_accepted_by_client(arena, outcome, displayed))
            structured = displayed;
    }
    /* A client rejects a success that does not match the output schema, as a held call cannot. */
    if (outcome->result.is_held && outcome->has_output_schema) {
        write_text_block(out, complete);
        buffer_append_string(out, "],\"isError\":true");
        return;
    }
    buffer_reserve(out, displayed.len + displayed.len / 4 + structured.len + 100);
    buffer_append_string(out, "{\"type\":\"text\",\"text\":\"");
    append_as_object(out, displayed, json_write_escaped);
    buffer_append_string(out, "\"}],\"structuredContent\":");
    append_as_object(out, structured, buffer_append);
}

void mcp_write_failure(struct buffer *out, const struct mcp_outcome *outcome,
                       const struct call_error *failure)
{
    struct arena *arena = out->arena;
    struct call_error displayed = *failure;
    displayed.data = json_minify(arena, failure->data);
    if (needs_truncation(displayed.data))
        displayed.data = truncate_result(
            arena, displayed.data,
            (struct truncation_hints){.general = "These are the details of the failure, in part."});
    json_write_raw_member(out, "content", SPAN("["));
    write_text_block(out, span_from_string(displayed.message));
    if (displayed.data.data)
        write_text_block(out, displayed.data);
    buffer_append_string(out, "],\"isError\":true");
    struct buffer error = {.arena = arena};
    error_write(&error, &displayed);
    /* Some clients check even an error against the outputSchema. */
    if (is_accepted_by_client(arena, outcome, buffer_to_span(&error)))
        json_write_raw_member(out, "structuredContent", buffer_to_span(&error));
}
