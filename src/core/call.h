/* The context of one call from any front end: its caller, deadline and error. Every layer takes it.
 * A call belongs to one thread; only `cancelled` may be set from another. */
#pragma once
#include "core/caller.h"
#include "core/environment.h"
#include "core/error.h"
#include "core/write_tracker.h"
#include <stdatomic.h>

struct cJSON;

/* Callbacks into the front end. Each may be nullptr. */
struct call_hooks {
    void *context;
    /* `total` is negative when unknown, and `message` may be nullptr. */
    void (*on_progress)(struct call *call, double done, double total, const char *message);
    /* Returns whether the client has closed its connection. */
    bool (*is_disconnected)(struct call *call);
    void (*on_exchange_complete)(struct call *call, const struct exchange *exchange);
    /* Returns the base URL at which this process serves review pages, or nullptr if it cannot. */
    const char *(*get_review_base_url)(struct arena *arena);
};

/* Authorizes and records the writes of the running tool. */
struct write_gate {
    bool (*open)(struct call *call);
    bool has_reservation; /* the tool has applied the caller's grant to its payment */
};

struct call {
    struct arena *arena;
    const struct caller *caller;
    const char *trace_id, *traceparent;
    int64_t deadline_ms; /* on clock_get_monotonic_ms */
    int64_t timeout_ms;  /* of the tool that set `deadline_ms`, for messages; otherwise 0 */
    atomic_bool cancelled;
    const struct environment *environment; /* nullptr selects `system_environment` */
    struct call_hooks hooks;
    struct call_error error;
    struct write_tracker write_tracker;
    struct write_gate *write_gate;         /* nullptr while no `write` or `admin` tool runs */
    struct write_gate *write_fence;        /* opened after `write_gate`, in an approved run */
    struct approval_frame *approval_frame; /* of the running tool, or nullptr */
    struct delivery_list *deliveries;      /* the journal entries that await the response */
    struct arena *root_arena; /* that of the outermost tool; a script replaces `arena` */

    const struct tool_permissions *permissions; /* of the running script, or nullptr */
    struct derived_secrets *derived_secrets;    /* of the running tool, or nullptr */
    struct dispatcher *dispatcher;              /* runs nested calls; opaque below sandbox/ */
    unsigned depth;                             /* the nesting level, from 0 */
    uint64_t affinity_key; /* identifies the replica set that it must stay on, or 0 for any */
};

/* Returns a call for internal work on behalf of `parent`, with a deadline in `timeout_ms`. It
 * shares the arena, trace id, environment, hooks and affinity of `parent`. It has no caller or
 * permissions, and its errors and writes do not affect `parent`. */
struct call call_create_child(const struct call *parent, int64_t timeout_ms);

static inline const struct environment *call_get_environment(const struct call *call)
{
    return call->environment ? call->environment : &system_environment;
}

/* Sets `call->error`. Returns false, for use as `return call_fail(...)`. */
PRINTF_LIKE(3) bool call_fail(struct call *call, enum error_kind kind, const char *format, ...);
/* Sets the error for a failed arena_reserve. Returns false. */
bool call_fail_busy(struct call *call);
/* Sets the error for an expired deadline. Returns false. */
bool call_fail_timeout(struct call *call);

/* Returns the caller's --signer, or else SOLUA_SIGNER, or nullptr. */
const char *call_get_default_signer(const struct call *call);

/* Returns the time until the deadline, or 0 if it has expired. */
int64_t call_get_remaining_ms(const struct call *call);
/* Returns the wall-clock time of the call's environment. */
int64_t call_get_unix_ms(const struct call *call);
/* Returns `call->cancelled`, or false once the call has sent a write: it then runs to completion.
 */
bool call_is_cancelled(const struct call *call);
/* Sets `call->cancelled` if the client has disconnected. Costs one system call. */
void call_poll_disconnect(struct call *call);
/* Fails `call` and returns false if it is cancelled or its deadline has expired. */
[[nodiscard]] bool call_check_active(struct call *call);
/* Call it before each write of a tool. If it returns false, the write must not be sent. */
[[nodiscard]] bool call_begin_write(struct call *call);
/* Sleeps for `duration_ms`. Returns false as soon as call_check_active fails. */
[[nodiscard]] bool call_sleep(struct call *call, int64_t duration_ms);
