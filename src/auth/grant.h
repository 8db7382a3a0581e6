/* A grant: what a caller below operator may spend, from where and until when. It is a JSON object
 * with these members of token.schema.json, each set by the option of the same meaning:
 *
 *     agent | wallets | anyWallet, limits | unlimited, recipients, approveAbove, signer, expiresAt
 */
#pragma once
#include "core/call.h"
#include "json/json.h"

struct grant_option {
    const char *name;   /* without the dashes */
    const char *member; /* of the grant */
    const char *group;  /* options with the same group replace each other; may be nullptr */
    enum role min_role, max_role;
    /* Returns the JSON for one value, or nullptr with the expected form in `*expected`. It is
     * nullptr for an option that takes no value. */
    cJSON *(*parse)(const char **expected, struct arena *arena, const char *value);
    bool repeats;
};

/* Ends with a zeroed option. */
extern const struct grant_option grant_options[];

/* Returns the length of a limit's `period`: 0 for "tx", and -1 if it is not a period. */
int64_t grant_get_window_ms(const char *period);

/* Applies to `grant` those of `options` that are grant options. A limit or threshold replaces the
 * one for its asset and period; any other option replaces its whole member. Returns nullptr, or an
 * error message that names the option. */
[[nodiscard]] const char *grant_apply_options(cJSON *grant, struct arena *arena, enum role role,
                                              const struct string_pair *options, size_t count);
/* Sets the fields of `caller` that derive from the grant members of `record`, which must outlive
 * it. Returns false if `expiresAt` or a limit's period is malformed. */
[[nodiscard]] bool grant_assign_to_caller(struct caller *caller, struct arena *arena,
                                          const cJSON *record);
/* Appends each grant member of `record` as its option, after `separator`. */
void grant_append_options(struct buffer *out, const cJSON *record, const char *separator);
