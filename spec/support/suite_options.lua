return {
  -- Whether to run the slow tests: `local it_slow = suite_options.run_slow and it or pending`.
  run_slow = os.getenv "SOLUA_TEST_ALL" ~= nil,
  has_sanitizer = (os.getenv "SOLUA_SANITIZE" or "") ~= "",
  seed = math.tointeger(tonumber(os.getenv "SOLUA_SEED" or "1")),
}
