---@meta crypto
--- Each function but `uuid` returns bytes; `codec` encodes them.
local crypto = {}

--- The result does not reveal `key`, so it is a secret only if `data` is one.
---@param algorithm "sha256"|"sha512"
---@param key string|solua.Secret
---@param data string|solua.Secret
---@return string mac
function crypto.hmac(algorithm, key, data) end

--- The digest of a secret is a secret.
---@param bytes string|solua.Secret
---@return string digest 64 bytes
function crypto.sha512(bytes) end

--- Raises while a file loads, and in `store.update`'s function. So does `uuid`.
---@param count integer at most 65536
---@return string bytes
function crypto.random_bytes(count) end

---@return string uuid version 4, in lower case
function crypto.uuid() end

return crypto
