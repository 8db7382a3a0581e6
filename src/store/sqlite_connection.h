/* Transactions on the SQLite file. One connection reads and one writes, so that no read waits for
 * a commit's disk flush. Errors go to the call of the operation that began the transaction. */
#pragma once
#include "store/backend.h"
#include <sqlite3.h>

struct database;

/* Starts a transaction, and checks the file's format. `*out` is nullptr if a read finds no file. */
[[nodiscard]] bool database_begin(struct database **out, struct store_operation *operation,
                                  bool is_write);
/* Exactly one of these two functions ends each transaction. */
[[nodiscard]] bool database_commit(struct database *database);
void database_rollback(struct database *database);

/* Returns a reset statement, cached by the address of `sql`. If it cannot be prepared the result
 * is nullptr, which SQLite's bind functions reject harmlessly, and database_step fails. */
sqlite3_stmt *database_prepare(struct database *database, const char *sql);
/* Returns SQLITE_ROW or SQLITE_DONE. With any other status the call has failed. */
[[nodiscard]] int database_step(struct database *database, sqlite3_stmt *statement);
/* Runs `sql`, a constant that returns no rows. */
[[nodiscard]] bool database_execute(struct database *database, const char *sql);

void database_reset_in_memory();
bool database_is_in_memory();
