-- The Lua state of a call: its reuse, its memory and the signal that interrupts it.
local solua = require "spec.support.solua"

local function create_tool(setup, body)
  return ('%s return { description = "d", effect = "read", run = function(_, ctx) %s end }'):format(
    setup,
    body
  )
end

describe("a loaded state over 512 KiB", function()
  local ROWS = [[local rows, text = {}, ("x"):rep(1 << 20)
    for index = 1, %d do rows[index] = { index } end print "executed"]]
  -- Modifies, grows and frees loaded values, and allocates enough to run the collector.
  local MUTATE = [[local sum = #text
    for _, row in ipairs(rows) do sum = sum + row[1] row[1], row[2] = 0, 0 end
    for index = #rows + 1, #rows * 2 do rows[index] = false end
    rows, text = nil, nil
    for _ = 1, 60 do local _ = ("y"):rep(1 << 20) end
    return sum]]

  for _, row_count in ipairs { 10000, 200000 } do
    it(("with %d rows is restored for each call, with no execution"):format(row_count), function()
      local server <close> = solua.serve {
        env = { SOLUA_LUA_MS = "60000" },
        tools = {
          ["demo/large.lua"] = create_tool(ROWS:format(row_count), MUTATE),
          ["demo/small.lua"] = create_tool("", "return 1"),
        },
      }
      local expected = (1 << 20) + row_count * (row_count + 1) // 2
      for _ = 1, 4 do
        assert.equal(1, server:call("demo.small").json.data)
        assert.equal(expected, server:call("demo.large").json.data)
      end
      server:stop()
      -- Executed once to load its manifest, and once for the first call.
      assert.equal(2, select(2, server:log():gsub("executed", "")))
    end)
  end

  it("in a module is unchanged by each tool that loads it", function()
    local tools = { ["_lib/rows.lua"] = ROWS:format(20000) .. " return rows" }
    for index = 1, 6 do
      tools[("demo/n%d.lua"):format(index)] = create_tool(
        'local rows = require "rows" assert(table.remove(rows)[1] == 20000)',
        "return #rows"
      )
      tools[("demo/plain%d.lua"):format(index)] = create_tool("", "return 1")
    end
    local server <close> = solua.serve { tools = tools }
    for index = 1, 6 do
      assert.equal(19999, server:call("demo.n" .. index).json.data)
    end
  end)
end)

describe("a call that exhausts SOLUA_MEMORY_BYTES within SOLUA_LUA_BYTES", function()
  it("fails as busy when a concatenation fails, at each recursion depth", function()
    local server <close> = solua.serve {
      env = { SOLUA_MEMORY_BYTES = tostring(8 << 20) },
      tools = {
        ["demo/allocate.lua"] = [[return { description = "d", effect = "read", input = {},
          run = function(args)
            local part = ("x"):rep(3 << 20)
            local function recurse(depth)
              return depth == 0 and #(part .. part .. part) or recurse(depth - 1) + 1
            end
            return recurse(args.depth)
          end }]],
      },
    }
    for _, depth in ipairs { 0, 10, 100, 1000 } do
      assert.equal("busy", server:call("demo.allocate", { depth = depth }).json.details.kind)
    end
  end)
end)

describe("a process that starts with SIGUSR2 blocked", function()
  it("stops an infinite loop at SOLUA_LUA_MS, in a call and while a file loads", function()
    local server <close> = solua.serve {
      wrapper = { "env", "--block-signal=USR2" },
      env = { SOLUA_LUA_MS = "50" },
      tools = {
        ["demo/call.lua"] = create_tool("", "while true do end"),
        ["demo/load.lua"] = "while true do end",
      },
    }
    assert.matches("demo/load.lua[^}]*SOLUA_LUA_MS", server:get("/admin/tools").body)
    assert.matches("SOLUA_LUA_MS", server:call("demo.call").json.error)
  end)
end)
