#include "cli/reconciler.h"
#include "bindings/support/registry.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include "core/settings.h"
#include "journal/query.h"
#include "tool/library_set.h"
#include "tool/loader/loader.h"
#include <stdio.h>

enum { MIN_INTERVAL_MS = 100, ROUNDS_PER_TIMEOUT = 120 };
enum { ROUND_TIMEOUT_MS = 30'000, CURSOR_SIZE = STORE_MAX_KEY_BYTES };

static struct periodic_task task = PERIODIC_TASK_INITIALIZER;

static int64_t get_interval_ms()
{
    int64_t interval_ms = (int64_t)settings.reconcile_timeout_s * 1000 / ROUNDS_PER_TIMEOUT;
    return interval_ms < MIN_INTERVAL_MS ? MIN_INTERVAL_MS : interval_ms;
}

/* Runs the module of the bundled directory, which a user's _lib cannot replace. */
static bool run_module(struct tool_result *result, struct call *call, const cJSON *args)
{
    struct library_set *library_set = loader_acquire_library_set();
    struct script script = {.id = script_new_id(),
                            .library = &library_set->libraries[0],
                            .builtins = bindings_get_modules()};
    chunk_compile(&script.chunk, call->arena, "reconciler",
                  SPAN("return { run = require('payment.reconciler').run }"));
    bool ok = script_run(result, call, &script, args);
    script_evict_states(&script);
    library_set_release(library_set);
    return ok;
}

/* `cursor` is where the scan of open entries continues, or "" to start it again. */
static bool run_round(struct call *call, char cursor[static CURSOR_SIZE])
{
    const cJSON *page = journal_query_list(
        call,
        &(struct journal_query){.open_only = true, .until_ms = INT64_C(1) << 47, .max_count = 1});
    if (!json_get_first_child(json_get(page, "entries")) && !json_get(page, "nextCursor"))
        return page != nullptr;
    cJSON *args = json_new_object(call->arena);
    json_add(args, "intervalMs", json_new_signed(call->arena, get_interval_ms()));
    json_add(args, "timeout", json_new_unsigned(call->arena, settings.reconcile_timeout_s));
    json_add_string(call->arena, args, "cursor", *cursor ? cursor : nullptr);
    call->permissions = &(struct tool_permissions){.tool = "solua.reconciler",
                                                   .effect = EFFECT_ADMIN,
                                                   .settings = json_new_object(call->arena)};
    struct tool_result result;
    struct json_error error;
    bool ok = run_module(&result, call, args);
    call->permissions = nullptr;
    const char *next_cursor =
        ok ? json_get_string(json_parse_lenient(call->arena, result.json, &error), "cursor")
           : nullptr;
    snprintf(cursor, CURSOR_SIZE, "%s", next_cursor ? next_cursor : "");
    return ok;
}

static void *run_reconciler_thread(void *)
{
    struct arena arena = {};
    char cursor[CURSOR_SIZE] = "";
    for (bool was_ok = true; periodic_task_wait(&task, get_interval_ms()); arena_free(&arena)) {
        struct call *call = periodic_task_reset_call(&task, &arena, ROUND_TIMEOUT_MS);
        bool ok = run_round(call, cursor);
        if (!ok && was_ok && !call->cancelled)
            log_event(LOG_WARN, "cannot reconcile the journal", "reason", call->error.message,
                      nullptr);
        was_ok = ok;
    }
    return nullptr;
}

void reconciler_start()
{
    static const struct caller caller = {
        .name = "solua", .role = ROLE_OPERATOR, .is_background = true};
    task.call.caller = &caller;
    task.call.trace_id = "reconciler";
    if (!periodic_task_start(&task, run_reconciler_thread))
        log_event(LOG_ERROR, "cannot start the thread that reconciles the journal", nullptr);
}

void reconciler_stop()
{
    periodic_task_stop(&task);
}
