#include "auth/token_store.h"
#include "auth/grant.h"
#include "base/embedded.h"
#include "schema/schema.h"
#include "json/write.h"
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>

/* REVISION_NAMESPACE has exactly one of the two keys, so that one read tells the format. */
#define REVISION_NAMESPACE "tokens"
#define REVISION_KEY "revision"
#define FORMAT_1_KEY "all"
#define TOKEN_NAMESPACE "token-entries"

enum { REVISION_BYTES = 16 };

static struct schema *token_schema;

static void compile_token_schema()
{
    static struct arena arena;
    struct json_error error;
    const cJSON *document =
        json_parse_lenient(&arena, embedded_find("auth/token.schema.json"), &error);
    token_schema = schema_compile(&arena, document, nullptr);
}

static int compare_tokens(const void *left, const void *right)
{
    const struct token *a = left, *b = right;
    int order = strcmp(a->caller.name, b->caller.name);
    return order ? order
                 : strcmp(a->revoked_at ? a->revoked_at : "", b->revoked_at ? b->revoked_at : "");
}

struct token *token_list_find(const struct token_list *list, const char *name)
{
    const struct token query = {.caller.name = name};
    return list->count ? bsearch(&query, list->tokens, list->count, sizeof query, compare_tokens)
                       : nullptr;
}

static bool fail_corrupt(struct call *call, const char *reason)
{
    return call_fail(call, ERROR_UNREACHABLE,
                     "The stored tokens are corrupt, or from a newer solua: %s", reason);
}

static cJSON *parse_value(struct call *call, struct span value)
{
    struct json_error error = {};
    cJSON *json = json_parse(call->arena, value, JSON_MAX_DEPTH, &error);
    if (!json && error.over_budget)
        call_fail_busy(call);
    else if (!json)
        fail_corrupt(call, error.message);
    return json;
}

static bool append_token(struct token_list *list, struct call *call, cJSON *record)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_token_schema);
    const char *error;
    if (!schema_validate(token_schema, call->arena, record, &error))
        return fail_corrupt(call, error);
    struct tool_filter filter = {.only = json_get_string(record, "only"),
                                 .exclude = json_get_string(record, "exclude"),
                                 .read_only = json_get_boolean(record, "readOnly")};
    struct token token = {.record = record,
                          .caller.name = json_get_string(record, "name"),
                          .caller.role = (enum role)find_name_index(
                              role_names, ROLE_COUNT, json_get_string(record, "role")),
                          .caller.token_key = json_get_string(record, "sha256"),
                          .revoked_at = json_get_string(record, "revokedAt")};
    if (filter.only || filter.exclude || filter.read_only)
        token.caller.filter =
            memcpy(arena_alloc(call->arena, sizeof filter), &filter, sizeof filter);
    const cJSON *rate = json_get(record, "rate");
    if (strlen(token.caller.token_key) != DIGEST_STRING_SIZE - 1 ||
        (rate && !json_to_unsigned(&token.rate, rate)) ||
        !grant_assign_to_caller(&token.caller, call->arena, record))
        return fail_corrupt(call, "sha256, rate, expiresAt or a limit's period is malformed");
    ARENA_PUSH(call->arena, list->tokens, list->count) = token;
    return true;
}

static bool is_format_1(const struct token_list *list)
{
    return list->revision.value.data && strcmp(list->revision.key, FORMAT_1_KEY) == 0;
}

/* An agent token of format 1 had no limit, and no scope but `agent`. */
static bool read_format_1(struct token_list *list, struct call *call)
{
    const cJSON *records = parse_value(call, list->revision.value);
    if (!records || !cJSON_IsArray(records))
        return records && fail_corrupt(call, "the token list is not an array");
    JSON_FOR_EACH (record, records) {
        if (json_member_equals(record, "role", "agent")) {
            if (!json_get(record, "agent"))
                json_add_boolean(call->arena, record, "anyWallet", true);
            json_add_boolean(call->arena, record, "unlimited", true);
            json_add_boolean(call->arena, record, "migrated", true);
        }
        if (!append_token(list, call, record))
            return false;
    }
    return true;
}

static bool read_entries(struct token_list *list, struct call *call)
{
    struct store_entry *entries;
    size_t count;
    if (!store_list(&entries, &count, call, TOKEN_NAMESPACE, ""))
        return false;
    for (size_t i = 0; i < count; i++) {
        cJSON *record = parse_value(call, entries[i].value);
        if (!record || !append_token(list, call, record))
            return false;
    }
    return true;
}

bool token_store_read_revision(struct token_list *list, struct call *call)
{
    struct store_entry *entries;
    size_t count;
    if (!store_list(&entries, &count, call, REVISION_NAMESPACE, ""))
        return false;
    *list = (struct token_list){.revision = {.key = REVISION_KEY}};
    if (count)
        list->revision = entries[count - 1];
    return true;
}

bool token_store_read_tokens(struct token_list *list, struct call *call)
{
    if (!list->revision.value.data)
        return true;
    if (!(is_format_1(list) ? read_format_1(list, call) : read_entries(list, call)))
        return false;
    if (!list->count)
        return fail_corrupt(call, "tokens were created, but none is stored");
    qsort(list->tokens, list->count, sizeof *list->tokens, compare_tokens);
    return true;
}

bool token_store_load(struct token_list *list, struct call *call)
{
    return token_store_read_revision(list, call) && token_store_read_tokens(list, call);
}

struct token_change {
    const struct token_list *list;
    cJSON *const *records;
    size_t count;
    bool has_conflict;
};

static bool put_record(struct call *call, const cJSON *record)
{
    return store_set(call, TOKEN_NAMESPACE, json_get_string(record, "sha256"),
                     json_print(call->arena, record), 0);
}

static bool apply_change(struct call *call, void *context)
{
    struct token_change *change = context;
    const struct token_list *list = change->list;
    const struct store_entry *revision = &list->revision;
    enum store_result result =
        store_delete(call, REVISION_NAMESPACE, revision->key, revision->version);
    /* An older release may have created the first token since `list` was loaded. */
    if (result == STORE_OK)
        result = store_delete(call, REVISION_NAMESPACE, FORMAT_1_KEY, STORE_ABSENT);
    change->has_conflict = result == STORE_CONFLICT;
    if (result != STORE_OK)
        return change->has_conflict && call_fail(call, ERROR_BUSY, "The tokens have changed");
    bool ok = store_upgrade_format(call);
    for (size_t i = 0; ok && is_format_1(list) && i < list->count; i++)
        ok = put_record(call, list->tokens[i].record);
    for (size_t i = 0; ok && i < change->count; i++)
        ok = put_record(call, change->records[i]);
    char random[REVISION_BYTES];
    randombytes_buf(random, sizeof random);
    const char *value = hex_encode(call->arena, (struct span){random, sizeof random});
    return ok && store_set(call, REVISION_NAMESPACE, REVISION_KEY, span_from_string(value), 0);
}

enum store_result token_store_save(const struct token_list *list, struct call *call,
                                   cJSON *const *records, size_t count)
{
    struct token_change change = {list, records, count, false};
    if (store_transact(call, apply_change, &change))
        return STORE_OK;
    return change.has_conflict ? STORE_CONFLICT : STORE_FAILED;
}

bool token_store_check_active(struct call *call)
{
    struct store_entry entry = {};
    const char *key = call->caller->token_key;
    if (key && !store_get(&entry, call, TOKEN_NAMESPACE, key))
        return false;
    return !entry.value.data || !json_find_member(entry.value, "revokedAt").data ||
           call_fail(call, ERROR_UNAUTHORIZED, "The token %s was revoked during this call",
                     caller_get_token_name(call->caller));
}
