local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

describe("a POST with no body", function()
  it("has a Content-Length of 0, and only the Content-Type that the tool sets", function()
    local api <close> = upstream.start()
    api:on("POST /", { status = 204 })
    local source = ([[return { description = "d", hosts = { %q }, run = function()
      require("http").request { method = "POST", url = %q }
      require("http").request { method = "POST", url = %q, headers = { ["content-type"] = "a/b" } }
    end }]]):format(api.url, api.url, api.url)
    solua.run({ "call", "demo.send" }, { tools = { ["demo/send.lua"] = source } })
    assert.equal("0", api.requests[1].headers["content-length"])
    assert.is_nil(api.requests[1].headers["content-type"])
    assert.equal("a/b", api.requests[2].headers["content-type"])
  end)
end)
