#include "fuzz.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/log.h"
#include "core/settings.h"
#include "net/exchange.h"
#include "store/store.h"
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

/* Port 0 cannot accept a connection. */
#define UNREACHABLE_URL "http://127.0.0.1:0"

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

cJSON *fuzz_parse(struct arena *arena, struct span text)
{
    struct json_error error;
    return json_parse(arena, text, (unsigned)settings.max_depth, &error);
}

void fuzz_assert_printable(const char *message)
{
    struct span remaining = span_from_string(message);
    EXPECT(remaining.len > 0);
    for (size_t len; remaining.len; remaining = span_skip(remaining, len)) {
        uint32_t code_point;
        len = utf8_decode(&code_point, remaining.data, remaining.data + remaining.len);
        EXPECT(len > 0 && !string_is_unsafe_code_point(code_point));
    }
}

static void fail_exchanges(struct call *, struct exchange *exchanges, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        exchanges[i].transport_status = EXCHANGE_CONNECTION_FAILED;
        exchanges[i].error_message = "there is no network";
    }
}

static void init_runtime()
{
    static struct arena arena;
    setenv("API_BASE_URL", UNREACHABLE_URL, true);
    setenv("SOLANA_RPC_URL", UNREACHABLE_URL, true);
    setenv("SOLUA_LOG_LEVEL", "error", true);
    EXPECT(sodium_init() >= 0 && !settings_load(&arena));
    log_configure();
    store_reset_in_memory();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct caller caller = {.name = "fuzz", .role = ROLE_OPERATOR};
    if (!settings.max_depth)
        init_runtime();
    struct environment environment = system_environment;
    environment.transport = fail_exchanges;
    environment.sleep_ms = clock_advance_ms;
    struct arena arena = {};
    struct call call = {.arena = &arena,
                        .caller = &caller,
                        .trace_id = "trace-fuzz",
                        .deadline_ms = clock_get_monotonic_ms() + 600000,
                        .environment = &environment};
    fuzz_run_input(&call, (struct span){(const char *)data, size});
    arena_free(&arena);
    return 0;
}
