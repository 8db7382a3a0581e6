#include "base/os/directory_watch.h"
#include "base/span.h"
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

void directory_watch_open(struct directory_watch *watch)
{
    /* poll ignores a descriptor of -1, and the caller's periodic scan still finds each change. */
    watch->inotify_descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    watch->wakeup_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

void directory_watch_add(struct directory_watch *watch, const char *directory)
{
    inotify_add_watch(watch->inotify_descriptor, directory,
                      IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB |
                          IN_DELETE_SELF | IN_MOVE_SELF);
}

bool directory_watch_wait(struct directory_watch *watch, int timeout_ms)
{
    struct pollfd sources[] = {{.fd = watch->inotify_descriptor, .events = POLLIN},
                               {.fd = watch->wakeup_descriptor, .events = POLLIN}};
    if (poll(sources, COUNT(sources), timeout_ms) <= 0)
        return false;
    char discarded[4096];
    for (size_t i = 0; i < COUNT(sources); i++)
        while (sources[i].revents && read(sources[i].fd, discarded, sizeof discarded) > 0)
            continue;
    return true;
}

void directory_watch_wake(struct directory_watch *watch)
{
    eventfd_write(watch->wakeup_descriptor, 1);
}
