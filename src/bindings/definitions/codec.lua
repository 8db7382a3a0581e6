---@meta codec
--- Bytes as text and back. Text that does not decode raises `invalid` (400), and `name`
--- says which argument it was: `codec.base64_decode(args.message, "message")`.
--- The encoding, decoding or hash of a secret is a secret.
local codec = {}

---@param bytes string|solua.Secret at most 10240
---@return string text
function codec.base58_encode(bytes) end

---@param text string|solua.Secret
---@param name? string
---@return string bytes
function codec.base58_decode(text, name) end

---@param bytes string|solua.Secret
---@return string text
function codec.base64_encode(bytes) end

--- Takes the standard alphabet, with its padding and no white space.
---@param text string|solua.Secret
---@param name? string
---@return string bytes
function codec.base64_decode(text, name) end

---@param bytes string|solua.Secret
---@return string text in lower case
function codec.hex_encode(bytes) end

---@param text string|solua.Secret
---@param name? string
---@return string bytes
function codec.hex_decode(text, name) end

---@param bytes string|solua.Secret
---@return string digest 32 bytes
function codec.sha256(bytes) end

--- All three are bytes. `solana.key` returns those of an address.
---@param signature string
---@param message string
---@param key string
---@return boolean
function codec.ed25519_verify(signature, message, key) end

return codec
