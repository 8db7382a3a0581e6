#include "base/os/clock.h"
#include "base/string.h"
#include "cli/command.h"
#include "cli/keypair.h"
#include "cli/review_text.h"
#include "core/log.h"
#include "core/trace_context.h"
#include "proposal/confirmation.h"
#include "proposal/review.h"
#include "proposal/signing.h"
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

enum {
    STEP_TIMEOUT_MS = 30000,
    POLL_INTERVAL_MS = 500,
    POLL_TIMEOUT_MS = 5 * 60 * 1000,
    MAX_RESPONSE_BYTES = 64
};

/* Each step has its own deadline, because a prompt can wait indefinitely. */
static struct call *reset_deadline(struct call *call)
{
    call->deadline_ms = clock_get_monotonic_ms() + STEP_TIMEOUT_MS;
    return call;
}

static bool prompt_for_word(const char *question, const char *word)
{
    char response[MAX_RESPONSE_BYTES] = "";
    /* Discard input that was typed or pasted before the prompt was displayed. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    printf("\n%s Type %s to do so: ", question, word);
    fflush(stdout);
    return fgets(response, sizeof response, stdin) &&
           span_equals_string(string_trim(span_from_string(response)), word);
}

static bool prompt_confirmation(struct call *call, const cJSON *review)
{
    fputs(review_format_text(call->arena, review), stdout);
    if (!json_get_boolean(review, "signable")) {
        const char *denial_reason = json_get_string(review, "obstacle");
        return call_fail(call, ERROR_INVALID, "It cannot be signed. %s",
                         denial_reason ? denial_reason : "It is no longer pending");
    }
    int warning_count = cJSON_GetArraySize(json_get(review, "warnings"));
    const char *warning_question = arena_format(call->arena, "Accept the risk of %d warning%s?",
                                                warning_count, warning_count == 1 ? "" : "s");
    const char *question =
        arena_format(call->arena, "Sign and send this on %s?", json_get_string(review, "cluster"));
    return ((!warning_count || prompt_for_word(warning_question, "accept")) &&
            prompt_for_word(question, "yes")) ||
           call_fail(call, ERROR_INVALID, "Nothing was signed; the proposal stays as it was");
}

/* Sets `transactions` once the user has agreed to what the transaction does now. Its blockhash is
 * always fetched after the last prompt. A busy account differs in every simulation, so after the
 * second prompt only a difference in the warnings prompts again. */
static bool confirm_transaction(struct transaction_list *transactions, struct call *call,
                                struct proposal *proposal)
{
    const cJSON *displayed_review = review_create(reset_deadline(call), proposal);
    for (const char *digest = "outlook"; prompt_confirmation(call, displayed_review);
         digest = "alarmDigest") {
        const cJSON *current_review =
            review_create_for_signing(transactions, reset_deadline(call), proposal);
        if (transactions->count &&
            json_member_equals(current_review, digest, json_get_string(displayed_review, digest)))
            return true;
        puts("\nSomething has changed since that review. The current review:\n");
        displayed_review = current_review;
    }
    return false;
}

static bool sign_proposal(struct call *call, struct proposal *proposal,
                          const struct keypair *keypair)
{
    struct transaction_list transactions;
    if (!proposal_check_pending(proposal, call))
        return false;
    if (!pubkey_equal(&keypair->address, &proposal->signer))
        return call_fail(call, ERROR_INVALID, "That key is %s, but the proposal's signer is %s",
                         pubkey_to_string(call->arena, &keypair->address),
                         pubkey_to_string(call->arena, &proposal->signer));
    if (!confirm_transaction(&transactions, call, proposal))
        return false;
    for (size_t i = 0; i < transactions.count; i++) {
        struct transaction transaction;
        char *bytes = arena_copy(call->arena, transactions.items[i]);
        transactions.items[i].data = bytes;
        const char *error_message =
            transaction_decode(&transaction, call->arena, transactions.items[i]);
        if (error_message)
            return call_fail(call, ERROR_TOOL_ERROR, "The transaction %s", error_message);
        keypair_sign((struct signature *)(bytes + 1), keypair, transaction.message);
    }
    return signing_submit(proposal, reset_deadline(call), transactions);
}

static int poll_status(struct call *call, struct proposal *proposal)
{
    if (!proposal->parts)
        printf("Submitted: %s\n", proposal->signature);
    JSON_FOR_EACH (part, proposal->parts)
        printf("Submitted: %s\n", json_get_string(part, "signature"));
    int64_t deadline_ms = clock_get_monotonic_ms() + POLL_TIMEOUT_MS;
    while (proposal->status == PROPOSAL_SUBMITTED && clock_get_monotonic_ms() < deadline_ms) {
        clock_sleep_ms(POLL_INTERVAL_MS);
        if (!confirmation_poll(proposal, reset_deadline(call)))
            break;
    }
    if (proposal->status == PROPOSAL_SUBMITTED)
        return command_fail(
            "Its outcome is not known yet; call proposal.get before paying again%s%s",
            proposal->error ? ". " : "", proposal->error ? proposal->error : "");
    fputs(review_format_outcome(call->arena, review_create(reset_deadline(call), proposal)),
          stdout);
    return proposal->status == PROPOSAL_CONFIRMED ? EXIT_SUCCESS
                                                  : command_fail("%s", proposal->error);
}

static int run_approve(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct call call = {.arena = arena, .trace_id = trace_resolve_id(arena, nullptr)};
    const char *path = command_get_option(invocation, "keypair");
    if (invocation->argument_count != 1 || !path)
        return command_fail_usage(invocation, "Name one proposal, and the key file that signs it");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return command_fail(
            "approve needs a terminal, as the signer must read the review and confirm it");
    /* Log lines would duplicate this command's output and interrupt the review. */
    if (!log_is_enabled(LOG_DEBUG))
        log_disable();
    struct proposal proposal;
    if (!proposal_load(&proposal, reset_deadline(&call), invocation->arguments[0]))
        return command_fail("%s", call.error.message);
    if (!proposal.id)
        return command_fail("There is no proposal %s in this store; approve needs the SOLUA_STATE "
                            "(or SOLUA_STORE) of the server that created it",
                            invocation->arguments[0]);
    struct keypair keypair;
    const char *error_message = keypair_read(&keypair, path);
    bool submitted = !error_message && sign_proposal(&call, &proposal, &keypair);
    keypair_wipe(&keypair);
    if (error_message)
        return command_fail("Cannot use %s: %s", path, error_message);
    return submitted ? poll_status(&call, &proposal) : command_fail("%s", call.error.message);
}

const struct command command_approve = {
    .name = "approve",
    .usage = "ID --keypair FILE [OPTION...]",
    .summary = "Review a proposal, and sign it with a key file",
    .details =
        "It needs a terminal, and always prompts. It uses the store and the RPC node itself,\n"
        "so the key reaches no server, and none need be running.",
    .options =
        (const struct command_option[]){
            {"keypair", "FILE", "A Solana CLI key file, such as ~/.config/solana/id.json"},
            {},
        },
    .run = run_approve,
};
