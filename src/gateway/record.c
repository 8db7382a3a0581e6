#include "gateway/record.h"
#include "base/base58.h"
#include "base/encoding.h"
#include "solana/compute_budget.h"
#include "json/write.h"
#include <sodium.h>
#include <stdckdint.h>
#include <stdlib.h>

/* The constant that the reject route stores in `error`. No other member identifies a rejection. */
static const char REJECTION_MARKER[] = "\"Rejected by operator\"";

static struct span *find_member(struct gateway_record *record, struct span name)
{
    return span_equal(name, SPAN("id"))                  ? &record->id
           : span_equal(name, SPAN("type"))              ? &record->type
           : span_equal(name, SPAN("status"))            ? &record->status
           : span_equal(name, SPAN("error"))             ? &record->error
           : span_equal(name, SPAN("gasless"))           ? &record->gasless
           : span_equal(name, SPAN("stageHistory"))      ? &record->stage_history
           : span_equal(name, SPAN("signature"))         ? &record->signature
           : span_equal(name, SPAN("signedTransaction")) ? &record->signed_transaction
           : span_equal(name, SPAN("confirmedAt"))       ? &record->confirmed_at
           : span_equal(name, SPAN("deltaGuard"))        ? &record->delta_guard
                                                         : nullptr;
}

void gateway_record_set_member(struct gateway_record *record, struct span name, struct span value)
{
    struct span *member = find_member(record, name);
    if (member && !span_equals_string(value, "null"))
        *member = value;
}

struct gateway_record gateway_record_parse(struct span object)
{
    struct gateway_record record = {};
    struct json_scan scan;
    json_enter(&scan, object, '{');
    for (struct span name, value; json_next(&scan, &name, &value);)
        gateway_record_set_member(&record, name, value);
    return record;
}

bool gateway_record_is_rejected(const struct gateway_record *record)
{
    return span_equals_string(record->error, REJECTION_MARKER);
}

/* A rejection marks a held record as failed, but does not stop an approval or a retry that has
 * started, so any stage after `approval_gate` may still be followed by a submission. */
static bool has_submission_stage(const struct gateway_record *record)
{
    if (!span_starts_with(record->stage_history, "["))
        return false;
    bool is_running = false;
    struct json_scan scan;
    json_enter(&scan, record->stage_history, '[');
    for (struct span stage; json_next(&scan, nullptr, &stage);) {
        struct span status = json_find_member(stage, "status");
        if (span_equals_string(status, "\"submitting\"") ||
            span_equals_string(status, "\"confirmed\""))
            return true;
        if (!span_equals_string(status, "\"failed\""))
            is_running = !span_equals_string(status, "\"approval_gate\"");
    }
    return is_running && gateway_record_is_rejected(record);
}

bool gateway_record_may_be_submitted(const struct gateway_record *record)
{
    return record->signature.data || record->signed_transaction.data || record->confirmed_at.data ||
           has_submission_stage(record);
}

/* The platform confirms a transaction without reading its error. The only sign of an on-chain
 * failure is a wallet that lost less than the amount. For lend_supply the amount is not lamports.
 */
static bool has_balance_mismatch(const struct gateway_record *record)
{
    if (!record->delta_guard.data ||
        !span_equals_string(json_find_member(record->delta_guard, "ok"), "false") ||
        span_equals_string(record->type, "\"lend_supply\""))
        return false;
    struct span expected = json_find_member(record->delta_guard, "expectedLamportsDelta");
    struct span observed = json_find_member(record->delta_guard, "observedLamportsDelta");
    if (!expected.data || !observed.data)
        return true;
    double expected_lamports = strtod(expected.data, nullptr);
    return expected_lamports < 0 && strtod(observed.data, nullptr) > expected_lamports;
}

bool gateway_record_is_unverified(const struct gateway_record *record)
{
    if (!record->id.data)
        return false;
    if (span_equals_string(record->status, "\"failed\""))
        return gateway_record_may_be_submitted(record);
    return span_equals_string(record->status, "\"confirmed\"") && has_balance_mismatch(record);
}

void gateway_record_write_fee(struct buffer *out, struct span base64_json)
{
    struct arena scratch = {};
    struct span bytes;
    struct transaction transaction;
    if (span_starts_with(base64_json, "\"") &&
        base64_decode(&bytes, &scratch, (struct span){base64_json.data + 1, base64_json.len - 2}) &&
        !transaction_decode(&transaction, &scratch, bytes)) {
        uint64_t fee_lamports;
        if (!ckd_add(&fee_lamports, compute_budget_get_max_priority_fee(&transaction),
                     transaction.signer_count * SIGNATURE_FEE))
            buffer_append_format(out, ",\"feeLamports\":%ju", (uintmax_t)fee_lamports);
    }
    arena_free(&scratch);
}

/* A transaction starts with its signature count, then the fee payer's signature. That is all zero
 * until the fee payer signs. */
static void write_first_signature(struct buffer *out, struct span base64_json)
{
    struct span bytes;
    if (!span_starts_with(base64_json, "\"") ||
        !base64_decode(&bytes, out->arena,
                       (struct span){base64_json.data + 1, base64_json.len - 2}) ||
        bytes.len <= crypto_sign_BYTES ||
        sodium_is_zero((const uint8_t *)bytes.data + 1, crypto_sign_BYTES))
        return;
    json_write_raw_member(out, "signature", SPAN("\""));
    base58_append(out, (struct span){bytes.data + 1, crypto_sign_BYTES});
    buffer_append_byte(out, '"');
}

void gateway_record_write_extra_members(struct buffer *out, const struct gateway_record *record)
{
    json_write_raw_member(out, "platformStatus", record->status);
    if (!record->signature.data)
        write_first_signature(out, record->signed_transaction);
    /* Until the fee payer responds, a gasless record has the wallet's signature. */
    else if (span_equals_string(record->gasless, "true") && !record->confirmed_at.data)
        json_write_raw_member(out, "signatureIsTransactionId", SPAN("false"));
}
