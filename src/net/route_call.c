/* Builds the request of an http.route, and converts its response to a result. */
#include "base/encoding.h"
#include "base/string.h"
#include "net/credentials.h"
#include "net/route.h"
#include "net/url.h"
#include "json/write.h"

enum { MAX_ERROR_BODY_BYTES = 16384, MAX_EXCERPT_BYTES = 300, MAX_RETRY_AFTER_S = 86400 };

static const cJSON *get_value(const struct route_parameter *entry, const cJSON *args)
{
    return entry->constant ? entry->constant : json_get(args, entry->argument);
}

static bool append_path(struct buffer *url, struct call *call, const struct http_route *route,
                        const cJSON *args)
{
    size_t path_offset = url->len;
    struct span text, name, remainder = span_from_string(route->path);
    while (string_split(&text, &remainder, '{')) {
        buffer_append(url, text);
        if (!string_split(&name, &remainder, '}'))
            break;
        const struct route_parameter *entry = http_route_find_path_parameter(route, name);
        size_t value_offset = url->len;
        parameter_append(url, &entry->parameter, get_value(entry, args));
        if (url->len == value_offset)
            return call_fail(call, ERROR_INVALID, "%s is required, and cannot be empty",
                             entry->argument ? entry->argument : entry->parameter.name);
    }
    const char *path = buffer_to_span(url).data + path_offset;
    return !url_path_has_dot_segment((struct span){path, strcspn(path, "?")}) ||
           call_fail(call, ERROR_INVALID,
                     "A path argument of %s cannot have a . or .. segment, as it could reach "
                     "another path",
                     route->path);
}

static bool add_header(struct exchange *exchange, struct call *call, const char *name,
                       struct buffer *value)
{
    if (!value->len)
        return true;
    if (!header_is_valid(span_from_string(name), buffer_to_span(value)))
        return call_fail(call, ERROR_INVALID, "%s has a character that HTTP headers do not allow",
                         name);
    exchange_add_header(exchange, call->arena, name, value->data);
    return parameter_check_size(call, value);
}

/* Adds `value` to the JSON object that `out` has opened. */
static void append_json_member(struct buffer *out, const char *name, const cJSON *value)
{
    if (!value)
        return;
    json_write_name(out, name);
    json_write(out, value);
}

/* The request's parts, by location. Each header has its own buffer instead. */
struct request_parts {
    struct buffer by_location[LOCATION_COUNT];
};

static void append_to_part(struct request_parts *parts, const struct http_route *route,
                           const struct parameter *parameter, const cJSON *value)
{
    struct buffer *out = &parts->by_location[parameter->location];
    if (parameter->location == LOCATION_BODY && route->body_format == BODY_JSON)
        append_json_member(out, parameter->name, value);
    else
        parameter_append(out, parameter, value);
}

static bool is_listed(const struct http_route *route, const char *argument)
{
    for (size_t i = 0; i < route->parameter_count; i++)
        if (route->parameters[i].argument && strcmp(route->parameters[i].argument, argument) == 0)
            return true;
    return route->body_argument && strcmp(route->body_argument, argument) == 0;
}

/* Whether a field of the body already has the name of the unlisted `argument`. */
static bool is_field_name(const struct http_route *route, const char *argument)
{
    for (size_t i = 0; i < route->parameter_count; i++)
        if (route->parameters[i].parameter.location == LOCATION_BODY &&
            strcmp(route->parameters[i].parameter.name, argument) == 0)
            return true;
    return false;
}

static bool add_arguments(struct exchange *exchange, struct request_parts *parts, struct call *call,
                          const struct http_route *route, const cJSON *args)
{
    for (size_t i = 0; i < route->parameter_count; i++) {
        const struct parameter *parameter = &route->parameters[i].parameter;
        const cJSON *value = get_value(&route->parameters[i], args);
        if (parameter->location == LOCATION_HEADER) {
            struct buffer header = {.arena = call->arena};
            parameter_append(&header, parameter, value);
            if (!add_header(exchange, call, parameter->name, &header))
                return false;
        } else if (parameter->location != LOCATION_PATH) {
            append_to_part(parts, route, parameter, value);
        }
    }
    struct parameter unlisted = {
        .location = route->body_format && !route->body_argument ? LOCATION_BODY : LOCATION_QUERY,
        .explode = true};
    JSON_FOR_EACH (member, args) {
        unlisted.name = member->string;
        if (is_listed(route, member->string))
            continue;
        if (is_field_name(route, member->string))
            return call_fail(call, ERROR_INVALID, "Unknown argument %s", member->string);
        append_to_part(parts, route, &unlisted, member);
    }
    for (size_t i = 0; i < LOCATION_COUNT; i++)
        if (!parameter_check_size(call, &parts->by_location[i]))
            return false;
    return true;
}

static bool encode_whole_body(struct span *out, struct call *call, const struct http_route *route,
                              const cJSON *value)
{
    if (!value)
        return true;
    if (route->body_format == BODY_FORM)
        return cJSON_IsObject(value)
                   ? parameter_encode_form(out, call, value)
                   : call_fail(call, ERROR_INVALID, "%s must be an object", route->body_argument);
    *out = route->body_format == BODY_TEXT && cJSON_IsString(value)
               ? json_get_bytes(call->arena, value->valuestring)
               : json_print(call->arena, value);
    return true;
}

static void finish_fields(struct span *out, const struct http_route *route, struct buffer *fields)
{
    bool is_json = route->body_format == BODY_JSON;
    if (route->is_body_optional && fields->len == (is_json ? strlen("{") : 0))
        return;
    buffer_append_string(fields, is_json ? "}" : "");
    *out = buffer_to_span(fields);
}

static bool prepare_exchange(struct exchange *exchange, struct call *call,
                             const struct http_route *route, const cJSON *args)
{
    struct arena *arena = call->arena;
    struct request_parts parts;
    for (size_t i = 0; i < LOCATION_COUNT; i++)
        parts.by_location[i] = (struct buffer){.arena = arena};
    struct buffer *url = &parts.by_location[LOCATION_PATH];
    struct buffer *fields = &parts.by_location[LOCATION_BODY];
    *exchange =
        (struct exchange){.upstream = upstream_get_by_name(route->origin),
                          .method = route->method,
                          .is_write = !route->is_read && exchange_would_write(call, route->method),
                          .capture_headers = true};
    buffer_append_string(url, route->base_url);
    if (route->body_format == BODY_JSON)
        buffer_append_byte(fields, '{');
    if (!append_path(url, call, route, args) ||
        !add_arguments(exchange, &parts, call, route, args) ||
        !add_header(exchange, call, "cookie", &parts.by_location[LOCATION_COOKIE]))
        return false;
    exchange->url =
        parameter_add_query(arena, url->data, buffer_to_span(&parts.by_location[LOCATION_QUERY]));
    if (route->body_format && !route->body_argument)
        finish_fields(&exchange->body, route, fields);
    else if (route->body_format &&
             !encode_whole_body(&exchange->body, call, route, json_get(args, route->body_argument)))
        return false;
    if (exchange->body.data && !http_find_request_header(exchange, "content-type"))
        exchange_add_header(exchange, arena, "content-type", route->content_type);
    if (!http_find_request_header(exchange, "accept"))
        exchange_add_header(exchange, arena, "accept", "application/json, */*;q=0.5");
    return true;
}

/* Returns the response's body if it is JSON. `data` is otherwise nullptr. */
static struct span get_json_body(struct arena *arena, const struct exchange *exchange,
                                 const char *content_type)
{
    struct span body = string_trim(string_strip_bom(exchange->response_body));
    struct json_scan scan;
    /* Plain text such as 007 or 1e5 must stay text. */
    bool is_text = strncasecmp(content_type, "text/", strlen("text/")) == 0 &&
                   !span_starts_with(body, "{") && !span_starts_with(body, "[");
    return !is_text && json_scan(&scan, body, JSON_MAX_DEPTH) ? json_minify(arena, body)
                                                              : (struct span){};
}

static bool fail_with_status(struct call *call, const struct exchange *exchange, struct span json)
{
    struct span body = json.data ? json : string_trim(exchange->response_body);
    call_fail(call, exchange->status == 429 ? ERROR_RATE_LIMITED : ERROR_UPSTREAM,
              "%s responded with HTTP %d%s%s", exchange->upstream->name, exchange->status,
              body.len ? ": " : "", string_format_excerpt(call->arena, body, MAX_EXCERPT_BYTES));
    call->error.status = exchange->status;
    if (json.len <= MAX_ERROR_BODY_BYTES)
        call->error.data = json;
    uint64_t seconds;
    if (exchange->status == 429 &&
        string_to_unsigned(
            &seconds, span_from_string(exchange_get_response_header(exchange, "retry-after"))) &&
        seconds <= MAX_RETRY_AFTER_S)
        call->error.retry_after_s = (unsigned)seconds;
    return false;
}

static bool read_response(struct span *json, struct call *call, const struct exchange *exchange)
{
    struct arena *arena = call->arena;
    const char *content_type = exchange_get_response_header(exchange, "content-type");
    content_type = content_type ? content_type : "";
    struct span body = exchange->response_body;
    *json = get_json_body(arena, exchange, content_type);
    if (exchange->status / 100 != 2)
        return fail_with_status(call, exchange, *json);
    if (json->data)
        return true;
    struct span media_type = {content_type, strcspn(content_type, "; ")};
    if (!string_trim(body).len) {
        *json = SPAN("null");
    } else if (span_ends_with(media_type, "/json") || span_ends_with(media_type, "+json")) {
        return call_fail(call, ERROR_UPSTREAM, "%s responded with HTTP %d and malformed JSON",
                         exchange->upstream->name, exchange->status);
    } else if (utf8_is_valid(body)) {
        *json = json_print(arena, json_new_string_span(arena, body));
    } else {
        cJSON *binary = json_new_object(arena);
        json_add_string(arena, binary, "contentType", content_type);
        json_add_string(arena, binary, "base64", base64_encode(arena, body));
        *json = json_print(arena, binary);
    }
    return true;
}

bool http_route_call(struct span *json, struct call *call, const struct http_route *route,
                     const cJSON *args)
{
    struct exchange exchange;
    if (!prepare_exchange(&exchange, call, route, args))
        return false;
    credentials_perform(call, &exchange, 1);
    return exchange_check_response(call, &exchange) && read_response(json, call, &exchange);
}
