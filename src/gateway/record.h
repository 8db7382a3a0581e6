/* The platform's transaction record, and whether its status can be trusted. */
#pragma once
#include "base/buffer.h"

/* The status that replaces one that cannot be trusted, as JSON. */
#define GATEWAY_UNKNOWN_STATUS "\"outcome_unknown\""

/* Each member is JSON text within the response; `data` is nullptr if it is absent. */
struct gateway_record {
    struct span id, type, status, error, gasless, stage_history, signature, signed_transaction,
        confirmed_at, delta_guard;
};

/* Stores `value` in `record`, unless it is null or `name` is not one of the record's members. */
void gateway_record_set_member(struct gateway_record *record, struct span name, struct span value);
/* Returns the members of `object`, which may be any JSON value. */
struct gateway_record gateway_record_parse(struct span object);

/* Whether the transaction may have been sent to the chain. */
bool gateway_record_may_be_submitted(const struct gateway_record *record);
/* Whether the platform's reject route marked `record` as failed. */
bool gateway_record_is_rejected(const struct gateway_record *record);
/* Whether the status is `failed` or `confirmed`, and only the chain can tell if that is true. */
bool gateway_record_is_unverified(const struct gateway_record *record);

/* Appends the members that an unverified record gains: platformStatus, signature if the record has
 * only signed bytes, and signatureIsTransactionId if that is false. */
void gateway_record_write_extra_members(struct buffer *out, const struct gateway_record *record);
/* Appends a comma and the member `feeLamports`, if `base64_json` is a valid transaction. */
void gateway_record_write_fee(struct buffer *out, struct span base64_json);
