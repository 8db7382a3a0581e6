/* The command-line options of a grant, shared by `token`, `serve`, `stdio` and `call`. */
#pragma once
#include "cli/command.h"
#include "json/json.h"

/* Initializers of `struct command_option`. --signer is not among them: it is also a setting. */
#define GRANT_OPTIONS                                                                              \
    {"wallet", "ID", "Scope: use only this platform wallet; repeatable"},                          \
        {"agent", "ID", "Scope: use only this platform agent and its wallet"},                     \
        {"any-wallet", nullptr, "Scope: use every platform wallet"},                               \
        {"limit", "ASSET=AMOUNT/PERIOD",                                                           \
         "Spend at most this, such as SOL=2/day; repeatable. ASSET is SOL or a mint"},             \
        {"unlimited", nullptr, "Spend any amount of any asset"},                                   \
        {"recipient", "ADDRESS", "Pay only this address; repeatable"},                             \
        {"approve-above", "ASSET=AMOUNT", "Hold a larger payment for an operator; repeatable"},    \
        {"expires", "DURATION", "Stop working after this long, such as 30d"}
#define REPEATABLE_GRANT_OPTIONS "wallet,limit,recipient,approve-above"

/* Sets the grant of `caller`, which has no token, from the options. While API_KEY is the public
 * key, a missing scope is --any-wallet, and missing limits are --unlimited. Prints any error. */
[[nodiscard]] bool grant_options_assign(struct caller *caller, const struct invocation *invocation);
