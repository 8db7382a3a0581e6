#include "gateway/scope_probe.h"
#include "gateway/gateway.h"
#include "net/http.h"
#include <stdio.h>

int gateway_probe_scopes(struct call *call)
{
    static const char *const scopes[] = {"wallets",  "transactions", "agents",
                                         "policies", "protocols",    "risk",
                                         "strategy", "treasury",     "audit"};
    struct exchange exchange = {.status = 403};
    for (size_t i = 0; i < COUNT(scopes) && exchange.status == 403; i++) {
        struct gateway_route route = {.method = "GET"};
        snprintf(route.path, sizeof route.path, "/%s/00000000-0000-0000-0000-000000000000",
                 scopes[i]);
        if (!gateway_prepare_parts(call, &exchange, &route, nullptr, nullptr))
            return 0;
        http_perform(call, &exchange, 1);
        if (!exchange_check_response(call, &exchange))
            return 0;
    }
    return exchange.status;
}
