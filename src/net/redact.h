/* Redacts the secrets that an upstream echoes from results, errors and the log. */
#pragma once
#include "core/call.h"

#define REDACTED "[secret]"

/* A shorter secret is indistinguishable from ordinary text, so no tool may declare one. */
enum { MIN_SECRET_BYTES = 6 };

/* The encodings and hashes of a running tool's secrets, and its access tokens. */
struct derived_secrets {
    struct arena arena;
    struct span *items;
    size_t count;
};

/* Adds a copy of `secret` to the derived secrets of the running tool. Fails `call` if it has too
 * many. */
[[nodiscard]] bool redact_add_secret(struct call *call, struct span secret);

/* Returns `text` with `secret` redacted in its plain, JSON-escaped and percent-encoded forms. If
 * anything was redacted, the result is a NUL-terminated copy. */
struct span redact_secret(struct arena *arena, struct span text, const char *secret);
/* Applies redact_secret to `text` for API_KEY, and for each declared or derived secret of the
 * running tool. */
struct span redact_call_secrets(struct call *call, struct span text);
