/* /admin: the load result of each tool file, and reloading on demand. */
#include "base/os/clock.h"
#include "core/log.h"
#include "http/endpoint.h"
#include "tool/listing.h"
#include "tool/loader/loader.h"
#include "json/write.h"

static void write_file_report(struct buffer *out, const struct file_report *file)
{
    json_write_comma(out);
    buffer_append_byte(out, '{');
    json_write_string_member(out, "name", file->name);
    json_write_string_member(out, "file", file->path);
    if (file->tool) {
        json_write_string_member(out, "digest", file->tool->digest);
        json_write_string_member(out, "loadedAt",
                                 clock_to_string(out->arena, file->tool->loaded_at));
    }
    json_write_string_member(out, "error", file->error);
    buffer_append_byte(out, '}');
}

static void handle_list_files(struct request *request)
{
    struct buffer out = {.arena = &request->arena};
    struct snapshot *snapshot = registry_acquire_snapshot();
    buffer_append_byte(&out, '[');
    for (size_t i = 0; i < snapshot->file_count; i++)
        write_file_report(&out, &snapshot->files[i]);
    buffer_append_byte(&out, ']');
    snapshot_release(snapshot);
    response_send_data(request, buffer_to_span(&out));
}

static void handle_reload(struct request *request)
{
    struct span unused;
    if (!request_read_body(&unused, request)) {
        response_send_error(request);
        return;
    }
    log_event(LOG_INFO, "reloading", "caller", request->caller.name, "traceId",
              request->call.trace_id, nullptr);
    loader_reload();
    struct buffer out = {.arena = &request->arena};
    struct snapshot *snapshot = registry_acquire_snapshot();
    buffer_append_format(&out, "{\"tools\":%zu,\"errors\":", snapshot->count);
    listing_write_errors(&out, snapshot);
    buffer_append_string(&out, "}");
    snapshot_release(snapshot);
    response_send_data(request, buffer_to_span(&out));
}

const struct endpoint endpoints_admin[] = {
    {"GET", "/admin/tools", ACCESS_OPERATOR, handle_list_files},
    {"POST", "/admin/reload", ACCESS_OPERATOR, handle_reload},
    {},
};
