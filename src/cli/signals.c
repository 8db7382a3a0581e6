#include "cli/signals.h"
#include "tool/loader/loader.h"
#include <signal.h>

enum { TRIM_INTERVAL_S = 2 };

static sigset_t blocked_signals;

void signals_block()
{
    sigemptyset(&blocked_signals);
    sigaddset(&blocked_signals, SIGINT);
    sigaddset(&blocked_signals, SIGTERM);
    sigaddset(&blocked_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked_signals, nullptr);
}

void signals_wait_for_stop()
{
    for (int received = 0; received != SIGINT && received != SIGTERM;) {
        received =
            sigtimedwait(&blocked_signals, nullptr, &(struct timespec){.tv_sec = TRIM_INTERVAL_S});
        if (received == SIGHUP)
            loader_reload();
        allocator_trim();
    }
}
