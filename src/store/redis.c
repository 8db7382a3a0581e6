/* The Redis backend. A transaction is optimistic: it buffers its writes, and commits them together
 * with a version check of each key that it read. It assumes that an unread key is absent, and runs
 * again if that was wrong, so all reads of a group share one round trip. */
#include "store/redis_health.h"
#include "store/redis_script.h"

struct change_list {
    struct redis_change *items;
    size_t count;
};

struct redis_transaction {
    struct arena *arena;
    struct change_list checks, writes;
    size_t savepoint;     /* a count of `writes` */
    size_t fetched_count; /* of `checks`; the later ones are assumptions */
};

/* Returns the latest change to the operation's key, or nullptr. */
static const struct redis_change *find_change(const struct change_list *list, const char *namespace,
                                              const char *key)
{
    for (size_t i = list->count; i-- > 0;) {
        const struct redis_change *change = &list->items[i];
        if (strcmp(change->entry.key, key) == 0 && strcmp(change->namespace, namespace) == 0)
            return change;
    }
    return nullptr;
}

static const struct redis_change *append_change(struct change_list *list, struct arena *arena,
                                                struct redis_change change)
{
    change.namespace = arena_copy_string(arena, change.namespace);
    change.entry.key = arena_copy_string(arena, change.entry.key);
    if (change.entry.value.data)
        change.entry.value.data = arena_copy(arena, change.entry.value);
    ARENA_PUSH(arena, list->items, list->count) = change;
    return &list->items[list->count - 1];
}

/* Returns the operation's key as its transaction sees it. */
static const struct store_entry *read_in_transaction(const struct store_operation *operation)
{
    struct redis_transaction *transaction = operation->transaction;
    const char *namespace = operation->namespace, *key = operation->key;
    const struct redis_change *change = find_change(&transaction->writes, namespace, key);
    if (change || (change = find_change(&transaction->checks, namespace, key)))
        return &change->entry;
    struct redis_change check = {REDIS_CHECK, namespace, {.key = key}, 0};
    return &append_change(&transaction->checks, transaction->arena, check)->entry;
}

static bool read_entries(struct store_operation *operation)
{
    if (!operation->transaction)
        return redis_script_read(operation);
    const struct store_entry *entry = read_in_transaction(operation);
    return !entry->value.data ||
           store_add_result(operation, span_from_string(entry->key), entry->value, entry->version);
}

static enum store_result buffer_write(struct store_operation *operation, struct redis_change write,
                                      uint64_t *version)
{
    struct redis_transaction *transaction = operation->transaction;
    if (*version != STORE_ANY_VERSION && read_in_transaction(operation)->version != *version)
        return STORE_CONFLICT;
    /* Stored versions are microseconds since 1970, so a small number differs from them all. */
    *version = write.action == REDIS_PUT ? transaction->writes.count + 1 : STORE_ABSENT;
    write.entry.version = *version;
    append_change(&transaction->writes, transaction->arena, write);
    return STORE_OK;
}

static enum store_result write_entry(struct store_operation *operation, struct store_entry *entry,
                                     int64_t ttl_ms)
{
    struct redis_change changes[] = {
        {REDIS_CHECK, operation->namespace, *entry, 0},
        {entry->value.data ? REDIS_PUT : REDIS_DELETE, operation->namespace, *entry, ttl_ms}};
    if (operation->transaction)
        return buffer_write(operation, changes[1], &entry->version);
    size_t first = entry->version == STORE_ANY_VERSION;
    return redis_script_commit(&entry->version, operation, changes + first, COUNT(changes) - first);
}

static bool begin_transaction(struct store_operation *operation)
{
    struct redis_transaction *transaction =
        ARENA_NEW(operation->call->arena, struct redis_transaction, 1);
    transaction->arena = operation->call->arena;
    operation->transaction = transaction;
    return true;
}

static bool set_savepoint(struct store_operation *operation)
{
    struct redis_transaction *transaction = operation->transaction;
    transaction->savepoint = transaction->writes.count;
    return true;
}

static bool release_savepoint(struct store_operation *operation, bool discard_writes)
{
    struct redis_transaction *transaction = operation->transaction;
    if (discard_writes)
        transaction->writes.count = transaction->savepoint;
    return true;
}

static bool upgrade_format(struct store_operation *operation)
{
    struct redis_transaction *transaction = operation->transaction;
    append_change(&transaction->writes, transaction->arena,
                  (struct redis_change){REDIS_UPGRADE, "", {.key = ""}, 0});
    return true;
}

/* Sends no write, so that a Redis that does not respond leaves no outcome unknown. */
static enum store_result verify_assumptions(struct store_operation *operation)
{
    struct redis_transaction *transaction = operation->transaction;
    size_t first = transaction->fetched_count, count = transaction->checks.count - first;
    transaction->fetched_count += count;
    uint64_t version;
    return count
               ? redis_script_commit(&version, operation, transaction->checks.items + first, count)
               : STORE_OK;
}

static enum store_result send_changes(struct store_operation *operation)
{
    struct redis_transaction *transaction = operation->transaction;
    const struct change_list *checks = &transaction->checks, *writes = &transaction->writes;
    struct redis_change *changes =
        ARENA_NEW(transaction->arena, struct redis_change, checks->count + writes->count);
    size_t count = 0;
    for (size_t i = 0; i < checks->count; i++)
        changes[count++] = checks->items[i];
    for (const struct redis_change *write = writes->items; write < writes->items + writes->count;
         write++)
        if (write == find_change(writes, write->namespace, write->entry.key))
            changes[count++] = *write;
    uint64_t version;
    enum store_result result = redis_script_commit(&version, operation, changes, count);
    /* After a conflict the checks are current, so the next attempt need not read again. */
    for (size_t i = 0; i < checks->count; i++)
        checks->items[i] = changes[i];
    return result;
}

static enum store_result commit_transaction(struct store_operation *operation)
{
    enum store_result result = verify_assumptions(operation);
    if (result == STORE_OK)
        result = send_changes(operation);
    ((struct redis_transaction *)operation->transaction)->writes = (struct change_list){};
    return result;
}

/* Nothing has been sent, and the arena owns the buffered writes. */
static void roll_back_transaction(struct store_operation *)
{
}

const struct store_backend redis_backend = {
    .name = "redis",
    .read = read_entries,
    .write = write_entry,
    .check = redis_check_health,
    .begin = begin_transaction,
    .set_savepoint = set_savepoint,
    .release_savepoint = release_savepoint,
    .upgrade_format = upgrade_format,
    .commit = commit_transaction,
    .rollback = roll_back_transaction,
};
