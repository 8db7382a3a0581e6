/* The stored form of a proposal. Each function fails `call` on an error, and allocates in its
 * arena.
 *
 *     pending ─┬─ submitted ─┬─ confirmed
 *              ├─ rejected   ├─ failed
 *              └─ expired    ├─ expired
 *                            └─ partial, for a batch
 *
 * Each transition is one compare-and-set and is irreversible, so a proposal cannot pay twice. */
#pragma once
#include "solana/cluster.h"
#include "solana/transaction.h"
#include "store/store.h"

enum proposal_status {
    PROPOSAL_PENDING,
    PROPOSAL_SUBMITTED,
    PROPOSAL_CONFIRMED,
    PROPOSAL_FAILED,
    PROPOSAL_REJECTED,
    PROPOSAL_EXPIRED,
    PROPOSAL_PARTIAL,
    PROPOSAL_STATUS_COUNT
};
extern const char *const proposal_status_names[PROPOSAL_STATUS_COUNT];

enum { PROPOSAL_ID_LENGTH = 32 };
/* How long a proposal is retained after it reaches a final status. */
constexpr int64_t PROPOSAL_RETENTION_MS = INT64_C(30) * 24 * 3600 * 1000;

struct proposal {
    const char *id, *secret; /* the id is a hash of the review URL's secret */
    uint64_t version;
    enum proposal_status status;
    const char *error; /* or nullptr */

    const char *caller, *tool, *note;
    const char *cluster, *genesis_hash;
    uint64_t created_at, expires_at; /* Unix milliseconds */
    struct pubkey signer;
    struct instruction *instructions;
    size_t instruction_count;
    cJSON *origin; /* see origin.h; nullptr for a tool's own proposal */
    cJSON *simulation;
    cJSON *issued;         /* each blockhash issued for signing, with its last valid height */
    uint64_t priority_fee; /* in lamports; see builder.h */

    /* Each of these may be nullptr. */
    cJSON *lookup_tables, *new_accounts; /* arrays of addresses */
    cJSON *new_account_seeds;            /* {address: hex}; stored only while it is pending */
    cJSON *bounds;                       /* see bounds.h */
    /* A batch's transactions, which divide `instructions`: [{firstGroup, groupCount,
     * instructionCount, priorityFee}], with {status, signature, error?} once it is signed. */
    cJSON *parts;
    const char *batch_id; /* of the batch that this record is a member of */

    /* Set when the status becomes `submitted`. */
    const char *signature, *transaction;    /* base58 and base64 */
    uint64_t first_slot, last_valid_height; /* between which it can land */
    uint64_t sends, sent_at;                /* recorded before each send */
    const char *send_error;                 /* of the last send that failed, or nullptr */
};

/* Sets a new random `secret`, and the `id` derived from it. */
void proposal_generate_id(struct proposal *proposal, struct arena *arena);

/* If the proposal does not exist, both loaders succeed and set `out->id` to nullptr. A pending
 * proposal past `expires_at` is first marked as expired. */
[[nodiscard]] bool proposal_load(struct proposal *out, struct call *call, const char *id);
[[nodiscard]] bool proposal_load_by_secret(struct proposal *out, struct call *call,
                                           struct span secret);
/* Sets `*status` to that of the proposal `id`, or to -1 if there is none. Writes nothing. */
[[nodiscard]] bool proposal_read_status(int *status, struct call *call, const char *id);
/* Reloads `proposal` after STORE_CONFLICT. Fails `call` if it was deleted. */
[[nodiscard]] bool proposal_reload(struct proposal *proposal, struct call *call);

/* After creating or ending a proposal, `version` is stale, so another save conflicts and reloads.
 */
[[nodiscard]] enum store_result proposal_save(struct proposal *proposal, struct call *call);
/* Deletes the proposal `id` unless it was signed. Ignores errors, as the record has a TTL. */
void proposal_delete(struct call *call, const char *id);

/* Each check fails `call` as `invalid` if its condition is false. */
[[nodiscard]] bool proposal_check_pending(const struct proposal *proposal, struct call *call);
[[nodiscard]] bool proposal_check_cluster(const struct proposal *proposal, struct call *call,
                                          const struct cluster *cluster);

/* {proposalId, status, cluster, signer, expiresAt, signature?, error?, transactions?} */
cJSON *proposal_build_summary(struct arena *arena, const struct proposal *proposal);

/* Returns the unsigned integer member `name` of `object`, or 0 if there is none. */
uint64_t proposal_get_number(const cJSON *object, const char *name);
