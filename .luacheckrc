std = "lua54"
max_line_length = false -- StyLua wraps what can be wrapped
exclude_files = { "build", "**/node_modules" }

files["**/*_spec.lua"] = { std = "+busted" }
files["spec"] = { std = "+busted" }
files["src/bindings/definitions"] = { unused = false, unused_args = false, ignore = { "241" } }
