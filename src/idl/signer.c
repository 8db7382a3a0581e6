#include "idl/signer.h"
#include "solana/programs.h"
#include <ctype.h>
#include <strings.h>

/* What the last word of an account's name implies. */
enum name_kind {
    NAME_UNKNOWN,
    NAME_PARTY, /* usually a wallet, but programs also give such names to data accounts */
    NAME_WALLET,
};

/* Whether the last word of `name`, in snake_case or camelCase, is one of `words`. */
static bool ends_with_word(const char *name, const char *const *words)
{
    for (size_t name_length = strlen(name); *words; words++) {
        if (strlen(*words) > name_length)
            continue;
        const char *word = name + name_length - strlen(*words);
        if (strcasecmp(word, *words) == 0 &&
            (word == name || word[-1] == '_' || isupper((unsigned char)*word)))
            return true;
    }
    return false;
}

static enum name_kind classify_name(const struct idl_instruction_account *account_spec)
{
    static const char *const wallets[] = {"payer", "funder", "authority", "owner", nullptr};
    static const char *const parties[] = {"user",   "signer",      "wallet",    "admin", "creator",
                                          "sender", "buyer",       "seller",    "maker", "taker",
                                          "player", "initializer", "depositor", nullptr};
    const char *name = account_spec->name + account_spec->group_len;
    if (strncmp(name, "new", 3) == 0)
        return NAME_UNKNOWN;
    return strcmp(name, "signer") == 0 || ends_with_word(name, wallets) ? NAME_WALLET
           : ends_with_word(name, parties)                              ? NAME_PARTY
                                                                        : NAME_UNKNOWN;
}

static bool is_system_program(const struct idl_instruction_account *account_spec)
{
    return account_spec->address
               ? pubkey_equal(account_spec->address, &system_program)
               : ends_with_word(
                     account_spec->name + account_spec->group_len,
                     (const char *const[]){"system_program", "systemProgram", "system", nullptr});
}

bool signer_is_wallet(const struct idl_entry *instruction,
                      const struct idl_instruction_account *account_spec)
{
    if (!account_spec->is_signer || !account_spec->is_writable)
        return account_spec->is_signer;
    bool has_other_signer = false, has_other_payer = false, can_create_accounts = false;
    for (size_t i = 0; i < instruction->account_count; i++) {
        const struct idl_instruction_account *other = &instruction->accounts[i];
        can_create_accounts |= is_system_program(other);
        if (other == account_spec || !other->is_signer)
            continue;
        has_other_signer = true;
        has_other_payer |= other->is_writable && classify_name(other) != NAME_UNKNOWN;
    }
    /* Creating an account takes a second signer, which pays its rent. A party whose address is
     * stored in another account, such as an admin, already exists. */
    enum name_kind kind = classify_name(account_spec);
    bool may_be_new = has_other_payer && can_create_accounts && !account_spec->relation_count;
    return !has_other_signer || kind == NAME_WALLET || (kind == NAME_PARTY && !may_be_new);
}
