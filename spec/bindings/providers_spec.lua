-- Prompts and resources. spec/mcp/providers.test.js covers the protocol.
local json = require "json"
local t = require "solua.test"

local function define(name, fields, body)
  local source = [[local s, content = require "schema", require "content"
    return { description = "d", %s
    run = function(args, ctx) %s end }]]
  t.define(name, source:format(fields, body or "return args"))
end

local function get_failure(_, failure)
  return assert(failure, "expected a failure")
end

local function read_json(uri)
  return json.decode(assert(t.read_resource(uri)).contents[1].text)
end

describe("a prompt", function()
  it("gets its arguments coerced, and rejects a missing or unknown one", function()
    define(
      "_prompts.p",
      "input = s.object { count = s.integer() },",
      "return 'n' .. args.count + 1"
    )
    assert.same(
      { { role = "user", content = { type = "text", text = "n3" } } },
      t.get_prompt("p", { count = "2" }).messages
    )
    assert.equal("invalid", get_failure(t.get_prompt "p").kind)
    assert.equal("invalid", get_failure(t.get_prompt("p", { count = "2", extra = "" })).kind)
  end)

  for _, result in ipairs {
    "nil",
    "{}",
    "5",
    "{ { role = 'system', content = 'x' } }",
    "{ { role = 'user', content = { type = 'image' } } }",
  } do
    it(("that returns %s is a tool_error"):format(result), function()
      define("_prompts.p", "", "return " .. result)
      local failure = get_failure(t.get_prompt "p")
      assert.equal("tool_error", failure.kind)
      assert.matches("^_prompts.p must return a string", failure.message)
    end)
  end

  it("is not a tool", function()
    define("_prompts.p", "", "return 'text'")
    assert.equal("unknown_tool", get_failure(t.call "_prompts.p").kind)
  end)

  it("is not found below its role, or if the caller cannot list one of its tools", function()
    for _, fields in ipairs { "role = 'operator',", "tools = { 'tx.approve' }," } do
      define("_prompts.p", fields, "return 'text'")
      assert.is_table(t.get_prompt "p")
      assert.equal("unknown_tool", get_failure(t.get_prompt("p", {}, { role = "agent" })).kind)
    end
  end)
end)

describe("an operator's prompt, and its completion,", function()
  for statement, expected in pairs {
    ["ctx.call 'demo.write'"] = "demo.write is not a read tool",
    ["ctx.call 'demo.relay'"] = "demo.write is not a read tool",
    ["ctx.call 'demo.held'"] = "demo.held needs approval, which a prompt",
    ["ctx.call 'wallet.list'"] = "wallet.list, which is not in its `tools`",
    ["require('gateway').post('/transactions', {})"] = "cannot be used in a prompt",
    ["require('http').request { url = 'http://127.0.0.1' }"] = "cannot be used in a prompt",
    ["require('store').set('key', 1)"] = "cannot be used in a prompt",
    ["require('store').update('key', print)"] = "cannot be used in a prompt",
  } do
    it("cannot run " .. statement, function()
      define("demo.write", "effect = 'write',")
      define("demo.relay", "effect = 'read',", "return ctx.call 'demo.write'")
      define("demo.held", "effect = 'read', approval = true,")
      local fields = [[tools = { "demo.write", "demo.relay", "demo.held" },
        input = s.object { a = s.string() }, complete = function(_, ctx) %s end,]]
      define("_prompts.p", fields:format(statement), statement)
      assert.matches(expected, get_failure(t.get_prompt("p", { a = "" })).message, 1, true)
      assert.matches(expected, get_failure(t.complete("p", { name = "a" })).message, 1, true)
      assert.same({}, t.sent())
      assert.same({}, t.call("journal.list").entries)
    end)
  end
end)

describe("a resource", function()
  it("returns text, exact JSON or bytes, and is not found for nil", function()
    for result, expected in pairs {
      ["'é'"] = { mimeType = "text/plain", text = "é" },
      ["require('json').decode '[18446744073709551615]'"] = {
        mimeType = "application/json",
        text = "[18446744073709551615]",
      },
      ["content.result(content.resource { uri = 'a://b', bytes = '\\255' })"] = { blob = "/w==" },
    } do
      define("_resources.r", "uri = 'a://b',", "return " .. result)
      expected.uri = "a://b"
      assert.same({ expected }, t.read_resource("a://b").contents)
    end
    define("_resources.r", "uri = 'a://b',", "return nil")
    assert.equal("unknown_tool", get_failure(t.read_resource "a://b").kind)
  end)

  it("gets the decoded variables of its template", function()
    define("_resources.r", "uri = 'a://x.y/{id}/{+path}{?page,tag}',")
    assert.same({ id = "a b", path = "c/d" }, read_json "a://x.y/a%20b/c/d")
    assert.same({ id = "a", path = "c", tag = "é&" }, read_json "a://x.y/a/c?tag=%C3%A9%26")
    assert.equal("invalid", get_failure(t.read_resource "a://x.y/a/c?other=1").kind)
    for _, uri in ipairs { "x-y/a/c", "x.y//c", "x.y/a/%2E./c", "x.y/%FF/c", "x.y/a/c?id=b" } do
      assert.equal("unknown_tool", get_failure(t.read_resource("a://" .. uri)).kind, uri)
    end
  end)

  it("splits a URI that repeats the template's separators, within the CPU limit", function()
    define("_resources.r", "uri = 'a://{+directory}/{a}-{b}-{c}-{d}.json',")
    assert.same(
      { directory = "x/y", a = "1-2", b = "3", c = "4", d = "5.json" },
      read_json "a://x/y/1-2-3-4-5.json.json"
    )
    assert.equal("unknown_tool", get_failure(t.read_resource("a://x/" .. ("-"):rep(2000))).kind)
  end)

  it("matches a template that has only a query", function()
    define("_resources.r", "uri = 'a://b{?page}',")
    assert.same({ page = "2" }, read_json "a://b?page=2")
    assert.equal("unknown_tool", get_failure(t.read_resource "a://bc").kind)
  end)

  it("is selected by a fixed URI first, and then by the most literal template", function()
    for name, uri in pairs { a = "a://{+path}", b = "a://b/{id}", c = "a://b/c" } do
      define("_resources." .. name, ("uri = %q,"):format(uri))
    end
    assert.same({}, read_json "a://b/c")
    assert.same({ id = "d" }, read_json "a://b/d")
    assert.same({ path = "b/d/e" }, read_json "a://b/d/e")
  end)

  for fields, expected in pairs {
    [""] = "uri is required",
    ["uri = 'guide',"] = "uri must be a scheme",
    ["uri = 'a://{x}{y}',"] = "uri supports",
    ["uri = 'a://{#x}',"] = "uri supports",
    ["uri = 'a://{x}/{x}',"] = 'uri: "x" is repeated',
    ["uri = 'a://{x}', input = s.object { y = s.string() },"] = "exactly the variables of uri: {x}",
    ["uri = 'a://b', effect = 'write',"] = "effect is not a field of a resource",
    ["uri = 'a://b', role = 'admin',"] = "role",
    ["uri = 'a://b', complete = {},"] = "complete",
  } do
    it(("with {%s} does not load"):format(fields), function()
      assert.error_matches(function()
        define("_resources.r", fields)
      end, expected, 1, true)
    end)
  end
end)

describe("completion", function()
  local INPUT = "input = s.object { unit = s.enum { 'SOL', 'slot', 'usd' }, id = s.string() },"

  it("filters an enum by prefix in any case, and rejects an unknown argument", function()
    define("_prompts.p", INPUT)
    assert.same(
      { "SOL", "slot" },
      t.complete("p", { name = "unit", value = "s" }).completion.values
    )
    assert.same({}, t.complete("p", { name = "id" }).completion.values)
    assert.equal("invalid", get_failure(t.complete("p", { name = "other" })).kind)
  end)

  it("passes the other arguments to complete, and returns the first 100 of 101 values", function()
    define("_prompts.p", INPUT .. [[complete = function(request)
      local ids = {}
      for index = 1, 101 do ids[index] = request.arguments.unit .. index end
      return ids
    end,]])
    local result = t.complete("p", { name = "id", arguments = { unit = "usd" } }).completion
    assert.same(
      { 100, "usd1", 101, true },
      { #result.values, result.values[1], result.total, result.hasMore }
    )
  end)
end)
