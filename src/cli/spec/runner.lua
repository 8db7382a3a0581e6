-- Starts busted with the command line in `arg`, and resets the runtime before each case.
local native = ...

if not package.searchpath("busted.runner", package.path) then
  return "solua test needs busted for Lua 5.4; install it with `apt install lua-busted`, or "
    .. "`luarocks --lua-version 5.4 install busted`"
end

-- Ahead of the system's modules, which may have a `json` or an `http` of their own.
local searchers, loading_specs = package.searchers, false
table.insert(searchers, 2, function(name)
  return loading_specs and native.find_module(name) or nil
end)

local json = native.find_module "json" "json"
local test, case = native.load "test"(native, json)
package.preload["solua.test"] = function()
  return test
end

-- The runner creates its own busted object, which only a wrapped constructor can access.
local create_busted = require "busted.core"
package.loaded["busted.core"] = function()
  local busted = create_busted()
  busted.subscribe({ "file", "start" }, function()
    loading_specs = true
    busted.executors.before_each(case.begin)
    busted.executors.after_each(case.check)
    return nil, true
  end)
  return busted
end

require "busted.runner" { standalone = false }
