#include "core/call.h"
#include "base/os/clock.h"
#include "core/settings.h"

enum { CANCEL_CHECK_MS = 50 };

struct call call_create_child(const struct call *parent, int64_t timeout_ms)
{
    return (struct call){.arena = parent->arena,
                         .trace_id = parent->trace_id,
                         .deadline_ms = clock_get_monotonic_ms() + timeout_ms,
                         .environment = parent->environment,
                         .hooks = parent->hooks,
                         .affinity_key = parent->affinity_key};
}

const char *call_get_default_signer(const struct call *call)
{
    return call->caller && call->caller->signer ? call->caller->signer : settings.signer;
}

bool call_fail(struct call *call, enum error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    call->error =
        (struct call_error){.kind = kind, .message = arena_vformat(call->arena, format, args)};
    va_end(args);
    return false;
}

bool call_fail_busy(struct call *call)
{
    return call_fail(call, ERROR_BUSY,
                     "Memory limit exceeded: SOLUA_MEMORY_BYTES is %ju. Retry later",
                     (uintmax_t)settings.memory_bytes);
}

bool call_fail_timeout(struct call *call)
{
    if (!call->timeout_ms || !call->permissions)
        return call_fail(call, ERROR_TIMEOUT, "The call exceeded its time limit");
    return call_fail(call, ERROR_TIMEOUT,
                     "%s exceeded its time limit of %jd ms (SOLUA_TIMEOUT, or the tool's timeout)",
                     call->permissions->tool, (intmax_t)call->timeout_ms);
}

int64_t call_get_remaining_ms(const struct call *call)
{
    int64_t remaining = call->deadline_ms - clock_get_monotonic_ms();
    return remaining > 0 ? remaining : 0;
}

int64_t call_get_unix_ms(const struct call *call)
{
    return call_get_environment(call)->get_unix_ms();
}

bool call_is_cancelled(const struct call *call)
{
    return call->cancelled && !call->write_tracker.write_count;
}

void call_poll_disconnect(struct call *call)
{
    if (call->hooks.is_disconnected && call->hooks.is_disconnected(call))
        call->cancelled = true;
}

bool call_check_active(struct call *call)
{
    if (call_is_cancelled(call))
        return call_fail(call, ERROR_TIMEOUT, "The call was cancelled");
    return call_get_remaining_ms(call) > 0 || call_fail_timeout(call);
}

bool call_begin_write(struct call *call)
{
    return (!call->write_gate || call->write_gate->open(call)) &&
           (!call->write_fence || call->write_fence->open(call));
}

bool call_sleep(struct call *call, int64_t duration_ms)
{
    int64_t end_ms = clock_get_monotonic_ms() + duration_ms;
    while (call_check_active(call)) {
        int64_t remaining_ms = end_ms - clock_get_monotonic_ms();
        if (remaining_ms <= 0)
            return true;
        call_get_environment(call)->sleep_ms(remaining_ms < CANCEL_CHECK_MS ? remaining_ms
                                                                            : CANCEL_CHECK_MS);
        call_poll_disconnect(call);
    }
    return false;
}
