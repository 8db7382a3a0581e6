--- Formats /metrics in Prometheus's text format. metrics.c selects what the caller may see.

---@class solua.MetricsSeries
---@field name string with unsafe characters escaped
---@field buckets integer[] the count of each bucket; the last has no upper bound
---@field totalUs integer
---@field errors integer[] of a tool, indexed like `kinds`
---@field failures integer of an upstream
---@field waiting integer of an upstream

---@class solua.Metrics
---@field kinds string[] the names of the error kinds
---@field boundsUs integer[] the inclusive upper bound of each bucket
---@field tools solua.MetricsSeries[]
---@field upstreams solua.MetricsSeries[]
---@field errors integer[] indexed like `kinds`
---@field rejections integer[] indexed like `kinds`
---@field inFlight integer
---@field droppedLogLines integer
---@field toolCount integer
---@field loadErrors integer
---@field reloads integer
---@field version string
local data = ...

-- Exported from startup, so that an alert detects their first increase.
local REJECTION_KINDS =
  { "invalid", "unauthorized", "forbidden", "too_large", "rate_limited", "busy" }
local LIMIT_KINDS = { "too_large", "rate_limited", "busy", "timeout", "limit" }

local lines, metric_name, kind_indexes = {}, "", {}
for index, kind in ipairs(data.kinds) do
  kind_indexes[kind] = index
end

local function begin_metric(name, metric_type, help)
  metric_name = "solua_" .. name
  table.insert(
    lines,
    ("# HELP %s %s\n# TYPE %s %s\n"):format(metric_name, help, metric_name, metric_type)
  )
end

local function format_label(name, value)
  return ('%s="%s"'):format(name, (value:gsub('["\\]', "\\%0")))
end

local function add_sample(labels, value, suffix)
  table.insert(lines, ("%s%s{%s} %s\n"):format(metric_name, suffix or "", labels, value))
end

local function add_scalar_metric(name, metric_type, help, value)
  begin_metric(name, metric_type, help)
  table.insert(lines, ("%s %s\n"):format(metric_name, value))
end

---@param series solua.MetricsSeries
---@return integer
local function count_observations(series)
  local count = 0
  for _, bucket in ipairs(series.buckets) do
    count = count + bucket
  end
  return count
end

---@param labels string
---@param series solua.MetricsSeries
local function add_histogram(labels, series)
  local count = 0
  for index, bucket in ipairs(series.buckets) do
    local bound_us = data.boundsUs[index]
    count = count + bucket
    add_sample(
      ('%s,le="%s"'):format(labels, bound_us and ("%g"):format(bound_us / 1e6) or "+Inf"),
      count,
      "_bucket"
    )
  end
  add_sample(
    labels,
    ("%d.%06d"):format(series.totalUs // 1000000, series.totalUs % 1000000),
    "_sum"
  )
  add_sample(labels, count, "_count")
end

begin_metric("calls_total", "counter", "Calls that have ended, by tool.")
for _, tool in ipairs(data.tools) do
  add_sample(format_label("tool", tool.name), count_observations(tool))
end
begin_metric("call_errors_total", "counter", "Calls that failed, by tool and kind.")
for _, tool in ipairs(data.tools) do
  for index, count in ipairs(tool.errors) do
    if count > 0 then
      add_sample(
        format_label("tool", tool.name) .. "," .. format_label("kind", data.kinds[index]),
        count
      )
    end
  end
end
begin_metric("call_duration_seconds", "histogram", "Call duration, by tool.")
for _, tool in ipairs(data.tools) do
  add_histogram(format_label("tool", tool.name), tool)
end
add_scalar_metric("calls_in_flight", "gauge", "Calls that are running.", data.inFlight)

begin_metric("refusals_total", "counter", "Requests rejected before tool lookup, by kind.")
for _, kind in ipairs(REJECTION_KINDS) do
  add_sample(format_label("kind", kind), data.rejections[kind_indexes[kind]])
end
begin_metric("limits_hit_total", "counter", "Requests that exceeded a limit, by kind.")
for _, kind in ipairs(LIMIT_KINDS) do
  local index = kind_indexes[kind]
  add_sample(format_label("kind", kind), data.rejections[index] + data.errors[index])
end
add_scalar_metric(
  "unknown_outcomes_total",
  "counter",
  "Calls whose write may or may not have run.",
  data.errors[kind_indexes.outcome_unknown]
)
add_scalar_metric(
  "log_lines_dropped_total",
  "counter",
  "Log lines that could not be written.",
  data.droppedLogLines
)

begin_metric("upstream_duration_seconds", "histogram", "Upstream request duration.")
for _, upstream in ipairs(data.upstreams) do
  add_histogram(format_label("upstream", upstream.name), upstream)
end
begin_metric("upstream_failures_total", "counter", "Requests with no response, or with a 5xx.")
for _, upstream in ipairs(data.upstreams) do
  add_sample(format_label("upstream", upstream.name), upstream.failures)
end
begin_metric("upstream_calls_waiting", "gauge", "Calls that are waiting for an upstream.")
for _, upstream in ipairs(data.upstreams) do
  add_sample(format_label("upstream", upstream.name), upstream.waiting)
end

add_scalar_metric("tools", "gauge", "Tools being served.", data.toolCount)
add_scalar_metric("load_errors", "gauge", "Files that do not load.", data.loadErrors)
add_scalar_metric("reloads_total", "counter", "Times that the tools changed.", data.reloads)
begin_metric("build_info", "gauge", "The version, as a label.")
add_sample(format_label("version", data.version), 1)
return table.concat(lines)
