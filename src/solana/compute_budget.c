#include "solana/compute_budget.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"

enum { DEFAULT_UNITS = 200000, BUILTIN_UNITS = 3000 };

unsigned compute_budget_get_setting(const struct transaction *transaction,
                                    const struct compiled_instruction *instruction)
{
    unsigned kind = instruction->data.len ? (uint8_t)instruction->data.data[0] : 0;
    bool valid =
        pubkey_equal(&transaction->keys[instruction->program].key, &compute_budget_program) &&
        kind >= BUDGET_HEAP_SIZE && kind <= BUDGET_DATA_LIMIT &&
        instruction->data.len >= (kind == BUDGET_UNIT_PRICE ? 9 : 5);
    return valid ? kind : 0;
}

static uint64_t get_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

uint64_t compute_budget_get_default_limit(const struct transaction *transaction)
{
    uint64_t limit = 0;
    for (size_t i = 0; i < transaction->instruction_count; i++) {
        const struct pubkey *program = &transaction->keys[transaction->instructions[i].program].key;
        bool is_builtin = pubkey_equal(program, &system_program) ||
                          pubkey_equal(program, &compute_budget_program);
        limit += is_builtin ? BUILTIN_UNITS : DEFAULT_UNITS;
    }
    return limit < MAX_COMPUTE_UNITS ? limit : MAX_COMPUTE_UNITS;
}

struct instruction compute_budget_create_instruction(struct arena *arena, unsigned setting,
                                                     uint64_t value)
{
    struct buffer data = {.arena = arena};
    buffer_append_le(&data, setting, 1);
    buffer_append_le(&data, value, setting == BUDGET_UNIT_PRICE ? 8 : 4);
    return (struct instruction){.program = compute_budget_program, .data = buffer_to_span(&data)};
}

uint64_t compute_budget_get_max_priority_fee(const struct transaction *transaction)
{
    uint64_t price = 0, limit = 0;
    for (size_t i = 0; i < transaction->instruction_count; i++) {
        const struct compiled_instruction *instruction = &transaction->instructions[i];
        unsigned setting = compute_budget_get_setting(transaction, instruction);
        if (setting == BUDGET_UNIT_PRICE)
            price = get_max(price, read_le(instruction->data.data + 1, 8));
        else if (setting == BUDGET_UNIT_LIMIT)
            limit = get_max(limit, read_le(instruction->data.data + 1, 4));
    }
    limit = limit ? limit : compute_budget_get_default_limit(transaction);
    limit = limit < MAX_COMPUTE_UNITS ? limit : MAX_COMPUTE_UNITS;
    unsigned __int128 fee =
        ((unsigned __int128)price * limit + MICRO_LAMPORTS - 1) / MICRO_LAMPORTS;
    fee += transaction->config.priority_fee;
    return fee < UINT64_MAX ? (uint64_t)fee : UINT64_MAX;
}
