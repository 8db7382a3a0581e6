-- The store's operations. Redis runs each atomically, in its own Lua 5.1.
-- A namespace is three keys: a hash of "version:value" records, a sorted set of its keys, and a
-- sorted set of their expiry times.
-- luacheck: read globals redis KEYS ARGV
---@diagnostic disable: undefined-global
local meta = KEYS[1]
local format, operation = ARGV[1], ARGV[2]

local stored_format = tonumber(redis.call("HGET", meta, "format") or format)
if stored_format > tonumber(format) then
  return stored_format
end

local time = redis.call("TIME")
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)

local function format_integer(number)
  return string.format("%.0f", number)
end

local function get_unexpired(namespace, key)
  local expiry_ms = redis.call("ZSCORE", "solua:expiries:" .. namespace, key)
  return (not expiry_ms or tonumber(expiry_ms) > now_ms)
    and redis.call("HGET", "solua:values:" .. namespace, key)
end

-- Returns { { key, record }, ... }.
local function scan_range(namespace, first, stop, max_count, is_descending)
  local command = is_descending and "ZREVRANGEBYLEX" or "ZRANGEBYLEX"
  local from, to, entries = "[" .. first, "(" .. stop, {}
  if is_descending then
    from, to = to, from
  end
  repeat
    local count = max_count > 0 and max_count - #entries or -1
    local keys = redis.call(command, "solua:names:" .. namespace, from, to, "LIMIT", 0, count)
    for _, key in ipairs(keys) do
      local record = get_unexpired(namespace, key)
      entries[#entries + 1] = record and { key, record } or nil
      from = "(" .. key
    end
  until #keys ~= count or #entries == max_count
  return entries
end

if operation == "get" then
  local record = get_unexpired(ARGV[3], ARGV[4])
  return { record and { ARGV[4], record } or nil }
elseif operation == "scan" then
  return scan_range(ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6]), ARGV[7] == "descending")
end

-- A commit is a sequence of "length:bytes" fields, five for each change.
local changes, offset = {}, 1
local function read_field()
  local length, start = string.match(ARGV[3], "^(%d+):()", offset)
  offset = start + length
  return string.sub(ARGV[3], start, offset - 1)
end
while offset <= #ARGV[3] do
  local action, namespace, key = read_field(), read_field(), read_field()
  local number, value = read_field(), read_field()
  changes[#changes + 1] =
    { action = action, namespace = namespace, key = key, number = number, value = value }
end

-- Each conflict is the index of its change, and the key's present record or "0:".
local conflicts = {}
for index, change in ipairs(changes) do
  if change.action == "check" then
    local record = get_unexpired(change.namespace, change.key) or "0:"
    if change.number ~= string.match(record, "^%d+") then
      conflicts[#conflicts + 1] = { index - 1, record }
    end
  end
end
if #conflicts > 0 then
  return conflicts
end

local function delete_key(namespace, key)
  redis.call("ZREM", "solua:names:" .. namespace, key)
  redis.call("ZREM", "solua:expiries:" .. namespace, key)
  redis.call("HDEL", "solua:values:" .. namespace, key)
end

local function delete_expired(namespace, max_count)
  local expiries, now = "solua:expiries:" .. namespace, format_integer(now_ms)
  for _, key in ipairs(redis.call("ZRANGEBYSCORE", expiries, "-inf", now, "LIMIT", 0, max_count)) do
    delete_key(namespace, key)
  end
end

local function put_record(namespace, key, ttl_ms, record)
  local expiries = "solua:expiries:" .. namespace
  redis.call("ZADD", "solua:names:" .. namespace, "0", key)
  if ttl_ms == 0 then
    redis.call("ZREM", expiries, key)
  else
    redis.call("ZADD", expiries, format_integer(now_ms + ttl_ms), key)
  end
  redis.call("HSET", "solua:values:" .. namespace, key, record)
end

-- Redis does not roll a script back, so each error must come before the first change. It checks
-- maxmemory and its disk at a script's first write alone, and that write is the version's.
local version, has_put, put_counts = "0", false, {}
for _, change in ipairs(changes) do
  local namespace, is_put = change.namespace, change.action == "put"
  if is_put or change.action == "delete" then
    put_counts[namespace] = (put_counts[namespace] or 0) + (is_put and 1 or 0)
    has_put = has_put or is_put
  end
end
for namespace in pairs(put_counts) do
  redis.call("ZCARD", "solua:names:" .. namespace)
  redis.call("ZCARD", "solua:expiries:" .. namespace)
  redis.call("HLEN", "solua:values:" .. namespace)
end
if has_put then
  -- The clock keeps versions rising even if Redis has lost the counter.
  version = format_integer(math.max((redis.call("HGET", meta, "version") or 0) + 1, now_us))
  redis.call("HSET", meta, "format", stored_format, "version", version)
end
for namespace, put_count in pairs(put_counts) do
  delete_expired(namespace, 8 * put_count)
end
for _, change in ipairs(changes) do
  if change.action == "put" then
    local record = version .. ":" .. change.value
    put_record(change.namespace, change.key, tonumber(change.number), record)
  elseif change.action == "delete" then
    delete_key(change.namespace, change.key)
  elseif change.action == "upgrade" then
    redis.call("HSET", meta, "format", format)
  end
end
return version
