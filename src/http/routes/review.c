/* /review/<secret>: the page on which the signer reviews and signs one proposal, and what it calls.
 * The secret is the only credential, so no path from here is ever logged. */
#include "proposal/review.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include "http/cors.h"
#include "http/server.h"
#include "http/static_assets.h"
#include "proposal/approve_command.h"
#include "proposal/signing.h"
#include "tool/call_log.h"
#include "json/write.h"

#define REVIEW "/review/"

/* Limits concurrent review requests, so that a review URL cannot exhaust the workers. */
enum { MAX_CONCURRENT_REQUESTS = 16, TIMEOUT_MS = 30000 };

static cJSON *add_command(cJSON *review, struct arena *arena, const struct proposal *proposal)
{
    bool is_local = !settings.public_url && cors_is_bound_to_loopback();
    json_add_string(arena, review, "command",
                    approve_command_format(arena, proposal->id, is_local));
    return review;
}

static cJSON *handle_details(struct call *call, struct proposal *proposal, struct request *)
{
    return add_command(review_create(call, proposal), call->arena, proposal);
}

static cJSON *handle_status(struct call *call, struct proposal *proposal, struct request *)
{
    return proposal_build_summary(call->arena, proposal);
}

/* Adds `transaction` to the review, or for a batch to each item of its `transactions`. */
static cJSON *handle_issue(struct call *call, struct proposal *proposal, struct request *)
{
    struct arena *arena = call->arena;
    struct transaction_list list;
    cJSON *review = review_create_for_signing(&list, call, proposal);
    cJSON *part = json_get_first_child(json_get(review, "transactions"));
    for (size_t i = 0; i < list.count; i++, part = part ? part->next : nullptr)
        json_add_string(arena, part ? part : review, "transaction",
                        base64_encode(arena, list.items[i]));
    return add_command(review, arena, proposal);
}

static bool append_transaction(struct transaction_list *list, struct call *call, const cJSON *node)
{
    return (cJSON_IsString(node) &&
            base64_decode(&ARENA_PUSH(call->arena, list->items, list->count), call->arena,
                          span_from_string(node->valuestring))) ||
           call_fail(call, ERROR_INVALID, "transaction must be the signed transaction, in base64");
}

static cJSON *handle_submit(struct call *call, struct proposal *proposal, struct request *request)
{
    cJSON *body;
    struct transaction_list list = {};
    if (!request_read_json(&body, request) ||
        (!json_get(body, "transactions") &&
         !append_transaction(&list, call, json_get(body, "transaction"))))
        return nullptr;
    JSON_FOR_EACH (item, json_get(body, "transactions"))
        if (!append_transaction(&list, call, item))
            return nullptr;
    return signing_submit(proposal, call, list) ? proposal_build_summary(call->arena, proposal)
                                                : nullptr;
}

static cJSON *handle_reject(struct call *call, struct proposal *proposal, struct request *)
{
    return signing_reject(proposal, call, "Rejected on the review page")
               ? proposal_build_summary(call->arena, proposal)
               : nullptr;
}

static const struct action {
    const char *name;
    bool is_post;
    cJSON *(*run)(struct call *call, struct proposal *proposal, struct request *request);
} actions[] = {
    {"details", false, handle_details},  {"status", false, handle_status},
    {"transaction", true, handle_issue}, {"submit", true, handle_submit},
    {"reject", true, handle_reject},
};

static void run_action(struct request *request, struct span secret, struct span name)
{
    struct call *call = &request->call;
    const struct action *action = nullptr;
    for (size_t i = 0; i < COUNT(actions); i++)
        if (span_equals_string(name, actions[i].name) &&
            request_has_method(request, "POST") == actions[i].is_post)
            action = &actions[i];
    struct proposal proposal = {};
    const cJSON *response = nullptr;
    call->deadline_ms = clock_get_monotonic_ms() + TIMEOUT_MS;
    bool is_lookup_ok = !action || proposal_load_by_secret(&proposal, call, secret);
    if (is_lookup_ok && !proposal.id) {
        response_fail(request, 404,
                      "Proposal not found: the review URL is invalid, or the proposal was deleted");
    } else if (is_lookup_ok && (response = action->run(call, &proposal, request))) {
        response_send_data(request, json_print(call->arena, response));
    } else {
        response_send_error(request);
    }
}

/* Removes a trailing slash, with which the page's relative URLs would not resolve. */
static void redirect_to_page(struct request *request, struct span secret)
{
    struct buffer location = {.arena = &request->arena};
    buffer_append_string(&location, "../");
    percent_encode_append(&location, secret);
    response_add_header(request, "Location", buffer_to_span(&location).data);
    response_send(request, 302, "text/plain", &SPAN(""), 1);
}

static void handle_review(struct request *request)
{
    static atomic_uint active_count;
    struct span secret, name = span_skip(request->path, strlen(REVIEW));
    string_split(&secret, &name, '/');
    if (!name.data && !request_has_method(request, "POST")) {
        /* The page is identical for every review URL, and fetches the proposal's data. */
        static_assets_send_page(request, "review.html");
        return;
    }
    if (!name.len && !request_has_method(request, "POST")) {
        redirect_to_page(request, secret);
        return;
    }
    if (++active_count <= MAX_CONCURRENT_REQUESTS && !server_is_draining()) {
        run_action(request, secret, name);
    } else {
        call_fail(&request->call, ERROR_BUSY,
                  "The server is %s; nothing was done, so try again shortly",
                  server_is_draining() ? "stopping" : "busy");
        response_send_error(request);
    }
    active_count--;
    if (request->status >= 400)
        call_log_record_rejection(&request->call, REVIEW "*");
}

/* Includes the assets, because review_server.c serves only this list. */
const struct endpoint endpoints_review[] = {
    {"GET", REVIEW "*", ACCESS_PUBLIC, handle_review},
    {"POST", REVIEW "*", ACCESS_PUBLIC, handle_review},
    {"GET", ASSETS "*", ACCESS_PUBLIC, static_assets_send_asset},
    {},
};
