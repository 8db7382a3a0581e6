#include "core/write_tracker.h"
#include "core/call.h"
#include <string.h>

void write_tracker_reset(struct call *call)
{
    call->write_tracker = (struct write_tracker){};
}

unsigned write_tracker_record(struct call *call)
{
    call->write_tracker.write_count++;
    return ++call->write_tracker.last_id;
}

void write_tracker_discard(struct call *call)
{
    call->write_tracker.write_count--;
}

void write_tracker_set_target(struct call *call, unsigned write_id, struct span target)
{
    struct write_sequence *sequence = &call->write_tracker.sequence;
    if (!target.len || target.len > sizeof sequence->target)
        return;
    bool is_continuation =
        write_id == sequence->last_id + 1 &&
        span_equal(target, (struct span){sequence->target, sequence->target_length});
    sequence->write_count = is_continuation ? sequence->write_count + 1 : 1;
    sequence->last_id = write_id;
    sequence->target_length = target.len;
    memcpy(sequence->target, target.data, target.len);
}

void write_tracker_record_store_change(struct call *call)
{
    call->write_tracker.store_modified = true;
}

bool write_tracker_mark_rejected(struct call *call, unsigned write_id)
{
    call->error.origin.write_id = write_id;
    if (write_id) {
        call->write_tracker.rejected_id = write_id;
        call->write_tracker.rejected_count = 1;
    }
    return false;
}

bool write_tracker_mark_target_failed(struct call *call, unsigned write_id)
{
    struct write_tracker *tracker = &call->write_tracker;
    write_tracker_mark_rejected(call, write_id);
    if (write_id && write_id == tracker->sequence.last_id)
        tracker->rejected_count = tracker->sequence.write_count;
    return false;
}

bool write_tracker_mark_unknown(struct call *call)
{
    struct call_error *error = &call->error;
    if (error->kind != ERROR_OUTCOME_UNKNOWN)
        error->message = arena_format(
            call->arena, "Outcome unknown (a write may have run, so check before trying again): %s",
            error->message);
    error->kind = ERROR_OUTCOME_UNKNOWN;
    return false;
}

void write_tracker_finalize_error(struct call *call, struct write_tracker checkpoint)
{
    const struct write_tracker *tracker = &call->write_tracker;
    unsigned write_id = call->error.origin.write_id;
    bool is_rejection = write_id > checkpoint.last_id && write_id == tracker->rejected_id;
    unsigned rejected_count = is_rejection ? tracker->rejected_count : 0;
    /* Writes before `checkpoint` are already in its count. */
    if (is_rejection && rejected_count > write_id - checkpoint.last_id)
        rejected_count = write_id - checkpoint.last_id;
    if (tracker->write_count > checkpoint.write_count + rejected_count)
        write_tracker_mark_unknown(call);
}
