---@meta

--- What a tool's file returns.
---@class (exact) solua.Tool
---@field description string For a model: what it does, units, what comes back, what to call next
---@field effect? "read"|"write"|"admin" Default `write`. `admin` is for what lifts a safeguard
---@field input? solua.Schema|table JSON Schema of the arguments. Without it there are none
---@field output? solua.Schema|table JSON Schema of the result
---@field run solua.Route|fun(args: table<string, any>, ctx: solua.Context): any
---@field hosts? string[] The origins that `http` may reach; `$NAME` stands for a setting
---@field secrets? string[] Environment variables, which must be set
---@field optional? boolean While one of its `secrets` is unset, it is not served, and is no load error
---@field auth? solua.Auth|solua.Auth[] Credentials that `http` adds to each request
---@field settings? table<string, string|number|boolean> Environment variables and their defaults
---@field timeout? number Seconds, if not the server's default
---@field scope? solua.ScopeRule|"none"|"all"|"custom" How it is confined for a caller with `--wallet` or `--agent`
---@field requires? ("scope"|"limit"|"unbound"|"no_limit")[] What a caller below operator needs in its grant to list and call it
---@field approval? boolean|fun(args: table<string, any>, ctx: solua.Context): boolean|string|nil Holds the call for an operator; a string is the reason
---@field generic? boolean It can do what other tools do, so any filter hides it unless named
---@field lowPriority? boolean It sends many gateway requests, so even an operator's call cannot use the operators' reserve
---@field critical? boolean It stops spending, so an operator may call it while the journal cannot be written

--- In `host`, `username`, `tokenUrl`, `clientId` and `audience`, `$NAME` is the value of a setting.
---@class (exact) solua.Auth
---@field type "apiKey"|"bearer"|"basic"|"oauth2"
---@field secret string The environment variable with the key, token, password or client secret
---@field host? string The origin that receives it. Required unless the tool has exactly one host
---@field optional? boolean While `secret` is unset, the tool loads and sends no credential
---@field header? string An API key has one of `header`, `query` and `cookie`
---@field query? string
---@field cookie? string
---@field prefix? string Precedes an API key, as `"Token "`
---@field username? string Without it, the secret is the user name and the password is empty
---@field tokenUrl? string
---@field clientId? string
---@field scope? string Separated by spaces
---@field audience? string
---@field clientAuth? "basic"|"body" Where the token request has the client's credentials; default `basic`

--- Each of the first four names the argument whose value must be in the caller's scope.
---@class (exact) solua.ScopeRule
---@field wallet? string
---@field agent? string
---@field transaction? string
---@field policy? string
---@field filter? { wallet: string, agent?: string } The members by which the items of the result, a list, are filtered

--- What modules and `ctx.call` raise. Left alone, or raised again, it reaches the caller unchanged.
---@class solua.Failure
---@field kind solua.FailureKind
---@field message string
---@field status? integer The upstream's HTTP status
---@field retryAfter? integer For `rate_limited`: the seconds to wait
---@field data? any What the upstream sent with it

---@alias solua.FailureKind
---| "invalid" # invalid input from the caller
---| "unauthorized"
---| "forbidden"
---| "unknown_tool"
---| "too_large"
---| "rate_limited"
---| "busy"
---| "upstream" # the upstream responded with an error
---| "unreachable" # nothing was sent
---| "timeout"
---| "limit"
---| "tool_error"
---| "duplicate" # it repeats a recent payment, and was not sent
---| "outcome_unknown" # a write may have run

--- Text that can go into a request, but never into a result or a log. `..` returns another secret.
---@class solua.Secret
---@operator concat(any): solua.Secret

---@alias solua.Role "reader"|"agent"|"operator"

---@class solua.Caller
---@field name string
---@field role solua.Role
---@field grant table agent, wallets or anyWallet; limits or unlimited; recipients, approveAbove, signer, expiresAt
---@field claims? table<string, any> Those of its access token, if it signed in with OAuth
---@field agent? string The platform agent that its token is held to

--- The second argument of `run`.
---@class solua.Context
---@field caller solua.Caller
---@field trace_id string
---@field settings table<string, any> Each has the type of its default
---@field secrets table<string, solua.Secret>
local ctx = {}

--- Ends the call with the error kind `invalid` (400).
---@param message string
---@return any # It never returns
function ctx.fail(message) end

--- Ends the call for a lack of rights (403).
---@param message string
---@return any # It never returns
function ctx.forbid(message) end

--- Calls another tool as the same caller, within the same deadline. Raises its failure.
---@param tool string
---@param args? table
---@return any result
function ctx.call(tool, args) end

---@return number seconds since 1970
function ctx.now() end

--- Raises a timeout if the call's deadline comes first.
---@param seconds number
function ctx.sleep(seconds) end

---@return number seconds until the call's deadline
function ctx.remaining() end

--- Tells an MCP client that asked how far the call has come.
---@param done number
---@param total? number
---@param message? string
function ctx.progress(done, total, message) end
