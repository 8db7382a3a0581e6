/* The IDL or Web3MCP config that a proposal was built from, and its unverified publisher metadata.
 *
 * An origin is stored as {source, instruction, name, args, accounts, errors, claims, fingerprint?}.
 * `name`, `args` and `accounts` are as annotator_decode_instruction returns them. */
#pragma once
#include "proposal/proposal.h"
#include "proposal/record.h"
#include "solana/transaction.h"

/* Returns the stored form of `origin`, which describes the instruction at index `instruction`. */
cJSON *origin_to_json(struct arena *arena, const struct proposal_origin *origin,
                      size_t instruction);
/* Returns the origin of `proposal` if it describes index `instruction`, otherwise nullptr. */
const cJSON *origin_find(const struct proposal *proposal, size_t instruction);
/* Returns a title such as "Web3MCP config". */
const char *origin_get_title(const cJSON *origin);

/* Fails `call` if the program or its metadata has changed since `proposal` was created. */
[[nodiscard]] bool origin_verify_fingerprint(struct call *call, const struct proposal *proposal);

struct described_error {
    const char *message;
    const char *name, *publisher_error; /* the publisher's; each may be nullptr */
};
/* Formats `err` as transaction_error_read does. If `logs` is complete, adds the publisher's name
 * for the error. */
struct described_error origin_describe_error(struct call *call, const struct proposal *proposal,
                                             const struct transaction *transaction,
                                             const cJSON *err, const cJSON *logs);

/* Appends {label, text} to a list of claims or facts, unless `text` is nullptr. */
void push_labelled_text(struct arena *arena, cJSON *list, const char *label, const char *text);
