/* An `http.route`: a template that maps a tool's arguments to one request, and relays its response.
 * A compiled route is immutable. */
#pragma once
#include "net/exchange.h"
#include "net/parameter.h"

enum body_format { BODY_NONE, BODY_JSON, BODY_FORM, BODY_TEXT, BODY_FORMAT_COUNT };

struct route_parameter {
    struct parameter parameter;
    const char *argument; /* nullptr if it has a `constant` */
    const cJSON *constant;
};

struct http_route {
    const char *method;
    const char *setting;           /* whose value is the base URL, or nullptr */
    const char *base_url, *origin; /* resolved by http_route_load() */
    const char *path;              /* a template, with {name} for each path parameter */
    struct route_parameter *parameters;
    size_t parameter_count;
    enum body_format body_format;
    const char *body_argument; /* the argument that is the whole body, or nullptr */
    const char *content_type;
    bool is_body_optional, is_read;
};

/* Returns `method` as a constant, or nullptr if tools cannot use it. */
const char *http_find_method(struct span method);
#define HTTP_METHOD_NAMES "GET, POST, PUT, PATCH, DELETE, HEAD or OPTIONS"

/* Compiles `definition`, which must outlive `route`: the options of http.route, with its first
 * argument as `target`. Returns nullptr, or an error message. */
[[nodiscard]] const char *http_route_compile(struct http_route *route, struct arena *arena,
                                             const cJSON *definition);
/* Compiles `definition`, as JSON text, and resolves its base URL, which must be at one of the hosts
 * in `permissions`. Returns nullptr, or an error message. */
[[nodiscard]] const char *http_route_load(struct http_route *route, struct arena *arena,
                                          const char *definition,
                                          const struct tool_permissions *permissions);
/* Sends the request of the loaded `route` for `args`, which may be nullptr. For a 2xx, sets `*json`
 * to the response's body. Any other status fails the call. */
[[nodiscard]] bool http_route_call(struct span *json, struct call *call,
                                   const struct http_route *route, const cJSON *args);
/* Returns the parameter for {`name`} in the path, or nullptr. */
const struct route_parameter *http_route_find_path_parameter(const struct http_route *route,
                                                             struct span name);
