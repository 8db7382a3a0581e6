#include "net/url.h"
#include "base/encoding.h"
#include "base/string.h"
#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>

bool url_append_parameter(struct call *call, struct buffer *url, const cJSON *member)
{
    const char *value = member->valuestring;
    if (cJSON_IsBool(member))
        value = cJSON_IsTrue(member) ? "true" : "false";
    if (!value)
        return call_fail(call, ERROR_INVALID, "%s: Expected string, number or boolean, received %s",
                         string_format_excerpt(call->arena, span_from_string(member->string), 64),
                         json_get_type_name(member));
    buffer_append_byte(url, memchr(url->data, '?', url->len) ? '&' : '?');
    form_encode_append(url, json_get_bytes(call->arena, member->string));
    buffer_append_byte(url, '=');
    form_encode_append(url, json_get_bytes(call->arena, value));
    return true;
}

bool url_segment_is_safe(struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.data[i];
        if (iscntrl((unsigned char)byte) || byte == '/' || byte == '\\' || byte == '?' ||
            byte == '#' || byte == '%' || (byte == '.' && i > 0 && text.data[i - 1] == '.'))
            return false;
    }
    return text.len > 0 && !span_equals_string(text, ".");
}

static bool consume_escape(struct span *path, const char *escape)
{
    if (path->len < 3 || strncasecmp(path->data, escape, 3) != 0)
        return false;
    *path = span_skip(*path, 3);
    return true;
}

/* Returns the next character of `path` as the most lenient server reads it, or 0 if that drops it.
 */
static char consume_character(struct span *path)
{
    if (consume_escape(path, "%2e"))
        return '.';
    if (consume_escape(path, "%2f") || consume_escape(path, "%5c"))
        return '/';
    if (consume_escape(path, "%09") || consume_escape(path, "%0a") || consume_escape(path, "%0d"))
        return '\0';
    char byte = *path->data;
    *path = span_skip(*path, 1);
    return byte == '\\' ? '/' : byte;
}

bool url_path_has_dot_segment(struct span path)
{
    size_t dot_count = 0, other_count = 0;
    for (bool has_more = true; has_more;) {
        has_more = path.len > 0;
        char character = has_more ? consume_character(&path) : '/';
        if (character == '/' && !other_count && (dot_count == 1 || dot_count == 2))
            return true;
        if (character == '/')
            dot_count = other_count = 0;
        else if (character)
            *(character == '.' ? &dot_count : &other_count) += 1;
    }
    return false;
}

static char *get_url_part(struct arena *arena, CURLU *parsed, CURLUPart part)
{
    char *text = nullptr;
    if (curl_url_get(parsed, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK)
        return nullptr;
    char *copy = arena_copy(arena, span_from_string(text));
    curl_free(text);
    return copy;
}

bool url_host_is_loopback(struct span host)
{
    char copy[INET_ADDRSTRLEN] = {};
    struct in_addr address;
    if (!host.len || host.len >= sizeof copy)
        return false;
    return span_equals_string(host, "localhost") || span_equals_string(host, "[::1]") ||
           (inet_pton(AF_INET, memcpy(copy, host.data, host.len), &address) == 1 &&
            ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

const char *url_get_origin(struct arena *arena, const char *url, bool *is_origin_only)
{
    char *origin = nullptr;
    CURLU *parsed = curl_url();
    if (!parsed || curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK)
        goto done;
    const char *scheme = get_url_part(arena, parsed, CURLUPART_SCHEME);
    const char *host = get_url_part(arena, parsed, CURLUPART_HOST);
    const char *path = get_url_part(arena, parsed, CURLUPART_PATH);
    if (!scheme || !host || !path || get_url_part(arena, parsed, CURLUPART_USER) ||
        (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        goto done;
    origin = arena_format(arena, "%s://%s:%s", scheme, host,
                          get_url_part(arena, parsed, CURLUPART_PORT));
    for (char *cursor = origin; *cursor; cursor++)
        *cursor = (char)tolower((unsigned char)*cursor);
    if (is_origin_only)
        *is_origin_only = strcmp(path, "/") == 0 && !strpbrk(url, "?#");
done:
    curl_url_cleanup(parsed);
    return origin;
}

bool url_is_declared_origin(const struct tool_permissions *permissions, const char *origin)
{
    for (size_t i = 0; i < permissions->host_count; i++)
        if (strcmp(permissions->hosts[i], origin) == 0)
            return true;
    return false;
}
