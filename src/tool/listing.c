#include "tool/listing.h"
#include "tool/authorization.h"
#include "tool/registry.h"
#include "json/write.h"

void listing_write_tool(struct buffer *out, const struct tool *tool, const char *name)
{
    json_write_comma(out);
    buffer_append_byte(out, '{');
    json_write_string_member(out, "name", name);
    json_write_string_member(out, "description", tool->description);
    json_write_raw_member(out, "inputSchema", tool->input_json);
    json_write_raw_member(out, "outputSchema", tool->output_json);
    json_write_string_member(out, "effect", effect_names[tool->permissions.effect]);
    buffer_append_byte(out, '}');
}

struct span listing_build_json(struct arena *arena, const struct caller *caller)
{
    struct buffer out = {.arena = arena};
    struct snapshot *snapshot = registry_acquire_snapshot();
    buffer_append_byte(&out, '[');
    for (size_t i = 0; i < snapshot->count; i++)
        if (authorization_can_list(caller, snapshot->tools[i]))
            listing_write_tool(&out, snapshot->tools[i], snapshot->tools[i]->name);
    buffer_append_byte(&out, ']');
    snapshot_release(snapshot);
    return buffer_to_span(&out);
}

void listing_write_errors(struct buffer *out, const struct snapshot *snapshot)
{
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < snapshot->file_count; i++) {
        if (snapshot->files[i].error) {
            json_write_comma(out);
            json_write_string(out, span_from_string(snapshot->files[i].error));
        }
    }
    buffer_append_byte(out, ']');
}
