#include "base/encoding.h"
#include "base/string.h"
#include "core/settings.h"
#include "gateway/gateway.h"
#include "gateway/upstream.h"
#include "net/url.h"
#include "json/path.h"
#include "json/write.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

constexpr double MAX_SAFE_INTEGER = 9'007'199'254'740'991.0;

enum { MAX_ID_BYTES = 1024 };

static const char API_PREFIX[] = "/api/v1";

bool gateway_route_next_part(struct span *text, struct span *name, struct span *remainder)
{
    *name = (struct span){};
    if (!string_split(text, remainder, '{'))
        return false;
    string_split(name, remainder, '}');
    return true;
}

static const char *check_path(struct span path)
{
    if (!span_starts_with(path, "/") || span_starts_with(path, "/api/v1/"))
        return "the path must start with /, and omit /api/v1";
    for (struct span text, name, rest = path; gateway_route_next_part(&text, &name, &rest);) {
        if (name.data && (!name.len || !rest.data))
            return "a { in the path needs a name and a }";
        for (size_t i = 0; i < text.len; i++)
            if (!isalnum((unsigned char)text.data[i]) &&
                !(text.data[i] && strchr("/-._~:@", text.data[i])))
                return "the path may contain only letters, digits and / - . _ ~ : @ (put other "
                       "text in a "
                       "{name} or the query)";
    }
    return url_path_has_dot_segment(path) ? "a path cannot have a . or .. segment" : nullptr;
}

const char *gateway_route_init(struct gateway_route *route, struct span method, struct span path)
{
    static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE"};
    *route = (struct gateway_route){};
    for (size_t i = 0; i < COUNT(methods); i++)
        if (span_equals_string(method, methods[i]))
            memcpy(route->method, method.data, method.len);
    if (!route->method[0])
        return "the method must be GET, POST, PUT, PATCH or DELETE";
    if (path.len >= sizeof route->path)
        return "the path exceeds the limit of 511 bytes";
    const char *error_message = check_path(path);
    if (!error_message)
        memcpy(route->path, path.data, path.len);
    return error_message;
}

/* The gateway parses numbers as doubles. Returns the first that it would round, or nullptr. */
static const cJSON *find_inexact_number(const cJSON *node)
{
    if (json_is_number(node)) {
        const char *digits = node->valuestring;
        bool is_small = strlen(digits) < 16 && !strpbrk(digits, "eE");
        return is_small || fabs(strtod(digits, nullptr)) <= MAX_SAFE_INTEGER ? nullptr : node;
    }
    JSON_FOR_EACH (item, node) {
        const cJSON *number = find_inexact_number(item);
        if (number)
            return number;
    }
    return nullptr;
}

static bool check_numbers_are_exact(struct call *call, const cJSON *object)
{
    const cJSON *number = find_inexact_number(object);
    return !number || call_fail(call, ERROR_INVALID,
                                "%s is beyond 9007199254740991, so the gateway would round it",
                                json_path_find(call->arena, object, number));
}

static cJSON *extract_member(struct call *call, cJSON *args, struct span name)
{
    cJSON *member = json_get(args, arena_copy(call->arena, name));
    if (member)
        json_remove(args, member);
    return member;
}

static bool append_segment(struct call *call, struct buffer *url, struct span name,
                           const cJSON *value)
{
    if (!value || !value->valuestring || !*value->valuestring)
        return call_fail(call, ERROR_INVALID, "%.*s is required", SPAN_ARG(name));
    struct span text = json_get_bytes(call->arena, value->valuestring);
    if (text.len > MAX_ID_BYTES)
        return call_fail(call, ERROR_INVALID, "%.*s is longer than %d bytes", SPAN_ARG(name),
                         MAX_ID_BYTES);
    if (!url_segment_is_safe(text))
        return call_fail(call, ERROR_INVALID,
                         "%.*s cannot be \".\" or contain \"..\", /, \\, ?, #, %% or a control "
                         "character, as it could reach another route",
                         SPAN_ARG(name));
    percent_encode_append(url, text);
    return true;
}

static bool begin_url(struct call *call, struct buffer *url, const struct gateway_route *route,
                      cJSON *args)
{
    buffer_append_string(url, settings.api_base_url);
    buffer_append_string(url, API_PREFIX);
    for (struct span text, name, rest = span_from_string(route->path);
         gateway_route_next_part(&text, &name, &rest);) {
        buffer_append(url, text);
        if (name.data && !append_segment(call, url, name, extract_member(call, args, name)))
            return false;
    }
    return true;
}

static bool is_segment(struct span segment, const char *name)
{
    return segment.len == strlen(name) && strncasecmp(segment.data, name, segment.len) == 0;
}

enum gateway_route_kind gateway_classify_route(const char *url)
{
    const char *path = url + strlen(settings.api_base_url);
    if (span_starts_with(span_from_string(path), API_PREFIX))
        path += strlen(API_PREFIX);
    struct span first = {}, last = {};
    for (struct span segment, rest = {path, strcspn(path, "?")};
         string_split(&segment, &rest, '/');) {
        last = segment.len ? segment : last;
        first = first.len ? first : segment;
    }
    if (is_segment(first, "transactions"))
        return GATEWAY_ROUTE_PAYMENT;
    if (is_segment(first, "agents"))
        return is_segment(last, "execute") ? GATEWAY_ROUTE_PAYMENT : GATEWAY_ROUTE_AGENT;
    if (is_segment(first, "wallets") && is_segment(last, "sign"))
        return GATEWAY_ROUTE_SIGN;
    return is_segment(last, "health") ? GATEWAY_ROUTE_HEALTH : GATEWAY_ROUTE_OTHER;
}

/* The platform reads no `type` inside an `intent`. */
static bool has_positions_query(const cJSON *node)
{
    JSON_FOR_EACH (item, node) {
        struct span name = span_from_string(item->string);
        if ((span_equals_string(name, "type") && json_string_equals(item, "query_positions")) ||
            (!span_equals_string(name, "intent") && has_positions_query(item)))
            return true;
    }
    return false;
}

/* The record of a query_positions transaction contains itself. The platform then cannot serialize
 * its state, and silently stops saving all transactions and idempotency keys. */
static bool check_intent_types(struct call *call, const char *url, const cJSON *body)
{
    if (!has_positions_query(body))
        return true;
    enum gateway_route_kind kind = gateway_classify_route(url);
    return (kind != GATEWAY_ROUTE_PAYMENT && kind != GATEWAY_ROUTE_AGENT) ||
           call_fail(call, ERROR_INVALID,
                     "type query_positions cannot be sent to the platform, which would stop saving "
                     "transactions; use tx.positions and tx.escrows");
}

static bool has_unrestricted_grant(const struct caller *caller)
{
    return caller->role == ROLE_OPERATOR ||
           (caller->has_scope && json_find_member(caller->grant, "unlimited").data &&
            !json_find_member(caller->grant, "recipients").data &&
            !json_find_member(caller->grant, "approveAbove").data);
}

/* Keeps a user's tool from moving platform funds outside the grant of its caller. */
static bool check_reservation(struct call *call, const struct gateway_route *route, struct span url)
{
    if (!call->caller || route->method[0] == 'G' || has_unrestricted_grant(call->caller))
        return true;
    enum gateway_route_kind kind = gateway_classify_route(url.data);
    bool can_pay = kind == GATEWAY_ROUTE_SIGN ||
                   (kind == GATEWAY_ROUTE_PAYMENT && !span_ends_with(url, "/reject"));
    if (!can_pay ||
        (call->caller->has_scope && call->write_gate && call->write_gate->has_reservation))
        return true;
    return call_fail(call, ERROR_FORBIDDEN,
                     "%s %s can move funds, so for %s the tool must use ctx.call(\"tx.create\") or "
                     "spending.reserve, unless the grant has a scope and --unlimited",
                     route->method, route->path, call->caller->name);
}

static bool build_exchange(struct call *call, struct exchange *exchange,
                           const struct gateway_route *route, struct buffer *url,
                           const cJSON *query, const cJSON *body)
{
    struct arena *arena = call->arena;
    if (!check_numbers_are_exact(call, query) || !check_numbers_are_exact(call, body) ||
        !check_intent_types(call, buffer_to_span(url).data, body) ||
        !check_reservation(call, route, buffer_to_span(url)))
        return false;
    JSON_FOR_EACH (member, query)
        if (!cJSON_IsNull(member) && !url_append_parameter(call, url, member))
            return false;
    *exchange = (struct exchange){
        .upstream = &gateway_upstream,
        .method = route->method,
        .url = buffer_to_span(url).data,
        .body = body ? json_print(arena, body) : (struct span){},
        .is_write = exchange_would_write(call, route->method),
        .capture_headers = true,
    };
    exchange_add_header(exchange, arena, "content-type", "application/json");
    exchange_add_header(exchange, arena, "x-api-key", settings.api_key);
    exchange_add_header(exchange, arena, "x-trace-id", call->trace_id);
    if (settings.tenant_id)
        exchange_add_header(exchange, arena, "x-tenant-id", settings.tenant_id);
    if (call->traceparent)
        exchange_add_header(exchange, arena, "traceparent", call->traceparent);
    return true;
}

bool gateway_prepare_parts(struct call *call, struct exchange *exchange,
                           const struct gateway_route *route, const cJSON *query, const cJSON *body)
{
    struct buffer url = {.arena = call->arena};
    return begin_url(call, &url, route, nullptr) &&
           build_exchange(call, exchange, route, &url, query, body);
}

static cJSON *sort_query_parameters(struct call *call, const struct gateway_route *route,
                                    cJSON *args)
{
    if (!route->order[0])
        return args;
    cJSON *ordered = json_new_object(call->arena), *member;
    for (struct span name, rest = span_from_string(route->order); string_split(&name, &rest, ',');)
        if ((member = extract_member(call, args, name)))
            json_push(ordered, member);
    while ((member = json_get_first_child(args))) {
        json_remove(args, member);
        json_push(ordered, member);
    }
    return ordered;
}

bool gateway_prepare(struct call *call, struct exchange *exchange,
                     const struct gateway_route *route, cJSON *args)
{
    struct buffer url = {.arena = call->arena};
    if (!begin_url(call, &url, route, args))
        return false;
    if (route->method[0] != 'P' || route->no_body)
        return build_exchange(call, exchange, route, &url, sort_query_parameters(call, route, args),
                              nullptr);
    return build_exchange(call, exchange, route, &url, nullptr,
                          args ? args : json_new_object(call->arena));
}
