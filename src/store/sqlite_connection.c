#include "store/sqlite_connection.h"
#include "base/os/clock.h"
#include "core/settings.h"
#include "store/sqlite_file.h"
#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_STATEMENTS = 24, CHECKPOINT_FRAME_COUNT = 1000 };

struct database {
    pthread_mutex_t lock;
    struct store_operation *operation; /* of the thread that owns `lock` */
    sqlite3 *handle;
    dev_t device;
    ino_t inode;
    int write_lock;      /* a descriptor during a write transaction on the file; otherwise -1 */
    int wal_frame_count; /* after this transaction's commit */
    struct {
        const char *sql;
        sqlite3_stmt *prepared;
    } statements[MAX_STATEMENTS];
};

static struct database reader = {.lock = PTHREAD_MUTEX_INITIALIZER, .write_lock = -1};
static struct database writer = {.lock = PTHREAD_MUTEX_INITIALIZER, .write_lock = -1};
static bool in_memory;

static void disconnect(struct database *database)
{
    for (size_t i = 0; i < MAX_STATEMENTS; i++)
        sqlite3_finalize(database->statements[i].prepared);
    memset(database->statements, 0, sizeof database->statements);
    sqlite3_close(database->handle);
    database->handle = nullptr;
}

static void set_checkpoint_on_close(struct database *database, bool enabled)
{
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !enabled, nullptr);
}

/* Checkpoints the WAL, so that the file alone is the store once every process has exited.
 * SQLite does so only for the last connection, so no write can race with this checkpoint. */
static void disconnect_at_exit()
{
    if (pthread_mutex_trylock(&reader.lock) == 0)
        disconnect(&reader);
    if (pthread_mutex_trylock(&writer.lock) == 0 && writer.handle) {
        set_checkpoint_on_close(&writer, true);
        disconnect(&writer);
    }
}

static void initialize_library()
{
    /* SQLite's memory statistics take a global lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
    atexit(disconnect_at_exit);
}

/* SQLite's own handler backs off to 100 ms, and so starves beside a process that writes a lot. */
static int on_sqlite_busy(void *context, int)
{
    const struct database *database = context;
    if (!database->operation || clock_get_monotonic_ms() >= database->operation->deadline_ms)
        return false;
    clock_sleep_ms(1);
    return true;
}

static int record_wal_size(void *context, sqlite3 *, const char *, int frame_count)
{
    struct database *database = context;
    database->wal_frame_count = frame_count;
    return SQLITE_OK;
}

static bool fail_with_sqlite_error(struct database *database)
{
    return store_file_fail_sqlite(database->operation->call, database->handle);
}

static bool open_connection(struct database *database, const char *path, const char *setup)
{
    if (sqlite3_open_v2(path, &database->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        nullptr) != SQLITE_OK)
        return fail_with_sqlite_error(database);
    set_checkpoint_on_close(database, false);
    /* With its WAL files retained, the store can still be read in a read-only directory. */
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){true});
    sqlite3_busy_handler(database->handle, on_sqlite_busy, database);
    /* This hook replaces automatic checkpoints. */
    sqlite3_wal_hook(database->handle, record_wal_size, database);
    return sqlite3_exec(database->handle, setup, nullptr, nullptr, nullptr) == SQLITE_OK ||
           fail_with_sqlite_error(database);
}

/* Reconnects if the file was deleted or replaced, as the old connection would lose writes. */
static bool connect_to_file(struct database *database, bool is_write)
{
    struct call *call = database->operation->call;
    const char *path = store_file_get_path(call->arena);
    struct stat file;
    if (!path || stat(path, &file) < 0) {
        if (path && errno != ENOENT)
            return store_file_fail_errno(call, errno);
        disconnect(database);
        if (!is_write)
            return true;
        if (!store_file_create(database->operation))
            return false;
        if (!path || stat(path, &file) < 0)
            return store_file_fail_errno(call, errno);
    }
    if (!S_ISREG(file.st_mode) || file.st_size == 0)
        return store_file_fail_corrupt(call, "store.db is empty, or not a file");
    if (database->handle && file.st_dev == database->device && file.st_ino == database->inode)
        return true;
    disconnect(database);
    database->device = file.st_dev;
    database->inode = file.st_ino;
    return open_connection(database, path,
                           "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608;"
                           "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;"
                           "PRAGMA temp_store = MEMORY");
}

sqlite3_stmt *database_prepare(struct database *database, const char *sql)
{
    size_t i = 0;
    while (database->statements[i].prepared && database->statements[i].sql != sql)
        if (++i == MAX_STATEMENTS)
            abort();
    database->statements[i].sql = sql;
    if (!database->statements[i].prepared &&
        sqlite3_prepare_v2(database->handle, sql, -1, &database->statements[i].prepared, nullptr))
        fail_with_sqlite_error(database);
    sqlite3_reset(database->statements[i].prepared);
    return database->statements[i].prepared;
}

int database_step(struct database *database, sqlite3_stmt *statement)
{
    int status = statement ? sqlite3_step(statement) : SQLITE_ERROR;
    if (statement && status != SQLITE_ROW && status != SQLITE_DONE)
        fail_with_sqlite_error(database);
    return status;
}

bool database_execute(struct database *database, const char *sql)
{
    return database_step(database, database_prepare(database, sql)) == SQLITE_DONE;
}

static bool read_number(int64_t *out, struct database *database, const char *sql)
{
    sqlite3_stmt *statement = database_prepare(database, sql);
    if (database_step(database, statement) != SQLITE_ROW)
        return false;
    *out = sqlite3_column_int64(statement, 0);
    return true;
}

/* Runs in each transaction, as a newer solua may upgrade the file while this one runs. */
static bool check_format(struct database *database)
{
    struct call *call = database->operation->call;
    int64_t application, format;
    if (!read_number(&application, database, "PRAGMA application_id") ||
        !read_number(&format, database, "PRAGMA user_version"))
        return false;
    if (application != STORE_APPLICATION_ID || format < 1)
        return store_file_fail_corrupt(call, "store.db is not a solua database");
    return format <= STORE_FORMAT || store_fail_newer_format(call, settings.state, format);
}

static void reset_statements(struct database *database)
{
    for (size_t i = 0; i < MAX_STATEMENTS && database->statements[i].prepared; i++)
        sqlite3_reset(database->statements[i].prepared);
}

static bool lock_database(struct database *database, struct store_operation *operation)
{
    struct timespec deadline = clock_get_deadline(CLOCK_REALTIME, store_get_timeout_ms(operation));
    if (pthread_mutex_timedlock(&database->lock, &deadline) != 0)
        return store_fail_locked(operation->call);
    database->operation = operation;
    return true;
}

/* SQLite 3.7.0 to 3.51.2 can lose a commit that resets the WAL while another connection runs a
 * checkpoint (https://sqlite.org/wal.html#the_wal_reset_bug). SQLite's own write lock does not
 * cover checkpoints, so one flock spans each write transaction and its checkpoint. */
static bool acquire_write_lock(struct database *database)
{
    /* SQLite has resolved symbolic links in this path, so all processes lock one directory. */
    char *path = arena_copy_string(database->operation->call->arena,
                                   sqlite3_db_filename(database->handle, "main"));
    database->write_lock = store_file_lock(database->operation, dirname(path));
    return database->write_lock >= 0;
}

static void unlock_database(struct database *database)
{
    if (database->write_lock >= 0)
        close(database->write_lock);
    database->write_lock = -1;
    database->wal_frame_count = 0;
    database->operation = nullptr;
    pthread_mutex_unlock(&database->lock);
}

bool database_begin(struct database **out, struct store_operation *operation, bool is_write)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_library);
    struct database *database = is_write || in_memory ? &writer : &reader;
    if (!lock_database(database, operation))
        return false;
    bool ok = in_memory
                  ? database->handle || open_connection(database, ":memory:", store_file_schema)
                  : connect_to_file(database, is_write);
    if (ok && is_write && !in_memory)
        ok = acquire_write_lock(database);
    if (ok && database->handle)
        ok = database_execute(database, is_write ? "BEGIN IMMEDIATE" : "BEGIN") &&
             check_format(database);
    /* The next attempt reconnects, and so sees a repaired file or corrected permissions. */
    if (!ok)
        disconnect(database);
    *out = database->handle ? database : nullptr;
    if (!*out)
        unlock_database(database);
    return ok;
}

bool database_commit(struct database *database)
{
    reset_statements(database);
    bool ok = database_execute(database, "COMMIT");
    /* Any other failure comes before the WAL contains the whole commit. */
    int status = ok ? SQLITE_OK : sqlite3_extended_errcode(database->handle);
    if (status == SQLITE_IOERR_FSYNC || status == SQLITE_IOERR_SHMSIZE ||
        status == SQLITE_IOERR_SHMMAP)
        store_mark_outcome_unknown(database->operation->call);
    /* The commit is durable even if the checkpoint fails, and the next commit retries it. */
    if (ok && database->wal_frame_count >= CHECKPOINT_FRAME_COUNT)
        sqlite3_wal_checkpoint(database->handle, "main");
    database_rollback(database);
    return ok;
}

void database_rollback(struct database *database)
{
    reset_statements(database);
    if (!sqlite3_get_autocommit(database->handle) &&
        sqlite3_step(database_prepare(database, "ROLLBACK")) != SQLITE_DONE)
        disconnect(database);
    unlock_database(database);
}

void database_reset_in_memory()
{
    disconnect(&reader);
    disconnect(&writer);
    in_memory = true;
}

bool database_is_in_memory()
{
    return in_memory;
}
