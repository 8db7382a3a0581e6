/* Fuzzes transaction decoding: a decoded transaction must have the same instructions after it is
 * rebuilt. */
#include "solana/transaction.h"
#include "solana/message.h"
#include "support/fuzz.h"
#include "json/equal.h"

static void assert_json_round_trip(struct call *call, const struct instruction *instruction)
{
    struct instruction parsed;
    const cJSON *json = instruction_to_json(call->arena, instruction);
    EXPECT(instruction_from_json(&parsed, call, "instruction", json));
    EXPECT(json_equal(json, instruction_to_json(call->arena, &parsed)));
}

static void assert_same_instruction(const struct instruction *a, const struct instruction *b)
{
    EXPECT(pubkey_equal(&a->program, &b->program) && span_equal(a->data, b->data));
    EXPECT(a->account_count == b->account_count);
    EXPECT(memcmp(a->accounts, b->accounts, a->account_count * sizeof *a->accounts) == 0);
}

void fuzz_run_input(struct call *call, struct span input)
{
    struct arena *arena = call->arena;
    struct transaction decoded, rebuilt;
    const char *error = transaction_decode(&decoded, arena, input);
    if (error) {
        fuzz_assert_printable(error);
        return;
    }
    EXPECT(decoded.keys[0].is_signer && decoded.keys[0].is_writable);
    EXPECT(transaction_find_bad_signature(&decoded) < (int)decoded.signer_count);
    struct instruction *instructions =
        ARENA_NEW(arena, struct instruction, decoded.instruction_count);
    for (size_t i = 0; i < decoded.instruction_count; i++) {
        instructions[i] = transaction_get_instruction(arena, &decoded, i);
        assert_json_round_trip(call, &instructions[i]);
    }

    struct span serialized;
    if (decoded.lookup_count ||
        message_build(&serialized, arena, &decoded.keys[0].key, decoded.blockhash, instructions,
                      decoded.instruction_count))
        return;
    EXPECT(!transaction_decode(&rebuilt, arena, serialized));
    EXPECT(rebuilt.instruction_count == decoded.instruction_count);
    for (size_t i = 0; i < rebuilt.instruction_count; i++) {
        struct instruction rebuilt_instruction = transaction_get_instruction(arena, &rebuilt, i);
        assert_same_instruction(&instructions[i], &rebuilt_instruction);
    }
}
