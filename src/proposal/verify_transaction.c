#include "proposal/verify_transaction.h"

/* Lighthouse instructions 0 and 1 write to an account at the signer's expense. */
enum { FIRST_ASSERTION = 2, LAST_ASSERTION = 17 };

#define LIGHTHOUSE "L2TExMFKdjpN9kozasaurPirfHy9P8sbXoAN1qA3S95"

static const struct pubkey *get_key(const struct transaction *transaction, uint8_t index)
{
    return &transaction->keys[index].key;
}

static bool is_assertion(const struct transaction *transaction,
                         const struct compiled_instruction *instruction)
{
    char program[PUBKEY_STRING_SIZE];
    unsigned kind = instruction->data.len ? (uint8_t)instruction->data.data[0] : 0;
    return kind >= FIRST_ASSERTION && kind <= LAST_ASSERTION &&
           !strcmp(pubkey_format(program, get_key(transaction, instruction->program)), LIGHTHOUSE);
}

static bool is_same_instruction(const struct transaction *a, size_t index_a,
                                const struct transaction *b, size_t index_b)
{
    const struct compiled_instruction *left = &a->instructions[index_a];
    const struct compiled_instruction *right = &b->instructions[index_b];
    bool same = pubkey_equal(get_key(a, left->program), get_key(b, right->program)) &&
                span_equal(left->data, right->data) && left->accounts.len == right->accounts.len;
    for (size_t i = 0; same && i < left->accounts.len; i++)
        same = pubkey_equal(get_key(a, (uint8_t)left->accounts.data[i]),
                            get_key(b, (uint8_t)right->accounts.data[i]));
    return same;
}

static const char *compare_instructions(struct arena *arena, const struct transaction *reviewed,
                                        const struct transaction *signed_transaction)
{
    size_t matched_count = 0;
    for (size_t i = 0; i < signed_transaction->instruction_count; i++) {
        const struct compiled_instruction *instruction = &signed_transaction->instructions[i];
        if (matched_count < reviewed->instruction_count &&
            is_same_instruction(reviewed, matched_count, signed_transaction, i))
            matched_count++;
        else if (!compute_budget_get_setting(signed_transaction, instruction) &&
                 !is_assertion(signed_transaction, instruction))
            return arena_format(
                arena, "has an instruction that was not reviewed, to program %s",
                pubkey_to_string(arena, get_key(signed_transaction, instruction->program)));
    }
    return matched_count < reviewed->instruction_count ? "lacks an instruction that was reviewed"
                                                       : nullptr;
}

static const char *compare_account_flags(struct arena *arena, const struct transaction *reviewed,
                                         const struct transaction *signed_transaction)
{
    for (size_t i = 0; i < signed_transaction->key_count; i++) {
        struct account_meta actual = signed_transaction->keys[i], expected = {};
        for (size_t j = 0; j < reviewed->key_count; j++)
            if (pubkey_equal(&reviewed->keys[j].key, &actual.key))
                expected = reviewed->keys[j];
        if (actual.is_signer != expected.is_signer || actual.is_writable != expected.is_writable)
            return arena_format(arena, "changes the signer or writable flag of account %s",
                                pubkey_to_string(arena, &actual.key));
    }
    return nullptr;
}

const char *verify_signed_transaction(struct arena *arena, const struct transaction *reviewed,
                                      const struct transaction *signed_transaction)
{
    if (!pubkey_equal(get_key(reviewed, 0), get_key(signed_transaction, 0)))
        return "has another fee payer";
    const char *difference = compare_instructions(arena, reviewed, signed_transaction);
    if (difference || (difference = compare_account_flags(arena, reviewed, signed_transaction)))
        return difference;
    uint64_t fee = compute_budget_get_max_priority_fee(signed_transaction),
             reviewed_fee = compute_budget_get_max_priority_fee(reviewed);
    if (fee > reviewed_fee && fee - reviewed_fee > WALLET_FEE_ALLOWANCE)
        return arena_format(arena, "has a priority fee of up to %ju lamports, above the %ju shown",
                            (uintmax_t)fee, (uintmax_t)reviewed_fee + WALLET_FEE_ALLOWANCE);
    return nullptr;
}
