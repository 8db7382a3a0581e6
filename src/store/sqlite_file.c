#include "store/sqlite_file.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "core/settings.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FILE_NAME "store.db"
#define TEMP_FILE_NAME FILE_NAME ".new"

/* AUTOINCREMENT ensures that no version is ever repeated. */
const char store_file_schema[] =
    "CREATE TABLE entries (version INTEGER PRIMARY KEY AUTOINCREMENT, space TEXT NOT NULL,"
    " key TEXT NOT NULL, expires_at INTEGER, value BLOB NOT NULL, UNIQUE (space, key)) STRICT;"
    "CREATE INDEX expiring ON entries (expires_at) WHERE expires_at IS NOT NULL;"
    "PRAGMA application_id = " EXPAND_TO_STRING(STORE_APPLICATION_ID) ";" STORE_SET_FORMAT_SQL;

/* To SQLite, a relative name that starts with "file:" would be a URI. */
static const char *get_state_path(struct arena *arena, const char *name)
{
    return arena_format(arena, "%s%s/%s", *settings.state == '/' ? "" : "./", settings.state, name);
}

const char *store_file_get_path(struct arena *arena)
{
    return settings.state ? get_state_path(arena, FILE_NAME) : nullptr;
}

bool store_file_fail_errno(struct call *call, int error)
{
    const char *reason = strerror(error);
    if (error == ENOSPC || error == EDQUOT || error == EFBIG)
        reason = "the disk is full; free some space";
    else if (error == EACCES || error == EPERM || error == EROFS)
        reason = "it is read-only or inaccessible to this user; change that, or SOLUA_STATE";
    return call_fail(call, ERROR_UNREACHABLE, "The store in %s cannot be used: %s", settings.state,
                     reason);
}

bool store_file_fail_corrupt(struct call *call, const char *reason)
{
    return call_fail(call, ERROR_UNREACHABLE,
                     "The store in %s is corrupt (%s), and was not modified; restore a backup",
                     settings.state, reason);
}

/* SQLite keeps the errno of only some failures, so query the files too. */
static int get_errno(sqlite3 *handle)
{
    int error = sqlite3_system_errno(handle);
    sqlite3_file *log = nullptr;
    if (!error)
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &error);
    if (!error)
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_LAST_ERRNO, &error);
    return error ? error : EIO;
}

bool store_file_fail_sqlite(struct call *call, sqlite3 *handle)
{
    switch (sqlite3_errcode(handle)) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
        return store_fail_locked(call);
    case SQLITE_NOMEM:
        return call_fail_busy(call);
    case SQLITE_FULL:
        return store_file_fail_errno(call, ENOSPC);
    case SQLITE_READONLY:
        return store_file_fail_errno(call, EROFS);
    case SQLITE_CANTOPEN:
        return store_file_check_writable(call) && store_file_fail_errno(call, get_errno(handle));
    case SQLITE_IOERR:
        return store_file_fail_errno(call, get_errno(handle));
    default:
        return store_file_fail_corrupt(call, sqlite3_errmsg(handle));
    }
}

static bool fail_no_state_directory(struct call *call)
{
    return call_fail(call, ERROR_UNREACHABLE,
                     "The store has no directory; set SOLUA_STATE or HOME");
}

bool store_file_check_writable(struct call *call)
{
    if (!settings.state)
        return fail_no_state_directory(call);
    if (access(store_file_get_path(call->arena), R_OK | W_OK) < 0 && errno != ENOENT)
        return store_file_fail_errno(call, errno);
    char *directory = arena_copy(call->arena, span_from_string(settings.state));
    while (access(directory, F_OK) < 0 && errno == ENOENT && strlen(directory) > 1)
        directory = dirname(directory);
    struct statvfs disk;
    if (access(directory, W_OK | X_OK) < 0 || statvfs(directory, &disk) < 0)
        return store_file_fail_errno(call, errno);
    return !disk.f_blocks || disk.f_bavail || store_file_fail_errno(call, ENOSPC);
}

static bool write_temp_file(struct call *call, int directory)
{
    /* SQLite gives its WAL and shared-memory files the permissions of this one. */
    int descriptor =
        openat(directory, TEMP_FILE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return store_file_fail_errno(call, errno);
    close(descriptor);
    sqlite3 *handle = nullptr;
    const char *sql = arena_format(
        call->arena, "PRAGMA journal_mode = MEMORY; BEGIN; %s; COMMIT; PRAGMA journal_mode = WAL",
        store_file_schema);
    bool ok = (sqlite3_open(get_state_path(call->arena, TEMP_FILE_NAME), &handle) == SQLITE_OK &&
               sqlite3_exec(handle, sql, nullptr, nullptr, nullptr) == SQLITE_OK) ||
              store_file_fail_sqlite(call, handle);
    sqlite3_close(handle);
    return ok;
}

/* The file appears atomically, so an empty or partial one is always corrupt. */
static bool create_in_directory(struct call *call, int directory)
{
    /* The WAL of a deleted store must not be replayed into the new one. */
    static const char *const stale_files[] = {TEMP_FILE_NAME, FILE_NAME "-wal", FILE_NAME "-shm"};
    if (faccessat(directory, FILE_NAME, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    for (size_t i = 0; i < COUNT(stale_files); i++)
        unlinkat(directory, stale_files[i], 0);
    bool ok = write_temp_file(call, directory) &&
              ((renameat(directory, TEMP_FILE_NAME, directory, FILE_NAME) == 0 &&
                fsync(directory) == 0) ||
               store_file_fail_errno(call, errno));
    unlinkat(directory, TEMP_FILE_NAME, 0);
    return ok;
}

int store_file_lock(struct store_operation *operation, const char *directory)
{
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = descriptor >= 0 || store_file_fail_errno(operation->call, errno);
    while (ok && flock(descriptor, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            ok = store_file_fail_errno(operation->call, errno);
        else if (clock_get_monotonic_ms() >= operation->deadline_ms)
            ok = store_fail_locked(operation->call);
        else
            clock_sleep_ms(1);
    }
    if (!ok && descriptor >= 0)
        close(descriptor);
    return ok ? descriptor : -1;
}

bool store_file_create(struct store_operation *operation)
{
    if (!settings.state)
        return fail_no_state_directory(operation->call);
    if (!file_create_directories(settings.state, 0700))
        return store_file_fail_errno(operation->call, errno);
    int directory = store_file_lock(operation, settings.state);
    if (directory < 0)
        return false;
    bool ok = create_in_directory(operation->call, directory);
    close(directory);
    return ok;
}
