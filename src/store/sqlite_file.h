/* The SQLite file on disk: its path, its creation, and its errors. */
#pragma once
#include "store/backend.h"
#include <sqlite3.h>

#define STORE_APPLICATION_ID 0x736f6c75 /* "solu" */
#define STRINGIFY(tokens) #tokens
#define EXPAND_TO_STRING(macro) STRINGIFY(macro)
#define STORE_SET_FORMAT_SQL "PRAGMA user_version = " EXPAND_TO_STRING(STORE_FORMAT)

/* Creates the tables of an empty database. */
extern const char store_file_schema[];

/* Returns nullptr if there is no state directory. */
const char *store_file_get_path(struct arena *arena);
/* Creates the directory and the file, unless another process has done so. */
[[nodiscard]] bool store_file_create(struct store_operation *operation);
/* Acquires an exclusive flock on `directory` before the operation's deadline. Returns a descriptor
 * that holds the lock until it is closed, or -1 if the call has failed. */
[[nodiscard]] int store_file_lock(struct store_operation *operation, const char *directory);
/* Fails if permissions or a full disk would stop a write. */
[[nodiscard]] bool store_file_check_writable(struct call *call);

/* Each fails `call` and returns false. */
bool store_file_fail_errno(struct call *call, int error);
bool store_file_fail_sqlite(struct call *call, sqlite3 *handle);
bool store_file_fail_corrupt(struct call *call, const char *reason);
