#include "tool/hold.h"
#include "sandbox/dispatcher.h"
#include "tool/code_digest.h"
#include "json/write.h"

void hold_begin(struct approval_frame *frame, struct call *call, const struct tool *tool,
                const cJSON *approved)
{
    *frame = (struct approval_frame){.arena = call->arena,
                                     .parent = call->approval_frame,
                                     .tool = tool->name,
                                     .initial_write_count = call->write_tracker.write_count,
                                     .approved = approved};
    call->approval_frame = frame;
    if (!approved)
        return;
    cJSON *fields = json_new_object(call->arena);
    json_add_string(call->arena, fields, "id", json_get_string(approved, "runEntryId"));
    json_add_string(call->arena, fields, "approvalId", json_get_string(approved, "approvalId"));
    json_add_string(call->arena, fields, "decidedBy", json_get_string(approved, "decidedBy"));
    journal_entry_merge(recorder_get_current(call)->entry, call->arena, fields);
}

bool hold_check_field(struct call *call, const struct tool *tool, const cJSON *args)
{
    if (call->approval_frame->approved || !(tool->needs_approval || tool->has_approval_function))
        return true;
    const char *reason = nullptr;
    if (tool->has_approval_function) {
        struct tool_result result = {};
        if (!script_run_approval(&result, call, &tool->script, args))
            return false;
        const cJSON *value = json_parse_lenient(call->arena, result.json, &(struct json_error){});
        if (cJSON_IsFalse(value) || cJSON_IsNull(value))
            return true;
        reason = cJSON_IsString(value) ? value->valuestring : nullptr;
    }
    (void)approval_require(
        call, reason ? reason : arena_format(call->arena, "%s needs approval", tool->name),
        nullptr);
    return false;
}

bool hold_end(struct call *call, const struct tool *tool, const cJSON *args, bool succeeded)
{
    struct approval_frame *frame = call->approval_frame;
    if (frame->reason && call->dispatcher->provider) {
        succeeded =
            call_fail(call, ERROR_FORBIDDEN,
                      "%s needs approval, which a prompt or a resource cannot request", tool->name);
    } else if (frame->reason) {
        call->error = (struct call_error){};
        succeeded = approval_create(call, recorder_get_current(call),
                                    tool_compute_code_digest(call->arena, tool), args);
    } else if (frame->hold) {
        succeeded = call_fail(call, ERROR_FORBIDDEN,
                              "%s was stopped at its call of %s, which awaits approval %s",
                              tool->name, json_get_string(frame->hold, "tool"),
                              json_get_string(frame->hold, "approvalId"));
        call->error.data = json_print(call->arena, frame->hold);
    }
    call->approval_frame = frame->parent;
    return succeeded;
}

bool hold_set_result(struct tool_result *result, struct call *call,
                     const struct approval_frame *frame)
{
    if (frame->hold && frame->parent)
        frame->parent->hold = json_copy(frame->parent->arena, frame->hold);
    if (!frame->hold || call->error.kind == ERROR_OUTCOME_UNKNOWN)
        return false;
    call->error = (struct call_error){};
    *result = (struct tool_result){.json = json_print(call->arena, frame->hold), .is_held = true};
    return true;
}
