#include "http/cors.h"
#include "base/string.h"
#include "core/settings.h"
#include "http/response.h"
#include "net/url.h"
#include <arpa/inet.h>

static struct {
    const char **origins; /* SOLUA_PUBLIC_URL's and SOLUA_ORIGINS, as url_get_origin returns them */
    size_t origin_count;
    bool on_loopback;
} config;

static bool parse_ipv4(struct in_addr *address, struct span text)
{
    char copy[INET_ADDRSTRLEN] = {};
    if (!text.len || text.len >= sizeof copy)
        return false;
    return inet_pton(AF_INET, memcpy(copy, text.data, text.len), address) == 1;
}

static bool add_origin(struct arena *arena, struct span url)
{
    const char *origin = url_get_origin(arena, arena_copy(arena, url), nullptr);
    if (origin)
        ARENA_PUSH(arena, config.origins, config.origin_count) = origin;
    return origin != nullptr;
}

const char *cors_configure(struct arena *arena)
{
    struct in_addr address;
    if (strcmp(settings.bind, "localhost") == 0)
        settings.bind = "127.0.0.1";
    if (!parse_ipv4(&address, span_from_string(settings.bind)))
        return "SOLUA_BIND must be an IPv4 address, such as 127.0.0.1 or 0.0.0.0";
    config.on_loopback = url_host_is_loopback(span_from_string(settings.bind));
    if (settings.public_url && !add_origin(arena, span_from_string(settings.public_url)))
        return "SOLUA_PUBLIC_URL must be a URL such as https://solua.example.com";
    for (struct span url, remainder = span_from_string(settings.origins);
         string_split(&url, &remainder, ',');)
        if (!add_origin(arena, string_trim(url)))
            return "SOLUA_ORIGINS must list origins such as https://app.example.com";
    return nullptr;
}

bool cors_is_bound_to_loopback()
{
    return config.on_loopback;
}

/* Returns the host of `origin`, a result of url_get_origin. */
static struct span get_host(const char *origin)
{
    return span_from_range(strstr(origin, "://") + 3, strrchr(origin, ':'));
}

/* Returns the origin in the Host header, or nullptr if it is not one of this server's names. After
 * DNS rebinding, a browser still sends the other site's name. */
static const char *get_request_origin(struct request *request)
{
    struct in_addr address;
    const char *header = request_get_header(request, "host");
    const char *origin =
        header ? url_get_origin(&request->arena, arena_format(&request->arena, "http://%s", header),
                                nullptr)
               : nullptr;
    if (!origin)
        return nullptr;
    struct span host = get_host(origin);
    bool is_allowed =
        url_host_is_loopback(host) || (!config.on_loopback && parse_ipv4(&address, host));
    for (size_t i = 0; i < config.origin_count; i++)
        is_allowed |= span_equal(host, get_host(config.origins[i]));
    return is_allowed ? origin : nullptr;
}

bool cors_is_allowed_host(struct request *request)
{
    /* Fast path for a loopback host with a port, which avoids URL parsing. */
    struct span host = {}, port = span_from_string(request_get_header(request, "host"));
    uint64_t number;
    string_split(&host, &port, ':');
    return (string_to_unsigned(&number, port) && url_host_is_loopback(host)) ||
           get_request_origin(request);
}

bool cors_check_origin(struct request *request)
{
    const char *header = request_get_header(request, "origin");
    if (!header)
        return true;
    bool is_bare_origin = false;
    const char *origin = url_get_origin(&request->arena, header, &is_bare_origin),
               *request_origin = get_request_origin(request);
    for (size_t i = 0; is_bare_origin && i < config.origin_count; i++) {
        if (strcmp(origin, config.origins[i]) == 0) {
            response_add_header(request, "Access-Control-Allow-Origin", header);
            response_add_header(request, "Access-Control-Expose-Headers",
                                "WWW-Authenticate, Retry-After");
            response_add_header(request, "Vary", "Origin");
            return true;
        }
    }
    return (is_bare_origin && request_origin && strcmp(origin, request_origin) == 0) ||
           call_fail(&request->call, ERROR_FORBIDDEN,
                     "Pages from the Origin %s may not call this server; list it in SOLUA_ORIGINS",
                     string_format_excerpt(&request->arena, span_from_string(header), 100));
}
