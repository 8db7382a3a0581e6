#include "idl/proposal_draft.h"
#include "base/encoding.h"
#include <sodium.h>

struct one_time_key proposal_draft_generate_key(struct arena *arena)
{
    struct pubkey address;
    unsigned char secret_key[crypto_sign_SECRETKEYBYTES];
    crypto_sign_keypair(address.bytes, secret_key);
    /* A secret key starts with its seed. */
    const char *seed = hex_encode(arena, (struct span){(char *)secret_key, crypto_sign_SEEDBYTES});
    sodium_memzero(secret_key, sizeof secret_key);
    return (struct one_time_key){pubkey_to_string(arena, &address), seed};
}

struct proposal_draft proposal_draft_create(struct arena *arena,
                                            const struct instruction *instruction,
                                            const struct proposal_origin *origin)
{
    struct instruction *instructions = ARENA_NEW(arena, struct instruction, 1);
    *instructions = *instruction;
    const char **account_names = ARENA_NEW(arena, const char *, origin->account_name_count);
    for (size_t i = 0; i < origin->account_name_count; i++)
        account_names[i] = arena_copy_string(arena, origin->account_names[i]);
    struct proposal_origin *copy = ARENA_NEW(arena, struct proposal_origin, 1);
    *copy = (struct proposal_origin){
        .source = origin->source,
        .name = arena_copy_string(arena, origin->name),
        .arguments = json_copy(arena, origin->arguments),
        .account_names = account_names,
        .account_name_count = origin->account_name_count,
        .errors = origin->errors ? json_copy(arena, origin->errors) : nullptr,
        .claims = json_copy(arena, origin->claims),
        .fingerprint = arena_copy_string(arena, origin->fingerprint),
    };
    return (struct proposal_draft){
        .instructions = instructions, .instruction_count = 1, .origin = copy};
}
