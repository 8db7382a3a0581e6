/* Exposes src/json to the specs. Each input line is a mode, a space and a document in hex. Each
 * output line is `ok` and the result, or `no` and the error message, both in hex. */
#include "json/write.h"
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { REQUEST_DEPTH = 64 };

/* Writes the container from the children that json_next returns. */
static const char *rewrite_container(struct buffer *out, struct span text, const char *brackets)
{
    struct json_scan scan;
    struct span key = {}, value;
    json_enter(&scan, text, brackets[0]);
    buffer_append_byte(out, brackets[0]);
    while (json_next(&scan, &key, &value)) {
        json_write_comma(out);
        if (key.data)
            buffer_append_format(out, "\"%.*s\":", SPAN_ARG(key));
        buffer_append(out, value);
    }
    buffer_append_byte(out, brackets[1]);
    return scan.error_message;
}

static const char *rewrite_document(struct buffer *out, struct span mode, struct span text)
{
    struct json_error error;
    cJSON *root = span_equals_string(mode, "response")
                      ? json_parse_lenient(out->arena, text, &error)
                      : json_parse(out->arena, text, REQUEST_DEPTH, &error);
    if (!root)
        return error.message;
    if (span_equals_string(mode, "readable"))
        json_write_pretty(out, root);
    else
        json_write(out, span_equals_string(mode, "copy") ? json_copy(out->arena, root) : root);
    return nullptr;
}

/* Returns the error message for `text`, or nullptr. */
static const char *run_mode(struct buffer *out, struct span mode, struct span text)
{
    if (span_equals_string(mode, "object"))
        return rewrite_container(out, text, "{}");
    if (span_equals_string(mode, "array"))
        return rewrite_container(out, text, "[]");
    if (span_equals_string(mode, "member")) {
        buffer_append(out, json_find_member(text, "data"));
        return nullptr;
    }
    if (span_equals_string(mode, "string")) {
        json_write_string(out, text);
        return nullptr;
    }
    return rewrite_document(out, mode, text);
}

static void handle_line(const char *line)
{
    struct span mode = {line, strcspn(line, " ")};
    const char *hex = line + mode.len + 1;
    size_t len = strcspn(hex, "\n") / 2;
    /* Allocate the exact size, so that AddressSanitizer detects a read past the end. */
    unsigned char *text = alloc_or_abort(len ? len : 1);
    if (sodium_hex2bin(text, len, hex, len * 2, nullptr, nullptr, nullptr) != 0)
        abort();

    struct arena arena = {};
    struct buffer out = {.arena = &arena};
    const char *error = run_mode(&out, mode, (struct span){(char *)text, len});
    struct span result = error ? span_from_string(error) : buffer_to_span(&out);
    size_t size = result.len * 2 + 1;
    printf("%s %s\n", error ? "no" : "ok",
           sodium_bin2hex(arena_alloc_uninitialized(&arena, size), size, (const void *)result.data,
                          result.len));
    arena_free(&arena);
    free(text);
}

int main()
{
    char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
        handle_line(line);
    free(line);
    return 0;
}
