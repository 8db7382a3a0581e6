#include "proposal/recipients.h"
#include "base/string.h"

/* Keys are signers, and values comma-separated addresses, the most recently paid first. */
#define NAMESPACE "proposal-recipients"

enum { MAX_RECIPIENTS = 1024 };
/* Wallets abbreviate an address to its ends. Two random addresses share this many characters there
 * about once in 50 million pairs. */
enum { MIN_SHARED_CHARACTERS = 5 };

static bool is_lookalike(struct span a, struct span b)
{
    size_t prefix = 0, suffix = 0, len = a.len < b.len ? a.len : b.len;
    while (prefix < len && a.data[prefix] == b.data[prefix])
        prefix++;
    while (suffix < len && a.data[a.len - 1 - suffix] == b.data[b.len - 1 - suffix])
        suffix++;
    return prefix + suffix >= MIN_SHARED_CHARACTERS;
}

/* Returns the comma-separated recipients of `summary`. */
static struct buffer list_recipients(struct arena *arena, const cJSON *summary)
{
    struct buffer list = {.arena = arena};
    JSON_FOR_EACH (row, summary)
        if (json_member_equals(row, "kind", "recipient"))
            buffer_append_format(&list, "%s%s", list.len ? "," : "",
                                 json_get_string(row, "address"));
    return list;
}

/* Returns the item of `known` that `address` resembles, or an empty span if it has `address`. */
static struct span find_imitated_address(struct span known, struct span address)
{
    struct span imitated = {};
    for (struct span item; string_split(&item, &known, ',');) {
        if (span_equal(item, address))
            return (struct span){};
        if (!imitated.len && is_lookalike(item, address))
            imitated = item;
    }
    return imitated;
}

bool recipients_check(struct warning_list warnings, struct call *call, const struct pubkey *signer,
                      const cJSON *summary)
{
    struct buffer list = list_recipients(call->arena, summary);
    const char *signer_address = pubkey_to_string(call->arena, signer);
    struct store_entry entry;
    if (!list.len)
        return true;
    if (!store_get(&entry, call, NAMESPACE, signer_address))
        return false;
    struct span known = span_from_string(arena_format(call->arena, "%s,%s", signer_address,
                                                      entry.value.data ? entry.value.data : ""));
    for (struct span address, remaining = buffer_to_span(&list);
         string_split(&address, &remaining, ',');) {
        struct span imitated = find_imitated_address(known, address);
        struct pubkey key;
        if (imitated.len && pubkey_parse(&key, address))
            warning_append(warnings, "lookalike", &key, "A recipient imitates an address you know",
                           "It resembles %s %.*s, but is a different address. A payment to it "
                           "cannot be recovered.",
                           imitated.data == known.data ? "your own address"
                                                       : "the earlier recipient",
                           SPAN_ARG(imitated));
    }
    return true;
}

void recipients_record(struct call *call, const struct proposal *proposal)
{
    struct arena *arena = call->arena;
    struct call_error previous_error = call->error;
    struct buffer list = list_recipients(arena, json_get(proposal->simulation, "summary"));
    const char *paid = arena_copy(arena, buffer_to_span(&list));
    struct store_entry entry;
    while (*paid &&
           store_get(&entry, call, NAMESPACE, pubkey_to_string(arena, &proposal->signer))) {
        struct buffer merged = {.arena = arena};
        buffer_append_string(&merged, paid);
        for (struct span item, remaining = entry.value;
             merged.len < (size_t)MAX_RECIPIENTS * PUBKEY_STRING_SIZE &&
             string_split(&item, &remaining, ',');)
            if (!memmem(paid, list.len, item.data, item.len))
                buffer_append_format(&merged, ",%.*s", SPAN_ARG(item));
        entry.value = buffer_to_span(&merged);
        if (store_put(call, NAMESPACE, &entry, 0) != STORE_CONFLICT)
            break;
    }
    call->error = previous_error;
}
