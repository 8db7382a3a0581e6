#include "approval/sweeper.h"
#include "approval/record.h"
#include "core/log.h"
#include "core/periodic_task.h"

enum { INTERVAL_MS = 2000, TIMEOUT_MS = 5000 };

static struct periodic_task sweeper = PERIODIC_TASK_INITIALIZER;

static void *run_sweeper_thread(void *)
{
    for (struct arena arena = {}; periodic_task_wait(&sweeper, INTERVAL_MS); arena_free(&arena))
        if (!approval_list_open(periodic_task_reset_call(&sweeper, &arena, TIMEOUT_MS), nullptr,
                                true))
            log_event(LOG_DEBUG, "cannot expire approvals", "reason", sweeper.call.error.message,
                      nullptr);
    return nullptr;
}

void approval_start_sweeper()
{
    if (!periodic_task_start(&sweeper, run_sweeper_thread))
        log_event(LOG_ERROR, "cannot start the thread that expires approvals", nullptr);
}

void approval_stop_sweeper()
{
    periodic_task_stop(&sweeper);
}
