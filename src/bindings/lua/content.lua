-- Results that are not JSON data: text, images, audio and resources, as MCP's content blocks.
-- definitions/content.lua documents it.
local codec = require "codec"

local M = {}

---@param block table
---@param ... string the fields that must be strings
---@return table
local function check_string_fields(block, ...)
  for _, name in ipairs { ... } do
    if type(block[name]) ~= "string" then
      error(name .. " must be a string", 3)
    end
  end
  return block
end

local BLOCK = {}

function M.text(text)
  return setmetatable(check_string_fields({ type = "text", text = text }, "text"), BLOCK)
end

for _, kind in ipairs { "image", "audio" } do
  M[kind] = function(bytes, mime_type)
    local block = { type = kind, data = codec.base64_encode(bytes), mimeType = mime_type }
    return setmetatable(check_string_fields(block, "mimeType"), BLOCK)
  end
end

function M.resource(options)
  local resource = { uri = options.uri, mimeType = options.mime_type }
  if options.bytes then
    resource.blob = codec.base64_encode(options.bytes)
  else
    resource.text = options.text
  end
  check_string_fields(
    resource,
    "uri",
    options.bytes and "blob" or "text",
    options.mime_type and "mimeType"
  )
  return setmetatable({ type = "resource", resource = resource }, BLOCK)
end

function M.result(first, ...)
  local blocks = { first, ... }
  for index = 1, 1 + select("#", ...) do
    if getmetatable(blocks[index]) ~= BLOCK then
      error(("argument %d must come from content.text, image, audio or resource"):format(index), 2)
    end
  end
  return setmetatable({ content = blocks }, { __content = true })
end

return M
