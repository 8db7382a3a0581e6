-- Rolling limits, through spec/drivers/limits.c.
local fixture = require "spec.journal.fixture"
local store_fixture = require "spec.store.fixture"
local suite_options = require "spec.support.suite_options"

local MINUTE, HOUR, DAY = 60000, 3600000, 86400000
local U64_MAX = "18446744073709551615"

-- `rounding` is the longest time for which an outflow may count after it has left the window.
local PERIODS = {
  { name = "hour", window = HOUR, rounding = MINUTE },
  { name = "day", window = DAY, rounding = 15 * MINUTE },
  { name = "week", window = 7 * DAY, rounding = 3 * HOUR },
  { name = "month", window = 30 * DAY, rounding = 3 * HOUR },
}

local Host = {}
Host.__index = Host

function Host:restart()
  self.driver = store_fixture.open_store(self.env, nil, "limits")
  return self
end

local function start_host(env)
  return setmetatable({ env = env, uptime = 12345, boot_time = 1800000000000 }, Host):restart()
end

function Host:send(operation, request)
  request.uptime_ms, request.unix_ms = self.uptime, self.boot_time + self.uptime
  return self.driver:send(operation, nil, nil, request):receive()
end

-- `limit` is in SOL, and `units` in lamports.
function Host:reserve(units, limit, period)
  local grant = { limits = { { asset = "SOL", amount = limit, period = period } } }
  return self:send("reserve", { units = tostring(units), grant = grant })
end

function Host:settle(entry, units)
  local request = { id = assert(entry.id, entry.error), outflow = { SOL = tostring(units) } }
  store_fixture.assert_succeeded(self:send("settle", request))
end

local function assert_exceeded(result)
  store_fixture.assert_failed(result, "forbidden", "limit exceeded")
end

fixture.describe_backends(require "busted", "a rolling limit", function(backend, it)
  it("stays between the exact and the rounded usage of a model, in 500 random steps", function()
    math.randomseed(suite_options.seed)
    local host, payments, open = start_host(backend.env), {}, {}
    local function get_usage(window)
      local total = 0
      for _, payment in ipairs(payments) do
        local is_counted = not payment.time or payment.time + window > host.uptime
        total = total + (is_counted and payment.units or 0)
      end
      return total
    end
    for step = 1, 500 do
      local max_step = ({ 1, MINUTE, 20 * MINUTE, 3 * HOUR, DAY })[math.random(5)]
      host.uptime = host.uptime + math.random(0, max_step)
      if math.random(10) == 1 then
        host.boot_time = host.boot_time + math.random(-3 * DAY, 3 * DAY)
      end
      if math.random(5) > #open then
        local units = math.random(1000)
        local payment = { units = units, entry = host:reserve(units, "1", "month") }
        table.insert(payments, payment)
        table.insert(open, payment)
      else
        local payment = table.remove(open, math.random(#open))
        payment.time, payment.units = host.uptime, math.max(math.random(-200, 1200), 0)
        host:settle(payment.entry, payment.units)
      end
      -- A request above the limit reports the remainder, and reserves nothing.
      local period = PERIODS[math.random(#PERIODS)]
      local remaining = host:reserve(2000000000, "1", period.name).details.data.remaining
      local used = 1000000000 - math.floor(tonumber(remaining) * 1e9 + 0.5)
      local min, max = get_usage(period.window), get_usage(period.window + period.rounding)
      local context = "seed %d, step %d, %s: %d is outside %d to %d"
      assert(
        min <= used and used <= max,
        context:format(suite_options.seed, step, period.name, used, min, max)
      )
    end
  end)

  it("frees nothing 1 ms before each window ends, and everything after its rounding", function()
    local host = start_host(backend.env)
    host:settle(host:reserve(1000000000, "1", "hour"), 1000000000)
    local paid_at = host.uptime
    for _, period in ipairs(PERIODS) do
      host.uptime = paid_at + period.window - 1
      assert_exceeded(host:reserve(1, "1", period.name))
      host.uptime = paid_at + period.window + period.rounding
      host:settle(host:reserve(1000000000, "1", period.name), 0)
    end
  end)

  it("frees nothing when the wall clock jumps, also after a restart", function()
    local host = start_host(backend.env)
    host:settle(host:reserve(1000000000, "1", "day"), 1000000000)
    for _, jump in ipairs { 2 * DAY, -40 * DAY, 900 * DAY } do
      host.boot_time = host.boot_time + jump
      assert_exceeded(host:reserve(1, "1", "day"))
      assert_exceeded(host:restart():reserve(1, "1", "day"))
    end
  end)

  it("frees nothing after a boot with a clock 2 days ahead of the gateway's", function()
    local host, paid_at = start_host(backend.env), os.time() - 2 * 24 * 3600
    host.boot_time = paid_at * 1000
    host:settle(host:reserve(1000000000, "1", "day"), 1000000000)
    local store, options = store_fixture.open_store(backend.env), { namespace = "spending-clock" }
    local boot = store:send("list", "", nil, options):receive()[1]
    store:send("put", "earlier-boot", boot.value, options):receive()
    store:send("delete", boot.key, nil, options):receive()

    local flags = { "--role", "agent", "--limit", "SOL=1/day" }
    local headers = fixture.create_token(backend.env, "spec", flags)
    local function pay_at(gateway_time)
      local server <close> = fixture.start_server { env = backend.env }
      local date = os.date("!%a, %d %b %Y %H:%M:%S GMT", gateway_time)
      server.gateway:on("GET /health", { headers = { date = date }, body = {} })
      return server:call("demo.pay", { amount = "1" }, headers)
    end
    assert_exceeded(pay_at(paid_at + 60).json)
    store:send("delete", boot.key, nil, options):receive()
    assert.equal(200, pay_at(os.time()).status)
  end)

  it("counts an unsettled reservation for ever, and settles it only once", function()
    local host = start_host(backend.env)
    local entry, other = host:reserve(600000000, "1", "hour"), host:reserve(400000000, "1", "hour")
    assert.is_string(other.id)
    host.uptime = host.uptime + 500 * DAY
    assert_exceeded(host:reserve(1, "1", "hour"))
    host:settle(entry, 0)
    host:settle(entry, 0)
    assert_exceeded(host:reserve(600000001, "1", "hour"))
    assert.is_string(host:reserve(600000000, "1", "hour").id)
  end)

  it("allows exactly 2^64-1 units, and does not wrap when outflows exceed that", function()
    local host, limit = start_host(backend.env), "18446744073.709551615"
    local first = host:reserve("18446744073709551614", limit, "day")
    assert_exceeded(host:reserve(2, limit, "day"))
    local second = host:reserve(1, limit, "day")
    assert_exceeded(host:reserve(U64_MAX, limit, "day"))
    host:settle(first, U64_MAX)
    host:settle(second, 5)
    assert_exceeded(host:reserve(1, limit, "day"))
  end)
end)
