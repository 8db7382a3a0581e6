/* /metrics, in Prometheus's text format. No label contains a caller's input. */
#include "base/string.h"
#include "core/log.h"
#include "http/authentication.h"
#include "http/endpoint.h"
#include "net/upstream.h"
#include "sandbox/template.h"
#include "tool/authorization.h"
#include "tool/call_log.h"
#include "tool/call_metrics.h"
#include "tool/registry.h"

static cJSON *counters_to_json(struct arena *arena, const _Atomic uint64_t *counters, size_t count)
{
    cJSON *list = json_new_array(arena);
    for (size_t i = 0; i < count; i++)
        json_push(list, json_new_unsigned(arena, counters[i]));
    return list;
}

static cJSON *add_series(struct arena *arena, cJSON *list, const char *name,
                         const struct histogram *durations)
{
    cJSON *series = json_push(list, json_new_object(arena));
    json_add_string(arena, series, "name",
                    string_format_excerpt(arena, span_from_string(name), 200));
    json_add(series, "buckets",
             counters_to_json(arena, durations->buckets, COUNT(durations->buckets)));
    json_add(series, "totalUs", json_new_unsigned(arena, durations->total_us));
    return series;
}

static void add_tools(struct arena *arena, cJSON *data, const struct caller *caller)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    cJSON *list = json_add(data, "tools", json_new_array(arena));
    for (const struct tool_metrics *metrics = metrics_get_first(); metrics;
         metrics = metrics->next) {
        const struct tool *tool = snapshot_find(snapshot, metrics->tool);
        if (caller->role == ROLE_OPERATOR || (tool && authorization_can_list(caller, tool)))
            json_add(add_series(arena, list, metrics->tool, &metrics->durations), "errors",
                     counters_to_json(arena, metrics->errors, ERROR_KIND_COUNT));
    }
    json_add(data, "toolCount", json_new_unsigned(arena, snapshot->count));
    json_add(data, "loadErrors", json_new_unsigned(arena, snapshot->error_count));
    json_add(data, "reloads", json_new_unsigned(arena, snapshot->generation));
    snapshot_release(snapshot);
}

static void add_upstreams(struct arena *arena, cJSON *data, const struct caller *caller)
{
    cJSON *list = json_add(data, "upstreams", json_new_array(arena));
    for (const struct upstream *upstream = upstream_get_first(); upstream;
         upstream = upstream->next) {
        if (!upstream_is_visible_to(upstream, caller))
            continue;
        cJSON *series = add_series(arena, list, upstream->name, &upstream->durations);
        json_add(series, "failures", json_new_unsigned(arena, upstream->error_count));
        json_add(series, "waiting", json_new_unsigned(arena, upstream->in_flight_count));
    }
}

/* Returns the input of metrics.lua, with only the tools and upstreams that `caller` may see. */
static const cJSON *collect_metrics(struct arena *arena, const struct caller *caller)
{
    cJSON *data = json_new_object(arena);
    cJSON *kinds = json_add(data, "kinds", json_new_array(arena));
    for (int kind = 0; kind < ERROR_KIND_COUNT; kind++)
        json_push_string(arena, kinds, error_kind_names[kind]);
    cJSON *bounds = json_add(data, "boundsUs", json_new_array(arena));
    for (int i = 0; i < HISTOGRAM_BOUND_COUNT; i++)
        json_push(bounds, json_new_signed(arena, histogram_bounds_us[i]));
    add_tools(arena, data, caller);
    add_upstreams(arena, data, caller);
    json_add(data, "errors", counters_to_json(arena, totals.errors, ERROR_KIND_COUNT));
    json_add(data, "rejections", counters_to_json(arena, totals.rejections, ERROR_KIND_COUNT));
    json_add(data, "inFlight", json_new_unsigned(arena, totals.in_flight));
    json_add(data, "droppedLogLines", json_new_unsigned(arena, log_get_dropped_count()));
    json_add_string(arena, data, "version", SOLUA_VERSION);
    return data;
}

static void handle_metrics(struct request *request)
{
    if (!auth_identify_caller(request)) {
        call_log_record_rejection(&request->call, "/metrics");
        response_send_error(request);
        return;
    }
    struct span text = template_render(&request->arena, "http/routes/metrics.lua",
                                       collect_metrics(&request->arena, &request->caller));
    response_send(request, 200, "text/plain; version=0.0.4; charset=utf-8", &text, 1);
}

/* The handler authenticates the caller itself, so that it responds when the server is full. */
const struct endpoint endpoints_metrics[] = {{"GET", "/metrics", ACCESS_PUBLIC, handle_metrics},
                                             {}};
