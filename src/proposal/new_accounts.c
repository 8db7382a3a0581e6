#include "proposal/new_accounts.h"
#include "base/encoding.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include "solana/token.h"
#include "solana/token_extension.h"
#include <sodium.h>

enum { NONCE_BYTES = 80, NONCE_STATE_OFFSET = 4 };
enum { TRANSFER_FEE_EXTENSION = 1, GROUP_MEMBER_EXTENSION = 23 };

static bool is_key(const struct pubkey *authority, const struct pubkey *key)
{
    return authority && pubkey_equal(authority, key);
}

static bool has_key_at(struct span data, size_t offset, const struct pubkey *key)
{
    return data.len >= offset + PUBKEY_BYTES && is_key(pubkey_from_bytes(data.data + offset), key);
}

/* An extension's authority is its first field. A transfer fee has two, and a group member none. */
static bool is_extension_authority(struct span extensions, const struct pubkey *key)
{
    unsigned type;
    for (struct span value; extension_next(&type, &value, &extensions);)
        if ((type != GROUP_MEMBER_EXTENSION && has_key_at(value, 0, key)) ||
            (type == TRANSFER_FEE_EXTENSION && has_key_at(value, PUBKEY_BYTES, key)))
            return true;
    return false;
}

/* In the data of a program that is not built in, an authority looks like any other reference. */
static bool is_authority(const struct account *account, const struct pubkey *key)
{
    struct token_account token;
    struct mint mint;
    if (token_decode_account(&token, &account->owner, account->data))
        return is_key(token.owner, key) || is_key(token.delegate, key) ||
               is_key(token.close_authority, key);
    if (token_decode_mint(&mint, &account->owner, account->data))
        return is_key(mint.authority, key) || is_key(mint.freeze_authority, key) ||
               is_extension_authority(mint.extensions, key);
    return program_get_name(&account->owner) && account->data.len &&
           memmem(account->data.data, account->data.len, key, PUBKEY_BYTES);
}

/* A key controls its own account while that is a wallet, or is uninitialized. */
static bool is_controlled_by_own_key(const struct account *account)
{
    struct span data = account->data;
    if (pubkey_equal(&account->owner, &system_program))
        return data.len != NONCE_BYTES || !read_le(data.data + NONCE_STATE_OFFSET, 4);
    return program_get_name(&account->owner) &&
           sodium_is_zero((const unsigned char *)data.data, data.len);
}

static bool check_key(struct call *call, const struct simulation *simulation,
                      const struct pubkey *key)
{
    const char *address = pubkey_to_string(call->arena, key);
    size_t creation_count = 0;
    for (size_t k = 0; k < simulation->part_count; k++)
        for (size_t i = 0; i < simulation->runs[k].change_count; i++) {
            const struct account *account = &simulation->runs[k].changes[i].after;
            bool is_own_account = account->exists && pubkey_equal(&account->address, key);
            creation_count += is_own_account;
            if (is_authority(account, key) || (is_own_account && is_controlled_by_own_key(account)))
                return call_fail(call, ERROR_INVALID,
                                 "The one-time key %s is erased after signing, but would control "
                                 "account %s afterwards. Initialize that account with another "
                                 "authority",
                                 address, pubkey_to_string(call->arena, &account->address));
        }
    return creation_count == 1 ||
           call_fail(call, ERROR_INVALID,
                     "Exactly one transaction must create the account of the one-time key %s, but "
                     "%zu do",
                     address, creation_count);
}

bool new_accounts_check(struct call *call, const struct proposal *proposal,
                        const struct simulation *simulation)
{
    JSON_FOR_EACH (seed, proposal->new_account_seeds) {
        struct pubkey key;
        if (!pubkey_parse_argument(&key, call, "newAccounts", span_from_string(seed->string)) ||
            !check_key(call, simulation, &key))
            return false;
    }
    return true;
}

void new_accounts_sign(char *bytes, struct arena *arena, const struct transaction *transaction,
                       const struct proposal *proposal)
{
    for (size_t i = 1; i < transaction->signer_count; i++) {
        const char *hex = json_get_string(proposal->new_account_seeds,
                                          pubkey_to_string(arena, &transaction->keys[i].key));
        struct span seed;
        if (!hex || !hex_decode(&seed, arena, span_from_string(hex)) ||
            seed.len != crypto_sign_SEEDBYTES)
            continue;
        unsigned char public_key[crypto_sign_PUBLICKEYBYTES],
            secret_key[crypto_sign_SECRETKEYBYTES];
        char *signature = bytes + ((const char *)&transaction->signatures[i] - bytes);
        crypto_sign_seed_keypair(public_key, secret_key, (const unsigned char *)seed.data);
        crypto_sign_detached((unsigned char *)signature, nullptr,
                             (const unsigned char *)transaction->message.data,
                             transaction->message.len, secret_key);
        sodium_memzero(secret_key, sizeof secret_key);
    }
}
