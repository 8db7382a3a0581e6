#include "registration/registration.h"
#include "base/embedded.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include "sandbox/dispatcher.h"
#include "schema/schema.h"
#include "solana/rpc/client.h"
#include "store/store.h"
#include "json/write.h"
#include <pthread.h>

/* A key is "<genesis hash>/<as>". */
#define STORE_NAMESPACE "registrations"

/* The most recently detected cluster. Its hash is empty before the first detection. */
static struct {
    pthread_mutex_t lock;
    struct cluster cluster;
} last_cluster = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void notify_change(const struct call *call)
{
    if (call->dispatcher && call->dispatcher->registration_hooks)
        call->dispatcher->registration_hooks->on_change();
}

static bool find_cluster(struct cluster *cluster, struct call *call)
{
    if (!rpc_get_cluster(cluster, call))
        return false;
    pthread_mutex_lock(&last_cluster.lock);
    bool has_changed = strcmp(last_cluster.cluster.genesis_hash, cluster->genesis_hash) != 0;
    last_cluster.cluster = *cluster;
    pthread_mutex_unlock(&last_cluster.lock);
    if (has_changed)
        notify_change(call);
    return true;
}

bool registration_resolve_cluster(struct call *call)
{
    return find_cluster(&(struct cluster){}, call);
}

bool registration_check_cluster(struct call *call, const char *tool, const char *genesis_hash)
{
    struct cluster cluster;
    return find_cluster(&cluster, call) &&
           (strcmp(cluster.genesis_hash, genesis_hash) == 0 ||
            call_fail(call, ERROR_INVALID,
                      "%s was registered on another cluster (genesis hash %s), and this is %s "
                      "(%s); an operator must register its program here",
                      tool, genesis_hash, cluster.name, cluster.genesis_hash));
}

/* Identifies SOLANA_RPC_URL without storing it, because it may contain a secret. */
static const char *compute_endpoint_digest(struct arena *arena)
{
    char digest[DIGEST_STRING_SIZE];
    return arena_format(arena, "%.16s", digest_format(digest, span_from_string(settings.rpc_urls)));
}

static bool member_matches(const cJSON *record, const char *name, const char *expected)
{
    return !expected || json_member_equals(record, name, expected);
}

/* Loads the registrations of one cluster, or of all clusters if `genesis_hash` is empty. */
static bool load_registrations(struct registration **out, size_t *count, struct call *call,
                               const char *genesis_hash)
{
    struct store_entry *entries;
    struct json_error error;
    if (!store_list(&entries, count, call, STORE_NAMESPACE, genesis_hash))
        return false;
    *out = ARENA_NEW(call->arena, struct registration, *count);
    for (size_t i = 0; i < *count; i++) {
        const cJSON *record = json_parse_lenient(call->arena, entries[i].value, &error);
        if (!record && error.over_budget)
            return call_fail_busy(call);
        (*out)[i] = (struct registration){
            .key = entries[i].key,
            .as = json_get_string(record, "as"),
            .genesis_hash = json_get_string(record, "genesisHash"),
            .version = entries[i].version,
            .tools = json_get(record, "tools"),
            .record = record,
        };
        if (!(*out)[i].as || !(*out)[i].genesis_hash)
            return call_fail(call, ERROR_TOOL_ERROR, "The stored registration %s is corrupt",
                             entries[i].key);
    }
    return true;
}

/* Returns the genesis hash of the latest registration created through `endpoint`, or through any
 * endpoint if it is nullptr. */
static const char *find_last_cluster(const struct registration *list, size_t count,
                                     const char *endpoint)
{
    const char *genesis_hash = nullptr, *latest = "";
    for (size_t i = 0; i < count; i++) {
        const char *time = json_get_string(list[i].record, "registeredAt");
        if (member_matches(list[i].record, "endpoint", endpoint) && time &&
            strcmp(time, latest) > 0) {
            latest = time;
            genesis_hash = list[i].genesis_hash;
        }
    }
    return genesis_hash;
}

bool registration_list_served(struct registration **out, size_t *count, bool *is_guess,
                              struct call *call)
{
    struct cluster cluster;
    pthread_mutex_lock(&last_cluster.lock);
    if (rpc_get_cached_cluster(&cluster))
        last_cluster.cluster = cluster;
    cluster = last_cluster.cluster;
    pthread_mutex_unlock(&last_cluster.lock);
    *is_guess = false;
    if (!load_registrations(out, count, call, cluster.genesis_hash))
        return false;
    if (cluster.genesis_hash[0] || !*count)
        return true;

    const char *likely_hash = find_last_cluster(*out, *count, compute_endpoint_digest(call->arena));
    if ((*is_guess = !likely_hash))
        likely_hash = find_last_cluster(*out, *count, nullptr);
    size_t match_count = 0;
    for (size_t i = 0; i < *count; i++)
        if (span_equals_string(span_from_string(likely_hash), (*out)[i].genesis_hash))
            (*out)[match_count++] = (*out)[i];
    *count = match_count;
    return true;
}

static cJSON *build_summary(struct arena *arena, const cJSON *record)
{
    cJSON *summary = json_copy_members(arena, record), *names = json_new_array(arena);
    const char *as = json_get_string(record, "as");
    JSON_FOR_EACH (tool, json_get(record, "tools"))
        json_push_string(arena, names,
                         arena_format(arena, "%s.%s", as, json_get_string(tool, "name")));
    static const char *const hidden[] = {"genesisHash", "endpoint", "tools"};
    for (size_t i = 0; i < COUNT(hidden); i++)
        json_remove_member(summary, hidden[i]);
    json_add(summary, "tools", names);
    return summary;
}

static struct schema *registration_schema;

static void compile_registration_schema()
{
    static struct arena arena;
    struct json_error error;
    registration_schema = schema_compile(
        &arena,
        json_parse_lenient(&arena, embedded_find("registration/registration.schema.json"), &error),
        nullptr);
}

static bool check_admin_effect(struct call *call)
{
    return call->permissions->effect == EFFECT_ADMIN ||
           call_fail(call, ERROR_FORBIDDEN,
                     "%s changes what is registered, so its effect must be admin",
                     call->permissions->tool);
}

static bool check_tools(struct call *call, const char *as, const cJSON *tools)
{
    JSON_FOR_EACH (tool, tools) {
        const char *name = json_get_string(tool, "name"),
                   *error_message =
                       call->dispatcher->registration_hooks->validate_tool(call->arena, as, tool);
        if (error_message)
            return call_fail(call, ERROR_INVALID, "%s.%s cannot be registered: %s", as, name,
                             error_message);
    }
    return true;
}

static cJSON *create_record(struct call *call, const cJSON *registration,
                            const struct cluster *cluster)
{
    struct arena *arena = call->arena;
    cJSON *record = json_copy_members(arena, registration);
    json_add_string(arena, record, "cluster", cluster->name);
    json_add_string(arena, record, "registeredAt", clock_to_string(arena, call_get_unix_ms(call)));
    json_add_string(arena, record, "registeredBy", call->caller->name);
    json_add_string(arena, record, "genesisHash", cluster->genesis_hash);
    json_add_string(arena, record, "endpoint", compute_endpoint_digest(arena));
    return record;
}

/* Rejects replacing `stored` with another program: callers trust a name, so it must be unregistered
 * first. */
static bool check_replacement(struct call *call, struct span stored, const cJSON *record)
{
    struct json_error error;
    const cJSON *old = stored.data ? json_parse_lenient(call->arena, stored, &error) : nullptr;
    if (!old)
        return !stored.data || !error.over_budget || call_fail_busy(call);
    return (member_matches(old, "kind", json_get_string(record, "kind")) &&
            member_matches(old, "programId", json_get_string(record, "programId"))) ||
           call_fail(
               call, ERROR_INVALID,
               "%s is already registered for the %s program %s; unregister it, or choose another "
               "name",
               json_get_string(record, "as"), json_get_string(old, "kind"),
               json_get_string(old, "programId"));
}

static bool save_record(struct call *call, const char *key, const cJSON *record)
{
    struct span value = json_print(call->arena, record);
    if (value.len > STORE_MAX_VALUE_BYTES)
        return call_fail(call, ERROR_TOO_LARGE,
                         "Cannot register: the record is %zu bytes, which exceeds the limit of %d",
                         value.len, STORE_MAX_VALUE_BYTES);
    enum store_result result;
    do {
        struct store_entry entry;
        if (!store_get(&entry, call, STORE_NAMESPACE, key) ||
            !check_replacement(call, entry.value, record))
            return false;
        entry.value = value;
        result = store_put(call, STORE_NAMESPACE, &entry, 0);
    } while (result == STORE_CONFLICT);
    return result == STORE_OK;
}

bool registration_add(cJSON **summary, struct call *call, const cJSON *registration)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_registration_schema);
    struct cluster cluster;
    const char *error_message, *as = json_get_string(registration, "as");
    if (!check_admin_effect(call))
        return false;
    if (!schema_validate(registration_schema, call->arena, registration, &error_message))
        return call_fail(call, ERROR_INVALID, "Cannot register: %s", error_message);
    if (!find_cluster(&cluster, call) || !check_tools(call, as, json_get(registration, "tools")))
        return false;
    const cJSON *record = create_record(call, registration, &cluster);
    if (!call_begin_write(call) ||
        !save_record(call, arena_format(call->arena, "%s/%s", cluster.genesis_hash, as), record))
        return false;
    write_tracker_record(call);
    notify_change(call);
    *summary = build_summary(call->arena, record);
    return true;
}

bool registration_remove(cJSON **summaries, struct call *call, const char *kind, const char *as,
                         const char *program_id)
{
    struct cluster cluster;
    struct registration *list;
    size_t count;
    if (!as && !program_id)
        return call_fail(call, ERROR_INVALID, "as or programId is required");
    if (!check_admin_effect(call) || !find_cluster(&cluster, call) ||
        !load_registrations(&list, &count, call, cluster.genesis_hash))
        return false;
    *summaries = json_new_array(call->arena);
    for (const struct registration *registration = list; registration < list + count;
         registration++) {
        if (!member_matches(registration->record, "kind", kind) ||
            !member_matches(registration->record, "as", as) ||
            !member_matches(registration->record, "programId", program_id))
            continue;
        if (!call_begin_write(call) || store_delete(call, STORE_NAMESPACE, registration->key,
                                                    STORE_ANY_VERSION) == STORE_FAILED)
            return false;
        write_tracker_record(call);
        json_push(*summaries, build_summary(call->arena, registration->record));
    }
    notify_change(call);
    return json_get_first_child(*summaries) ||
           call_fail(call, ERROR_INVALID, "No %s%s%s is registered%s%s on %s", kind ? kind : "",
                     kind ? " program" : "program",
                     program_id ? arena_format(call->arena, " %s",
                                               string_format_excerpt(
                                                   call->arena, span_from_string(program_id), 44))
                                : "",
                     as ? " as " : "", string_format_excerpt(call->arena, span_from_string(as), 32),
                     cluster.name);
}

bool registration_list(cJSON **summaries, struct call *call, const char *kind)
{
    struct cluster cluster;
    struct registration *list;
    size_t count;
    if (!find_cluster(&cluster, call) ||
        !load_registrations(&list, &count, call, cluster.genesis_hash))
        return false;
    *summaries = json_new_array(call->arena);
    for (size_t i = 0; i < count; i++)
        if (member_matches(list[i].record, "kind", kind))
            json_push(*summaries, build_summary(call->arena, list[i].record));
    return true;
}
