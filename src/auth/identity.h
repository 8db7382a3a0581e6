/* An identity is a subject of SOLUA_OIDC_ISSUER. It acts under an identity grant: a stored token
 * with `oidc` conditions and no secret. Its caller name derives from its subject alone, so its
 * usage, journal and idempotency keys follow it from one grant to another. */
#pragma once
#include "auth/token_store.h"

enum { IDENTITY_NAME_SIZE = 72 };

/* Returns the caller name for `claims`, which have a `sub`. */
const char *identity_format_name(struct arena *arena, const cJSON *claims);
/* Returns whether `name` is an identity's. No token can have such a name. */
bool identity_is_name(const char *name);
/* Returns whether the records `grant` and `other` have the same conditions, in any order. */
bool identity_has_same_conditions(const cJSON *grant, const cJSON *other);
/* Fails as `invalid` if replacing the record `previous` with `updated` would give that grant to
 * identities for which `list` overrides it. */
[[nodiscard]] bool identity_check_overrides(struct call *call, const struct token_list *list,
                                            const cJSON *previous, const cJSON *updated);

/* Returns the grant in `list` for `claims`. Of those that match, it is the one that has every
 * condition of the others. Fails as `forbidden` if there is none, or it is expired or revoked. */
const struct token *identity_find_grant(const struct token_list *list, struct call *call,
                                        const cJSON *claims);
/* Makes `caller`, a copy of a grant's, the identity `name`. The strings are not copied. */
void identity_assign_to_caller(struct caller *caller, const char *name, struct span claims);
/* Sets `*out` to the identity with `claims`, under its grant in `list`. Fails if it has none. */
[[nodiscard]] bool identity_resolve(struct caller *out, struct call *call,
                                    const struct token_list *list, const cJSON *claims);

/* Stores the verified `claims` of an identity, unless those of a newer token are stored. An
 * identity with no grant is stored only if it once had one. */
[[nodiscard]] bool identity_save_claims(struct call *call, const cJSON *claims, bool has_grant);
/* Returns the latest claims of the identity `name`. Fails as `forbidden` if none are stored. */
const cJSON *identity_load_claims(struct call *call, const char *name);
/* Returns the names of the stored identities that now have `grant`, as an array; or nullptr. */
const cJSON *identity_list_names(struct call *call, const struct token_list *list,
                                 const struct token *grant);
