/* Tracks the writes of one call, and alone decides whether its failure is `outcome_unknown`.
 *
 * Each write that may have taken effect gets an id. A failure that is the response to a write
 * carries that id in `error.origin.write_id`. After a write, the only definite failure is that
 * write's own rejection. A tracker belongs to its call's thread. */
#pragma once

#include "base/span.h"

struct call;

struct write_tracker {
    unsigned write_count;    /* writes that may have taken effect */
    unsigned last_id;        /* ids start at 1; 0 means no write */
    unsigned rejected_id;    /* the latest write that is known to have been rejected */
    bool store_modified;     /* a `write` or `admin` tool has changed the store */
    unsigned rejected_count; /* consecutive writes, up to `rejected_id`, that had no effect */
    struct write_sequence {
        char target[64];
        size_t target_length;
        unsigned last_id, write_count;
    } sequence; /* the latest consecutive writes to one target */
};

/* Clears all state, for a `call` that is reused. */
void write_tracker_reset(struct call *call);

/* Counts a write that may have taken effect. Returns its id. */
unsigned write_tracker_record(struct call *call);
/* Stops counting one recorded write, whose response proves that it changed nothing. */
void write_tracker_discard(struct call *call);
/* Records that the write `write_id` acted on the upstream record whose id is `target`. */
void write_tracker_set_target(struct call *call, unsigned write_id, struct span target);
/* Records a store change. It makes no failure `outcome_unknown`, but the call is not repeatable. */
void write_tracker_record_store_change(struct call *call);

/* Marks `call->error` as the definite rejection of the write `write_id`. Returns false. */
bool write_tracker_mark_rejected(struct call *call, unsigned write_id);
/* As `write_tracker_mark_rejected`, for a response which proves that no write to its target had an
 * effect: also covers the writes to that target that immediately precede `write_id`. */
bool write_tracker_mark_target_failed(struct call *call, unsigned write_id);
/* Changes the kind of `call->error` to `outcome_unknown`. Returns false. */
bool write_tracker_mark_unknown(struct call *call);
/* Marks `call->error` unknown if a write may have taken effect since `checkpoint` was copied from
 * `call->write_tracker`, unless the failure is a rejection that covers every such write. */
void write_tracker_finalize_error(struct call *call, struct write_tracker checkpoint);
