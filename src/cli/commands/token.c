#include "auth/freeze.h"
#include "auth/grant.h"
#include "auth/identity.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "cli/grant_options.h"
#include "cli/setting_flags.h"
#include "cli/token_options.h"
#include "cli/token_output.h"
#include "cli/token_reuse.h"
#include "core/settings.h"
#include "core/trace_context.h"
#include "json/write.h"
#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_MS = 30000 };

#define LIMIT_OPTION_NAMES                                                                         \
    "wallet,agent,any-wallet,limit,unlimited,recipient,approve-above,signer,expires,only,exclude," \
    "read-only,rate,oidc,"

static const struct command_option options[] = {
    {"role", "ROLE", "add: reader, agent or operator"},
    {"oidc", "CLAIM=VALUE",
     "Grant it, with no secret, to each identity that has this claim; repeatable"},
    GRANT_OPTIONS,
    {"signer", "ADDRESS", "Create proposals only for this wallet"},
    {"only", "PATTERNS", "Expose only these tools, such as wallet.*,tx.get"},
    {"exclude", "PATTERNS", "Never expose these tools"},
    {"read-only", nullptr, "Expose only tools that read"},
    {"rate", "N", "Allow N calls a minute"},
    {"clear", "OPTION", "update: remove every value of an option, such as recipient"},
    {"stdin", nullptr, "add, rotate: read the secret from standard input, and print nothing"},
    {"reuse", nullptr, "add: inherit a revoked token's name, grant, usage and proposals"},
    {"json", nullptr, "list, show: print JSON"},
    {},
};

/* One subcommand in progress. */
struct token_command {
    const struct invocation *invocation;
    struct call *call;
    const char *name;   /* of the token */
    const char *secret; /* for a subcommand that sets one */
    struct token_list list;
    cJSON *changed_records[2]; /* the last one is the token's new state */
    size_t change_count;
    bool is_usage_error;
};

static const char *format_current_time(struct arena *arena)
{
    return clock_format(arena_alloc(arena, CLOCK_STRING_SIZE), clock_get_unix_ms());
}

static cJSON *add_change(struct token_command *command, const cJSON *record)
{
    struct arena *arena = command->call->arena;
    return command->changed_records[command->change_count++] =
               record ? json_copy(arena, record) : json_new_object(arena);
}

static const struct token *find_active(const struct token_command *command)
{
    const struct token *token = token_list_find(&command->list, command->name);
    if (!token)
        call_fail(command->call, ERROR_INVALID, "No active token is named %s; see solua token list",
                  command->name);
    return token;
}

/* A revoked secret may come back only under its own name, and only if `may_restore`. */
static bool assign_secret(struct token_command *command, cJSON *record, bool may_restore)
{
    char key[DIGEST_STRING_SIZE];
    digest_format(key, span_from_string(command->secret));
    for (size_t i = 0; i < command->list.count; i++) {
        const struct token *other = &command->list.tokens[i];
        if (strcmp(other->caller.token_key, key) == 0 &&
            !(may_restore && strcmp(other->caller.name, command->name) == 0))
            return call_fail(command->call, ERROR_INVALID, "That secret %s the token %s's",
                             other->revoked_at ? "was" : "is", other->caller.name);
    }
    token_record_set(record, command->call->arena, "sha256", key);
    return true;
}

/* Returns the token called `name` that was revoked last, or nullptr. */
static const struct token *find_last_revoked(const struct token_list *list, const char *name)
{
    for (size_t i = list->count; i-- > 0;)
        if (strcmp(list->tokens[i].caller.name, name) == 0 &&
            !json_get(list->tokens[i].record, "rotated"))
            return &list->tokens[i];
    return nullptr;
}

/* Two grants with the same conditions would both match, so neither would apply. */
static bool check_conditions_are_unique(const struct token_command *command, const cJSON *record)
{
    for (size_t i = 0; json_get(record, "oidc") && i < command->list.count; i++) {
        const struct token *other = &command->list.tokens[i];
        if (!other->revoked_at && strcmp(other->caller.name, command->name) != 0 &&
            identity_has_same_conditions(record, other->record))
            return call_fail(command->call, ERROR_INVALID,
                             "The grant %s has the same --oidc conditions; update or revoke it",
                             other->caller.name);
    }
    return true;
}

static bool add_token(struct token_command *command)
{
    struct call *call = command->call;
    const char *name = command->name;
    const struct token *previous = find_last_revoked(&command->list, name);
    bool reuse = command_get_option(command->invocation, "reuse");
    if (token_list_find(&command->list, name))
        return call_fail(call, ERROR_INVALID, "A token named %s already exists", name);
    if (previous && !reuse)
        return call_fail(call, ERROR_INVALID,
                         "%s is a revoked token's name, and its proposals would go to the new "
                         "one; choose another, or pass --reuse if the caller is the same",
                         name);
    if (reuse && !previous)
        return call_fail(call, ERROR_INVALID,
                         "--reuse needs a revoked token named %s, and there is none", name);
    cJSON *record = add_change(command, previous ? previous->record : nullptr);
    token_record_set(record, call->arena, "name", name);
    token_record_set(record, call->arena, "role", command_get_option(command->invocation, "role"));
    token_record_set(record, call->arena, "createdAt", format_current_time(call->arena));
    token_record_set(record, call->arena, "revokedAt", nullptr);
    command->is_usage_error = !token_options_check_name(call, name) ||
                              !token_options_apply(record, call, command->invocation);
    return !command->is_usage_error && (!previous || token_reuse_check(call, record, previous)) &&
           check_conditions_are_unique(command, record) && assign_secret(command, record, true);
}

static bool update_token(struct token_command *command)
{
    const struct token *token = find_active(command);
    if (!token)
        return false;
    if (command_get_option(command->invocation, "oidc") && !json_get(token->record, "oidc"))
        return call_fail(command->call, ERROR_INVALID,
                         "%s has a secret, so it cannot take --oidc; add another grant",
                         command->name);
    cJSON *record = add_change(command, token->record);
    command->is_usage_error = !token_options_apply(record, command->call, command->invocation);
    return !command->is_usage_error && check_conditions_are_unique(command, record) &&
           identity_check_overrides(command->call, &command->list, token->record, record);
}

static bool revoke_token(struct token_command *command)
{
    const struct token *token = find_active(command);
    struct arena *arena = command->call->arena;
    if (token)
        token_record_set(add_change(command, token->record), arena, "revokedAt",
                         format_current_time(arena));
    return token != nullptr;
}

static bool rotate_token(struct token_command *command)
{
    if (!revoke_token(command))
        return false;
    if (json_get(command->changed_records[0], "oidc"))
        return call_fail(command->call, ERROR_INVALID,
                         "%s is an identity grant, and has no secret to rotate", command->name);
    json_add_boolean(command->call->arena, command->changed_records[0], "rotated", true);
    return assign_secret(command, add_change(command, find_active(command)->record), false);
}

static bool print_tokens(struct token_command *command)
{
    struct arena *arena = command->call->arena;
    const struct token *only = command->name ? find_active(command) : nullptr;
    const cJSON *freezes = only || !command->name ? freeze_load(command->call) : nullptr;
    if (!freezes)
        return false;
    struct buffer out = {.arena = arena};
    cJSON *items = json_new_array(arena);
    for (const struct token *token = command->list.tokens;
         token < command->list.tokens + command->list.count; token++) {
        if (only ? token != only : json_get(token->record, "rotated") != nullptr)
            continue;
        token_output_append_text(&out, token, freezes, only ? "\n  " : "  ");
        json_push(items, token_status_to_json(arena, token, freezes));
    }
    if (only && !token_output_add_usage(&out, json_get_first_child(items), command->call,
                                        &command->list, only, freezes))
        return false;
    if (command_get_option(command->invocation, "json"))
        return puts(json_print(arena, only ? json_get_first_child(items) : items).data) >= 0;
    return fputs(buffer_to_span(&out).data, stdout) >= 0;
}

static bool apply_subcommand(struct token_command *command, bool (*run)(struct token_command *))
{
    enum store_result result = STORE_CONFLICT;
    while (result == STORE_CONFLICT) {
        command->change_count = 0;
        if (!token_store_load(&command->list, command->call) || !run(command))
            return false;
        result = command->change_count
                     ? token_store_save(&command->list, command->call, command->changed_records,
                                        command->change_count)
                     : STORE_OK;
    }
    return result == STORE_OK;
}

static void print_notices(const struct token_command *command, const cJSON *record)
{
    struct caller caller = {};
    if (!command->list.count)
        command_fail("This first token closes the server to anonymous callers, including those "
                     "that send " PUBLIC_API_KEY ", unless it runs with --allow-anonymous.");
    if (!grant_assign_to_caller(&caller, command->call->arena, record))
        return;
    if (caller_has_expired(&caller))
        command_fail("%s has expired; extend it with solua token update %s --expires DURATION.",
                     command->name, command->name);
    if (json_member_equals(record, "role", "agent") && !json_get(record, "readOnly") &&
        !(caller.has_scope && caller.has_limit))
        command_fail("%s cannot move platform funds until it has %s; see solua token update.",
                     command->name,
                     caller.has_scope   ? "a --limit"
                     : caller.has_limit ? "a --wallet or --agent"
                                        : "a --wallet or --agent, and a --limit");
}

static const struct subcommand {
    const char *name;
    size_t argument_count;
    bool (*run)(struct token_command *command);
    const char *option_names;
} subcommands[] = {
    {"add", 2, add_token, LIMIT_OPTION_NAMES "role,stdin,reuse"},
    {"update", 2, update_token, LIMIT_OPTION_NAMES "clear"},
    {"rotate", 2, rotate_token, "stdin"},
    {"revoke", 2, revoke_token, ""},
    {"list", 1, print_tokens, "json"},
    {"show", 2, print_tokens, "json"},
};

static bool has_own_option(const struct invocation *invocation)
{
    for (const struct command_option *option = options; option->name; option++)
        if (command_get_option(invocation, option->name))
            return true;
    return false;
}

static int run_subcommand(const struct invocation *invocation, const struct subcommand *subcommand)
{
    struct arena *arena = invocation->arena;
    struct call call = {.arena = arena, .trace_id = trace_resolve_id(arena, nullptr)};
    struct token_command command = {.invocation = invocation, .call = &call};
    command.name = subcommand->argument_count > 1 ? invocation->arguments[1] : nullptr;
    enum role role = ROLE_READER;
    if (subcommand->run == add_token && !command_get_option(invocation, "role"))
        return command_fail_usage(invocation, "add needs --role reader, agent or operator");
    if (subcommand->run == update_token && !has_own_option(invocation))
        return command_fail_usage(invocation, "update needs an option, such as --limit SOL=2/day");
    if (!command_parse_role(&role, invocation))
        return EXIT_USAGE;
    if (string_list_contains(subcommand->option_names, "stdin") &&
        !(command.secret = token_options_get_secret(&call, invocation)))
        return command_fail_usage(invocation, "%s", call.error.message);
    call.deadline_ms = clock_get_monotonic_ms() + TIMEOUT_MS;
    if (!apply_subcommand(&command, subcommand->run))
        return command.is_usage_error
                   ? command_fail_usage(invocation, "%s", call.error.message)
                   : command_fail("%s", call.error.message ? call.error.message
                                                           : "Cannot write to standard output");
    /* An identity grant's secret only gives it a unique key, and is discarded. */
    if (command.secret && !command_get_option(invocation, "stdin") &&
        !json_get(command.changed_records[0], "oidc") &&
        (puts(command.secret) < 0 || fflush(stdout) != 0))
        return command_fail("The secret could not be printed; run solua token rotate %s",
                            command.name);
    if (subcommand->run == add_token || subcommand->run == update_token)
        print_notices(&command, command.changed_records[0]);
    if (subcommand->run == update_token && !apply_subcommand(&command, print_tokens))
        return command_fail("The token was updated, but could not be printed");
    return EXIT_SUCCESS;
}

static int run_token_command(const struct invocation *invocation)
{
    for (const struct subcommand *subcommand = subcommands;
         subcommand < subcommands + COUNT(subcommands); subcommand++) {
        if (invocation->argument_count != subcommand->argument_count ||
            strcmp(invocation->arguments[0], subcommand->name) != 0)
            continue;
        for (const struct command_option *option = options; option->name; option++)
            if (command_get_option(invocation, option->name) &&
                !string_list_contains(subcommand->option_names, option->name))
                return command_fail_usage(invocation, "%s takes no --%s", subcommand->name,
                                          option->name);
        return run_subcommand(invocation, subcommand);
    }
    return command_fail_usage(
        invocation, "token takes list, or add, update, show, rotate or revoke and a NAME");
}

const struct command command_token = {
    .name = "token",
    .usage = "add NAME --role ROLE [OPTION...] | update NAME [OPTION...] | list | "
             "show NAME | rotate NAME | revoke NAME",
    .summary = "Create, limit, list and revoke callers' tokens",
    .details = "add and rotate print the secret once; only its hash is stored. update changes the "
               "options that it is given, and prints the result. A running server with the same "
               "store applies a change within a second.",
    .options = options,
    .repeatable_options = REPEATABLE_GRANT_OPTIONS ",oidc,clear",
    .run = run_token_command,
};
