#include "net/parameter.h"
#include "base/encoding.h"
#include "json/write.h"

static bool is_container(const cJSON *value)
{
    return cJSON_IsArray(value) || cJSON_IsObject(value);
}

static bool is_named(const struct parameter *parameter)
{
    return parameter->style == STYLE_MATRIX ||
           (parameter->location != LOCATION_PATH && parameter->location != LOCATION_HEADER);
}

static void append_encoded(struct buffer *out, const struct parameter *parameter, struct span text)
{
    if (parameter->location == LOCATION_HEADER)
        buffer_append(out, text);
    else if (parameter->location == LOCATION_BODY)
        form_encode_append(out, text);
    else
        percent_encode_append(out, text);
}

static void append_value(struct buffer *out, const struct parameter *parameter, const cJSON *value)
{
    append_encoded(out, parameter,
                   cJSON_IsString(value) && parameter->style != STYLE_JSON
                       ? json_get_bytes(out->arena, value->valuestring)
                       : json_print(out->arena, value));
}

/* Appends what precedes a value: the style's prefix or separator, then `name` unless it is nullptr.
 */
static void begin_value(struct buffer *out, const struct parameter *parameter, const char *name,
                        bool is_first)
{
    if (parameter->style == STYLE_LABEL || parameter->style == STYLE_MATRIX)
        buffer_append_byte(out, parameter->style == STYLE_LABEL ? '.' : ';');
    else if (!is_named(parameter))
        buffer_append_string(out, is_first ? "" : ",");
    else if (out->len)
        buffer_append_string(out, parameter->location == LOCATION_COOKIE ? "; " : "&");
    if (!name)
        return;
    append_encoded(out, parameter, json_get_bytes(out->arena, name));
    buffer_append_byte(out, '=');
}

static void append_deep_object(struct buffer *out, const struct parameter *parameter,
                               const char *name, const cJSON *value)
{
    if (!is_container(value)) {
        begin_value(out, parameter, name, true);
        if (!cJSON_IsNull(value))
            append_value(out, parameter, value);
        return;
    }
    /* Each name repeats its parent's, so free it at once. */
    size_t index = 0;
    JSON_FOR_EACH (item, value) {
        if (out->len > PARAMETER_MAX_BYTES)
            return;
        struct arena scratch = {};
        append_deep_object(out, parameter,
                           cJSON_IsObject(value)
                               ? arena_format(&scratch, "%s[%s]", name, item->string)
                               : arena_format(&scratch, "%s[%zu]", name, index++),
                           item);
        arena_free(&scratch);
    }
}

static void append_delimited(struct buffer *out, const struct parameter *parameter,
                             const cJSON *value)
{
    const char *delimiter = parameter->style == STYLE_SPACE_DELIMITED  ? "%20"
                            : parameter->style == STYLE_PIPE_DELIMITED ? "%7C"
                                                                       : ",";
    JSON_FOR_EACH (item, value) {
        buffer_append_string(out, item == value->child ? "" : delimiter);
        if (cJSON_IsObject(value)) {
            append_encoded(out, parameter, json_get_bytes(out->arena, item->string));
            buffer_append_string(out, delimiter);
        }
        append_value(out, parameter, item);
    }
}

static bool is_nested(const cJSON *value)
{
    JSON_FOR_EACH (item, value)
        if (is_container(item))
            return true;
    return cJSON_IsObject(value);
}

void parameter_append(struct buffer *out, const struct parameter *parameter, const cJSON *value)
{
    const char *name = is_named(parameter) ? parameter->name : nullptr;
    if (!value || cJSON_IsNull(value))
        return;
    if (!is_container(value) || parameter->style == STYLE_JSON) {
        begin_value(out, parameter, name, true);
        append_value(out, parameter, value);
    } else if (parameter->style == STYLE_DEEP_OBJECT ||
               (parameter->style == STYLE_DEFAULT && is_nested(value))) {
        append_deep_object(out, parameter, parameter->name, value);
    } else if (parameter->explode) {
        for (cJSON *item = value->child; item && out->len <= PARAMETER_MAX_BYTES;
             item = item->next) {
            begin_value(out, parameter, cJSON_IsObject(value) ? item->string : name,
                        item == value->child);
            append_value(out, parameter, item);
        }
    } else if (value->child) {
        begin_value(out, parameter, name, true);
        append_delimited(out, parameter, value);
    }
}

bool parameter_check_size(struct call *call, const struct buffer *out)
{
    if (out->len > PARAMETER_MAX_BYTES)
        return call_fail(call, ERROR_LIMIT, "The encoded parameters exceed the limit of %d bytes",
                         PARAMETER_MAX_BYTES);
    return !out->len || arena_reserve(call->arena, out->len) || call_fail_busy(call);
}

bool parameter_encode_form(struct span *out, struct call *call, const cJSON *object)
{
    struct buffer form = {.arena = call->arena};
    JSON_FOR_EACH (member, object)
        parameter_append(&form, &(struct parameter){member->string, LOCATION_BODY, .explode = true},
                         member);
    *out = buffer_to_span(&form);
    return parameter_check_size(call, &form);
}

const char *parameter_add_query(struct arena *arena, const char *url, struct span query)
{
    if (!query.len)
        return url;
    struct buffer out = {.arena = arena};
    buffer_append_string(&out, url);
    buffer_append_byte(&out, strchr(url, '?') ? '&' : '?');
    buffer_append(&out, query);
    return buffer_to_span(&out).data;
}

bool parameter_is_reserved_header(const char *name)
{
    static const char *const names[] = {"host",   "content-length", "transfer-encoding",
                                        "expect", "upgrade",        "connection"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

struct http_header *http_find_request_header(const struct exchange *exchange, const char *name)
{
    for (size_t i = 0; i < exchange->header_count; i++)
        if (strcasecmp(exchange->headers[i].name, name) == 0)
            return &exchange->headers[i];
    return nullptr;
}
