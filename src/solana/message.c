#include "solana/message.h"

/* In the order in which a message lists them. */
enum key_class { WRITABLE_SIGNER, READONLY_SIGNER, WRITABLE, READONLY, CLASS_COUNT };
/* A table costs 34 bytes, and saves 31 for each key that it loads. */
enum { MIN_KEYS_PER_TABLE = 2, V0_PREFIX = 0x80 };

/* Where each key of a compiled transaction is in the serialized one. */
struct key_layout {
    const struct lookup_table *table[TRANSACTION_MAX_KEYS]; /* nullptr for a static key */
    uint8_t index[TRANSACTION_MAX_KEYS];
    const struct lookup_table *used_tables[TRANSACTION_MAX_KEYS];
    size_t used_table_count;
};

static size_t find_key_index(const struct account_meta *keys, size_t count,
                             const struct pubkey *key)
{
    size_t index = 0;
    while (index < count && !pubkey_equal(&keys[index].key, key))
        index++;
    return index;
}

static bool add_key(struct account_meta *keys, size_t *count, struct account_meta meta)
{
    size_t index = find_key_index(keys, *count, &meta.key);
    if (index == TRANSACTION_MAX_KEYS)
        return false;
    if (index == *count)
        keys[(*count)++] = meta;
    keys[index].is_signer |= meta.is_signer;
    keys[index].is_writable |= meta.is_writable;
    return true;
}

static enum key_class get_key_class(const struct account_meta *meta)
{
    if (meta->is_signer)
        return meta->is_writable ? WRITABLE_SIGNER : READONLY_SIGNER;
    return meta->is_writable ? WRITABLE : READONLY;
}

static struct compiled_instruction compile_instruction(struct arena *arena,
                                                       const struct transaction *transaction,
                                                       const struct instruction *instruction)
{
    const struct account_meta *keys = transaction->keys;
    char *indexes = ARENA_NEW(arena, char, instruction->account_count);
    for (size_t i = 0; i < instruction->account_count; i++)
        indexes[i] =
            (char)find_key_index(keys, transaction->key_count, &instruction->accounts[i].key);
    return (struct compiled_instruction){
        (uint8_t)find_key_index(keys, transaction->key_count, &instruction->program),
        {indexes, instruction->account_count},
        instruction->data};
}

const char *message_compile(struct transaction *out, struct arena *arena,
                            const struct pubkey *payer, const struct instruction *instructions,
                            size_t count)
{
    struct account_meta keys[TRANSACTION_MAX_KEYS] = {{*payer, true, true}};
    size_t key_count = 1;
    for (const struct instruction *next = instructions; next != instructions + count; next++) {
        if (pubkey_equal(&next->program, payer))
            return "cannot call its own fee payer as a program";
        bool is_added = add_key(keys, &key_count, (struct account_meta){.key = next->program});
        for (size_t i = 0; is_added && i < next->account_count; i++)
            is_added = add_key(keys, &key_count, next->accounts[i]);
        if (!is_added)
            return "has over 256 accounts";
    }
    *out =
        (struct transaction){.version = TRANSACTION_LEGACY,
                             .keys = ARENA_NEW(arena, struct account_meta, key_count),
                             .static_count = key_count,
                             .instructions = ARENA_NEW(arena, struct compiled_instruction, count),
                             .instruction_count = count};
    for (enum key_class kind = 0; kind < CLASS_COUNT; kind++)
        for (size_t i = 0; i < key_count; i++)
            if (get_key_class(&keys[i]) == kind) {
                out->keys[out->key_count++] = keys[i];
                out->signer_count += keys[i].is_signer;
            }
    for (size_t i = 0; i < count; i++)
        out->instructions[i] = compile_instruction(arena, out, &instructions[i]);
    return nullptr;
}

static size_t find_entry_index(const struct lookup_table *table, const struct pubkey *key)
{
    size_t index = 0;
    while (index < table->entry_count && !pubkey_equal(&table->entries[index], key))
        index++;
    return index;
}

/* Assigns keys to tables, taking first the table that has the most unassigned keys. Signers and
 * invoked programs must be static. */
static void assign_tables(struct key_layout *layout, const struct transaction *compiled,
                          struct lookup_tables tables)
{
    bool is_assigned[TRANSACTION_MAX_KEYS] = {};
    for (size_t i = 0; i < compiled->instruction_count; i++)
        is_assigned[compiled->instructions[i].program] = true;
    while (true) {
        const struct lookup_table *best = nullptr;
        size_t best_count = MIN_KEYS_PER_TABLE - 1;
        for (size_t k = 0; k < tables.count; k++) {
            const struct lookup_table *table = &tables.items[k];
            size_t match_count = 0;
            for (size_t i = compiled->signer_count; i < compiled->key_count; i++)
                match_count += !is_assigned[i] &&
                               find_entry_index(table, &compiled->keys[i].key) < table->entry_count;
            if (match_count > best_count) {
                best = table;
                best_count = match_count;
            }
        }
        if (!best)
            return;
        layout->used_tables[layout->used_table_count++] = best;
        for (size_t i = compiled->signer_count; i < compiled->key_count; i++)
            if (!is_assigned[i] &&
                find_entry_index(best, &compiled->keys[i].key) < best->entry_count) {
                is_assigned[i] = true;
                layout->table[i] = best;
            }
    }
}

/* Numbers the keys as the runtime does: static, then loaded writable, then loaded read-only. */
static void assign_indexes(struct key_layout *layout, const struct transaction *compiled)
{
    uint8_t next_index = 0;
    for (size_t i = 0; i < compiled->key_count; i++)
        if (!layout->table[i])
            layout->index[i] = next_index++;
    for (enum key_class kind = WRITABLE; kind <= READONLY; kind++)
        for (size_t k = 0; k < layout->used_table_count; k++)
            for (size_t i = 0; i < compiled->key_count; i++)
                if (layout->table[i] == layout->used_tables[k] &&
                    get_key_class(&compiled->keys[i]) == kind)
                    layout->index[i] = next_index++;
}

static void append_compact_u16(struct buffer *out, size_t count)
{
    for (; count >= 0x80; count >>= 7)
        buffer_append_byte(out, (char)(count | 0x80));
    buffer_append_byte(out, (char)count);
}

static size_t count_keys(const struct transaction *compiled, const struct key_layout *layout,
                         const struct lookup_table *table, enum key_class kind)
{
    size_t count = 0;
    for (size_t i = 0; i < compiled->key_count; i++)
        count += layout->table[i] == table && get_key_class(&compiled->keys[i]) == kind;
    return count;
}

static void append_static_keys(struct buffer *out, const struct transaction *compiled,
                               const struct key_layout *layout)
{
    size_t readonly_count = count_keys(compiled, layout, nullptr, READONLY);
    buffer_append_byte(out, (char)compiled->signer_count);
    buffer_append_byte(out, (char)count_keys(compiled, layout, nullptr, READONLY_SIGNER));
    buffer_append_byte(out, (char)readonly_count);
    append_compact_u16(out, compiled->signer_count + readonly_count +
                                count_keys(compiled, layout, nullptr, WRITABLE));
    for (size_t i = 0; i < compiled->key_count; i++)
        if (!layout->table[i])
            buffer_append(out, pubkey_to_span(&compiled->keys[i].key));
}

static void append_instruction(struct buffer *out, const struct key_layout *layout,
                               const struct compiled_instruction *instruction)
{
    buffer_append_byte(out, (char)layout->index[instruction->program]);
    append_compact_u16(out, instruction->accounts.len);
    for (size_t i = 0; i < instruction->accounts.len; i++)
        buffer_append_byte(out, (char)layout->index[(uint8_t)instruction->accounts.data[i]]);
    append_compact_u16(out, instruction->data.len);
    buffer_append(out, instruction->data);
}

static void append_lookup(struct buffer *out, const struct transaction *compiled,
                          const struct key_layout *layout, const struct lookup_table *table)
{
    buffer_append(out, pubkey_to_span(&table->address));
    for (enum key_class kind = WRITABLE; kind <= READONLY; kind++) {
        append_compact_u16(out, count_keys(compiled, layout, table, kind));
        for (size_t i = 0; i < compiled->key_count; i++)
            if (layout->table[i] == table && get_key_class(&compiled->keys[i]) == kind)
                buffer_append_byte(out, (char)find_entry_index(table, &compiled->keys[i].key));
    }
}

const char *message_serialize(struct span *serialized, struct arena *arena,
                              const struct transaction *compiled, const struct pubkey *blockhash,
                              struct lookup_tables tables)
{
    struct key_layout layout = {};
    assign_tables(&layout, compiled, tables);
    assign_indexes(&layout, compiled);

    struct buffer out = {.arena = arena};
    append_compact_u16(&out, compiled->signer_count);
    for (size_t i = 0; i < compiled->signer_count; i++)
        buffer_append(&out, (struct span){(char[SIGNATURE_BYTES]){}, SIGNATURE_BYTES});
    if (tables.count)
        buffer_append_byte(&out, (char)V0_PREFIX);
    append_static_keys(&out, compiled, &layout);
    buffer_append(&out, pubkey_to_span(blockhash));
    append_compact_u16(&out, compiled->instruction_count);
    for (size_t i = 0; i < compiled->instruction_count; i++)
        append_instruction(&out, &layout, &compiled->instructions[i]);
    if (tables.count)
        append_compact_u16(&out, layout.used_table_count);
    for (size_t i = 0; i < layout.used_table_count; i++)
        append_lookup(&out, compiled, &layout, layout.used_tables[i]);
    *serialized = buffer_to_span(&out);
    return out.len > TRANSACTION_MAX_BYTES
               ? arena_format(arena, "exceeds the limit of %d bytes: its size is %zu",
                              TRANSACTION_MAX_BYTES, out.len)
               : nullptr;
}

const char *message_build(struct span *serialized, struct arena *arena, const struct pubkey *payer,
                          const struct pubkey *blockhash, const struct instruction *instructions,
                          size_t count)
{
    struct transaction compiled;
    const char *error_message = message_compile(&compiled, arena, payer, instructions, count);
    return error_message ? error_message
                         : message_serialize(serialized, arena, &compiled, blockhash,
                                             (struct lookup_tables){});
}
