/* `all(requests)`, which the gateway and http modules share. */
#pragma once
#include "net/exchange.h"
#include "sandbox/raise.h"
#include <lua.h>

struct batch_kind {
    /* Reads the request table at `index`. Raises an error if the table is malformed; returning
     * false fails only that request. */
    bool (*prepare)(lua_State *L, int index, struct exchange *exchange);
    void (*perform)(struct call *call, struct exchange *exchanges, size_t count);
    /* Pushes the data of a completed exchange, or sets the call's error and returns false. */
    bool (*push)(lua_State *L, const struct exchange *exchange);
};

/* Runs the list at index 1, and pushes `{data}` or `{error}` for each request, in order. */
MAY_RAISE int batch_run(lua_State *L, const struct batch_kind *kind);
