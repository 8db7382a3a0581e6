/* Change notification for directories, with inotify. An event has no details: the caller rescans.
 */
#pragma once

struct directory_watch {
    int inotify_descriptor, wakeup_descriptor;
};

void directory_watch_open(struct directory_watch *watch);
/* Watches the entries of `directory`, but not those of its subdirectories. */
void directory_watch_add(struct directory_watch *watch, const char *directory);
/* Returns whether a change or a wakeup occurred within `timeout_ms`. */
bool directory_watch_wait(struct directory_watch *watch, int timeout_ms);
/* Makes directory_watch_wait return true. Safe from any thread. */
void directory_watch_wake(struct directory_watch *watch);
