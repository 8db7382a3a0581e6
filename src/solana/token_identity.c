#include "solana/token_identity.h"
#include "base/string.h"
#include "solana/address.h"
#include "solana/byte_reader.h"
#include "solana/confusable.h"
#include "solana/token.h"
#include "solana/token_extension.h"

enum { MAX_NAME_BYTES = 64, MAX_SYMBOL_BYTES = 32, MAX_COMPARED_BYTES = 1024 };
enum { METAPLEX_METADATA_KEY = 4 };

#define METAPLEX_PROGRAM "metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s"

/* `cluster` is nullptr for a mint that every cluster has. */
static const struct canonical_mint {
    const char *address, *cluster, *symbol, *name;
} canonical_mints[] = {
    {"So11111111111111111111111111111111111111112", nullptr, "SOL", "Wrapped SOL"},
    {"9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP", nullptr, "SOL", "Wrapped SOL"},
    {"EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", "mainnet", "USDC", "USD Coin"},
    {"4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU", "devnet", "USDC", "USD Coin"},
    {"Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB", "mainnet", "USDT", "Tether USD"},
    {"2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo", "mainnet", "PYUSD", "PayPal USD"},
    {"CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM", "devnet", "PYUSD", "PayPal USD"},
    {"2u1tszSeqZ3qBWF3uNGPFc8TzMk2tdiwknnRMWGWjGWH", "mainnet", "USDG", "Global Dollar"},
    {"4F6PM96JJxngmHnZLBh9n58RH4aTVNWvDs2nuwrT5BP7", "devnet", "USDG", "Global Dollar"},
    {"HzwqbKZw8HxMN6bF2yFZNrht3c2iXXzpKcFu7uBEDKtr", "mainnet", "EURC", "Euro Coin"},
    {"HzwqbKZw8HxMN6bF2yFZNrht3c2iXXzpKcFu7uBEDKtr", "devnet", "EURC", "Euro Coin"},
    {"J1toso1uCk3RLmjorhTtrVwY9HJ7X8V9yYac6Y7kGCPn", "mainnet", "JitoSOL", "Jito Staked SOL"},
    {"mSoLzYCxHdYgdzU16g5QSh3i5K3z3KZK7ytfqcJm7So", "mainnet", "mSOL", "Marinade staked SOL"},
};

/* Untrusted bytes. Both are empty if there is no metadata. */
struct claim {
    struct span name, symbol;
};

static struct pubkey get_metaplex_program()
{
    struct pubkey program = {};
    (void)pubkey_parse(&program, SPAN(METAPLEX_PROGRAM));
    return program;
}

void token_identity_derive_metaplex_address(struct pubkey *out, const struct pubkey *mint)
{
    struct pubkey program = get_metaplex_program();
    struct span seeds[] = {SPAN("metadata"), pubkey_to_span(&program), pubkey_to_span(mint)};
    (void)address_find_pda(out, nullptr, &program, seeds, COUNT(seeds));
}

/* Matches an entry of any cluster if `cluster_name` is nullptr. */
static const struct canonical_mint *find_canonical_mint(const struct pubkey *mint,
                                                        const char *cluster_name)
{
    char address[PUBKEY_STRING_SIZE];
    pubkey_format(address, mint);
    for (size_t i = 0; i < COUNT(canonical_mints); i++) {
        const struct canonical_mint *entry = &canonical_mints[i];
        if (strcmp(entry->address, address) == 0 &&
            (!entry->cluster || !cluster_name || strcmp(entry->cluster, cluster_name) == 0))
            return entry;
    }
    return nullptr;
}

bool token_identity_needs_cluster(const struct pubkey *mint)
{
    const struct canonical_mint *entry = find_canonical_mint(mint, nullptr);
    return entry && entry->cluster;
}

/* A fork has the mints of its parent. */
static const char *get_origin_name(const struct cluster *cluster)
{
    struct pubkey hash;
    return cluster && pubkey_parse(&hash, span_from_string(cluster_get_reported_hash(cluster)))
               ? cluster_from_genesis_hash(&hash).name
               : "";
}

/* Metaplex pads each string with NUL bytes. */
static struct span read_string(struct byte_reader *reader)
{
    struct span text = byte_reader_read(reader, byte_reader_read_le(reader, 4));
    while (text.len && !text.data[text.len - 1])
        text.len--;
    return string_trim(text);
}

/* Both formats have an update authority, the mint, the name and the symbol, in that order. */
static struct claim read_claim(struct span data, const struct pubkey *mint)
{
    struct byte_reader reader = {.remaining = data};
    byte_reader_read_pubkey(&reader);
    const struct pubkey *described_mint = byte_reader_read_pubkey(&reader);
    struct claim claim = {.name = read_string(&reader)};
    claim.symbol = read_string(&reader);
    return !reader.truncated && pubkey_equal(described_mint, mint) ? claim : (struct claim){};
}

static struct claim read_metaplex_claim(struct token_identity_source account,
                                        const struct pubkey *mint)
{
    struct pubkey program = get_metaplex_program();
    bool is_metadata = pubkey_equal(&account.owner, &program) && account.data.len &&
                       *account.data.data == METAPLEX_METADATA_KEY;
    return is_metadata ? read_claim(span_skip(account.data, 1), mint) : (struct claim){};
}

static struct claim read_extension_claim(struct token_identity_source account,
                                         const struct pubkey *address)
{
    struct mint mint;
    return token_decode_mint(&mint, &account.owner, account.data)
               ? read_claim(extension_find(mint.extensions, EXTENSION_TOKEN_METADATA), address)
               : (struct claim){};
}

static bool has_skeleton(struct arena *arena, const char *text, struct span skeleton)
{
    return span_equal(confusable_compute_skeleton(arena, span_from_string(text)), skeleton);
}

/* Returns the symbol of the canonical token whose symbol or name `text` resembles, or nullptr. */
static const char *find_imitated_symbol(struct span text)
{
    struct arena scratch = {};
    struct span skeleton =
        confusable_compute_skeleton(&scratch, string_truncate(text, MAX_COMPARED_BYTES));
    const char *symbol = has_skeleton(&scratch, "wSOL", skeleton) ? "SOL" : nullptr;
    for (size_t i = 0; i < COUNT(canonical_mints) && skeleton.len && !symbol; i++)
        if (has_skeleton(&scratch, canonical_mints[i].symbol, skeleton) ||
            has_skeleton(&scratch, canonical_mints[i].name, skeleton))
            symbol = canonical_mints[i].symbol;
    arena_free(&scratch);
    return symbol;
}

static const char *format_claim(struct arena *arena, struct span text, size_t max_bytes)
{
    return text.len ? string_format_excerpt(arena, text, max_bytes) : nullptr;
}

struct token_identity token_identity_decode(struct arena *arena, const struct cluster *cluster,
                                            const struct pubkey *mint,
                                            struct token_identity_source mint_account,
                                            struct token_identity_source metaplex_account)
{
    const struct canonical_mint *entry = find_canonical_mint(mint, get_origin_name(cluster));
    if (entry)
        return (struct token_identity){
            .name = entry->name, .symbol = entry->symbol, .is_canonical = true};

    struct claim extension = read_extension_claim(mint_account, mint),
                 metaplex = read_metaplex_claim(metaplex_account, mint),
                 claim = extension.name.len || extension.symbol.len ? extension : metaplex;
    struct token_identity identity = {.name = format_claim(arena, claim.name, MAX_NAME_BYTES),
                                      .symbol =
                                          format_claim(arena, claim.symbol, MAX_SYMBOL_BYTES)};
    /* Wallets differ in which of the two they display. */
    struct span texts[] = {extension.symbol, metaplex.symbol, extension.name, metaplex.name};
    for (size_t i = 0; i < COUNT(texts) && !identity.imitated_symbol; i++)
        identity.imitated_symbol = find_imitated_symbol(texts[i]);
    if (identity.imitated_symbol)
        identity.warning = arena_format(
            arena, "This token is not %s: its metadata imitates %s, but its mint is different",
            identity.imitated_symbol, identity.imitated_symbol);
    return identity;
}

cJSON *token_identity_to_json(struct arena *arena, const struct token_identity *identity)
{
    cJSON *object = json_new_object(arena);
    json_add_string(arena, object, "name", identity->name);
    json_add_string(arena, object, "symbol", identity->symbol);
    if (identity->name || identity->symbol)
        json_add_string(arena, object, "identity",
                        identity->is_canonical ? "canonical" : "issuer_claim");
    json_add_string(arena, object, "imitates", identity->imitated_symbol);
    json_add_string(arena, object, "warning", identity->warning);
    return object;
}
