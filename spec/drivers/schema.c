/* Exposes src/schema to the specs. Each input line is a mode, a schema and any number of values,
 * separated by tabs. Each output line is JSON: {compileError, isUnsupported} if the schema does not
 * compile, and otherwise an array with one result per value. */
#include "schema/schema.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include "gateway/id_hints.h"
#include "json/write.h"
#include <stdio.h>
#include <stdlib.h>

enum { MIN_MEASUREMENT_US = 100000 };

static cJSON *parse_json(struct arena *arena, struct span text)
{
    struct json_error error;
    cJSON *value = json_parse(arena, text, JSON_MAX_DEPTH, &error);
    if (!value) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return value;
}

static void write_nullable_string(struct buffer *out, const char *text)
{
    if (text)
        json_write_string(out, span_from_string(text));
    else
        json_write(out, nullptr);
}

/* Returns the mean seconds to validate `args`, which must be valid, or to compile `document` if
 * `args` is nullptr. */
static double measure_seconds(const cJSON *document, const struct schema *schema, cJSON *args)
{
    for (int64_t iteration_count = 1;; iteration_count *= 2) {
        int64_t start_us = clock_get_monotonic_us();
        for (int64_t i = 0; i < iteration_count; i++) {
            struct arena arena = {};
            const char *error;
            if (!args)
                schema_free(schema_compile(&arena, document, nullptr));
            else if (!schema_check_arguments(schema, &arena, args, BLANKS_ARE_ABSENT, &error))
                abort();
            arena_free(&arena);
        }
        int64_t elapsed = clock_get_monotonic_us() - start_us;
        if (elapsed >= MIN_MEASUREMENT_US)
            return (double)elapsed / 1e6 / (double)iteration_count;
    }
}

static void run_mode(struct buffer *out, struct span mode, const cJSON *document,
                     const struct schema *schema, cJSON *value)
{
    struct arena *arena = out->arena;
    const char *error = nullptr;
    if (span_equals_string(mode, "validate"))
        write_nullable_string(out, schema_validate(schema, arena, value, &error) ? nullptr : error);
    else if (span_equals_string(mode, "ids"))
        write_nullable_string(out, gateway_find_malformed_ids(schema, arena, value));
    else if (span_equals_string(mode, "list"))
        json_write(out, schema_build_public(arena, document));
    else if (span_equals_string(mode, "portable"))
        json_write(out, schema_build_portable(arena, schema_build_public(arena, document)));
    else if (span_equals_string(mode, "time-compile"))
        buffer_append_format(out, "%g", measure_seconds(document, schema, nullptr));
    else if (!schema_check_arguments(schema, arena, value, BLANKS_ARE_ABSENT, &error))
        write_nullable_string(out, error);
    else if (span_equals_string(mode, "time-check"))
        buffer_append_format(out, "%g", measure_seconds(document, schema, value));
    else
        json_write(out, value);
}

static void handle_line(struct buffer *out, struct span line)
{
    struct span mode = {}, text = {};
    string_split(&mode, &line, '\t');
    string_split(&text, &line, '\t');
    struct schema_compile_error error = {};
    const cJSON *document = parse_json(out->arena, text);
    struct schema *schema = schema_compile(out->arena, document, &error);
    buffer_append_byte(out, schema ? '[' : '{');
    json_write_string_member(out, "compileError", error.message);
    if (error.is_unsupported)
        json_write_raw_member(out, "isUnsupported", SPAN("true"));
    while (schema && string_split(&text, &line, '\t')) {
        json_write_comma(out);
        run_mode(out, mode, document, schema, parse_json(out->arena, text));
    }
    buffer_append_byte(out, schema ? ']' : '}');
    schema_free(schema);
}

int main()
{
    settings.max_depth = 64;
    char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        struct arena arena = {};
        struct buffer out = {.arena = &arena};
        handle_line(&out, span_from_string(line));
        puts(buffer_to_span(&out).data);
        arena_free(&arena);
    }
    free(line);
    return 0;
}
