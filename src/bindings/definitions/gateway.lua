---@meta gateway

--- Requests to the platform's gateway. A path is under /api/v1. Each `{name}` in it is filled from
--- `args`, whose other members become the query of a GET or DELETE, and otherwise the body.
--- Any status but a 2xx is raised as a failure. A transaction record whose status cannot be trusted
--- has the status `outcome_unknown`, and a payment that returns one raises that kind.
local gateway = {}

---@class solua.Route
---@overload fun(args?: table, ctx?: solua.Context): any, table

---@class (exact) solua.RouteOptions
---@field page? boolean Adds `limit` and `offset`, and slices the response by them
---@field body? false Sends the arguments of a POST as its query
---@field query? string[] The query parameters to put first

--- A tool's `run`, which relays the response with no Lua state. It can also be called.
---@param spec string As `"GET /wallets/{walletId}"`
---@param options? solua.RouteOptions
---@return solua.Route
function gateway.route(spec, options) end

--- Returns a copy of `route` that calls `handler` if its result is null, `[]` or `{}`. `handler` may
--- fail the call; its return value is ignored. As a tool's `run`, the copy relays any other result
--- with no Lua state.
---@param route solua.Route
---@param handler fun(args: table, ctx: solua.Context)
---@return solua.Route
function gateway.on_empty(route, handler) end

---@param path string
---@param args? table
---@return any data
---@return table envelope
function gateway.get(path, args) end

---@param path string
---@param args? table
---@return any data
---@return table envelope
function gateway.post(path, args) end

---@param path string
---@param args? table
---@return any data
---@return table envelope
function gateway.put(path, args) end

---@param path string
---@param args? table
---@return any data
---@return table envelope
function gateway.patch(path, args) end

---@param path string
---@param args? table
---@return any data
---@return table envelope
function gateway.delete(path, args) end

--- It takes `args`, or else `query` and `body`.
---@class (exact) solua.GatewayRequest
---@field method? "GET"|"POST"|"PUT"|"PATCH"|"DELETE" Default GET
---@field path string
---@field args? table
---@field query? table
---@field body? table

---@param request solua.GatewayRequest
---@return any data
---@return table envelope
function gateway.request(request) end

--- Runs up to 8 requests at once, and returns the result of each, in order.
---@param requests solua.GatewayRequest[]
---@return { data: any, error: solua.Failure? }[]
function gateway.all(requests) end

--- Raises the failure that an envelope reports, for one that came with a 2xx.
---@param envelope table
function gateway.raise(envelope) end

--- Raises `upstream` for a write that the tool has proved to have failed, such as by the chain. No
--- other new error is definite after a write.
---@param response table The write's envelope, or the error that it raised; not a copy
---@param message string
---@param data? any
function gateway.raise_rejected(response, message, data) end

return gateway
