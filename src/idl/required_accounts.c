#include "idl/required_accounts.h"
#include "idl/borsh.h"

bool required_accounts_can_be_seed(const struct idl_type *type)
{
    switch (type->kind) {
    case IDL_UNSIGNED:
    case IDL_SIGNED:
    case IDL_PUBKEY:
    case IDL_STRING:
    case IDL_BYTES:
        return true;
    case IDL_VEC:
    case IDL_ARRAY:
        return type->item->kind == IDL_UNSIGNED && type->item->size == 1;
    default:
        return false;
    }
}

static bool is_usable(struct arena *arena, const struct idl_entry *instruction,
                      const struct idl_seed *seed)
{
    struct borsh_part part;
    if (seed->kind != SEED_ARGUMENT)
        return seed->kind != SEED_UNKNOWN;
    return borsh_locate(&part, &(struct call){.arena = arena}, instruction->type, (struct span){},
                        seed->path, "") &&
           required_accounts_can_be_seed(part.type);
}

bool required_accounts_can_derive(struct arena *arena, const struct idl_entry *instruction,
                                  const struct idl_instruction_account *account_spec,
                                  const bool *known)
{
    for (size_t i = 0; i < account_spec->relation_count; i++)
        if (account_spec->relations[i].account &&
            known[account_spec->relations[i].account - instruction->accounts])
            return true;
    size_t count = account_spec->seed_count + (account_spec->program != nullptr);
    for (size_t i = 0; i < count; i++)
        if (account_spec->seeds[i].account &&
            !known[account_spec->seeds[i].account - instruction->accounts])
            return false;
    for (size_t i = 0; i < count; i++)
        if (!is_usable(arena, instruction, &account_spec->seeds[i]))
            return false;
    return account_spec->is_pda;
}

bool required_accounts_has_derivation(struct arena *arena, const struct idl_entry *instruction,
                                      const struct idl_instruction_account *account_spec)
{
    bool known[IDL_MAX_ACCOUNTS];
    memset(known, true, sizeof known);
    known[account_spec - instruction->accounts] = false;
    return required_accounts_can_derive(arena, instruction, account_spec, known);
}

/* Adds to `is_resolved` every account that can be derived from it, transitively. */
static void propagate_derivations(bool *is_resolved, struct arena *arena,
                                  const struct idl_entry *instruction, const bool *has_derivation)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < instruction->account_count; i++)
            if (!is_resolved[i] && has_derivation[i])
                changed |= is_resolved[i] = required_accounts_can_derive(
                    arena, instruction, &instruction->accounts[i], is_resolved);
    }
}

void required_accounts_compute(bool *required, struct arena *arena,
                               const struct idl_entry *instruction, const bool *known,
                               const bool *omitted)
{
    const struct idl_instruction_account *account_specs = instruction->accounts;
    bool is_resolved[IDL_MAX_ACCOUNTS], has_derivation[IDL_MAX_ACCOUNTS],
        is_chosen[IDL_MAX_ACCOUNTS] = {};
    for (size_t i = 0; i < instruction->account_count; i++) {
        has_derivation[i] =
            !omitted[i] && required_accounts_has_derivation(arena, instruction, &account_specs[i]);
        required[i] |= !known[i] && !has_derivation[i] && !account_specs[i].is_optional;
        is_resolved[i] = known[i] || required[i];
    }
    /* Prefer an account with no relations, because other addresses can often be read from it. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < instruction->account_count; i++) {
            if (is_resolved[i] || account_specs[i].is_optional ||
                (!pass && account_specs[i].relation_count))
                continue;
            propagate_derivations(is_resolved, arena, instruction, has_derivation);
            required[i] = is_chosen[i] = !is_resolved[i];
            is_resolved[i] = true;
        }
    /* Drop each chosen account that can be derived from later choices. */
    for (size_t i = 0; i < instruction->account_count; i++) {
        if (!is_chosen[i])
            continue;
        for (size_t other = 0; other < instruction->account_count; other++)
            is_resolved[other] = known[other] || (required[other] && other != i);
        propagate_derivations(is_resolved, arena, instruction, has_derivation);
        required[i] = !is_resolved[i];
    }
}
