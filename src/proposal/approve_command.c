#include "proposal/approve_command.h"
#include "base/string.h"
#include "core/settings.h"
#include <limits.h>
#include <stdlib.h>

#define LOWERCASE "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

static bool has_only(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

/* Returns whether `urls` is a cluster's name or a bare loopback origin, which have no key. */
static bool is_public(const char *urls)
{
    static const char *const origins[] = {"http://127.0.0.1:", "http://localhost:"};
    for (size_t i = 0; i < COUNT(origins); i++)
        if (span_starts_with(span_from_string(urls), origins[i]))
            return has_only(urls + strlen(origins[i]), DIGITS);
    return has_only(urls, LOWERCASE "-");
}

static void append_quoted(struct buffer *out, const char *text)
{
    buffer_append_byte(out, '\'');
    for (; *text; text++)
        if (*text == '\'')
            buffer_append_string(out, "'\\''");
        else
            buffer_append_byte(out, *text);
    buffer_append_byte(out, '\'');
}

const char *approve_command_format(struct arena *arena, const char *proposal_id, bool is_local)
{
    struct buffer command = {.arena = arena};
    char path[PATH_MAX];
    bool is_store_shown = is_local && !settings.store;
    buffer_append_format(&command, "solua approve %s --keypair KEY_FILE", proposal_id);
    if (is_store_shown && settings.state && realpath(settings.state, path)) {
        buffer_append_string(&command, " --state ");
        append_quoted(&command, path);
    }
    if (is_store_shown && is_public(settings.rpc_urls))
        buffer_append_format(&command, " --solana-rpc-url %s", settings.rpc_urls);
    else
        buffer_append_string(&command, " --env-file SERVER_ENV_FILE");
    return buffer_to_span(&command).data;
}
