local lfs = require "lfs"
local process = require "spec.support.process"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local it_slow = suite_options.run_slow and it or pending

local function run_command(command, cwd)
  return process.run(command, { inherit_env = true, cwd = cwd, timeout_s = 500 })
end

-- Asserts that `binary` serves a call and the console, with every tool loaded from `prefix`.
local function assert_serves(binary, prefix)
  local cwd <close> = temp.create_directory()
  local server <close> = solua.serve { binary = binary, cwd = cwd.path }
  server.gateway:on("GET /api/v1/wallets", upstream.ok { { label = "treasury" } })
  assert.equal("treasury", server:call("wallet.list").json.data[1].label)
  for _, entry in ipairs(server:get("/admin/tools").json.data) do
    assert.not_string(entry.error)
    assert.equal(prefix, entry.file:sub(1, #prefix))
  end
  assert.matches("<title>solua console", server:get("/").body)
end

describe("cmake --install", function()
  local PREFIX_NAME = "moved with spaces"
  local directory, prefix

  setup(function()
    directory = temp.create_directory()
    prefix = directory.path .. "/" .. PREFIX_NAME
    run_command {
      "cmake",
      "--install",
      solua.build_directory,
      "--prefix",
      directory.path .. "/original",
    }
    assert(os.rename(directory.path .. "/original", prefix))
  end)

  it("installs a binary that serves from a moved prefix, through a symbolic link", function()
    assert(lfs.link(prefix .. "/bin/solua", directory.path .. "/solua", true))
    assert_serves(directory.path .. "/solua", prefix)
  end)

  it("installs the Lua definitions, and no spec", function()
    assert.is_string(directory:read(PREFIX_NAME .. "/share/solua/definitions/gateway.lua"))
    assert.equal("", (run_command { "find", prefix, "-name", "*_spec.lua" }))
  end)

  it("installs a man page with every command and setting that --help lists", function()
    local page = directory:read(PREFIX_NAME .. "/share/man/man1/solua.1"):gsub("\nsolua ", "\n")
    local names = {}
    for name in solua.run({ "--help" }).stdout:gmatch "\n  ([%w_]+) " do
      names[name] = true
      assert.matches("\n" .. name .. "%f[^%w_]", page)
    end
    assert.is_true(names.doctor and names.API_KEY)
  end)

  it("installs bash completion for commands, flags, flag values and tools", function()
    local mock <close> = upstream.start()
    local state <close> = temp.create_directory()
    local env = {
      API_BASE_URL = mock.url,
      SOLANA_RPC_URL = mock.url,
      SOLUA_STATE = state.path,
      PATH = prefix .. "/bin:" .. os.getenv "PATH",
    }
    local function get_completions(...)
      local script =
        'source "$0"; COMP_WORDS=(solua "$@") COMP_CWORD=$#; _solua; echo "${COMPREPLY[@]}"'
      local path = prefix .. "/share/bash-completion/completions/solua.bash"
      return process
        .run({ "bash", "-c", script, path, ... }, { env = env, cwd = state.path })
        :match "^(.-)%s*$"
    end
    assert.equal("doctor", get_completions "doc")
    assert.equal("wallet.balance", get_completions("call", "wallet.bal"))
    assert.equal("add update list show rotate revoke", get_completions("token", ""))
    assert.equal("--trace", get_completions("call", "x", "--tra"))
    assert.equal("--log-level", get_completions("serve", "--log-l"))
    assert.equal("warn", get_completions("serve", "--log-level", "w"))
    assert.equal("reader agent operator", get_completions("list", "--role", ""))
  end)
end)

describe("the .deb", function()
  local root, package_path

  lazy_setup(function()
    if not suite_options.run_slow then
      return
    end
    local output_directory = temp.create_directory()
    local config_path = solua.build_directory .. "/CPackConfig.cmake"
    run_command(
      { "cpack", "--config", config_path, "-B", output_directory.path },
      output_directory.path
    )
    package_path =
      run_command({ "find", output_directory.path, "-maxdepth", "1", "-name", "*.deb" }):match "[^\n]+"
    root = temp.create_directory()
    run_command { "dpkg-deb", "--extract", package_path, root.path }
  end)

  it_slow("depends on its libraries, and serves once extracted", function()
    local dependencies = run_command { "dpkg-deb", "--field", package_path, "Depends" }
    assert.matches("libcivetweb.*liblua5%.4", dependencies)
    assert_serves(root.path .. "/usr/bin/solua", root.path)
  end)

  it_slow("has a systemd unit that verifies, with an exposure level of at most 2.0", function()
    local directory <close> = temp.create_directory()
    local unit = root
      :read("usr/lib/systemd/system/solua.service")
      :gsub("ExecStart=", "%0" .. root.path .. "/usr/bin/", 1)
    local unit_path = directory:write("solua.service", unit)
    local options = { inherit_env = true, env = { MANPATH = root.path .. "/usr/share/man" } }
    assert.same({ "", "" }, { process.run({ "systemd-analyze", "verify", unit_path }, options) })
    run_command { "systemd-analyze", "security", "--offline=true", "--threshold=20", unit_path }
  end)
end)

describe("a build from git clone", function()
  it_slow("installs, and serves after the clone is deleted", function()
    local clone <close> = temp.create_directory()
    local prefix <close> = temp.create_directory()
    run_command { "git", "clone", "--quiet", "--depth=1", "file://" .. lfs.currentdir(), clone.path }
    -- An unoptimized build takes a fraction of the time.
    run_command({ "cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_BUILD_TYPE=None" }, clone.path)
    run_command({ "cmake", "--build", "build" }, clone.path)
    run_command({ "cmake", "--install", "build", "--prefix", prefix.path }, clone.path)
    clone:remove()
    assert_serves(prefix.path .. "/bin/solua", prefix.path)
  end)
end)
