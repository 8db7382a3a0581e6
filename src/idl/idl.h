/* A compiled Anchor or Shank IDL. It never changes, so it is safe from any thread.
 *
 * All its text is the publisher's: quote it with sanitize_name, or write it as a JSON
 * string. `docs` is nullptr if there are none. */
#pragma once
#include "idl/type.h"
#include "solana/key.h"

enum { IDL_MAX_TEXT_BYTES = 4 << 20, IDL_MAX_ACCOUNTS = 256 };

enum idl_seed_kind { SEED_UNKNOWN, SEED_CONSTANT, SEED_ARGUMENT, SEED_ACCOUNT };

struct idl_seed {
    enum idl_seed_kind kind;
    struct span bytes;                             /* of a constant */
    const struct idl_instruction_account *account; /* whose address it is, or whose field */
    const char *path; /* of that field or nullptr, or of the argument */
};

/* One account in an instruction's account list. */
struct idl_instruction_account {
    const char *name; /* with the groups that it is in: "spending.multisig" */
    size_t group_len; /* of that prefix, dot included */
    const char *docs;
    bool is_writable, is_signer, is_optional;

    const struct pubkey *address; /* if it is fixed */
    bool is_program;              /* it is the IDL's own program */
    bool is_pda;
    struct idl_seed *seeds, *program; /* `program` is nullptr for the IDL's own program */
    size_t seed_count;
    /* Fields of other accounts that contain its address. */
    struct idl_seed *relations;
    size_t relation_count;
};

/* An instruction, an account type or an event: a discriminator, and then a value. */
struct idl_entry {
    const char *name, *docs;
    struct span discriminator;           /* may be empty for a Shank account or an invalid `type` */
    struct span alternate_discriminator; /* also accepted; the same length, or empty */
    bool is_discriminator_assumed;       /* the IDL lists none, so it is derived as Anchor does */
    bool is_discriminator_a_field;       /* it is also the first field of the value */
    bool omits_absent_accounts;          /* rather than passing the program's id for them */
    const struct idl_type *type;         /* for an instruction, a struct of its arguments */
    struct idl_instruction_account *accounts;
    size_t account_count;
};

/* Returns the offset of the value in the data of `entry`. */
static inline size_t idl_get_value_offset(const struct idl_entry *entry)
{
    return entry->is_discriminator_a_field ? 0 : entry->discriminator.len;
}

struct idl_entries {
    struct idl_entry *list; /* in the IDL's order */
    size_t count;
};

struct idl_error {
    uint32_t code;
    const char *name, *message; /* `message` may be nullptr */
};

struct idl {
    const char *name, *version, *docs; /* each may be nullptr */
    struct idl_entries instructions, accounts, events;
    struct idl_error *errors;
    size_t error_count;
    size_t size; /* approximate size in bytes */
};

/* Compiles `text` in Anchor's current or legacy format, or in Shank's. Unnamed entries are omitted,
 * and malformed entries get an invalid type. On failure, returns nullptr with an error that starts
 * with `label`.
 */
const struct idl *idl_parse(struct arena *arena, struct call *call, const char *label,
                            struct span text);

/* Returns the entry named `name`, or nullptr. */
const struct idl_entry *idl_find_entry_by_name(const struct idl_entries *entries, const char *name);
/* Returns "; did you mean NAME?" for the entry closest to `name`, or else `default_hint`. */
const char *idl_suggest_entry(struct arena *arena, const struct idl_entries *entries,
                              const char *name, const char *default_hint);
/* Returns the entry with the longest discriminator that `data` starts with, or nullptr. */
const struct idl_entry *idl_find_entry_by_data(const struct idl_entries *entries, struct span data);
/* Returns the account type of `data`, or nullptr. A type without a discriminator matches if its
 * size does, and it is identifiable or is named `expected_name`, which may be nullptr. */
const struct idl_entry *idl_find_account(const struct idl *idl, struct span data,
                                         const char *expected_name);
/* Returns whether a discriminator or a size distinguishes `entry` from the other account types. */
bool idl_is_account_identifiable(const struct idl *idl, const struct idl_entry *entry);
/* Returns the error that `idl` declares for `code`, or nullptr. */
const struct idl_error *idl_find_error(const struct idl *idl, uint32_t code);
