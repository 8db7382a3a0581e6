-- The one event loop of a spec. Scripted upstreams and clients live in the spec's own process, so
-- every wait must run this loop, or they block.
--
--   loop.sleep(0.1)
--   local value = loop.wait_until(function() return server:log():match "reloaded" end)
local socket = require "socket"

local M = { now = socket.gettime }

local POLL_INTERVAL_S = 0.004 -- for state with no socket event: files and processes
local readers, writers, timers = {}, {}, {}

-- Calls `handler` whenever the socket is ready; a nil handler stops that.
function M.on_readable(sock, handler)
  readers[sock] = handler
end

function M.on_writable(sock, handler)
  writers[sock] = handler
end

function M.after(delay_s, action)
  timers[{ at = M.now() + delay_s, action = action }] = true
end

local function get_keys(set)
  local list = {}
  for key in pairs(set) do
    list[#list + 1] = key
  end
  return list
end

local function dispatch(ready, handlers)
  for _, sock in ipairs(ready) do
    if handlers[sock] then
      handlers[sock]()
    end
  end
end

local function run_iteration()
  local readable, writable = socket.select(get_keys(readers), get_keys(writers), POLL_INTERVAL_S)
  dispatch(readable, readers)
  dispatch(writable, writers)
  for _, timer in ipairs(get_keys(timers)) do
    if timers[timer] and timer.at <= M.now() then
      timers[timer] = nil
      timer.action()
    end
  end
end

-- Returns the first truthy result of `predicate`. After `timeout_s` (20) it fails, naming `description`: a
-- string, or a function that returns one.
function M.wait_until(predicate, timeout_s, description)
  local deadline = M.now() + (timeout_s or 20)
  local value = predicate()
  while not value do
    if M.now() > deadline then
      description = type(description) == "function" and description() or description
      error("timed out waiting for " .. (description or "a condition"), 2)
    end
    run_iteration()
    value = predicate()
  end
  return value
end

function M.sleep(duration_s)
  local deadline = M.now() + duration_s
  repeat
    run_iteration()
  until M.now() >= deadline
end

return M
