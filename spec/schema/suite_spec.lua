-- The official JSON Schema test suite, from $SOLUA_SUITES.
local dkjson = require "dkjson"
local fixture = require "spec.schema.fixture"
local json = require "spec.support.json"
local lfs = require "lfs"

local SUITES = os.getenv "SOLUA_SUITES"
local it = SUITES and it or pending

-- Splits a JSON array or object into the source text of its children, so no number is rounded.
local function split_json(text)
  local children, position = {}, text:find "[%[{]"
  local is_object = text:sub(position, position) == "{"
  repeat
    local key = #children + 1
    if is_object then
      key, position = dkjson.decode(text, position + 1)
      position = text:find(":", position, true)
    end
    local _, value_end = dkjson.decode(text, position + 1)
    children[key] = text:sub(position + 1, value_end - 1):gsub("[\t\r]", " ")
    position = text:find("%S", value_end)
  until text:sub(position, position) ~= ","
  return children
end

local function list_files(path)
  local names = {}
  for name in lfs.dir(path) do
    names[#names + 1] = name:match "^(.*)%.json$"
  end
  table.sort(names)
  return names
end

-- Asserts that each case passes, unless its schema is rejected as unsupported. Returns the number
-- of passing cases, and the names of the files that contain an unsupported schema.
local function run_suite(directory, names)
  local path = SUITES .. "/suites/json-schema/" .. directory
  local passed_count, failures, unsupported_files = 0, {}, {}
  for _, name in ipairs(names or list_files(path)) do
    local file <close> = assert(io.open(path .. "/" .. name .. ".json"))
    local text, requests = file:read "a", {}
    for index, group_text in ipairs(split_json(text)) do
      local group = split_json(group_text)
      requests[index] = { group.schema }
      for _, test_text in ipairs(split_json(group.tests)) do
        table.insert(requests[index], split_json(test_text).data)
      end
    end
    local responses = fixture.send_requests("validate", requests)
    for group_index, group in ipairs(json.decode(text)) do
      local response = responses[group_index]
      if response.isUnsupported and unsupported_files[#unsupported_files] ~= name then
        table.insert(unsupported_files, name)
      end
      for index, test in ipairs(response.isUnsupported and {} or group.tests) do
        if not response.compileError and test.valid == (response[index] == json.null) then
          passed_count = passed_count + 1
        else
          table.insert(
            failures,
            { name, group.description, test.description, response.compileError or response[index] }
          )
        end
      end
    end
  end
  assert.same({}, failures)
  return passed_count, unsupported_files
end

describe("the JSON Schema test suite", function()
  it("passes the 900 required Draft-07 cases that need no remote schema", function()
    assert.same({ 900, { "definitions", "ref", "refRemote" } }, { run_suite "draft7" })
  end)

  it(
    "passes the 1,012 required 2020-12 cases without a remote schema or unsupported keyword",
    function()
      local unsupported_files = {
        "defs",
        "dynamicRef",
        "not",
        "ref",
        "refRemote",
        "unevaluatedItems",
        "unevaluatedProperties",
        "vocabulary",
      }
      assert.same({ 1012, unsupported_files }, { run_suite "draft2020-12" })
    end
  )

  it("passes the optional cases for big numbers, regular expressions and identifiers", function()
    local names =
      { "bignum", "float-overflow", "ecmascript-regex", "non-bmp-regex", "id", "unknownKeyword" }
    for _, draft in ipairs { "draft7", "draft2020-12" } do
      assert.same({}, select(2, run_suite(draft .. "/optional", names)))
    end
  end)
end)
