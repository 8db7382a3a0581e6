#include "approval/request.h"
#include "approval/record.h"
#include "base/encoding.h"
#include "base/string.h"
#include "core/settings.h"
#include "json/equal.h"
#include "json/write.h"

enum { MAX_OPEN_COUNT = 64, MAX_REQUEST_BYTES = 32768, MAX_REASON_BYTES = 500 };

bool approval_require(struct call *call, const char *reason, const cJSON *details)
{
    struct approval_frame *frame = call->approval_frame;
    if (!frame)
        return call_fail(call, ERROR_TOOL_ERROR, "approval.require needs a running tool");
    if (frame->approved) {
        const cJSON *expected = json_get(frame->approved, "details");
        if (expected && !frame->has_compared_details &&
            !(details && span_equal(json_get_canonical_key(call->arena, expected),
                                    json_get_canonical_key(call->arena, details))))
            return call_fail(call, ERROR_FORBIDDEN,
                             "The details of %s differ from those that were approved", frame->tool);
        frame->has_compared_details = true;
        return true;
    }
    const struct recorder *recorder = recorder_get_current(call);
    if (call->write_tracker.write_count > frame->initial_write_count ||
        (call->permissions->effect != EFFECT_READ && json_get(recorder->entry, "reserved")))
        return call_fail(call, ERROR_TOOL_ERROR,
                         "%s asked for approval after a write or a reservation, which the approved "
                         "run would repeat",
                         frame->tool);
    call->error = (struct call_error){};
    frame->reason = string_format_excerpt(frame->arena, span_from_string(reason), MAX_REASON_BYTES);
    frame->details = details ? json_copy(frame->arena, details) : nullptr;
    return true;
}

static cJSON *build_internal(const struct call *call, const cJSON *record, const char *digest)
{
    struct arena *arena = call->arena;
    cJSON *internal = json_new_object(arena);
    json_add_string(arena, internal, "digest", digest);
    json_add_string(arena, internal, "tokenKey", call->caller->token_key);
    if (!call->caller->token_key && call->caller->grant.data)
        json_add(internal, "grant", json_new_raw(arena, call->caller->grant));
    struct buffer identity = {.arena = arena};
    json_write(&identity, internal);
    json_write(&identity, json_get(record, "role"));
    json_write(&identity, json_get(record, "tool"));
    json_append_canonical_key(&identity, json_get(record, "arguments"));
    char fingerprint[DIGEST_STRING_SIZE];
    json_add_string(arena, internal, "fingerprint",
                    digest_format(fingerprint, buffer_to_span(&identity)));
    /* Not in the fingerprint, because they differ in each access token. */
    if (call->caller->claims.data)
        json_add(internal, "claims", json_new_raw(arena, call->caller->claims));
    return internal;
}

static cJSON *build_record(const struct call *call, const struct recorder *recorder,
                           const char *digest, const cJSON *args)
{
    struct arena *arena = call->arena;
    const struct approval_frame *frame = call->approval_frame, *root = frame;
    while (root->parent)
        root = root->parent;
    /* A held call that an approved run makes is authorized by the same outermost tool. */
    const char *via = json_get_string(root->approved, "via");
    cJSON *record = json_new_object(arena);
    json_add_string(arena, record, "approvalId",
                    journal_generate_id(arena, call_get_unix_ms(call)));
    approval_set_status(record, call, "pending");
    json_add_string(arena, record, "caller", call->caller->name);
    json_add_string(arena, record, "role", role_names[call->caller->role]);
    json_add_string(arena, record, "tool", frame->tool);
    json_add_string(arena, record, "via", via ? via : root == frame ? nullptr : root->tool);
    json_add(record, "arguments", json_copy(arena, args));
    json_add_string(arena, record, "reason", frame->reason);
    if (frame->details)
        json_add(record, "details", json_copy(arena, frame->details));
    approval_set_time(record, call, "createdAt", 0);
    approval_set_time(record, call, "expiresAt", (int64_t)settings.approval_ttl_s * 1000);
    json_add_string(arena, record, "holdEntryId", json_get_string(recorder->entry, "id"));
    json_add(record, "internal", build_internal(call, record, digest));
    return record;
}

struct creation {
    const struct recorder *recorder;
    const cJSON *record;
    cJSON *earlier; /* the identical open request, or nullptr */
    cJSON *changes; /* to the journal entry */
};

static bool find_earlier_request(struct call *call, struct creation *creation)
{
    const char *fingerprint =
        json_get_string(json_get(creation->record, "internal"), "fingerprint");
    const cJSON *index = approval_load_index(call, call->caller->name);
    size_t open_count = 0;
    creation->earlier = nullptr;
    JSON_FOR_EACH (item, index) {
        cJSON *record;
        if (!approval_load(&record, call, item->string))
            return false;
        open_count += approval_is_open(record);
        if (approval_is_open(record) && json_member_equals(item, "fingerprint", fingerprint))
            creation->earlier = record;
    }
    return index && (creation->earlier || open_count < MAX_OPEN_COUNT ||
                     call_fail(call, ERROR_RATE_LIMITED,
                               "%s has %d calls that await approval, which is the limit; withdraw "
                               "one with approval.cancel",
                               call->caller->name, MAX_OPEN_COUNT));
}

static bool store_request(struct call *call, void *context)
{
    struct creation *creation = context;
    struct arena *arena = call->arena;
    if (!find_earlier_request(call, creation))
        return false;
    const cJSON *earlier = creation->earlier, *entry = creation->recorder->entry;
    cJSON *changes = creation->changes = json_new_object(arena);
    json_add_string(arena, changes, "approvalId",
                    json_get_string(earlier ? earlier : creation->record, "approvalId"));
    json_add_string(arena, changes, "status",
                    journal_status_names[earlier ? JOURNAL_SUCCEEDED : JOURNAL_AWAITING_APPROVAL]);
    json_add_string(arena, changes, "replayOf", json_get_string(earlier, "holdEntryId"));
    cJSON *updated = json_copy(arena, entry);
    journal_entry_merge(updated, arena, changes);
    return journal_entry_save(call, creation->recorder->is_stored ? entry : nullptr, updated) &&
           (earlier || (approval_save(call, creation->record) &&
                        approval_append_event(call, creation->record)));
}

bool approval_create(struct call *call, struct recorder *recorder, const char *digest,
                     const cJSON *args)
{
    struct arena *arena = call->arena;
    struct creation creation = {.recorder = recorder,
                                .record = build_record(call, recorder, digest, args)};
    /* The payment fields that the tool recorded belong to the entry of its run. */
    recorder->changes = json_new_object(arena);
    size_t size =
        json_print(arena, args).len + json_print(arena, json_get(creation.record, "details")).len;
    if (size > MAX_REQUEST_BYTES)
        return call_fail(call, ERROR_TOO_LARGE,
                         "%s needs approval, and its arguments and details have %zu bytes; the "
                         "limit is %d",
                         call->approval_frame->tool, size, MAX_REQUEST_BYTES);
    if (!recorder_transact(recorder, call, store_request, &creation))
        return false;
    recorder->changes = creation.changes;
    const cJSON *record = creation.earlier ? creation.earlier : creation.record;
    cJSON *hold = call->approval_frame->hold = json_new_object(arena);
    json_add_boolean(arena, hold, "awaitingApproval", true);
    json_add_string(arena, hold, "approvalId", json_get_string(record, "approvalId"));
    json_add_string(arena, hold, "expiresAt", json_get_string(record, "expiresAt"));
    json_add_string(arena, hold, "tool", json_get_string(record, "tool"));
    return true;
}
