/* Fuzzes verify_signed_transaction with the input as the wallet's signed transaction. An accepted
 * transaction is verified again by an independent implementation. */
#include "proposal/verify_transaction.h"
#include "solana/message.h"
#include "solana/programs.h"
#include "support/fuzz.h"
#include "json/equal.h"

enum { PAYER = 1, RECIPIENT = 2, BLOCKHASH = 9 };

static struct pubkey create_key(uint8_t byte)
{
    struct pubkey key;
    memset(&key, byte, sizeof key);
    return key;
}

static struct transaction build_reviewed_transaction(struct arena *arena)
{
    struct pubkey blockhash = create_key(BLOCKHASH);
    struct account_meta accounts[] = {{create_key(PAYER), true, true},
                                      {create_key(RECIPIENT), false, true}};
    const struct instruction instructions[] = {{system_program, accounts, 2, SPAN("\2\0\0\0")},
                                               {system_program, accounts + 1, 1, SPAN("\7")}};
    struct span serialized;
    struct transaction reviewed;
    EXPECT(!message_build(&serialized, arena, &accounts[0].key, &blockhash, instructions,
                          COUNT(instructions)));
    EXPECT(!transaction_decode(&reviewed, arena, serialized));
    return reviewed;
}

static bool is_wallet_instruction(struct arena *arena, const struct instruction *instruction)
{
    return pubkey_equal(&instruction->program, &compute_budget_program) ||
           (span_starts_with(span_from_string(pubkey_to_string(arena, &instruction->program)),
                             "L2TExMFKdjpN9koz") &&
            instruction->data.len && (uint8_t)*instruction->data.data > 1);
}

static void assert_equivalent(struct arena *arena, const struct transaction *reviewed,
                              const struct transaction *returned)
{
    size_t matched_count = 0, writable_count = 0;
    for (size_t i = 0; i < returned->instruction_count; i++) {
        struct instruction actual = transaction_get_instruction(arena, returned, i);
        if (is_wallet_instruction(arena, &actual))
            continue;
        EXPECT(matched_count < reviewed->instruction_count);
        struct instruction expected = transaction_get_instruction(arena, reviewed, matched_count++);
        EXPECT(
            json_equal(instruction_to_json(arena, &actual), instruction_to_json(arena, &expected)));
    }
    for (size_t i = 0; i < returned->key_count; i++)
        writable_count += returned->keys[i].is_writable;
    EXPECT(matched_count == reviewed->instruction_count && writable_count == 2 &&
           returned->signer_count == 1);
    EXPECT(compute_budget_get_max_priority_fee(returned) <= WALLET_FEE_ALLOWANCE);
}

void fuzz_run_input(struct call *call, struct span input)
{
    struct transaction returned;
    if (transaction_decode(&returned, call->arena, input) || returned.lookup_count)
        return;
    struct transaction reviewed = build_reviewed_transaction(call->arena);
    const char *difference = verify_signed_transaction(call->arena, &reviewed, &returned);
    if (difference)
        fuzz_assert_printable(difference);
    else
        assert_equivalent(call->arena, &reviewed, &returned);
    EXPECT(!verify_signed_transaction(call->arena, &returned, &returned));
}
