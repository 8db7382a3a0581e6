#include "auth/token_cache.h"
#include "auth/identity.h"
#include "auth/rate_limiter.h"
#include "base/os/clock.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include <sodium.h>
#include <stdlib.h>

enum { POLL_INTERVAL_MS = 250, POLL_TIMEOUT_MS = 2000 };

/* A keyed hash of a token's key, so that the duration of a search reveals nothing about it. */
struct fingerprint {
    uint64_t value;
    const struct token *token;
};

struct token_table {
    struct arena arena;
    struct token_list list;
    struct fingerprint *fingerprints; /* in order of value */
    struct rate_window *windows;      /* one for each token of the list */
    size_t active_count;
};

/* The rate limit window of an identity. Once it is idle, another identity may reuse it. */
struct identity_window {
    char name[IDENTITY_NAME_SIZE];
    struct rate_window window;
};

/* Only the poller replaces the table, so it alone may read it without the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct token_table table;
static _Atomic uint64_t generation;
static struct identity_window *identity_windows;
static size_t identity_window_count;
static uint8_t fingerprint_key[crypto_shorthash_KEYBYTES];
static atomic_bool is_unreadable, was_loaded, has_any_token;
static struct periodic_task poller = PERIODIC_TASK_INITIALIZER;

static struct fingerprint compute_fingerprint(const char *key, const struct token *token)
{
    struct fingerprint fingerprint = {.token = token};
    crypto_shorthash((uint8_t *)&fingerprint.value, (const uint8_t *)key, DIGEST_STRING_SIZE - 1,
                     fingerprint_key);
    return fingerprint;
}

static int compare_fingerprints(const void *left, const void *right)
{
    const struct fingerprint *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void index_tokens(struct token_table *next)
{
    const struct token_list *list = &next->list;
    next->fingerprints = ARENA_NEW(&next->arena, struct fingerprint, list->count);
    next->windows = ARENA_NEW(&next->arena, struct rate_window, list->count);
    for (size_t i = 0; i < list->count; i++) {
        next->fingerprints[i] =
            compute_fingerprint(list->tokens[i].caller.token_key, &list->tokens[i]);
        next->active_count += !list->tokens[i].revoked_at;
    }
    qsort(next->fingerprints, list->count, sizeof *next->fingerprints, compare_fingerprints);
}

/* Swaps `table` and `next`, retaining the rate limit window of each token. */
static void swap_table(struct token_table *next)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < next->list.count; i++) {
        const struct token *previous =
            token_list_find(&table.list, next->list.tokens[i].caller.name);
        if (previous)
            next->windows[i] = table.windows[previous - table.list.tokens];
    }
    struct token_table old = table;
    table = *next;
    *next = old;
    generation++;
    pthread_mutex_unlock(&lock);
}

static void poll_store()
{
    struct token_table next = {};
    struct call call = {.arena = &next.arena,
                        .deadline_ms = clock_get_monotonic_ms() + POLL_TIMEOUT_MS};
    bool ok = token_store_read_revision(&next.list, &call);
    if (ok && next.list.revision.value.data)
        has_any_token = true;
    if (ok && !span_equal(next.list.revision.value, table.list.revision.value) &&
        (ok = token_store_read_tokens(&next.list, &call))) {
        index_tokens(&next);
        swap_table(&next);
    }
    if (ok)
        was_loaded = true;
    bool changed = atomic_exchange(&is_unreadable, !ok) == ok;
    if (changed && ok)
        log_event(LOG_INFO, "the tokens can be read again", nullptr);
    else if (changed)
        log_event(LOG_ERROR, "cannot read the tokens; those already loaded still work", "reason",
                  call.error.message, nullptr);
    arena_free(&next.arena);
}

static void *run_poller_thread(void *)
{
    while (periodic_task_wait(&poller, POLL_INTERVAL_MS))
        poll_store();
    return nullptr;
}

void tokens_start()
{
    crypto_shorthash_keygen(fingerprint_key);
    poll_store();
    /* A server that cannot detect a revocation must not serve. */
    if (!periodic_task_start(&poller, run_poller_thread)) {
        log_event(LOG_ERROR, "cannot start the thread that polls the tokens", nullptr);
        log_flush();
        exit(EXIT_FAILURE);
    }
}

void tokens_stop()
{
    periodic_task_stop(&poller);
}

enum tokens_state tokens_get_state()
{
    return is_unreadable ? TOKENS_UNREADABLE : has_any_token ? TOKENS_IN_USE : TOKENS_NONE_EVER;
}

bool tokens_were_loaded()
{
    return was_loaded;
}

size_t tokens_get_count()
{
    pthread_mutex_lock(&lock);
    size_t count = table.active_count;
    pthread_mutex_unlock(&lock);
    return count;
}

static const struct token *find_token(const char *key)
{
    struct fingerprint query = compute_fingerprint(key, nullptr);
    const struct fingerprint *found = table.list.count
                                          ? bsearch(&query, table.fingerprints, table.list.count,
                                                    sizeof query, compare_fingerprints)
                                          : nullptr;
    return found && sodium_memcmp(found->token->caller.token_key, key, DIGEST_STRING_SIZE - 1) == 0
               ? found->token
               : nullptr;
}

/* Copies every string, as the table may be replaced while the call runs. */
static struct caller copy_caller(struct arena *arena, struct caller caller)
{
    if (caller.filter) {
        struct tool_filter *filter = ARENA_NEW(arena, struct tool_filter, 1);
        filter->only = arena_copy_string(arena, caller.filter->only);
        filter->exclude = arena_copy_string(arena, caller.filter->exclude);
        filter->read_only = caller.filter->read_only;
        caller.filter = filter;
    }
    caller.name = arena_copy_string(arena, caller.name);
    caller.token_name = arena_copy_string(arena, caller.token_name);
    caller.agent = arena_copy_string(arena, caller.agent);
    caller.signer = arena_copy_string(arena, caller.signer);
    caller.token_key = arena_copy_string(arena, caller.token_key);
    caller.grant.data = arena_copy(arena, caller.grant);
    return caller;
}

enum token_match tokens_identify(struct caller *caller, struct arena *arena, const char *secret)
{
    char key[DIGEST_STRING_SIZE];
    return tokens_identify_by_key(caller, arena, digest_format(key, span_from_string(secret)));
}

enum token_match tokens_identify_by_key(struct caller *caller, struct arena *arena, const char *key)
{
    pthread_mutex_lock(&lock);
    const struct token *token = find_token(key);
    enum token_match match = !token                               ? TOKEN_UNKNOWN
                             : token->revoked_at                  ? TOKEN_REVOKED
                             : caller_has_expired(&token->caller) ? TOKEN_EXPIRED
                                                                  : TOKEN_VALID;
    if (match == TOKEN_VALID)
        *caller = copy_caller(arena, token->caller);
    pthread_mutex_unlock(&lock);
    return match;
}

bool tokens_identify_by_claims(struct caller *caller, struct call *call, const cJSON *claims)
{
    pthread_mutex_lock(&lock);
    bool has_grant = identity_resolve(caller, call, &table.list, claims);
    if (has_grant)
        *caller = copy_caller(call->arena, *caller);
    pthread_mutex_unlock(&lock);
    return has_grant;
}

uint64_t tokens_get_generation()
{
    return generation;
}

static struct rate_window *find_identity_window(const char *name, int64_t now_s)
{
    static struct arena arena;
    struct identity_window *available = nullptr;
    for (size_t i = 0; i < identity_window_count; i++) {
        if (strcmp(identity_windows[i].name, name) == 0)
            return &identity_windows[i].window;
        if (now_s - identity_windows[i].window.second > RATE_SECONDS)
            available = &identity_windows[i];
    }
    if (!available)
        available = &ARENA_PUSH(&arena, identity_windows, identity_window_count);
    *available = (struct identity_window){};
    memcpy(available->name, name, strnlen(name, sizeof available->name - 1));
    return &available->window;
}

unsigned tokens_consume_rate_limit(const struct caller *caller)
{
    unsigned wait_s = 0;
    pthread_mutex_lock(&lock);
    const struct token *token = token_list_find(&table.list, caller_get_token_name(caller));
    if (token && token->rate) {
        int64_t now_s = clock_get_monotonic_ms() / 1000;
        struct rate_window *window = caller->token_name ? find_identity_window(caller->name, now_s)
                                                        : &table.windows[token - table.list.tokens];
        wait_s = rate_limiter_consume(window, token->rate, now_s);
    }
    pthread_mutex_unlock(&lock);
    return wait_s;
}
