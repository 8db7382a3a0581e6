# shellcheck shell=bash disable=SC2154 # build comes from setup.sh, filter from scripts/test
# Runs test files in parallel, and totals their results.

readonly file_timeout_s=600

# Each build_*_command function sets `command` for one test file. Each count_* function prints that
# file's counts as "passed failed skipped".
build_busted_command() {
  local file=$1 options=(--output=plainTerminal "${@:2}")
  # shellcheck disable=SC2001 # sed escapes each matched character
  [[ -z $filter ]] || options+=("--filter=$(sed 's/[[:punct:]]/%&/g' <<<"$filter")")
  case $file in
    spec/bindings/* | tools.d/*) command=("$SOLUA_BUILD/solua" test "$file" -- "${options[@]}") ;;
    *) command=(lua5.4 "$(command -v busted)" "${options[@]}" "$file") ;;
  esac
}

count_busted() {
  awk '/^[0-9]+ success.* pending/ { counts = $1 " " $4 + $7 " " $10 } END { print counts }' "$log"
}

build_node_command() {
  command=(node --test --import=./spec/support/watchdog.js --test-reporter=spec --test-reporter-destination=stdout
    --test-reporter=tap "--test-reporter-destination=$log.tap")
  # shellcheck disable=SC2001 # sed escapes each matched character
  [[ -z $filter ]] || command+=("--test-name-pattern=$(sed 's/[][\\^$.*+?(){}|/]/\\&/g' <<<"$filter")")
  command+=("$1")
}

# Node's summary omits a skipped `describe`, and counts a file as passed if none of its tests ran.
count_node() {
  awk -v file="$file" '/^# pass / { passed += $3 } /^# (fail|cancelled) / { failed += $3 }
       /^ *ok .* # (SKIP|TODO)/ { skipped++ } $0 == "ok 1 - " file { passed-- }
       END { print passed + 0, failed + 0, skipped + 0 }' "$log.tap"
}

# run_file FILE [BUSTED_OPTION...]
run_file() {
  local file=$1 runner=busted command status=0 passed failed skipped report started=$SECONDS
  local log=$logs/${SOLUA_SANITIZE:+${SOLUA_SANITIZE%%,*}-}${file//\//-}.log
  [[ $file == *.js ]] && runner=node
  "build_${runner}_command" "$@"

  # Any sanitizer report fails the file, even one from a server whose exit status no test checks.
  local sanitizer_options=log_path=\"$log.sanitizer\":halt_on_error=1:print_stacktrace=1
  ASAN_OPTIONS=$sanitizer_options:${ASAN_OPTIONS:-} UBSAN_OPTIONS=$sanitizer_options TSAN_OPTIONS=$sanitizer_options:${TSAN_OPTIONS:-} \
    timeout --kill-after=5 "$file_timeout_s" "${command[@]}" </dev/null >"$log" 2>&1 &
  local process_group=$!
  trap 'kill -- "-$process_group" 2>/dev/null; exit 1' TERM
  wait "$process_group" || status=$?
  kill -- "-$process_group" 2>/dev/null || true

  read -r passed failed skipped < <("count_$runner") || true
  [[ $passed ]] || status=1 passed=0 failed=0 skipped=0
  ((status != 124)) || echo "Timed out after $file_timeout_s seconds." >>"$log"
  for report in "$log".sanitizer.*; do
    [[ -f $report ]] && cat "$report" >>"$log" && status=1
  done
  ((status == 0 || failed)) || failed=1
  echo "$passed $failed $skipped" >>"$logs/counts"

  local line="$file${SOLUA_SANITIZE:+ ($SOLUA_SANITIZE)}: $passed passed"
  ((skipped == 0)) || line+=", $skipped skipped"
  if ((failed)); then
    printf 'FAIL %s, %d failed\n%s\n' "$line" "$failed" "$(sed 's/^/     /' "$log")"
  elif ((passed + skipped)); then
    printf 'ok   %s, %d s\n' "$line" $((SECONDS - started))
  fi
}

start_suites() {
  logs=$build/test-logs
  rm -rf "$logs"
  mkdir -p "$logs"
  : >"$logs/counts"
  queued=0
  trap 'jobs -p | xargs -r kill 2>/dev/null; wait; exit 130' INT TERM HUP
}

# Runs one file more than there are cores, as a file often waits for a timer or the disk.
queue_file() {
  while (($(jobs -pr | wc -l) > $(nproc))); do wait -n || true; done
  run_file "$@" &
  queued=$((queued + 1))
}

# Waits for all files and prints the totals. A file that wrote no counts is counted as failed.
finish_suites() {
  wait
  awk -v queued="$queued" '{ passed += $1; failed += $2; skipped += $3 }
    END { failed += queued - NR
          printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
          exit failed || !passed }' "$logs/counts"
}
