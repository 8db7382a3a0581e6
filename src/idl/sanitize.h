/* Sanitizes text that a program's publisher controls, for results, messages and reviews.
 *
 * Each function accepts a string as a JSON tree stores it, allocates its result in `arena`, and
 * returns nullptr for nullptr. string_is_unsafe_code_point defines which characters are unsafe. */
#pragma once
#include "base/arena.h"

enum { SANITIZED_NAME_BYTES = 64, SANITIZED_TEXT_BYTES = 500 };

/* Truncates `text` to `max_bytes` plus an ellipsis, and escapes unsafe characters as \uXXXX. */
const char *sanitize_text(struct arena *arena, const char *text, size_t max_bytes);
/* Calls sanitize_text with SANITIZED_NAME_BYTES, to quote `name` in an error message. */
const char *sanitize_name(struct arena *arena, const char *name);
/* Replaces newlines and tabs with spaces, removes other unsafe characters, and truncates the result
 * to `max_bytes` plus an ellipsis. */
const char *sanitize_line(struct arena *arena, const char *text, size_t max_bytes);
/* Truncates `name` to SANITIZED_NAME_BYTES and replaces each byte outside [A-Za-z0-9_.-] with `?`,
 * so that the result cannot be mistaken for a message from solua. */
const char *sanitize_identifier(struct arena *arena, const char *name);
