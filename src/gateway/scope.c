#include "gateway/scope.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "gateway/gateway.h"
#include "net/url.h"
#include "json/write.h"
#include <pthread.h>
#include <stdio.h>

/* The platform never changes an owner. The TTL bounds how long a deleted agent keeps its wallet. */
enum { ID_SIZE = 64, CACHE_SLOT_COUNT = 512, CACHE_TTL_MS = 60'000 };

const char *const scope_entity_names[SCOPE_ENTITY_COUNT] = {"wallet", "agent", "transaction",
                                                            "policy"};

/* Each id is empty if the entity has none, or does not exist. */
struct owner {
    char wallet_id[ID_SIZE], agent_id[ID_SIZE];
};

static struct {
    pthread_mutex_t lock;
    struct cache_slot {
        enum scope_entity entity;
        char id[ID_SIZE];
        struct owner owner;
        int64_t expires_at_ms;
    } slots[CACHE_SLOT_COUNT];
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns the text of the string `name` of `object`, still escaped, or an empty span. */
static struct span get_id_member(struct span object, const char *name)
{
    struct span value = json_find_member(object, name);
    return span_starts_with(value, "\"") && value.len - 2 < ID_SIZE
               ? (struct span){value.data + 1, value.len - 2}
               : SPAN("");
}

/* Sets `*data` to the response, or to null for an unknown `id`. An error has none of the gateway's
 * text or data, which may describe another wallet. */
static bool fetch_record(struct span *data, struct call *call, const char *path, const char *id)
{
    struct gateway_route route = {.method = "GET"};
    snprintf(route.path, sizeof route.path, "%s", path);
    cJSON *args = json_new_object(call->arena);
    json_add_string(call->arena, args, "id", id);
    if (gateway_call(data, &(struct exchange){}, call, &route, args))
        return true;
    int status = call->error.status;
    if (call->error.kind != ERROR_UPSTREAM && call->error.kind != ERROR_OUTCOME_UNKNOWN)
        return false;
    call->error = (struct call_error){};
    *data = SPAN("null");
    return status == 400 || status == 404 ||
           call_fail(call, ERROR_UPSTREAM,
                     "The caller's scope could not be checked: the gateway responded to GET %s "
                     "with status %d",
                     path, status);
}

/* Returns the first item of `list` whose `id` member is `id`, or null. */
static struct span find_item(struct span list, const char *id)
{
    struct json_scan scan;
    struct span item;
    if (json_enter(&scan, list, '['))
        while (json_next(&scan, nullptr, &item))
            if (span_equals_string(get_id_member(item, "id"), id))
                return item;
    return SPAN("null");
}

static bool fetch_owner(struct owner *owner, struct call *call, enum scope_entity entity,
                        const char *id)
{
    /* GET /agents/{id} includes heartbeats, which can exceed SOLUA_MAX_REPLY_BYTES. */
    static const char *const paths[SCOPE_ENTITY_COUNT] = {
        [SCOPE_AGENT] = "/agents",
        [SCOPE_TRANSACTION] = "/transactions/{id}",
        [SCOPE_POLICY] = "/policies/{id}/versions"};
    struct span record;
    if (!fetch_record(&record, call, paths[entity], entity == SCOPE_AGENT ? nullptr : id))
        return false;
    if (entity != SCOPE_TRANSACTION)
        record = find_item(record, id);
    if (entity == SCOPE_AGENT && span_equals_string(record, "null") &&
        !fetch_record(&record, call, "/agents/{id}", id))
        return false;
    snprintf(owner->wallet_id, ID_SIZE, "%.*s", SPAN_ARG(get_id_member(record, "walletId")));
    snprintf(owner->agent_id, ID_SIZE, "%.*s", SPAN_ARG(get_id_member(record, "agentId")));
    return true;
}

static bool get_owner(struct owner *owner, struct call *call, enum scope_entity entity,
                      const char *id)
{
    *owner = (struct owner){};
    if (!*id || strlen(id) >= ID_SIZE || !url_segment_is_safe(json_get_bytes(call->arena, id)))
        return true;
    /* A mock's responses must not outlive its test. */
    if (call_get_environment(call)->transport)
        return fetch_owner(owner, call, entity, id);

    size_t hash = entity;
    for (const char *cursor = id; *cursor; cursor++)
        hash = hash * 31 + (unsigned char)*cursor;
    struct cache_slot *slot = &cache.slots[hash % CACHE_SLOT_COUNT];
    int64_t now_ms = clock_get_monotonic_ms();
    pthread_mutex_lock(&cache.lock);
    if (slot->entity == entity && now_ms < slot->expires_at_ms && strcmp(slot->id, id) == 0)
        *owner = slot->owner;
    pthread_mutex_unlock(&cache.lock);
    if (*owner->wallet_id)
        return true;
    if (!fetch_owner(owner, call, entity, id))
        return false;
    if (*owner->wallet_id) {
        pthread_mutex_lock(&cache.lock);
        *slot = (struct cache_slot){entity, "", *owner, now_ms + CACHE_TTL_MS};
        memcpy(slot->id, id, strlen(id));
        pthread_mutex_unlock(&cache.lock);
    }
    return true;
}

bool scope_get_wallets(cJSON **wallet_ids, struct call *call)
{
    const struct caller *caller = call->caller;
    *wallet_ids = nullptr;
    if (caller->agent) {
        struct owner owner;
        if (!get_owner(&owner, call, SCOPE_AGENT, caller->agent))
            return false;
        *wallet_ids = json_new_array(call->arena);
        if (*owner.wallet_id)
            json_push_string(call->arena, *wallet_ids, owner.wallet_id);
    } else if (caller->is_scoped) {
        *wallet_ids = json_parse_lenient(call->arena, json_find_member(caller->grant, "wallets"),
                                         &(struct json_error){});
        return *wallet_ids || call_fail_busy(call);
    }
    return true;
}

static bool contains_id(const cJSON *ids, struct span id)
{
    JSON_FOR_EACH (item, ids)
        if (span_equals_string(id, item->valuestring))
            return true;
    return false;
}

static bool fail_out_of_scope(struct call *call, enum scope_entity entity, const char *id)
{
    const char *agent = call->caller->agent;
    return call_fail(call, ERROR_FORBIDDEN,
                     "The %s %s is not in the scope of this caller%s%s; caller.get shows the "
                     "scope, and an operator sets it with --wallet, --agent or --any-wallet",
                     scope_entity_names[entity],
                     id ? string_format_excerpt(call->arena, span_from_string(id), 100)
                        : "(none given)",
                     agent ? ", which is bound to agent " : "", agent ? agent : "");
}

bool scope_check_entity(struct call *call, enum scope_entity entity, const char *id)
{
    const char *agent = call->caller->agent;
    if (!caller_is_scoped(call->caller))
        return true;
    if (!id)
        return fail_out_of_scope(call, entity, id);
    if (agent && entity == SCOPE_AGENT)
        return strcmp(id, agent) == 0 || fail_out_of_scope(call, entity, id);

    struct owner owner = {};
    if (entity != SCOPE_WALLET && !get_owner(&owner, call, entity, id))
        return false;
    if (agent && entity == SCOPE_TRANSACTION && call->permissions->effect != EFFECT_READ)
        return strcmp(owner.agent_id, agent) == 0 || fail_out_of_scope(call, entity, id);
    cJSON *wallet_ids;
    return scope_get_wallets(&wallet_ids, call) &&
           (contains_id(wallet_ids,
                        span_from_string(entity == SCOPE_WALLET ? id : owner.wallet_id)) ||
            fail_out_of_scope(call, entity, id));
}

bool scope_filter_list(struct span *list, struct call *call, const char *wallet_member,
                       const char *agent_member)
{
    if (!caller_is_scoped(call->caller))
        return true;
    const char *member = wallet_member;
    cJSON *ids = json_new_array(call->arena);
    if (call->caller->agent && agent_member) {
        member = agent_member;
        json_push_string(call->arena, ids, call->caller->agent);
    } else if (!scope_get_wallets(&ids, call)) {
        return false;
    }

    struct json_scan scan;
    if (!json_enter(&scan, *list, '['))
        return call_fail(call, ERROR_TOOL_ERROR,
                         "The result of %s is not a list, so it cannot be filtered by scope",
                         call->permissions->tool);
    struct buffer out = {.arena = call->arena};
    buffer_append_byte(&out, '[');
    for (struct span item; json_next(&scan, nullptr, &item);) {
        if (contains_id(ids, get_id_member(item, member))) {
            json_write_comma(&out);
            buffer_append(&out, item);
        }
    }
    buffer_append_byte(&out, ']');
    *list = buffer_to_span(&out);
    return true;
}
