/* Exposes src/journal's limits to the specs, with simulated clocks. Each input line is a JSON
 * object, {operation, uptime_ms, unix_ms}, with {grant, units} to reserve SOL or {id, outflow} to
 * settle. Each output line is the journal entry or the error. */
#include "base/os/process.h"
#include "base/string.h"
#include "core/settings.h"
#include "journal/reservation.h"
#include "solana/amount.h"
#include "json/write.h"
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t uptime_ms, unix_ms;

/* Replaces the C library's function, and so has its parameter names. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (clock_id != CLOCK_REALTIME && clock_id != CLOCK_BOOTTIME)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    uint64_t now_ms = clock_id == CLOCK_REALTIME ? unix_ms : uptime_ms;
    *tp = (struct timespec){(time_t)(now_ms / 1000), (long)(now_ms % 1000) * 1'000'000};
    return 0;
}

static cJSON *handle_request(struct call *call, const cJSON *request)
{
    cJSON *entry, *changes = json_new_object(call->arena);
    if (json_member_equals(request, "operation", "settle")) {
        json_add_string(call->arena, changes, "status", "succeeded");
        json_add(changes, "outflow", json_copy(call->arena, json_get(request, "outflow")));
        bool ok = journal_entry_update(&entry, call, json_get_string(request, "id"), changes);
        return ok ? entry : nullptr;
    }
    struct asset_amount amount = {"SOL", 0, SOL_DECIMALS};
    struct recorder recorder;
    if (!string_to_unsigned(&amount.units, span_from_string(json_get_string(request, "units"))))
        abort();
    recorder_begin(&recorder, call, "spec.pay", false);
    struct reservation reservation = {.amounts = &amount, .amount_count = 1};
    return reservation_create(&entry, call, &reservation) ? recorder.entry : nullptr;
}

int main()
{
    static struct arena settings_arena;
    process_init();
    if (sodium_init() < 0 || settings_load(&settings_arena))
        return EXIT_FAILURE;
    char *line = nullptr;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        struct arena arena = {};
        struct buffer out = {.arena = &arena};
        struct json_error error;
        const cJSON *request = json_parse(&arena, span_from_string(line), JSON_MAX_DEPTH, &error);
        if (!json_to_unsigned(&uptime_ms, json_get(request, "uptime_ms")) ||
            !json_to_unsigned(&unix_ms, json_get(request, "unix_ms")))
            abort();
        struct caller caller = {.name = "spec",
                                .role = ROLE_AGENT,
                                .grant = json_find_member(span_from_string(line), "grant")};
        struct call call =
            call_create_child(&(struct call){.arena = &arena, .trace_id = "spec"}, 5000);
        call.caller = &caller;
        call.permissions = &(struct tool_permissions){.tool = "spec.pay", .effect = EFFECT_WRITE};
        const cJSON *entry = handle_request(&call, request);
        if (entry)
            buffer_append(&out, json_print(&arena, entry));
        else
            error_write(&out, &call.error);
        puts(buffer_to_span(&out).data);
        fflush(stdout);
        arena_free(&arena);
    }
    free(line);
    return EXIT_SUCCESS;
}
