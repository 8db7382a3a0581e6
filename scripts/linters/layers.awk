# Reports each #include in src/ that points upward: a directory may use only itself and those before
# it in this list. A subdirectory that is not listed ranks directly after its parent.
BEGIN {
  count = split("base json core schema net trace store event solana gateway idl anchor web3mcp auth journal proposal approval sandbox " \
                "registration bindings/support bindings/solana bindings tool mcp http cli cli/spec cli/commands", directories)
  for (i = 1; i <= count; i++) rank[directories[i]] = i
}

function report(message) {
  printf "%s:%d: %s\n", FILENAME, FNR, message
  failed = 1
}

function get_directory(path) {
  sub(/\/?[^\/]*$/, "", path)
  return path
}

# Returns 0 for a directory outside the layers, such as that of a system header.
function get_rank(directory,    parent_rank) {
  if (directory in rank) return rank[directory]
  parent_rank = directory == "" ? 0 : get_rank(get_directory(directory))
  return parent_rank ? parent_rank + 0.1 : 0
}

FNR == 1 {
  source_directory = get_directory(substr(FILENAME, length("src/") + 1))
  source_rank = get_rank(source_directory)
  if (!source_rank) report("src/" source_directory " is not a layer; see scripts/linters/layers.awk")
}

/^ *# *include *["<]/ && source_rank {
  split($0, parts, "[\"<>]")
  header = parts[2]
  header_directory = get_directory(header)
  if (header ~ /\.\.\//) report("name the header relative to src/, as \"base/span.h\"")
  else if (header == "civetweb.h" && FILENAME != "src/http/civetweb.c") report("only src/http/civetweb.c may include civetweb.h")
  else if (get_rank(header_directory) > source_rank) report(source_directory " may not use " header_directory)
}

END { exit failed }
