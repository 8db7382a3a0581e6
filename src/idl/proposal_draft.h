/* The input of proposal_create. It is declared in this layer so that anchor/ and web3mcp/ can build
 * a draft without depending on proposal/. */
#pragma once
#include "solana/instruction.h"
#include "json/json.h"

enum proposal_source { SOURCE_WEB3MCP, SOURCE_ANCHOR, SOURCE_COUNT };

/* Metadata for a draft's last instruction, which solua encoded from an IDL or a Web3MCP config.
 * Only C code creates an origin, so a Lua tool cannot forge one. proposal_create sanitizes it. */
struct proposal_origin {
    enum proposal_source source;
    const char *name;                 /* the instruction's name */
    const cJSON *arguments;           /* an object with exactly the values that were encoded */
    const char *const *account_names; /* for the first `account_name_count` accounts */
    size_t account_name_count;
    const cJSON *errors; /* an IDL's [{code, name, msg?}], or nullptr */
    const cJSON *claims; /* unverified publisher metadata, as {"Description": "..."}, or nullptr */
    const char *fingerprint; /* verified again at review and at signing; nullptr skips the check */
};

struct proposal_draft {
    const char *signer; /* base58; nullptr for SOLUA_SIGNER */
    const struct instruction *instructions;
    size_t instruction_count;
    const char *note;                     /* the tool's note for the reviewer, or nullptr */
    const struct proposal_origin *origin; /* or nullptr */
    uint64_t lifetime_s;                  /* 0 for the default of one hour */
    const char *transaction;              /* in base64, in place of `instructions`; or nullptr */
    /* The options of proposal.create, unvalidated. Each may be nullptr. */
    const cJSON *lookup_tables, *priority_fee, *bounds;
    const cJSON *new_account_seeds; /* {address: seed} of one-time keys, or nullptr */
    bool deduplicates_by_arguments; /* a repeated call may have other instructions */

    /* For a batch: the number of consecutive instructions in each group, which is never 0. */
    const size_t *group_sizes;
    size_t group_count;
    const char *group_name; /* what errors call the list of groups */
};

struct one_time_key {
    const char *address, *seed; /* in base58 and in hex */
};

struct one_time_key proposal_draft_generate_key(struct arena *arena);

/* Returns a draft of the single `instruction`, with `origin` copied into `arena` so that the draft
 * outlives the cached IDL or config. The accounts and data of `instruction` must be in `arena`. */
struct proposal_draft proposal_draft_create(struct arena *arena,
                                            const struct instruction *instruction,
                                            const struct proposal_origin *origin);
