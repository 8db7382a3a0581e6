---@meta content

--- Results that are not JSON data. MCP clients get the blocks as they are; REST gets `{content}`.
local content = {}

---@class solua.Block

---@param text string
---@return solua.Block
function content.text(text) end

---@param bytes string
---@param mime_type string
---@return solua.Block
function content.image(bytes, mime_type) end

---@param bytes string
---@param mime_type string
---@return solua.Block
function content.audio(bytes, mime_type) end

--- An embedded resource, with either `text` or `bytes`.
---@param resource { uri: string, mime_type: string?, text: string?, bytes: string? }
---@return solua.Block
function content.resource(resource) end

--- What `run` returns: `return content.result(content.text "Done", content.image(png, "image/png"))`.
---@param first solua.Block
---@param ... solua.Block
---@return table
function content.result(first, ...) end

return content
