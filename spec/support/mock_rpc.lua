-- A scripted Solana RPC node, for the faults that localnet cannot inject.
--
--   local node <close> = mock_rpc.start()
--   node:on("getSlot", { status = 429 }, { result = 9 })
--   node:get_requests "getSlot"      -- {method, params, time, connection} for each request
--
-- A response is {result}, {error}, a response of spec.support.upstream, or a function of `params`
-- that returns one of those.
local loop = require "spec.support.loop"
local upstream = require "spec.support.upstream"

local M = {
  DEVNET = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG",
  MAINNET = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d",
}

local METHOD_NOT_FOUND = { error = { code = -32601, message = "No such method" } }

local Node = {}
Node.__index = Node

function Node:handle_request(request)
  local method, params = request.json.method, request.json.params
  table.insert(
    self.requests,
    { method = method, params = params, time = loop.now(), connection = request.connection }
  )
  local responses = self.responses[method] or { METHOD_NOT_FOUND }
  local response = #responses > 1 and table.remove(responses, 1) or responses[1]
  if type(response) == "function" then
    response = response(params)
  end
  if type(response) == "string" or (response.result == nil and not response.error) then
    return response
  end
  local body = { jsonrpc = "2.0", id = request.json.id }
  body.result, body.error = response.result, response.error
  return { body = body }
end

-- Scripts `method`. The responses are used in order, and the last one repeats.
function Node:on(method, ...)
  self.responses[method] = { ... }
end

-- Returns the requests for `method`, or all requests if `method` is nil.
function Node:get_requests(method)
  local requests = {}
  for _, request in ipairs(self.requests) do
    requests[#requests + 1] = (not method or request.method == method) and request or nil
  end
  return requests
end

function Node:stop()
  self.upstream:stop()
end
Node.__close = Node.stop

-- `genesis_hash` defaults to devnet's.
function M.start(genesis_hash)
  local self = setmetatable({ upstream = upstream.start(), responses = {}, requests = {} }, Node)
  self.url = self.upstream.url
  self:on("getGenesisHash", { result = genesis_hash or M.DEVNET })
  self.upstream:on("*", function(request)
    return self:handle_request(request)
  end)
  return self
end

return M
