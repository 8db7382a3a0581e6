#include "http/static_assets.h"
#include "base/embedded.h"

static const struct string_pair types[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const struct string_pair security_headers[] = {
    /* A wallet's icon is a data: URL. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Frame-Options", "DENY"},
    /* A review page's address is its credential. With "no-referrer", a POST's Origin is null. */
    {"Referrer-Policy", "strict-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Robots-Tag", "noindex"},
};

static const char *get_content_type(const char *name)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (span_ends_with(span_from_string(name), types[i].name))
            return types[i].value;
    return nullptr;
}

void static_assets_send_page(struct request *request, const char *name)
{
    struct span content = embedded_find(arena_format(&request->arena, "http/pages/%s", name));
    const char *type = get_content_type(name);
    if (!content.data || !type) {
        response_fail(request, 404, "There is nothing at this path");
        return;
    }
    for (size_t i = 0; i < COUNT(security_headers); i++)
        response_add_header(request, security_headers[i].name, security_headers[i].value);
    response_send(request, 200, type, &content, 1);
}

void static_assets_send_asset(struct request *request)
{
    static_assets_send_page(request,
                            arena_copy(&request->arena, span_skip(request->path, strlen(ASSETS))));
}
