#include "net/redact.h"
#include "base/encoding.h"
#include "base/string.h"
#include "core/settings.h"
#include "net/escaped_search.h"
#include "json/write.h"
#include <ctype.h>

enum { MAX_AMOUNT_DIGITS = 20, MAX_DERIVED_SECRETS = 4096 };

/* A short numeric secret can occur by chance inside an amount, which must not change. */
static bool is_inside_number(struct span full_text, const char *match, size_t len)
{
    for (size_t i = 0; i < len; i++)
        if (i == MAX_AMOUNT_DIGITS || !isdigit((unsigned char)match[i]))
            return false;
    return (match > full_text.data && isdigit((unsigned char)match[-1])) ||
           (match + len < full_text.data + full_text.len && isdigit((unsigned char)match[len]));
}

static struct span redact_literal(struct arena *arena, struct span text, struct span pattern)
{
    struct buffer out = {.arena = arena};
    const struct span full_text = text;
    for (const char *match;
         text.len && (match = memmem(text.data, text.len, pattern.data, pattern.len));) {
        buffer_append(&out, span_from_range(text.data, match));
        buffer_append(&out,
                      is_inside_number(full_text, match, pattern.len) ? pattern : SPAN(REDACTED));
        text = span_from_range(match + pattern.len, text.data + text.len);
    }
    if (!out.data)
        return text;
    buffer_append(&out, text);
    return buffer_to_span(&out);
}

static struct span redact_encoded(struct arena *arena, struct span text, struct span secret,
                                  void (*append_encoded)(struct buffer *, struct span))
{
    struct arena scratch = {};
    struct buffer encoded = {.arena = &scratch};
    append_encoded(&encoded, secret);
    text = redact_literal(arena, text, buffer_to_span(&encoded));
    arena_free(&scratch);
    return text;
}

/* Returns the longest part of `secret` that no encoder escapes. */
static struct span find_longest_unreserved(struct span secret)
{
    struct span longest = {secret.data, 0};
    for (size_t i = 0, len = 0; i < secret.len; i++) {
        char byte = secret.data[i];
        len = string_is_identifier_byte(byte) || byte == '-' || byte == '.' ? len + 1 : 0;
        if (len > longest.len)
            longest = (struct span){secret.data + i + 1 - len, len};
    }
    return longest;
}

static struct span redact_escaped(struct arena *arena, struct span text, struct span secret,
                                  const enum escape_format *formats)
{
    struct arena scratch = {};
    struct match_offsets matches = escaped_search_find_all(&scratch, text, secret, formats);
    struct buffer out = {.arena = arena};
    size_t offset = 0;
    for (size_t i = 0; i < matches.count; i += 2) {
        buffer_append(&out, span_from_range(text.data + offset, text.data + matches.items[i]));
        buffer_append_string(&out, REDACTED);
        offset = matches.items[i + 1];
    }
    arena_free(&scratch);
    if (!out.data)
        return text;
    buffer_append(&out, span_skip(text, offset));
    return buffer_to_span(&out);
}

static struct span redact_bytes(struct arena *arena, struct span text, struct span secret)
{
    /* A request body or a URL that is echoed inside another is escaped twice. */
    static const enum escape_format format_lists[][3] = {
        {ESCAPE_JSON, ESCAPE_JSON},    {ESCAPE_JSON, ESCAPE_PERCENT},    {ESCAPE_JSON},
        {ESCAPE_PERCENT, ESCAPE_JSON}, {ESCAPE_PERCENT, ESCAPE_PERCENT}, {ESCAPE_PERCENT}};
    if (secret.len < MIN_SECRET_BYTES || secret.len > text.len)
        return text;
    struct span unreserved = find_longest_unreserved(secret);
    if (!memmem(text.data, text.len, unreserved.data, unreserved.len))
        return text;
    if (!utf8_is_valid(secret)) {
        /* Nearly every text has the few unreserved bytes of a digest, so decoding is too slow. */
        text = redact_encoded(arena, text, secret, percent_encode_append);
        text = redact_encoded(arena, text, secret, form_encode_append);
        text = redact_encoded(arena, text, secret, json_write_escaped);
    } else if (unreserved.len < secret.len) {
        for (size_t i = 0; i < COUNT(format_lists); i++)
            text = redact_escaped(arena, text, secret, format_lists[i]);
    }
    return redact_literal(arena, text, secret);
}

struct span redact_secret(struct arena *arena, struct span text, const char *secret)
{
    return redact_bytes(arena, text, span_from_string(secret));
}

bool redact_add_secret(struct call *call, struct span secret)
{
    struct derived_secrets *derived = call->derived_secrets;
    if (!derived)
        return true;
    for (size_t i = 0; i < derived->count; i++)
        if (span_equal(derived->items[i], secret))
            return true;
    if (derived->count == MAX_DERIVED_SECRETS)
        return call_fail(call, ERROR_LIMIT, "The call exceeded the limit of %d derived secrets",
                         MAX_DERIVED_SECRETS);
    if (!arena_reserve(&derived->arena, secret.len))
        return call_fail_busy(call);
    const char *copy = arena_copy(&derived->arena, secret);
    ARENA_PUSH(&derived->arena, derived->items, derived->count) = (struct span){copy, secret.len};
    return true;
}

struct span redact_call_secrets(struct call *call, struct span text)
{
    if (!settings_is_api_key_public())
        text = redact_secret(call->arena, text, settings.api_key);
    for (size_t i = 0; call->permissions && i < call->permissions->secret_count; i++)
        text = redact_secret(call->arena, text, call->permissions->secrets[i].value);
    for (size_t i = 0; call->derived_secrets && i < call->derived_secrets->count; i++)
        text = redact_bytes(call->arena, text, call->derived_secrets->items[i]);
    return text;
}
