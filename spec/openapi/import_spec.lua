local json = require "spec.support.json"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local SHOP
do
  local file <close> = assert(io.open "spec/openapi/shop.yaml")
  SHOP = file:read "a"
end

local function run_import(tools, text, ...)
  local input <close> = temp.create_directory { api = text }
  local arguments = { "import", "openapi", input.path .. "/api", "--group", "shop", ... }
  return solua.run(arguments, { tools = tools })
end

local function build_document(operation, schemas)
  return ("openapi: 3.1.0\npaths: { /a: { post: %s } }\ncomponents: { schemas: %s }\n"):format(
    operation,
    schemas or "{}"
  )
end

local function build_body_document(schema, schemas)
  return build_document(
    ("{ operationId: a, requestBody: { content: { application/json: { schema: %s } } } }"):format(
      schema
    ),
    schemas
  )
end

describe("solua import openapi", function()
  it("writes tools that load and pass their spec, and lists an unsupported operation", function()
    local tools <close> = temp.create_directory()
    local report = run_import(tools, SHOP).stdout
    assert.matches("Not imported: uploadImage %(POST /images%): its body is image/png", report)
    assert.matches("Imported 14 of 15 operations", report)
    assert.matches("SHOP_API_URL +default https://eu.shop.example/v1", report)
    assert.equal(
      [[
local api = require "shop.api"
local http = require "http"
local s = require "schema"

return api.tool {
  description = "List orders",
  effect = "read",
  input = s.object {
    limit = s.integer():with({ exclusiveMinimum = 0 }):optional():describe "Default: 20",
    country = s.enum({ "NO", "on", "10" }):optional(),
  },
  run = http.route "GET $SHOP_API_URL/orders",
}
]],
      tools:read "shop/listOrders.lua"
    )
    assert.matches('effect = "write"', tools:read "shop/createOrder.lua")
    assert.matches(" 0 errors", solua.run({ "check", "--no-secrets" }, { tools = tools }).stdout)
    assert.matches(
      "14 successes / 0 failures / 0 errors / 0 pending",
      solua.run({ "test" }, { tools = tools }).stdout
    )
  end)

  it(
    "validates arguments exactly, at any depth of a recursive schema, and sends no default",
    function()
      local api <close> = upstream.start()
      local tools <close> = temp.create_directory()
      run_import(tools, SHOP, "--base-url", api.url, "--operation", "ReplaceOrder_2,createCategory")
      api:on("*", { status = 204 })
      local function call_tool(tool, args)
        return solua.run(
          { "call", tool, args },
          { tools = tools, env = { SHOP_TOKEN = "token-1" } }
        ).stderr
      end
      assert.equal(
        "",
        call_tool("shop.ReplaceOrder_2", '{"note":"n","total":18446744073709551615}')
      )
      assert.equal('{"total":18446744073709551615}', api.requests[1].body)
      assert.matches(
        "at most",
        call_tool("shop.ReplaceOrder_2", '{"note":"n","total":18446744073709551616}')
      )
      assert.matches(
        "Unknown argument id",
        call_tool("shop.ReplaceOrder_2", '{"note":"n","id":"1"}')
      )
      assert.matches(
        "children%[0%].children%[0%].name is required",
        call_tool("shop.createCategory", '{"name":"a","children":[{"name":"b","children":[{}]}]}')
      )
    end
  )

  it("prints the URL that receives the client secret, which --base-url does not replace", function()
    local tools <close> = temp.create_directory()
    local document = [[
openapi: 3.1.0
paths: { /a: { get: { security: [{ login: [] }] } } }
components:
  securitySchemes:
    login: { type: oauth2, flows: { clientCredentials: { tokenUrl: "https://login.example/t" } } }
]]
    local report = run_import(tools, document, "--base-url", "https://test.example").stdout
    assert.matches("SHOP_TOKEN_URL +default https://login.example/t", report)
  end)

  it("imports only the tag or operation named, and rejects an unknown one", function()
    local tools <close> = temp.create_directory()
    assert.matches(
      "no operation has the tag ordres",
      run_import(tools, SHOP, "--tag", "ordres").stderr
    )
    assert.same({}, tools:list_files())
    assert.matches("Imported 2 of 2", run_import(tools, SHOP, "--tag", "orders").stdout)
    assert.matches("Imported 3 of 3", run_import(tools, SHOP, "--operation", "styles/path").stdout)
    assert.is_nil(tools:read "shop/createRefund.lua")
  end)

  it("updates an unedited file, and keeps an edited one in each later import", function()
    local tools <close> = temp.create_directory { ["shop/createRefund.lua"] = "-- mine" }
    run_import(tools, SHOP)
    tools:write("shop/listOrders.lua", "-- edited")
    for _ = 1, 2 do
      local report = run_import(tools, SHOP:gsub("dryRun", "preview"), "--tag", "orders").stdout
      assert.matches("Not overwritten, because it was edited: %S+/listOrders.lua", report)
    end
    assert.matches("preview", tools:read "shop/createOrder.lua")
    assert.same(
      { "-- edited", "-- mine" },
      { tools:read "shop/listOrders.lua", tools:read "shop/createRefund.lua" }
    )
  end)

  it("writes the same files for YAML or JSON with a byte-order mark and CRLF", function()
    local block = SHOP:gsub("summary: List orders", "summary: |\n        List\n        orders")
    for _, text in ipairs { block, '{\n"openapi": "3.1.0",\n"paths": {"/a": {"get": {}}}\n}' } do
      local clean <close>, windows = temp.create_directory(), temp.create_directory()
      assert.equal(0, run_import(clean, text).code)
      run_import(windows, "\239\187\191" .. text:gsub("\n", "\r\n"))
      assert.equal(
        assert(clean:read "_lib/shop/imported.sha256"),
        windows:read "_lib/shop/imported.sha256"
      )
      windows:remove()
    end
  end)

  it(
    "imports YAML with a C1 control character, and ignores an optional parameter with no name",
    function()
      local tools <close> = temp.create_directory()
      run_import(
        tools,
        build_document '{ summary: "a\u{9D}b", parameters: [{ in: header, name: "" }] }'
      )
      assert.matches('description = "a b"', tools:read "shop/post_a.lua")
    end
  )

  it("keeps Lua syntax and path separators from the file as text", function()
    local text = '"]] .. error() --\\ %s\u{202E}'
    local reference = "#/components/schemas/..~1..~1end"
    local document = json.encode {
      openapi = "3.1.0",
      servers = { { url = "https://shop.example/" .. text } },
      security = { { [text] = { text } } },
      paths = {
        ['/a"\\]] b'] = {
          post = {
            operationId = "../../_lib/types",
            summary = text:rep(10),
            parameters = {
              {
                name = text,
                ["in"] = "query",
                required = true,
                schema = { enum = { text .. "\n\0" } },
              },
            },
            requestBody = {
              content = { ["application/json"] = { schema = { ["$ref"] = reference } } },
            },
          },
        },
      },
      components = {
        schemas = { ["../../end"] = { properties = { ["end"] = { description = text } } } },
        securitySchemes = {
          [text] = { type = "oauth2", flows = { clientCredentials = { tokenUrl = "/t" } } },
        },
      },
    }
    local tools <close> = temp.create_directory()
    assert.equal(0, run_import(tools, document).code)
    assert.equal(
      "_lib/shop/api.lua _lib/shop/schemas/End.lua shop/lib_types.lua shop/shop_spec.lua ",
      (tools:read("_lib/shop/imported.sha256"):gsub("%x+  (%S+)\n", "%1 "))
    )
    assert.matches("1 success / 0 failures", solua.run({ "test" }, { tools = tools }).stdout)
    local env = { SHOP_CLIENT_ID = "id", SHOP_CLIENT_SECRET = "secret" }
    local listing = solua.run(
      { "list", "--json", "--only", "shop.*" },
      { tools = tools, env = env }
    )
    local tool = json.decode(listing.stdout)[1]
    assert.equal(text:rep(10), tool.description)
    assert.equal(text .. "\n\0", tool.inputSchema.properties[text].enum[1])
  end)

  it("imports 40 schemas that each refer twice to the next, without expanding them", function()
    local schemas = { "S40: { type: string }" }
    for index = 0, 39 do
      local reference = ('{ $ref: "#/components/schemas/S%d" }'):format(index + 1)
      table.insert(
        schemas,
        ("S%d: { properties: { a: %s, b: %s } }"):format(index, reference, reference)
      )
    end
    local tools <close> = temp.create_directory()
    run_import(
      tools,
      build_body_document(
        '{ $ref: "#/components/schemas/S0" }',
        "{" .. table.concat(schemas, ",") .. "}"
      )
    )
    assert.matches("1 success / 0 failures", solua.run({ "test" }, { tools = tools }).stdout)
  end)

  local alias_bomb = "a0: &a0 [x]\n"
  for index = 1, 30 do
    alias_bomb = alias_bomb
      .. ("a%d: &a%d [%s]\n"):format(index, index, ("*a%d,"):format(index - 1):rep(9))
  end
  local A, B = '{ $ref: "#/components/schemas/A" }', '{ $ref: "#/components/schemas/B" }'
  local function format_members(count, value)
    local members = {}
    for index = 1, count do
      members[index] = ("p%d: %s"):format(index, value)
    end
    return "{ properties: { " .. table.concat(members, ", ") .. " } }"
  end
  local function build_fan_out_document(reference_count, target)
    local properties = format_members(reference_count, "{ allOf: [" .. A .. ", {}] }")
    return build_body_document(properties, "{ A: " .. target .. " }")
  end
  local EXTENSION_CYCLE = 'openapi: 3.1.0\npaths: { /a: { $ref: "#/x-a" } }\n'
    .. 'x-a: { get: { parameters: [{ $ref: "#/x-b" }] } }\nx-b: { $ref: "#/x-b" }'
  -- stylua: ignore
  for title, case in pairs {
    ["a remote $ref"] = { build_body_document '{ $ref: "https://schemas.invalid/a.json" }', "is remote" },
    ["a $ref to a file, in a response"] = { build_document "{ responses: { 200: { $ref: ../a.yaml } } }", "is remote" },
    ["a cycle of $ref"] = { build_body_document(A, ("{ A: %s, B: %s }"):format(B, A)), "forms a cycle" },
    ["a cycle of $ref in an extension"] = { EXTENSION_CYCLE, "forms a cycle" },
    ["100 references to a 1 MB property name"] = { build_fan_out_document(100, "{ properties: { ? " .. ("x"):rep(1e6) .. " : {} } }"), "limit of 33554432 bytes of Lua" },
    ["1,001 references to 1,000 properties"] = { build_fan_out_document(1001, "{ type: string, allOf: [" .. format_members(1000, "{}") .. "] }"), "limit of 1000000 properties" },
    ["a cycle of allOf"] = { build_body_document(A, ("{ A: { allOf: [%s, {}] } }"):format(A)), "form a cycle" },
    ["a cycle of aliases"] = { "a: &a [*a]", "line 1: .* forms a cycle" },
    ["an alias bomb"] = { alias_bomb .. build_document "{}", "line %d+: aliases expand to more than the limit" },
    ["a gzip file"] = { "\31\139\8\0", "it is compressed" },
    ["a file over 64 MiB"] = { (" "):rep((64 << 20) + 1), "exceeds the limit of 67108864 bytes" },
    ["deep nesting"] = { ("["):rep(100000), "nesting exceeds the limit" },
    ["malformed YAML"] = { "a: b\nc: [", "line %d: invalid YAML" },
    ["malformed JSON"] = { '{"openapi": ', "not JSON" },
    ["Swagger 2.0"] = { "swagger: '2.0'", "convert it to OpenAPI 3" },
    ["an empty file"] = { "", "must be 3.0 or 3.1, but is missing" },
    ["only a dangling $ref"] = { build_body_document(A), "no operation could be imported" },
  } do
    it("rejects " .. title .. ", and writes nothing", function()
      local tools <close> = temp.create_directory()
      local result = run_import(tools, case[1])
      assert.equal(1, result.code)
      assert.matches("^solua: %S+/api: .*" .. case[2], result.stderr)
      assert.same({}, tools:list_files())
    end)
  end

  it("rejects a group that is a path, or that the bundled tools have", function()
    local tools <close> = temp.create_directory()
    for group, expected in pairs { ["../a"] = "must be a letter", wallet = "already has the group" } do
      local arguments = { "import", "openapi", "spec/openapi/shop.yaml", "--group", group }
      assert.matches(expected, solua.run(arguments, { tools = tools }).stderr)
    end
  end)
end)
