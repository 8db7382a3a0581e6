/* JavaScript's regular expressions (with the `u` flag), run by PCRE2 under a budget. */
#pragma once
#include "base/arena.h"

struct pattern {
    const char *source;
    void *code;
    size_t max_repeat_count;
    bool has_backreference;
    bool is_numeric; /* it matches only a number, with no letter */
};

/* PCRE2's match state. Zero-initialize it; one thread uses it at a time. */
struct matcher {
    void *data, *context;
};

enum match { MATCH_NO, MATCH_YES, MATCH_BUDGET_EXCEEDED, MATCH_NO_MEMORY };

/* Compiles `source`, a string from a JSON tree. Returns nullptr, or an error message. */
[[nodiscard]] const char *pattern_compile(struct pattern *pattern, struct arena *arena,
                                          const char *source);
void pattern_free(struct pattern *pattern);

/* Subtracts the steps used from `*budget`. Returns MATCH_BUDGET_EXCEEDED if it falls below 0. */
enum match pattern_match(const struct pattern *pattern, struct matcher *matcher, struct span text,
                         int64_t *budget);
void matcher_free(struct matcher *matcher);
