#include "journal/clock.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/string.h"
#include "gateway/rate_limit.h"
#include "store/store.h"
#include <pthread.h>
#include <time.h>

#define NAMESPACE "spending-clock"
#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

enum { MAX_BOOT_ID_BYTES = 64, VERIFY_TIMEOUT_MS = 2000, MAX_SKEW_MS = 5000 };

static const char *boot_id;
/* Measured once, as the transaction that first stores it may be discarded. */
static int64_t measured_boot_time_ms;

static void read_boot()
{
    static struct arena arena;
    struct span content;
    measured_boot_time_ms = clock_get_unix_ms() - clock_get_uptime_ms();
    if (file_read(&content, &arena, BOOT_ID_PATH, MAX_BOOT_ID_BYTES))
        boot_id = arena_copy(&arena, string_trim(content));
}

static bool save_boot_time(struct call *call, struct store_entry *entry, int64_t boot_time_ms)
{
    entry->value = span_from_string(arena_format(call->arena, "%jd", (intmax_t)boot_time_ms));
    return store_put(call, NAMESPACE, entry, 0) != STORE_FAILED;
}

/* The stored value is the Unix time of this boot, which every process on the host shares. */
static bool load_boot_time(uint64_t *boot_time_ms, struct store_entry *entry, struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_boot);
    if (!boot_id)
        return call_fail(call, ERROR_UNREACHABLE, "Spending limits need to read " BOOT_ID_PATH);
    return store_get(entry, call, NAMESPACE, boot_id) &&
           (entry->value.data || save_boot_time(call, entry, measured_boot_time_ms)) &&
           (string_to_unsigned(boot_time_ms, entry->value) ||
            call_fail(call, ERROR_UNREACHABLE, "The stored spending clock of boot %s is corrupt",
                      boot_id));
}

/* `context` is the boot time by the gateway's clock. */
static bool correct_boot_time(struct call *call, void *context)
{
    int64_t gateway_boot_time_ms = *(int64_t *)context;
    struct store_entry entry;
    uint64_t boot_time_ms = 0;
    return load_boot_time(&boot_time_ms, &entry, call) &&
           ((int64_t)boot_time_ms <= gateway_boot_time_ms + MAX_SKEW_MS ||
            save_boot_time(call, &entry, gateway_boot_time_ms));
}

/* Returns false if it should be repeated. */
static bool verify_boot_time(struct call *call)
{
    struct store_entry entry, *boots;
    size_t boot_count;
    if (!load_boot_time(&(uint64_t){}, &entry, call) ||
        !store_list(&boots, &boot_count, call, NAMESPACE, ""))
        return false;
    if (boot_count < 2)
        return true;
    struct exchange exchange;
    gateway_fetch_health(&exchange, call);
    const char *date = exchange_get_response_header(&exchange, "date");
    struct tm fields = {};
    if (!date || !strptime(date, "%a, %d %b %Y %H:%M:%S GMT", &fields))
        return exchange.transport_status == EXCHANGE_COMPLETED;
    int64_t boot_time_ms = timegm(&fields) * 1000 - clock_get_uptime_ms();
    return boot_time_ms < 0 || store_transact(call, correct_boot_time, &boot_time_ms);
}

void spending_clock_verify(const struct call *call)
{
    static atomic_bool is_verified;
    if (is_verified)
        return;
    struct call child = call_create_child(call, VERIFY_TIMEOUT_MS);
    if (verify_boot_time(&child))
        is_verified = true;
}

bool spending_clock_read(int64_t *now_ms, struct call *call)
{
    struct store_entry entry;
    uint64_t boot_time_ms = 0;
    if (!load_boot_time(&boot_time_ms, &entry, call))
        return false;
    *now_ms = (int64_t)boot_time_ms + clock_get_uptime_ms();
    return true;
}
