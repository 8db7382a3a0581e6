#include "proposal/review.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "idl/annotator.h"
#include "idl/native.h"
#include "idl/sanitize.h"
#include "proposal/amount_text.h"
#include "proposal/instruction_warnings.h"
#include "proposal/origin.h"
#include "proposal/receipt.h"
#include "solana/programs.h"
#include "solana/transaction_error.h"
#include "json/write.h"
#include <sodium.h>

enum { MAX_VALUE_BYTES = 8192, MAX_LOG_LINES = 40, MAX_EVENTS = 8 };

static const char *sanitize_for_display(struct arena *arena, const char *text)
{
    return text ? string_format_excerpt(arena, span_from_string(text), MAX_VALUE_BYTES) : nullptr;
}

static cJSON *list_facts(struct arena *arena, const struct proposal *proposal,
                         const struct simulation *simulation)
{
    cJSON *facts = json_new_array(arena);
    const char *cluster = proposal->cluster,
               *caller = sanitize_for_display(arena, proposal->caller);
    if (strcmp(cluster, "mainnet") == 0)
        cluster = "mainnet: real funds";
    else if (span_starts_with(span_from_string(proposal->genesis_hash), CLUSTER_FORK_PREFIX))
        cluster = arena_format(arena, "localnet (a fork of genesis %.8s…)",
                               proposal->genesis_hash + strlen(CLUSTER_FORK_PREFIX));
    else if (strcmp(cluster, "localnet") == 0)
        cluster = arena_format(arena, "localnet (genesis %.8s…)", proposal->genesis_hash);
    push_labelled_text(arena, facts, "Cluster", cluster);
    push_labelled_text(arena, facts, "Asked by",
                       proposal->tool ? arena_format(arena, "%s, through the tool %s", caller,
                                                     sanitize_for_display(arena, proposal->tool))
                                      : caller);
    push_labelled_text(arena, facts, "Signer", pubkey_to_string(arena, &proposal->signer));
    if (proposal->parts)
        push_labelled_text(arena, facts, "Batch",
                           arena_format(arena,
                                        "%d transactions, each of which lands or fails alone",
                                        cJSON_GetArraySize(proposal->parts)));
    JSON_FOR_EACH (address, proposal->lookup_tables)
        push_labelled_text(arena, facts, "Lookup table", address->valuestring);
    JSON_FOR_EACH (address, proposal->new_accounts)
        push_labelled_text(arena, facts, "New account",
                           arena_format(arena,
                                        "%s, signed by a one-time key that solua then erases",
                                        address->valuestring));
    if (simulation->ok)
        push_labelled_text(arena, facts, "Fee",
                           arena_format(arena, "%s; at most %s if your wallet adds a priority fee",
                                        format_sol(arena, simulation->fee),
                                        format_sol(arena, simulation->max_fee)));
    if (transaction_log_is_truncated(simulation->logs))
        push_labelled_text(arena, facts, "Log",
                           "Truncated by the node, so events may be missing, and an error may come "
                           "from an inner program");
    const char *time = clock_to_string(arena, (int64_t)proposal->expires_at);
    if (proposal->status == PROPOSAL_PENDING)
        push_labelled_text(arena, facts, "Expires",
                           arena_format(arena, "%.10s %.5s UTC", time, strchr(time, 'T') + 1));
    return facts;
}

/* Formats `value`. An untrusted string is quoted if it could be misread as several values. */
static const char *format_value(struct arena *arena, const cJSON *value, bool is_trusted)
{
    static const char unquoted_characters[] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+-/=._";
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    bool is_unquoted = *text && (is_trusted || !text[strspn(text, unquoted_characters)]);
    return sanitize_for_display(arena, is_unquoted ? text : json_print(arena, value).data);
}

/* `names` is {name, args, accounts}, or nullptr. `named_by` is nullptr for a built-in program. */
static cJSON *describe_instruction(struct arena *arena, const struct instruction *instruction,
                                   const cJSON *names, const char *named_by)
{
    static const char *const account_flags[2][2] = {{"read", "writable"},
                                                    {"signs", "signs, writable"}};
    const char *(*sanitize)(struct arena *, const char *) =
        named_by ? sanitize_identifier : sanitize_for_display;
    cJSON *out = json_new_object(arena);
    json_add(out, "program", pubkey_to_json(arena, &instruction->program));
    json_add_string(arena, out, "programName", program_get_name(&instruction->program));
    json_add_string(arena, out, "name", sanitize(arena, json_get_string(names, "name")));
    json_add_string(arena, out, "namedBy", names ? named_by : nullptr);
    cJSON *args = json_add(out, "args", json_new_array(arena));
    JSON_FOR_EACH (value, json_get(names, "args")) {
        const char *text = format_value(arena, value, !named_by);
        push_labelled_text(arena, args, sanitize(arena, value->string),
                           program_is_memo(&instruction->program) ? "under Untrusted text" : text);
        /* Only a string from the instruction's data is quoted. */
        if (!program_is_memo(&instruction->program) && strchr(text, '"'))
            json_add_boolean(arena, cJSON_GetArrayItem(args, cJSON_GetArraySize(args) - 1),
                             "untrusted", true);
    }
    if (json_get(names, "extraBytes"))
        push_labelled_text(arena, args, "bytes not decoded",
                           format_value(arena, json_get(names, "extraBytes"), true));
    if (json_get(names, "absentFields"))
        push_labelled_text(arena, args, "absent from the data",
                           format_value(arena, json_get(names, "absentFields"), false));
    json_add_string(arena, out, "data", hex_encode(arena, instruction->data));

    cJSON *accounts = json_add(out, "accounts", json_new_array(arena));
    const cJSON *name = json_get_first_child(json_get(names, "accounts"));
    for (size_t i = 0; i < instruction->account_count; i++, name = name ? name->next : nullptr) {
        const struct account_meta *meta = &instruction->accounts[i];
        cJSON *account = json_push(accounts, json_new_object(arena));
        json_add(account, "pubkey", pubkey_to_json(arena, &meta->key));
        json_add_string(arena, account, "name",
                        name ? sanitize(arena, name->valuestring) : nullptr);
        json_add_string(arena, account, "rights",
                        account_flags[meta->is_signer][meta->is_writable]);
    }
    return out;
}

/* `origin` is the instruction's, or nullptr. `annotator` is nullptr if IDLs cannot be fetched. */
static cJSON *decode_instruction(struct arena *arena, struct instruction instruction,
                                 const cJSON *origin, struct idl_annotator *annotator)
{
    const cJSON *names = native_decode_instruction(arena, &instruction, NAME_STYLE_DISPLAY);
    const char *named_by = nullptr;
    if (!names && (names = origin)) {
        named_by = origin_get_title(names);
    } else if (!names && annotator && !program_get_name(&instruction.program)) {
        names = annotator_decode_instruction(annotator, &instruction);
        named_by = "Anchor IDL";
    }
    return describe_instruction(arena, &instruction, names, named_by);
}

static cJSON *list_instructions(struct call *call, const struct proposal *proposal,
                                const struct simulation *simulation,
                                struct idl_annotator *annotator)
{
    struct arena *arena = call->arena;
    cJSON *list = json_new_array(arena);
    for (size_t i = 0; annotator && i < proposal->instruction_count; i++)
        if (!program_get_name(&proposal->instructions[i].program))
            annotator_add_program(annotator, &proposal->instructions[i].program);
    size_t part_count = simulation->part_count, first = 0;
    const struct proposal_part *parts =
        part_count ? simulation->parts : builder_list_parts(&part_count, arena, proposal);
    for (size_t k = 0; k < part_count; first += parts[k++].proposal.instruction_count) {
        int failed_index =
            simulation->part_count && k == simulation->failed_index
                ? transaction_error_read(arena, json_get(simulation->runs[k].result, "err"),
                                         nullptr, nullptr)
                      .instruction
                : -1;
        /* The order is the signed one, unless an error or the origin refers to an index. */
        struct proposal_part part = parts[k];
        part.preserves_indexes = failed_index >= 0 || proposal->origin;
        size_t count;
        const struct instruction *instructions = builder_list_instructions(&count, arena, &part);
        /* An account's flags apply to the whole transaction, whatever each instruction declares. */
        struct transaction transaction;
        if (message_compile(&transaction, arena, &proposal->signer, instructions, count))
            break;
        for (size_t i = 0; i < count; i++) {
            const cJSON *origin =
                i < part.proposal.instruction_count ? origin_find(proposal, first + i) : nullptr;
            cJSON *item = json_push(
                list, decode_instruction(arena, transaction_get_instruction(arena, &transaction, i),
                                         origin, annotator));
            json_add(item, "index", json_new_unsigned(arena, i));
            if ((int)i == failed_index)
                json_add_boolean(arena, item, "fails", true);
            if (proposal->parts)
                json_add(item, "transaction", json_new_unsigned(arena, k));
        }
    }
    return list;
}

static cJSON *list_claims(struct arena *arena, const struct proposal *proposal,
                          const struct simulation *simulation, const cJSON *events)
{
    cJSON *claims = json_new_array(arena);
    push_labelled_text(arena, claims, "The tool's note", proposal->note);
    for (size_t i = 0; i < proposal->instruction_count; i++)
        if (program_is_memo(&proposal->instructions[i].program))
            push_labelled_text(
                arena, claims, "Memo",
                string_format_excerpt(arena, proposal->instructions[i].data, MAX_VALUE_BYTES));
    JSON_FOR_EACH (claim, json_get(proposal->origin, "claims"))
        json_push(claims, json_copy(arena, claim));
    push_labelled_text(arena, claims, "On the error", simulation->publisher_error);
    size_t count = 0;
    JSON_FOR_EACH (event, events)
        if (count++ < MAX_EVENTS)
            push_labelled_text(
                arena, claims,
                arena_format(arena, "Event %s",
                             sanitize_identifier(arena, json_get_string(event, "name"))),
                sanitize_text(arena, json_print(arena, json_get(event, "data")).data,
                              SANITIZED_TEXT_BYTES));
    return claims;
}

static const char *compute_digest(struct arena *arena, const cJSON *review, bool alarms_only)
{
    struct buffer input = {.arena = arena};
    uint8_t digest[crypto_generichash_BYTES_MIN];
    JSON_FOR_EACH (warning, json_get(review, "warnings"))
        buffer_append_format(&input, "%s %s\n", json_get_string(warning, "account"),
                             json_get_string(warning, "title"));
    JSON_FOR_EACH (change, json_get(review, "changes"))
        if (!alarms_only || json_get_boolean(change, "alarm"))
            buffer_append_format(
                &input, "%s %s %s\n", json_get_string(change, "account"),
                json_get_string(change, "kind"),
                /* Accruing interest is not a change in what the transaction does. */
                json_get_string(change, json_get_boolean(change, "interestBearing")
                                            ? "unscaledAmount"
                                            : "text"));
    crypto_generichash(digest, sizeof digest, (const uint8_t *)buffer_to_span(&input).data,
                       input.len, nullptr, 0);
    return hex_encode(arena, (struct span){(const char *)digest, sizeof digest});
}

static const char *describe_payment(struct arena *arena, const struct proposal *proposal,
                                    const struct receipt *receipt)
{
    switch (proposal->status) {
    case PROPOSAL_SUBMITTED:
        return "It is signed, and may already be paid.";
    case PROPOSAL_CONFIRMED:
        return receipt->summary ? "It was paid, as shown below."
                                : "It was paid. The RPC node did not return the amounts.";
    case PROPOSAL_PARTIAL:
        return "Only the confirmed transactions were paid.";
    case PROPOSAL_FAILED:
        return receipt->summary ? arena_format(arena, "Only the network fee of %s was paid.",
                                               format_sol(arena, receipt->fee))
                                : "No payment was made.";
    default:
        return "Nothing was paid.";
    }
}

/* Adds `outcome`, and the summary of a proposal that is no longer pending. */
static void add_outcome(cJSON *review, struct call *call, const struct proposal *proposal)
{
    static const char *const outcomes[PROPOSAL_STATUS_COUNT][2] = {
        [PROPOSAL_SUBMITTED] = {"Waiting for confirmation",
                                "Do not pay again until it has a final status."},
        [PROPOSAL_CONFIRMED] = {"Confirmed", "There is nothing more to do."},
        [PROPOSAL_FAILED] = {"Failed", "Resolve the cause, then ask for a new proposal."},
        [PROPOSAL_REJECTED] = {"Rejected", "To pay after all, ask for a new proposal."},
        [PROPOSAL_EXPIRED] = {"Expired", "To pay, ask for a new proposal."},
        [PROPOSAL_PARTIAL] = {"Partly confirmed",
                              "Ask for a new proposal with only the payments of the others."}};
    struct arena *arena = call->arena;
    struct receipt receipt =
        proposal->status == PROPOSAL_SUBMITTED
            ? (struct receipt){.summary = json_get(proposal->simulation, "summary")}
            : receipt_fetch(call, proposal);
    cJSON *outcome = json_add(review, "outcome", json_new_object(arena));
    json_add_string(arena, outcome, "title", outcomes[proposal->status][0]);
    json_add_string(arena, outcome, "payment", describe_payment(arena, proposal, &receipt));
    json_add_string(arena, outcome, "nextStep", outcomes[proposal->status][1]);
    json_add(review, "summary",
             receipt.summary ? json_copy(arena, receipt.summary) : json_new_array(arena));
}

static cJSON *add_list_copy(cJSON *review, struct arena *arena, const cJSON *source,
                            const char *name)
{
    const cJSON *list = json_get(source, name);
    return json_add(review, name, list ? json_copy(arena, list) : json_new_array(arena));
}

static cJSON *build_review(struct call *call, const struct proposal *proposal,
                           const struct simulation *simulation, bool signable)
{
    struct arena *arena = call->arena;
    bool pending = proposal->status == PROPOSAL_PENDING;
    cJSON *review = proposal_build_summary(arena, proposal);
    json_add_boolean(arena, review, "signable", signable);
    json_add_string(arena, review, "obstacle",
                    pending && !signable ? sanitize_for_display(arena, call->error.message)
                                         : nullptr);
    if (pending && !signable && call->error.kind != ERROR_INVALID &&
        call->error.kind != ERROR_FORBIDDEN)
        json_add_boolean(arena, review, "unavailable", true);
    json_add_string(arena, review, "caller", sanitize_for_display(arena, proposal->caller));
    json_add(review, "facts", list_facts(arena, proposal, simulation));
    const cJSON *forecast = pending ? simulation->summary : nullptr;
    if (pending)
        add_list_copy(review, arena, forecast, "summary");
    else
        add_outcome(review, call, proposal);
    add_list_copy(review, arena, forecast, "changes");
    struct warning_list warnings = {arena, add_list_copy(review, arena, forecast, "warnings")};

    /* A completed simulation shows that the node is reachable and on the proposal's cluster. */
    struct idl_annotator annotator = {.call = call},
                         *active_annotator = simulation->summary ? &annotator : nullptr;
    json_add(review, "instructions",
             list_instructions(call, proposal, simulation, active_annotator));
    const cJSON *events = simulation->ok && annotator.count
                              ? annotator_decode_events(active_annotator, simulation->logs)
                              : nullptr;
    if (pending && simulation->ok)
        instruction_warnings_check_programs(warnings, proposal, simulation, &annotator);
    annotator_close(&annotator);
    json_add_string(arena, review, "outlook", compute_digest(arena, review, false));
    json_add_string(arena, review, "alarmDigest", compute_digest(arena, review, true));
    json_add(review, "claims", list_claims(arena, proposal, simulation, events));
    json_add(review, "logs", simulation_format_logs(arena, simulation->logs, MAX_LOG_LINES));
    call->error = (struct call_error){};
    return review;
}

cJSON *review_create(struct call *call, const struct proposal *proposal)
{
    struct simulation simulation;
    bool signable = signing_check(&simulation, call, proposal);
    return build_review(call, proposal, &simulation, signable);
}

cJSON *review_create_for_signing(struct transaction_list *unsigned_transactions, struct call *call,
                                 struct proposal *proposal)
{
    struct simulation simulation;
    bool signable = signing_check(&simulation, call, proposal) &&
                    signing_issue(unsigned_transactions, proposal, call, &simulation);
    if (!signable)
        *unsigned_transactions = (struct transaction_list){};
    return build_review(call, proposal, &simulation, signable);
}
