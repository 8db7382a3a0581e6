#include "solana/rpc/account.h"
#include "base/encoding.h"
#include "json/write.h"

enum { ADDRESSES_PER_REQUEST = 100 };

static const char method[] = "getMultipleAccounts";

/* Ignores `rentEpoch`: it is obsolete, and some nodes round it to a value above UINT64_MAX. */
bool account_from_json(struct account *out, struct arena *arena, const cJSON *node)
{
    *out = (struct account){.address = out->address, .slot = out->slot};
    if (cJSON_IsNull(node))
        return true;
    const cJSON *data = json_get_first_child(json_get(node, "data"));
    const cJSON *executable = json_get(node, "executable");
    out->exists = true;
    out->executable = cJSON_IsTrue(executable);
    if (!cJSON_IsBool(executable) || !cJSON_IsString(data) ||
        !json_string_equals(data->next, "base64") ||
        !base64_decode(&out->data, arena, span_from_string(data->valuestring)))
        return false;
    if (!json_to_unsigned(&out->size, json_get(node, "space")))
        out->size = out->data.len;
    return json_to_unsigned(&out->lamports, json_get(node, "lamports")) &&
           pubkey_from_json(&out->owner, json_get(node, "owner"));
}

static const char *format_params(struct arena *arena, const struct pubkey *addresses, size_t count,
                                 const struct account_options *options)
{
    struct buffer params = {.arena = arena};
    buffer_append_string(&params, "[[");
    for (size_t i = 0; i < count; i++) {
        char text[PUBKEY_STRING_SIZE];
        json_write_comma(&params);
        json_write_string(&params, span_from_string(pubkey_format(text, &addresses[i])));
    }
    buffer_append_string(&params, "],{\"encoding\":\"base64\"");
    json_write_string_member(&params, "commitment",
                             options->commitment ? options->commitment : RPC_COMMITMENT);
    if (options->min_slot)
        buffer_append_format(&params, ",\"minContextSlot\":%ju", (uintmax_t)options->min_slot);
    if (options->sliced)
        buffer_append_format(&params, ",\"dataSlice\":{\"offset\":%zu,\"length\":%zu}",
                             options->offset, options->length);
    buffer_append_string(&params, "}]");
    return buffer_to_span(&params).data;
}

/* A node may omit `space`, and the length of a slice is then not the account's size. */
static bool is_size_known(const struct account *account, const cJSON *node,
                          const struct account_options *options)
{
    return !account->exists || !options->sliced || json_is_number(json_get(node, "space")) ||
           (!options->offset && account->data.len < options->length);
}

static bool read_response(struct account *out, struct call *call, const struct rpc_request *request,
                          size_t count, const struct account_options *options)
{
    const cJSON *result = rpc_parse(call, request), *list = json_get(result, "value");
    uint64_t slot;
    if (!result)
        return false;
    if (!cJSON_IsArray(list) || (size_t)cJSON_GetArraySize(list) != count ||
        !json_to_unsigned(&slot, json_get(json_get(result, "context"), "slot")))
        return rpc_fail_malformed_response(call, method);
    JSON_FOR_EACH (node, list) {
        out->slot = slot;
        if (!account_from_json(out, call->arena, node) || !is_size_known(out++, node, options))
            return rpc_fail_malformed_response(call, method);
    }
    return true;
}

static size_t get_batch_size(size_t batch_index, size_t total)
{
    size_t remaining = total - batch_index * ADDRESSES_PER_REQUEST;
    return remaining < ADDRESSES_PER_REQUEST ? remaining : ADDRESSES_PER_REQUEST;
}

bool accounts_fetch(struct account *out, struct call *call, const struct pubkey *addresses,
                    size_t count, const struct account_options *options)
{
    static const struct account_options defaults;
    options = options ? options : &defaults;
    size_t batch_count = (count + ADDRESSES_PER_REQUEST - 1) / ADDRESSES_PER_REQUEST;
    size_t request_count = batch_count + options->concurrent_count;
    struct rpc_request *requests = ARENA_NEW(call->arena, struct rpc_request, request_count);
    for (size_t i = 0; i < options->concurrent_count; i++)
        requests[batch_count + i] = options->concurrent_requests[i];
    for (size_t i = 0; i < count; i++)
        out[i] = (struct account){.address = addresses[i]};
    for (size_t i = 0; i < batch_count; i++) {
        requests[i].method = method;
        requests[i].params = format_params(call->arena, addresses + i * ADDRESSES_PER_REQUEST,
                                           get_batch_size(i, count), options);
    }
    bool ok = rpc_perform(call, options->node, requests, request_count);
    for (size_t i = 0; i < options->concurrent_count; i++)
        options->concurrent_requests[i] = requests[batch_count + i];
    for (size_t i = 0; ok && i < batch_count; i++)
        ok = read_response(out + i * ADDRESSES_PER_REQUEST, call, &requests[i],
                           get_batch_size(i, count), options);
    return ok;
}
