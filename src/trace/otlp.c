#include "trace/otlp.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "core/trace_context.h"
#include <stdlib.h>

enum { STATUS_CODE_ERROR = 2 };

static void add_attribute(struct arena *arena, cJSON *attributes, const char *name,
                          const char *type, const char *value)
{
    if (!value)
        return;
    cJSON *attribute = json_push(attributes, json_new_object(arena));
    json_add_string(arena, attribute, "key", name);
    json_add_string(arena, json_add(attribute, "value", json_new_object(arena)), type, value);
}

static void add_id(struct arena *arena, cJSON *json, const char *name, const char *digits,
                   size_t digit_count)
{
    json_add(json, name, json_new_string_span(arena, (struct span){digits, digit_count}));
}

static cJSON *build_span(struct arena *arena, const struct trace_span *span, int64_t offset_us)
{
    cJSON *json = json_new_object(arena);
    intmax_t start_us = span->start_us + offset_us;
    add_id(arena, json, "traceId", span->traceparent + TRACE_ID_OFFSET, TRACE_ID_DIGITS);
    add_id(arena, json, "spanId", span->traceparent + TRACE_SPAN_ID_OFFSET, TRACE_SPAN_ID_DIGITS);
    if (*span->parent)
        add_id(arena, json, "parentSpanId", span->parent + TRACE_SPAN_ID_OFFSET,
               TRACE_SPAN_ID_DIGITS);
    json_add_string(arena, json, "name", span->name);
    json_add(json, "kind", json_new_unsigned(arena, span->kind));
    json_add_string(arena, json, "startTimeUnixNano", arena_format(arena, "%jd000", start_us));
    json_add_string(arena, json, "endTimeUnixNano",
                    arena_format(arena, "%jd000", start_us + span->duration_us));
    cJSON *attributes = json_add(json, "attributes", json_new_array(arena));
    for (size_t i = 0; i < COUNT(span->attributes); i++)
        add_attribute(arena, attributes, span->attributes[i].name, "stringValue",
                      span->attributes[i].value);
    add_attribute(arena, attributes, "http.response.status_code", "intValue",
                  span->http_status ? arena_format(arena, "%d", span->http_status) : nullptr);
    add_attribute(arena, attributes, "error.type", "stringValue", span->error_type);
    if (span->error_type)
        json_add(json_add(json, "status", json_new_object(arena)), "code",
                 json_new_unsigned(arena, STATUS_CODE_ERROR));
    return json;
}

/* Adds the member `name` as an array of one object, and returns that object. */
static cJSON *add_single_item(struct arena *arena, cJSON *parent, const char *name)
{
    return json_push(json_add(parent, name, json_new_array(arena)), json_new_object(arena));
}

cJSON *otlp_build_request(struct trace_batch *batch, const cJSON *resource)
{
    struct arena *arena = &batch->arena;
    cJSON *request = json_new_object(arena);
    cJSON *resource_spans = add_single_item(arena, request, "resourceSpans");
    cJSON *attributes = json_add(json_add(resource_spans, "resource", json_new_object(arena)),
                                 "attributes", json_new_array(arena));
    JSON_FOR_EACH (attribute, resource)
        add_attribute(arena, attributes, attribute->string, "stringValue", attribute->valuestring);
    cJSON *scope_spans = add_single_item(arena, resource_spans, "scopeSpans");
    json_add_string(arena, json_add(scope_spans, "scope", json_new_object(arena)), "name", "solua");
    cJSON *spans = json_add(scope_spans, "spans", json_new_array(arena));
    int64_t offset_us = clock_get_unix_ms() * 1000 - clock_get_monotonic_us();
    for (size_t i = 0; i < batch->count; i++)
        json_push(spans, build_span(arena, &batch->spans[i], offset_us));
    return request;
}

enum field_type { FIELD_MESSAGE, FIELD_STRING, FIELD_HEX, FIELD_VARINT, FIELD_FIXED64 };
enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

/* The fields of opentelemetry-proto that the request uses, by their JSON names. */
static const struct field {
    const char *parent, *name; /* `parent` is the field that contains it, or nullptr for any */
    unsigned number;
    enum field_type type;
} fields[] = {
    {nullptr, "key", 1, FIELD_STRING},
    {nullptr, "value", 2, FIELD_MESSAGE},
    {nullptr, "stringValue", 1, FIELD_STRING},
    {nullptr, "intValue", 3, FIELD_VARINT},
    {nullptr, "traceId", 1, FIELD_HEX},
    {nullptr, "spanId", 2, FIELD_HEX},
    {nullptr, "parentSpanId", 4, FIELD_HEX},
    {"spans", "name", 5, FIELD_STRING},
    {nullptr, "kind", 6, FIELD_VARINT},
    {nullptr, "startTimeUnixNano", 7, FIELD_FIXED64},
    {nullptr, "endTimeUnixNano", 8, FIELD_FIXED64},
    {"spans", "attributes", 9, FIELD_MESSAGE},
    {nullptr, "status", 15, FIELD_MESSAGE},
    {nullptr, "code", 3, FIELD_VARINT},
    {nullptr, "resourceSpans", 1, FIELD_MESSAGE},
    {nullptr, "resource", 1, FIELD_MESSAGE},
    {"resource", "attributes", 1, FIELD_MESSAGE},
    {nullptr, "scopeSpans", 2, FIELD_MESSAGE},
    {nullptr, "scope", 1, FIELD_MESSAGE},
    {"scope", "name", 1, FIELD_STRING},
    {nullptr, "spans", 2, FIELD_MESSAGE},
};

static const struct field *find_field(const char *parent, const char *name)
{
    for (size_t i = 0; i < COUNT(fields); i++)
        if (strcmp(fields[i].name, name) == 0 &&
            (!fields[i].parent || strcmp(fields[i].parent, parent) == 0))
            return &fields[i];
    abort();
}

static void append_varint(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(out, (char)(value | 0x80));
    buffer_append_byte(out, (char)value);
}

static struct span encode_message(struct arena *arena, const char *name, const cJSON *message);

static void append_field(struct buffer *out, const struct field *field, const cJSON *value)
{
    if (field->type == FIELD_VARINT) {
        append_varint(out, field->number << 3 | WIRE_VARINT);
        append_varint(out, strtoull(value->valuestring, nullptr, 10));
        return;
    }
    if (field->type == FIELD_FIXED64) {
        uint64_t bytes = htole64(strtoull(value->valuestring, nullptr, 10));
        append_varint(out, field->number << 3 | WIRE_FIXED64);
        buffer_append(out, (struct span){(const char *)&bytes, sizeof bytes});
        return;
    }
    struct span bytes = field->type == FIELD_MESSAGE
                            ? encode_message(out->arena, field->name, value)
                            : span_from_string(value->valuestring);
    if (field->type == FIELD_HEX && !hex_decode(&bytes, out->arena, bytes))
        return;
    append_varint(out, field->number << 3 | WIRE_BYTES);
    append_varint(out, bytes.len);
    buffer_append(out, bytes);
}

static struct span encode_message(struct arena *arena, const char *name, const cJSON *message)
{
    struct buffer out = {.arena = arena};
    JSON_FOR_EACH (member, message) {
        const struct field *field = find_field(name, member->string);
        if (cJSON_IsArray(member))
            JSON_FOR_EACH (item, member)
                append_field(&out, field, item);
        else
            append_field(&out, field, member);
    }
    return buffer_to_span(&out);
}

struct span otlp_encode_protobuf(struct arena *arena, const cJSON *request)
{
    return encode_message(arena, "", request);
}
