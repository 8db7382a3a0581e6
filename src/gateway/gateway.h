/* Requests to the Agentic Wallet gateway, and its response envelope. */
#pragma once
#include "net/exchange.h"
#include "json/json.h"

/* A request's method and path template. It contains no pointers, so it can be copied as bytes. */
struct gateway_route {
    char method[8];
    char path[512];  /* relative to /api/v1, with {name} for each path argument */
    char order[256]; /* query parameters to put first, comma-separated */
    bool paged, no_body;
    bool has_empty_handler; /* the tool's script must run if gateway_is_empty() is true of the
                               result */
};

/* Validates and stores `method` and `path`. Returns nullptr, or an error message. */
[[nodiscard]] const char *gateway_route_init(struct gateway_route *route, struct span method,
                                             struct span path);
/* Consumes from `remainder`, a path template, the literal `text` and the {`name`} after it, if any.
 * Returns false at the end. */
bool gateway_route_next_part(struct span *text, struct span *name, struct span *remainder);

enum gateway_route_kind {
    GATEWAY_ROUTE_OTHER,
    GATEWAY_ROUTE_PAYMENT, /* /transactions and below; /agents/{agentId}/execute */
    GATEWAY_ROUTE_AGENT,   /* the rest of /agents, which stores autonomy steps */
    GATEWAY_ROUTE_SIGN,    /* /wallets/{walletId}/sign, which stores and sends nothing */
    GATEWAY_ROUTE_HEALTH,
};

/* `url` is that of a prepared exchange. Letter case and empty path segments are ignored. */
enum gateway_route_kind gateway_classify_route(const char *url);

/* Fills in `exchange`. The members of `args` that are not path arguments become the query of a GET
 * or DELETE, and otherwise the body. `args` may be nullptr, and is modified. */
[[nodiscard]] bool gateway_prepare(struct call *call, struct exchange *exchange,
                                   const struct gateway_route *route, cJSON *args);
/* As gateway_prepare(), with an explicit `query` and `body`, either of which may be nullptr. */
[[nodiscard]] bool gateway_prepare_parts(struct call *call, struct exchange *exchange,
                                         const struct gateway_route *route, const cJSON *query,
                                         const cJSON *body);

/* For a 2xx, sets `*data` to the envelope's `data`, merged with its extra fields. Any other result
 * fails the call, and so does a write whose record has the status `outcome_unknown`. */
[[nodiscard]] bool gateway_read_response(struct span *data, struct call *call,
                                         const struct exchange *exchange);
/* Fails the call with the failure in `envelope`, which came with a 2xx. `write_id` is that of its
 * exchange. Returns false. */
bool gateway_fail(struct call *call, struct span envelope, unsigned write_id);

/* Prepares, sends, reads and paginates one request, without parsing the response into a tree. Fills
 * in `exchange`. */
[[nodiscard]] bool gateway_call(struct span *data, struct exchange *exchange, struct call *call,
                                const struct gateway_route *route, cJSON *args);
/* Whether `data`, which is valid JSON, is null, an empty array or an empty object. */
bool gateway_is_empty(struct span data);
