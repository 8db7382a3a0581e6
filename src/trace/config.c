#include "trace/config.h"
#include "base/encoding.h"
#include "base/os/process.h"
#include "base/string.h"
#include "core/settings.h"
#include "net/exchange.h"
#include <stdlib.h>

enum { DEFAULT_DELAY_MS = 5000, DEFAULT_TIMEOUT_MS = 10000, MAX_DURATION_MS = 3'600'000 };

#define GET_OTLP_VARIABLE(suffix, default_value)                                                   \
    process_get_variable("OTEL_EXPORTER_OTLP_TRACES_" suffix,                                      \
                         process_get_variable("OTEL_EXPORTER_OTLP_" suffix, default_value))

static void set_member(struct arena *arena, cJSON *object, const char *name, const char *value)
{
    json_remove_member(object, name);
    json_add_string(arena, object, name, value);
}

/* Sets a member of `object` for each NAME=VALUE of `list`, whose values are percent-encoded. */
static bool read_pairs(struct arena *arena, cJSON *object, const char *list)
{
    for (struct span pair, rest = span_from_string(list); string_split(&pair, &rest, ',');) {
        struct span name = {}, value = pair;
        if (!string_trim(pair).len)
            continue;
        string_split(&name, &value, '=');
        if (!value.data || !string_trim(name).len)
            return false;
        value = percent_decode(arena, string_trim(value));
        if (!utf8_is_valid(name) || !utf8_is_valid(value))
            return false;
        set_member(arena, object, arena_copy(arena, string_trim(name)), value.data);
    }
    return true;
}

static const cJSON *read_headers(struct arena *arena)
{
    cJSON *headers = json_new_object(arena);
    bool is_valid = read_pairs(arena, headers,
                               settings.otlp_traces_headers ? settings.otlp_traces_headers
                                                            : settings.otlp_headers);
    JSON_FOR_EACH (header, headers)
        is_valid &= header_is_valid(span_from_string(header->string),
                                    span_from_string(header->valuestring));
    return is_valid ? headers : nullptr;
}

static const cJSON *read_resource(struct arena *arena)
{
    cJSON *resource = json_new_object(arena);
    const char *service_name = process_get_variable("OTEL_SERVICE_NAME", nullptr);
    json_add_string(arena, resource, "service.name", "solua");
    json_add_string(arena, resource, "service.version", SOLUA_VERSION);
    if (!read_pairs(arena, resource, getenv("OTEL_RESOURCE_ATTRIBUTES")) ||
        !utf8_is_valid(span_from_string(service_name)))
        return nullptr;
    if (service_name)
        set_member(arena, resource, "service.name", service_name);
    return resource;
}

static bool read_sampler(struct trace_options *out)
{
    const char *name = process_get_variable("OTEL_TRACES_SAMPLER", "parentbased_always_on");
    out->is_parent_based = strncasecmp(name, "parentbased_", strlen("parentbased_")) == 0;
    name += out->is_parent_based ? strlen("parentbased_") : 0;
    const char *ratio = strcasecmp(name, "always_on") == 0    ? "1"
                        : strcasecmp(name, "always_off") == 0 ? "0"
                        : strcasecmp(name, "traceidratio") == 0
                            ? process_get_variable("OTEL_TRACES_SAMPLER_ARG", "1")
                            : nullptr;
    if (!ratio)
        return false;
    char *end;
    out->sample_ratio = strtod(ratio, &end);
    return !*end && out->sample_ratio >= 0 && out->sample_ratio <= 1;
}

static bool read_duration(uint64_t *duration_ms, const char *digits)
{
    return !digits || (string_to_unsigned(duration_ms, span_from_string(digits)) &&
                       *duration_ms > 0 && *duration_ms <= MAX_DURATION_MS);
}

static const char *read_url(struct arena *arena)
{
    struct span base = span_from_string(settings.otlp_endpoint);
    base.len -= span_ends_with(base, "/");
    return process_get_variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
                                base.data ? arena_format(arena, "%.*s/v1/traces", SPAN_ARG(base))
                                          : nullptr);
}

const char *trace_config_load(struct trace_config *out, struct arena *arena)
{
    const char *url = read_url(arena), *protocol = GET_OTLP_VARIABLE("PROTOCOL", "http/protobuf");
    *out = (struct trace_config){.is_json = strcmp(protocol, "http/json") == 0,
                                 .delay_ms = DEFAULT_DELAY_MS,
                                 .timeout_ms = DEFAULT_TIMEOUT_MS};
    if (!url || strcasecmp(process_get_variable("OTEL_SDK_DISABLED", ""), "true") == 0 ||
        !strcasestr(process_get_variable("OTEL_TRACES_EXPORTER", "otlp"), "otlp"))
        return nullptr;
    if (!span_starts_with(span_from_string(url), "http://") &&
        !span_starts_with(span_from_string(url), "https://"))
        return "OTEL_EXPORTER_OTLP_ENDPOINT must be an http:// or https:// URL";
    if (!out->is_json && strcmp(protocol, "http/protobuf") != 0)
        return "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json";
    if (!(out->headers = read_headers(arena)))
        return "OTEL_EXPORTER_OTLP_HEADERS must list HTTP headers as NAME=VALUE,NAME=VALUE";
    if (!(out->resource = read_resource(arena)))
        return "OTEL_RESOURCE_ATTRIBUTES must be NAME=VALUE,NAME=VALUE; it and OTEL_SERVICE_NAME "
               "must be UTF-8";
    if (!read_sampler(&out->options))
        return "OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio, optionally "
               "after parentbased_; OTEL_TRACES_SAMPLER_ARG must be from 0 to 1";
    if (!read_duration(&out->delay_ms, process_get_variable("OTEL_BSP_SCHEDULE_DELAY", nullptr)) ||
        !read_duration(&out->timeout_ms, GET_OTLP_VARIABLE("TIMEOUT", nullptr)))
        return "OTEL_BSP_SCHEDULE_DELAY and OTEL_EXPORTER_OTLP_TIMEOUT must be from 1 to 3600000 "
               "ms";
    out->url = url;
    return nullptr;
}
