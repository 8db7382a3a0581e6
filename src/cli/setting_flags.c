#include "cli/setting_flags.h"
#include "base/string.h"

#define STORE "state,store,"
#define NETWORK "solana-rpc-url,proxy,max-reply-bytes,"
#define FILTERS "only,exclude,read-only,"
/* Loading reads registrations from the store, and a tool file may read the signer. */
#define LOADING STORE "tools,solana-rpc-url,signer,lua-bytes,lua-ms,memory-bytes,log-level,"
#define CALLING                                                                                    \
    LOADING FILTERS                                                                                \
        "api-base-url,tenant-id,timeout,max-depth,max-proposals,journal-days,duplicate-window,"
#define REVIEW_URL "port,bind,public-url,"

/* A command that is not listed takes none. */
static const struct {
    const char *command;
    const char *flags; /* nullptr for all */
} flags_by_command[] = {
    {"approve", STORE NETWORK "read-only,memory-bytes,log-level"},
    {"call", CALLING NETWORK REVIEW_URL "max-request-bytes"},
    {"check", LOADING},
    {"doctor", nullptr},
    {"freeze", STORE "log-level"},
    {"import", "tools"},
    {"list", LOADING FILTERS},
    {"new", LOADING},
    {"serve", nullptr},
    {"stdio", CALLING NETWORK "compact,workers,max-request-bytes,max-result-bytes"},
    {"test", CALLING REVIEW_URL "max-reply-bytes"},
    {"token", STORE NETWORK "api-base-url,tenant-id,log-level"},
    {"unfreeze", STORE "log-level"},
};

bool command_takes_setting(const struct command *command, const struct setting *setting)
{
    for (size_t i = 0; setting->flag && i < COUNT(flags_by_command); i++)
        if (strcmp(flags_by_command[i].command, command->name) == 0)
            return !flags_by_command[i].flags ||
                   string_list_contains(flags_by_command[i].flags, setting->flag);
    return false;
}
