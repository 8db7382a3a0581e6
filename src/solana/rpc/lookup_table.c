#include "solana/rpc/lookup_table.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include "solana/rpc/account.h"

enum { TABLE_HEADER_BYTES = 56, TABLE_INITIALIZED = 1, MAX_ENTRIES = 256 };

static bool is_lookup_table(const struct account *account)
{
    return pubkey_equal(&account->owner, &lookup_table_program) &&
           account->data.len >= TABLE_HEADER_BYTES &&
           read_le(account->data.data, 4) == TABLE_INITIALIZED;
}

bool lookup_tables_fetch(struct lookup_tables *out, struct call *call,
                         const struct pubkey *addresses, size_t count)
{
    struct account *accounts = ARENA_NEW(call->arena, struct account, count);
    *out = (struct lookup_tables){ARENA_NEW(call->arena, struct lookup_table, count), count};
    if (!accounts_fetch(accounts, call, addresses, count, nullptr))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!is_lookup_table(&accounts[i]))
            return call_fail(call, ERROR_INVALID,
                             "The transaction's lookup table %s is not on this cluster",
                             pubkey_to_string(call->arena, &addresses[i]));
        struct span entries = span_skip(accounts[i].data, TABLE_HEADER_BYTES);
        size_t entry_count = entries.len / PUBKEY_BYTES;
        out->items[i] =
            (struct lookup_table){addresses[i], pubkey_from_bytes(entries.data),
                                  entry_count < MAX_ENTRIES ? entry_count : MAX_ENTRIES};
    }
    return true;
}

struct pubkey *lookup_table_list_addresses(struct arena *arena,
                                           const struct transaction *transaction)
{
    struct pubkey *addresses = ARENA_NEW(arena, struct pubkey, transaction->lookup_count);
    for (size_t i = 0; i < transaction->lookup_count; i++)
        addresses[i] = *transaction->lookups[i].table;
    return addresses;
}

static const char *load_keys(struct account_meta **next, struct arena *arena,
                             struct lookup_tables tables, const struct pubkey *address,
                             struct span indexes)
{
    const struct lookup_table *table = nullptr;
    for (size_t i = 0; i < tables.count; i++)
        if (pubkey_equal(&tables.items[i].address, address))
            table = &tables.items[i];
    if (!table)
        return arena_format(arena, "uses the unexpected lookup table %s",
                            pubkey_to_string(arena, address));
    for (size_t i = 0; i < indexes.len; i++) {
        size_t index = (uint8_t)indexes.data[i];
        if (index >= table->entry_count)
            return arena_format(arena,
                                "uses the lookup table %s, which has fewer entries than it uses",
                                pubkey_to_string(arena, address));
        (*next)++->key = table->entries[index];
    }
    return nullptr;
}

const char *lookup_table_resolve_keys(struct transaction *transaction, struct arena *arena,
                                      struct lookup_tables tables)
{
    const struct table_lookup *lookups = transaction->lookups;
    struct account_meta *next = transaction->keys + transaction->static_count;
    const char *error_message = nullptr;
    for (size_t i = 0; !error_message && i < transaction->lookup_count; i++)
        error_message = load_keys(&next, arena, tables, lookups[i].table, lookups[i].writable);
    for (size_t i = 0; !error_message && i < transaction->lookup_count; i++)
        error_message = load_keys(&next, arena, tables, lookups[i].table, lookups[i].readonly);
    return error_message;
}

bool lookup_table_fetch_keys(struct call *call, struct transaction *transaction)
{
    struct lookup_tables tables;
    if (!lookup_tables_fetch(&tables, call, lookup_table_list_addresses(call->arena, transaction),
                             transaction->lookup_count))
        return false;
    const char *error_message = lookup_table_resolve_keys(transaction, call->arena, tables);
    return !error_message || call_fail(call, ERROR_INVALID, "The transaction %s", error_message);
}

static bool fill_keys(size_t *next, struct transaction *transaction, const cJSON *list,
                      bool writable)
{
    JSON_FOR_EACH (address, list) {
        struct account_meta *meta = transaction->keys + (*next)++;
        if (*next > transaction->key_count || meta->is_writable != writable ||
            !pubkey_from_json(&meta->key, address))
            return false;
    }
    return true;
}

bool lookup_table_fill_keys(struct transaction *transaction, const cJSON *loaded)
{
    size_t next = transaction->static_count;
    return fill_keys(&next, transaction, json_get(loaded, "writable"), true) &&
           fill_keys(&next, transaction, json_get(loaded, "readonly"), false) &&
           next == transaction->key_count;
}
