---@meta solua.test

--- For specs, under `solua test`. Each case starts with no scripts, nothing sent and an empty store.
---
--- Replies are used in turn, and the last one repeats. Any of them may be `"drop"` (the connection
--- closes), `"hang"` (no answer comes), a `t.response`, or a function of the request that gives one.
local t = {}

---@class (exact) solua.CallOptions
---@field role? solua.Role Default `operator`
---@field caller? string Its name; default `spec`
---@field agent? string The platform agent that the caller is held to
---@field grant? table As `ctx.caller.grant`. An agent's default is `anyWallet` and `unlimited`
---@field claims? table As `ctx.caller.claims`
---@field read_only? boolean
---@field secrets? table<string, string> Each is otherwise `stand-in-for-NAME`
---@field now? number What `ctx.now()` starts at
---@field raw? boolean Gives the result as JSON text

--- Calls a tool as a server would. Raises if it made a request that nothing scripts.
---@param tool string
---@param args? table|string A table, or JSON text
---@param options? solua.CallOptions
---@return any result
---@return solua.Failure failure Only if the call failed
function t.call(tool, args, options) end

--- As `t.call`, for a file of `_prompts`.
---@param name string
---@param args? table
---@param options? solua.CallOptions
---@return { messages: table[] } result
---@return solua.Failure failure Only if the call failed
function t.get_prompt(name, args, options) end

--- As `t.call`, for a file of `_resources`.
---@param uri string
---@param options? solua.CallOptions
---@return { contents: table[] } result
---@return solua.Failure failure Only if the call failed
function t.read_resource(uri, options) end

--- Requests the completions of one argument.
---@param target string A prompt's name, or a resource's URI template
---@param request { name: string, value: string?, arguments: table<string, string>? }
---@param options? solua.CallOptions
---@return { completion: { values: string[], total: integer, hasMore: boolean } } result
---@return solua.Failure failure Only if the call failed
function t.complete(target, request, options) end

--- Scripts the gateway. A plain reply is the envelope's `data`.
---@param route string As `"GET /wallets/w1"`; with no `?`, any query matches
---@param ... any
function t.gateway(route, ...) end

---@class (exact) solua.ScriptedResponse
---@field status? integer Default 200
---@field headers? table<string, string>
---@field json? any
---@field body? string

--- Scripts one of a tool's own hosts.
---@param route string As `"GET https://api.example.com/things"`; with no `?`, any query matches. `"*"` matches all
---@param ... solua.ScriptedResponse|"drop"|"hang"|fun(request: solua.SentRequest): any
function t.http(route, ...) end

--- Scripts the Solana node. A plain reply is the `result`.
---@param method string
---@param ... any
function t.rpc(method, ...) end

--- An account is its lamports, or `{ lamports?, owner?, data? }`.
---@class (exact) solua.SimulationOptions
---@field signer? string The default signer for this case; it has 100 SOL
---@field before? table<string, integer|table> Accounts by address. No other exists
---@field after? table<string, integer|table> The accounts that change. By default the signer pays the fee
---@field err? any The transaction's error, to make the simulation fail
---@field logs? string[]

--- Scripts every RPC request that creating a proposal makes, and sets the default signer.
---@param options? solua.SimulationOptions
---@return string signer
function t.simulation(options) end

--- A whole HTTP response, in place of data to wrap.
---@param response solua.ScriptedResponse
---@return any
function t.response(response) end

--- The gateway's failure envelope.
---@param status integer
---@param message string
---@param fields? table More of the envelope, such as `errorCode`
---@return any
function t.refusal(status, message, fields) end

--- A node's JSON-RPC error.
---@param code integer
---@param message string
---@param data? any
---@return any
function t.rpc_error(code, message, data) end

---@class solua.SentRequest
---@field to "gateway"|"http"|"rpc"
---@field method string The HTTP method, or the RPC one
---@field url string For the gateway, from after /api/v1
---@field path string The `url` without its query
---@field query table<string, string>
---@field headers table<string, string> By name in lower case
---@field body? string
---@field json any
---@field params any Of an RPC request, which has only `to` and `method` besides

--- The requests of this case so far, in order.
---@return solua.SentRequest[]
function t.sent() end

--- Adds a tool for this case, or takes the place of one. Raises if it does not load.
---@param name string
---@param source string The text of its file
function t.define(name, source) end

return t
