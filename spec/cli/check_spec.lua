local lfs = require "lfs"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"

local VALID_TOOL =
  'return { description = "d", effect = "read", run = function() return "fine" end }'

--- Returns the source of a tool whose third line is `line`.
local function create_tool_with(line)
  return ('local s = require "schema"\nreturn { description = "d", run = print,\n  %s\n}'):format(
    line
  )
end

-- Each file's content, and the pattern that must follow its path in the report.
-- stylua: ignore
local INVALID_FILES = {
  syntax = { "local a = 1\nlocal b = = 2", ":2: unexpected symbol near '='" },
  empty = { "", ": the file must end with return {" },
  no_table = { "return print", ": the file must end with return {" },
  list = { "return { 1 }", ": the file must return a table with named fields" },
  raises = { "\n\nlocal x = nil + 1", ":3: attempt to perform arithmetic" },
  misspelt = { 'return {\n  descripton = "d",\n  run = print,\n}', ":2: .*descripton.*description" },
  misspelt_run = { 'return {\n  description = "d",\n  rnu = print,\n}', ":3: .*rnu.*run" },
  no_run = { 'return { description = "d" }', ": run is required" },
  run_is_text = { 'return { description = "d",\n run = "function" }', ":2: run.* must be a function" },
  effect = { create_tool_with 'effect = "raed",', ":3: effect.*read" },
  timeout = { create_tool_with 'timeout = "5",', ":3: timeout" },
  not_an_object = { create_tool_with "input = s.string(),", ":3: input: it must describe an object" },
  uncalled_builder = { create_tool_with "input = s.object { a = s.array },", ":3: a must be a schema, such as s.string%(%)" },
  bare_fields = { create_tool_with "input = { walletId = s.string() },", ":3: input: walletId: .*inside s.object" },
  bare_inner_fields = { create_tool_with "input = s.object { a = { b = s.string() } },", ":3: input: .*a.b: .*inside s.object" },
  option_as_keyword = { create_tool_with 'input = s.object { a = { type = "integer", max = 5 } },', ":3: input: .*max: .*did you mean maximum" },
  builder_option = { create_tool_with "input = s.object { a = s.string { mni = 1 } },", ":3: unknown option mni; did you mean min" },
  schema_type = { create_tool_with 'input = { properties = { a = { type = "strng" } } },', ":3: input: .*strng" },
  pattern = { create_tool_with 'input = s.object { a = s.string { pattern = "(" } },', ":3: input: .*pattern" },
  remote_ref = { create_tool_with 'output = { ["$ref"] = "https://example.com/s" },', ":3: output: .*ref" },
  secret = { create_tool_with 'secrets = { "UNSET_KEY" },', ":3: secrets: UNSET_KEY is not set; set it" },
  short_secret = { create_tool_with 'secrets = { "SIX", "FIVE" },', ":3: secrets: FIVE is under 6 bytes" },
  setting = { create_tool_with "settings = { COUNT = 1 },", ":3: settings: COUNT must be set to a number" },
  route = { 'return { description = "d",\n run = require("gateway").route "GET /x/{id}" }', ":2: run: the route takes {id}" },
  module = { '\nlocal g = require "gatway"', ':2: there is no module "gatway"; did you mean "gateway"' },
  module_in_run = { 'return { description = "d", run = function()\n require "my.own" end }', ":2: .*put your own in _lib/my/own.lua" },
  module_loop = { 'require "loop"', ':1: _lib/loop.lua:1: the module "loop" requires itself' },
  binary = { "\127ELF\2\1\0\0", ": this is not a text file; save Lua source as UTF%-8" },
  bytecode = { string.dump(load(VALID_TOOL)), ": this is not a text file" },
  utf16 = { "\255\254" .. VALID_TOOL:gsub(".", "%0\0"), ": this is not a text file" },
  latin1 = { 'return { run = print,\n description = "caf\233" }', ":2: .*description is not UTF%-8" },
  huge = { VALID_TOOL .. (" "):rep((1 << 20) - #VALID_TOOL + 1), ": it is over the limit of 1 MiB" },
  nested = { "return " .. ("("):rep(1000), ":.*overflow" },
  [("n"):rep(129 - #"bad.")] = { VALID_TOOL, ": a tool's name may contain only .* up to 128" },
  ["two words"] = { VALID_TOOL, ": a tool's name may contain only .* rename it" },
}

describe("an invalid tool file", function()
  local directory, report
  local env = { COUNT = "many", SIX = "123456", FIVE = "12345" }

  lazy_setup(function()
    directory = temp.create_directory {
      ["good/one.lua"] = VALID_TOOL,
      ["good/windows.lua"] = "\239\187\191" .. VALID_TOOL:gsub(", ", ",\r\n"),
      ["good/one_two.lua"] = VALID_TOOL,
      ["good/largest.lua"] = VALID_TOOL .. (" "):rep((1 << 20) - #VALID_TOOL),
      ["good/" .. ("n"):rep(128 - #"good.") .. ".lua"] = VALID_TOOL,
      ["good_one/two.lua"] = VALID_TOOL,
      ["_lib/loop.lua"] = 'return require "loop"',
      ["_lib/unused.lua"] = "\nreturn {",
    }
    for name, case in pairs(INVALID_FILES) do
      directory:write("bad/" .. name .. ".lua", case[1])
    end
    assert(lfs.link("self.lua", directory.path .. "/bad/self.lua", true))
    assert(lfs.link("..", directory.path .. "/bad/up", true))
    assert(lfs.link("nowhere", directory.path .. "/bad/dangling.lua", true))
    shell.run { "mkfifo", directory.path .. "/bad/pipe.lua" }
    report = solua.run({ "check" }, { tools = directory, env = env })
  end)

  local function get_report_line(path)
    local start = assert(report.stdout:find(directory.path .. "/" .. path, 1, true), report.stdout)
    return report.stdout:match("[^\n]*", start + #directory.path + 1 + #path)
  end

  for name, case in pairs(INVALID_FILES) do
    it("is reported with its line and cause: " .. name, function()
      assert.matches("^" .. case[2], get_report_line("bad/" .. name .. ".lua"))
    end)
  end

  it("is reported if it is a symlink loop, a dangling symlink or a FIFO", function()
    assert.matches("link that loops", get_report_line "bad/self.lua")
    assert.matches("link that loops back .* remove it", get_report_line "bad/up")
    assert.matches("cannot be read", get_report_line "bad/dangling.lua")
    assert.matches("not a regular file", get_report_line "bad/pipe.lua")
  end)

  it("is reported when its name collides, or when it is a module", function()
    assert.matches(
      "collides with good/one_two.lua.* rename one",
      get_report_line "good_one/two.lua"
    )
    assert.matches("^:2: ", get_report_line "_lib/unused.lua")
  end)

  it("fails the check with status 1, while the valid tools are still served", function()
    assert.equal(1, report.code)
    local server <close> = solua.serve { tools = directory, env = env }
    for _, name in ipairs { "one", "windows", "largest", ("n"):rep(128 - #"good.") } do
      assert.equal("fine", server:call("good." .. name).json.data)
    end
    assert.matches("bad/syntax.lua:2: unexpected symbol", server:log())
  end)
end)

describe("solua check", function()
  it("reports 0 errors and 0 warnings for the bundled tools", function()
    local report = solua.run { "check" }
    assert.matches("^%d+ tools, 0 errors, 0 warnings\n$", report.stdout)
    assert.equal(0, report.code)
  end)

  it("warns about schemas and names that clients reject, and exits with status 0", function()
    local DIALECT = 'input = { ["$schema"] = "https://json-schema.org/draft/2020-12/schema", '
    local cases = {
      ['input = { anyOf = { { required = { "a" } } } },'] = "input has anyOf, oneOf or allOf at its root",
      ['input = { properties = { a = { ["$ref"] = "#" } } },'] = "input.a uses $ref",
      [DIALECT .. "properties = { qty = s.number { above = 0 } } },"] = "input.qty uses exclusiveMinimum",
      [DIALECT .. 'properties = { qty = { type = { "string", "null" } } } },'] = "input.qty uses type",
      [DIALECT .. 'properties = { qty = s.array { format = "uuid" } } },'] = "input.qty[] uses format",
      ['input = s.object { a = { type = "array" } },'] = "input.a is an array with no items",
    }
    local tools = {
      ["name/" .. ("x"):rep(35) .. ".lua"] = VALID_TOOL,
      ["name/" .. ("y"):rep(36) .. ".lua"] = VALID_TOOL,
    }
    local expected = { "yy.lua: warning: name." .. ("y"):rep(36) .. " is longer than 40" }
    for line, warning in pairs(cases) do
      tools[("odd/n%d.lua"):format(#expected)] = create_tool_with(line)
      expected[#expected + 1] = ("odd/n%d.lua:3: warning: %s"):format(#expected, warning)
    end
    local report = solua.run({ "check" }, { tools = tools })
    for _, text in ipairs(expected) do
      assert.matches(text, report.stdout, 1, true)
    end
    -- Three cases also produce a warning for $schema.
    assert.matches((" 0 errors, %d warnings"):format(#expected + 3), report.stdout)
    assert.equal(0, report.code)
  end)
end)

describe("solua check --no-secrets", function()
  it("loads a tool whose secret is unset, and lists the valid fields for an unknown one", function()
    local tools = {
      ["demo/key.lua"] = create_tool_with 'secrets = { "UNSET_KEY" },',
      ["demo/field.lua"] = create_tool_with "zzz = 1,",
      ["demo/option.lua"] = create_tool_with "input = s.object({}, { zzz = 1 }),",
    }
    local report = solua.run({ "check", "--no-secrets" }, { tools = tools }).stdout
    assert.matches(
      "field.lua:3: unknown field zzz; the valid fields are description, effect,",
      report
    )
    assert.matches("option.lua:3: unknown option zzz; the valid options are open\n", report)
    assert.matches(" 2 errors", report)
  end)
end)
