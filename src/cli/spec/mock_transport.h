/* The mock transport, which returns a spec's responses instead of using the network. */
#pragma once
#include "net/exchange.h"
#include "sandbox/raise.h"
#include <lua.h>

/* set_mock_handler(function(request) -> {status, headers, body}, "drop", "hang" or nil) */
MAY_RAISE int mock_transport_set_handler(lua_State *L);
/* The `transport` of the test environment: passes each exchange to the handler, in order. */
MAY_RAISE void mock_transport_perform(struct call *call, struct exchange *exchanges, size_t count);
