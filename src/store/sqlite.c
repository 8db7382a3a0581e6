/* The SQLite backend: the store's operations as SQL. */
#include "store/sqlite_connection.h"
#include "store/sqlite_file.h"

#define IS_UNEXPIRED "space = ?1 AND (expires_at IS NULL OR expires_at > ?3)"
#define SELECT_RANGE                                                                               \
    "SELECT version, key, value FROM entries WHERE key >= ?2 AND key < ?4 AND " IS_UNEXPIRED

static const char select_one[] =
    "SELECT version, key, value FROM entries WHERE key = ?2 AND " IS_UNEXPIRED;
static const char select_ascending[] = SELECT_RANGE " ORDER BY key LIMIT ?5";
static const char select_descending[] = SELECT_RANGE " ORDER BY key DESC LIMIT ?5";
static const char select_version[] = "SELECT version FROM entries WHERE key = ?2 AND " IS_UNEXPIRED;
static const char replace_one[] =
    "REPLACE INTO entries (space, key, expires_at, value) VALUES (?1, ?2, ?3 + nullif(?4, 0), ?5)";
static const char delete_one[] = "DELETE FROM entries WHERE key = ?2 AND " IS_UNEXPIRED;
/* Each write deletes more expired rows than it adds. */
static const char select_expired[] = "SELECT version FROM entries WHERE expires_at <= ?3 LIMIT 1";
static const char delete_expired[] = "DELETE FROM entries WHERE version IN "
                                     "(SELECT version FROM entries WHERE expires_at <= ?3 LIMIT 8)";

/* Of the write transaction in progress; there is at most one. */
static bool may_have_expired_rows;

static sqlite3_stmt *bind_statement(struct database *database,
                                    const struct store_operation *operation, const char *sql)
{
    sqlite3_stmt *statement = database_prepare(database, sql);
    const char *key = operation->range ? operation->range->first : operation->key;
    sqlite3_bind_text(statement, 1, operation->namespace, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, key, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 3, call_get_unix_ms(operation->call));
    return statement;
}

static sqlite3_stmt *bind_read(struct database *database, const struct store_operation *operation)
{
    const struct store_range *range = operation->range;
    if (!range)
        return bind_statement(database, operation, select_one);
    sqlite3_stmt *statement = bind_statement(
        database, operation, range->descending ? select_descending : select_ascending);
    sqlite3_bind_text(statement, 4, range->end, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 5, range->max_count ? (int64_t)range->max_count : -1);
    return statement;
}

static struct span get_column(sqlite3_stmt *statement, int index)
{
    const char *data = sqlite3_column_blob(statement, index);
    return (struct span){data ? data : "", (size_t)sqlite3_column_bytes(statement, index)};
}

static bool read_entries(struct store_operation *operation)
{
    struct database *database = operation->transaction;
    if (!database && !database_begin(&database, operation, false))
        return false;
    if (!database)
        return true;
    sqlite3_stmt *rows = bind_read(database, operation);
    int status;
    while ((status = database_step(database, rows)) == SQLITE_ROW &&
           store_add_result(operation, get_column(rows, 1), get_column(rows, 2),
                            (uint64_t)sqlite3_column_int64(rows, 0)))
        continue;
    if (!operation->transaction)
        database_rollback(database);
    return status == SQLITE_DONE;
}

/* Sets `*version` to the first column of the first row of `sql`, or to STORE_ABSENT. */
static bool query_version(uint64_t *version, struct store_operation *operation, const char *sql)
{
    sqlite3_stmt *row = bind_statement(operation->transaction, operation, sql);
    int status = database_step(operation->transaction, row);
    *version = status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(row, 0) : STORE_ABSENT;
    sqlite3_reset(row);
    return status == SQLITE_ROW || status == SQLITE_DONE;
}

static bool delete_expired_rows(struct store_operation *operation)
{
    struct database *database = operation->transaction;
    uint64_t version = STORE_ABSENT;
    if (may_have_expired_rows && !query_version(&version, operation, select_expired))
        return false;
    may_have_expired_rows = version != STORE_ABSENT;
    return !may_have_expired_rows ||
           database_step(database, bind_statement(database, operation, delete_expired)) ==
               SQLITE_DONE;
}

static enum store_result write_entry(struct store_operation *operation, struct store_entry *entry,
                                     int64_t ttl_ms)
{
    struct database *database = operation->transaction;
    uint64_t version = STORE_ANY_VERSION;
    if (entry->version != STORE_ANY_VERSION && !query_version(&version, operation, select_version))
        return STORE_FAILED;
    if (entry->version != version)
        return STORE_CONFLICT;
    struct span value = entry->value;
    sqlite3_stmt *statement =
        bind_statement(database, operation, value.data ? replace_one : delete_one);
    if (value.data) {
        sqlite3_bind_int64(statement, 4, ttl_ms);
        sqlite3_bind_blob64(statement, 5, value.data, value.len, SQLITE_STATIC);
    }
    if (database_step(database, statement) != SQLITE_DONE || !delete_expired_rows(operation))
        return STORE_FAILED;
    entry->version = (uint64_t)sqlite3_last_insert_rowid(sqlite3_db_handle(statement));
    return STORE_OK;
}

static bool run_integrity_check(struct database *database, struct call *call)
{
    sqlite3_stmt *report = database_prepare(database, "PRAGMA integrity_check(1)");
    return database_step(database, report) == SQLITE_ROW &&
           (span_equals_string(get_column(report, 0), "ok") ||
            store_file_fail_corrupt(call, "it fails SQLite's integrity check"));
}

static bool check_health(struct store_health *out, struct store_operation *operation,
                         bool check_integrity)
{
    struct call *call = operation->call;
    struct database *database;
    out->detail = database_is_in_memory() ? "in memory" : store_file_get_path(call->arena);
    if (!database_begin(&database, operation, false))
        return false;
    bool ok = !database || !check_integrity || run_integrity_check(database, call);
    if (database)
        database_rollback(database);
    else if (out->detail)
        out->detail = arena_format(call->arena, "%s, created on the first write", out->detail);
    return ok && (database_is_in_memory() || store_file_check_writable(call));
}

static bool begin_transaction(struct store_operation *operation)
{
    struct database *database = nullptr;
    bool ok = database_begin(&database, operation, true);
    operation->transaction = database;
    may_have_expired_rows = true;
    return ok;
}

static bool set_savepoint(struct store_operation *operation)
{
    return database_execute(operation->transaction, "SAVEPOINT member");
}

static bool release_savepoint(struct store_operation *operation, bool discard_writes)
{
    return (!discard_writes || database_execute(operation->transaction, "ROLLBACK TO member")) &&
           database_execute(operation->transaction, "RELEASE member");
}

static bool upgrade_format(struct store_operation *operation)
{
    return database_execute(operation->transaction, STORE_SET_FORMAT_SQL);
}

static enum store_result commit_transaction(struct store_operation *operation)
{
    return database_commit(operation->transaction) ? STORE_OK : STORE_FAILED;
}

static void roll_back_transaction(struct store_operation *operation)
{
    database_rollback(operation->transaction);
}

const struct store_backend sqlite_backend = {
    .name = "sqlite",
    .writes_need_transaction = true,
    .read = read_entries,
    .write = write_entry,
    .check = check_health,
    .begin = begin_transaction,
    .set_savepoint = set_savepoint,
    .release_savepoint = release_savepoint,
    .upgrade_format = upgrade_format,
    .commit = commit_transaction,
    .rollback = roll_back_transaction,
};
