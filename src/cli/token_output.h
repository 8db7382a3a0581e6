/* The output of `solua token list` and `show`. It never contains a secret's hash. */
#pragma once
#include "journal/token_status.h"

/* Appends the token's name, role and dates, and then each of its options after `separator`.
 * `freezes` is the result of freeze_load. */
void token_output_append_text(struct buffer *out, const struct token *token, const cJSON *freezes,
                              const char *separator);
/* Adds the token's usage of each limit to both forms of its output. For an identity grant, adds
 * each identity that has signed in, with its own usage. */
[[nodiscard]] bool token_output_add_usage(struct buffer *text, cJSON *json, struct call *call,
                                          const struct token_list *list, const struct token *token,
                                          const cJSON *freezes);
