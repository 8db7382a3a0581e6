/* Lists a program's accounts of one type. A filter compares a field's bytes with an encoded value:
 * on the RPC node if the field has a fixed offset, and locally otherwise. */
#include "anchor/anchor.h"
#include "anchor/request.h"
#include "base/base58.h"
#include "idl/borsh.h"
#include "idl/error_path.h"
#include "idl/notes.h"
#include "idl/sanitize.h"
#include "solana/rpc/account.h"
#include "json/write.h"
#include <stdlib.h>

enum {
    DEFAULT_LIMIT = 20,
    MAX_LIMIT = 10000,
    MAX_FILTERS = 16,
    MAX_PAGE_BYTES = 64 << 20,
    /* RPC node limits. */
    MAX_NODE_FILTERS = 4,
    MAX_NODE_FILTER_BYTES = 128,
    MAX_ACCOUNTS_PER_REQUEST = 100,
};

struct filter {
    const char *path;
    struct span bytes;
};

struct account_query {
    struct call *call;
    const struct idl_lookup *lookup;
    const struct idl_entry *entry;
    uint64_t limit, offset;
    struct filter filters[MAX_FILTERS];
    size_t filter_count, node_filter_count;
    struct buffer node_filters;
    bool has_extra_bytes, has_absent_fields; /* in any account on the page */
    bool needs_data; /* of every account, and not only of those on the page */
    struct account *accounts;
    size_t count;
};

static bool read_count(uint64_t *out, struct call *call, const cJSON *request, const char *name,
                       uint64_t min, uint64_t max)
{
    const cJSON *node = json_get(request, name);
    return !node || (json_to_unsigned(out, node) && *out >= min && *out <= max) ||
           call_fail(call, ERROR_INVALID, "%s must be an integer from %ju to %ju", name,
                     (uintmax_t)min, (uintmax_t)max);
}

static void add_rpc_filter(struct account_query *query, bool has_offset, size_t offset,
                           struct span bytes)
{
    struct buffer *out = &query->node_filters;
    if (!has_offset || !bytes.len || bytes.len > MAX_NODE_FILTER_BYTES ||
        query->node_filter_count == MAX_NODE_FILTERS) {
        query->needs_data = true;
        return;
    }
    buffer_append_format(out, "%s{\"memcmp\":{\"offset\":%zu,\"bytes\":\"",
                         query->node_filter_count++ ? "," : "", offset);
    base58_append(out, bytes);
    buffer_append_string(out, "\"}}");
}

/* Returns whether equal values of `type` have equal bytes. Padding and an empty coption are
 * arbitrary. */
static bool is_comparable(const struct idl_type *type)
{
    /* An alias may be an option of itself. */
    for (int depth = 0; depth < BORSH_MAX_DEPTH; depth++)
        if (type->kind == IDL_OPTION || type->kind == IDL_ARRAY)
            type = type->item;
    return type->kind != IDL_STRUCT && type->kind != IDL_COPTION && type->kind != IDL_VEC;
}

static bool add_filter(struct account_query *query, const cJSON *member)
{
    struct call *call = query->call;
    const struct idl_entry *entry = query->entry;
    const char *name =
        arena_format(call->arena, "where.%s", sanitize_name(call->arena, member->string));
    struct buffer bytes = {.arena = call->arena};
    struct borsh_part part;
    if (query->filter_count == MAX_FILTERS)
        return call_fail(call, ERROR_INVALID, "where may have at most %d fields", MAX_FILTERS);
    if (!borsh_locate(&part, call, entry->type, (struct span){}, member->string,
                      sanitize_name(call->arena, entry->name)))
        return false;
    if (!is_comparable(part.type))
        return call_fail(call, ERROR_INVALID,
                         "%s is not a comparable type; use a dotted path to a scalar field", name);
    if (!borsh_encode(&bytes, call, part.type, member, name))
        return false;
    query->filters[query->filter_count++] = (struct filter){member->string, buffer_to_span(&bytes)};
    add_rpc_filter(query, part.has_offset, idl_get_value_offset(entry) + part.offset,
                   buffer_to_span(&bytes));
    return true;
}

static bool is_match(const struct account_query *query, const struct account *account)
{
    const struct idl_entry *entry = query->entry;
    if (!pubkey_equal(&account->owner, &query->lookup->program) ||
        idl_find_account(query->lookup->idl, account->data, nullptr) != entry)
        return false;
    struct call scratch_call = call_create_child(query->call, 0);
    struct borsh_part part;
    for (size_t i = 0; i < query->filter_count; i++)
        if (!borsh_locate(&part, &scratch_call, entry->type,
                          span_skip(account->data, idl_get_value_offset(entry)),
                          query->filters[i].path, "") ||
            !span_equal(part.bytes, query->filters[i].bytes))
            return false;
    return true;
}

static int compare_addresses(const void *a, const void *b)
{
    return memcmp(&((const struct account *)a)->address, &((const struct account *)b)->address,
                  PUBKEY_BYTES);
}

static bool list_accounts(struct account_query *query)
{
    struct call *call = query->call;
    const cJSON *response =
        rpc_call(call, nullptr, "getProgramAccounts",
                 "[\"%s\",{\"encoding\":\"base64\",\"commitment\":\"" RPC_COMMITMENT
                 "\",\"filters\":[%s]%s}]",
                 pubkey_to_string(call->arena, &query->lookup->program),
                 buffer_to_span(&query->node_filters).data,
                 query->needs_data ? "" : ",\"dataSlice\":{\"offset\":0,\"length\":0}");
    if (!cJSON_IsArray(response))
        return response && rpc_fail_malformed_response(call, "getProgramAccounts");
    query->accounts = ARENA_NEW(call->arena, struct account, (size_t)cJSON_GetArraySize(response));
    JSON_FOR_EACH (item, response) {
        struct account *account = &query->accounts[query->count];
        if (!account_from_json(account, call->arena, json_get(item, "account")) ||
            !pubkey_from_json(&account->address, json_get(item, "pubkey")))
            return rpc_fail_malformed_response(call, "getProgramAccounts");
        if (query->filter_count && !call_check_active(call))
            return false;
        query->count += !query->needs_data || is_match(query, account);
    }
    qsort(query->accounts, query->count, sizeof *query->accounts, compare_addresses);
    return true;
}

static bool fetch_page(struct call *call, struct account *page, size_t count)
{
    struct pubkey addresses[MAX_ACCOUNTS_PER_REQUEST];
    for (size_t i = 0; i < count; i++)
        addresses[i] = page[i].address;
    return !count || accounts_fetch(page, call, addresses, count, nullptr);
}

/* Writes a decoding error in the item, so that one malformed account does not fail the page. */
static bool write_item(struct buffer *out, struct account_query *query, const char *root,
                       const struct account *account)
{
    struct call *call = query->call;
    struct span data = span_skip(account->data, idl_get_value_offset(query->entry));
    json_write_comma(out);
    buffer_append_string(out, "{\"address\":\"");
    base58_append(out, pubkey_to_span(&account->address));
    buffer_append_string(out, "\",\"data\":");
    size_t start = out->len;
    bool is_partial;
    if (!borsh_decode_partial(out, &is_partial, call, query->entry->type, &data, root)) {
        if (call->error.kind != ERROR_INVALID)
            return false;
        out->len = start;
        buffer_append_string(out, "null");
        json_write_string_member(out, "error", call->error.message);
        call->error = (struct call_error){};
    } else {
        if (data.len)
            buffer_append_format(out, ",\"extraBytes\":%zu", data.len);
        query->has_extra_bytes |= data.len > 0;
        query->has_absent_fields |= is_partial;
    }
    buffer_append_byte(out, '}');
    return out->len <= MAX_PAGE_BYTES ||
           call_fail(call, ERROR_TOO_LARGE, "The page exceeds 64 MiB; use a smaller limit");
}

static bool write_page(struct buffer *out, struct account_query *query)
{
    struct call *call = query->call;
    size_t first = query->offset < query->count ? query->offset : query->count;
    size_t count = query->limit < query->count - first ? query->limit : query->count - first;
    struct account *page = query->accounts + first;
    if (!query->needs_data && !fetch_page(call, page, count))
        return false;
    buffer_append_byte(out, '{');
    json_write_string_member(out, "programId",
                             pubkey_to_string(call->arena, &query->lookup->program));
    json_write_string_member(out, "account", query->entry->name);
    buffer_append_format(out, ",\"total\":%zu", query->count);
    if (first + count < query->count)
        buffer_append_format(out, ",\"nextOffset\":%zu", first + count);
    buffer_append_string(out, ",\"accounts\":[");
    const char *root = sanitize_name(call->arena, query->entry->name);
    for (size_t i = 0; i < count; i++)
        if ((query->needs_data || is_match(query, &page[i])) &&
            !write_item(out, query, root, &page[i]))
            return false;
    buffer_append_byte(out, ']');
    /* Any match confirms the discriminator. */
    if (!query->count && query->entry->is_discriminator_assumed)
        notes_write_assumed_discriminator(out);
    if (query->has_extra_bytes || query->has_absent_fields)
        json_write_string_member(out, "note",
                                 !query->has_absent_fields ? NOTE_EXTRA_BYTES
                                 : query->has_extra_bytes  ? NOTE_ABSENT_FIELDS " " NOTE_EXTRA_BYTES
                                                           : NOTE_ABSENT_FIELDS);
    buffer_append_byte(out, '}');
    return true;
}

/* Returns whether `discriminator` is a prefix of another type's, which a memcmp filter would also
 * match. */
static bool is_prefix_of_another(const struct idl_entries *types, struct span discriminator)
{
    for (size_t i = 0; i < types->count; i++)
        if (types->list[i].discriminator.len > discriminator.len &&
            span_equal((struct span){types->list[i].discriminator.data, discriminator.len},
                       discriminator))
            return true;
    return false;
}

static bool find_accounts(struct buffer *out, struct call *call, const cJSON *request,
                          const struct idl_lookup *lookup)
{
    const struct idl_entries *types = &lookup->idl->accounts;
    const cJSON *where = json_get(request, "where");
    struct account_query query = {call, lookup, anchor_get_entry(call, request, "account", types),
                                  .limit = DEFAULT_LIMIT, .node_filters = {.arena = call->arena}};
    if (!query.entry || !read_count(&query.limit, call, request, "limit", 1, MAX_LIMIT) ||
        !read_count(&query.offset, call, request, "offset", 0, UINT32_MAX))
        return false;
    if (where && !cJSON_IsObject(where))
        return call_fail(call, ERROR_INVALID, "where must be an object");
    query.needs_data = query.limit > MAX_ACCOUNTS_PER_REQUEST ||
                       is_prefix_of_another(types, query.entry->discriminator);
    if (!idl_is_account_identifiable(lookup->idl, query.entry))
        return call_fail(call, ERROR_INVALID,
                         "Accounts of type %s cannot be listed: the IDL gives it neither a "
                         "discriminator nor a unique size. Read one by its address",
                         sanitize_name(call->arena, query.entry->name));
    if (!query.entry->discriminator.len && query.entry->type->is_fixed) {
        buffer_append_format(&query.node_filters, "{\"dataSize\":%zu}", query.entry->type->size);
        query.node_filter_count++;
    }
    add_rpc_filter(&query, true, 0, query.entry->discriminator);
    JSON_FOR_EACH (member, where)
        if (!add_filter(&query, member))
            return false;
    return list_accounts(&query) && write_page(out, &query);
}

bool anchor_accounts(struct buffer *out, struct call *call, const cJSON *request)
{
    return anchor_run_with_idl(out, call, request, find_accounts);
}
