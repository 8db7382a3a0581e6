# shellcheck shell=bash
# Setup functions shared by the scripts. Each ensure_ function is idempotent.
# Progress goes to stderr. Only apt writes outside the checkout.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$root/build
PATH=$PATH:/usr/sbin:$build/servers/usr/bin:$build/servers/usr/sbin

log_message() { printf '%s\n' "$*" >&2; }
die() {
  log_message "${0##*/}: $*"
  exit 1
}
has_command() { command -v "$1" >/dev/null; }

# Prints the header comment of the running script.
print_usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# run_quietly COMMAND...: prints the output of COMMAND, minus Ninja's progress lines, only if it fails.
run_quietly() {
  local output
  output=$("$@" 2>&1) && return
  grep -v '^\[[0-9]*/[0-9]*\] ' <<<"$output" >&2
  return 1
}

run_apt_get() {
  local command=(apt-get -q -y -o DPkg::Lock::Timeout=300 "$@")
  if ((EUID != 0)); then
    has_command sudo || die "sudo is missing. As root, run: apt-get $*"
    command=(sudo "${command[@]}")
  fi
  DEBIAN_FRONTEND=noninteractive "${command[@]}" >&2
}

# Ignores a failed update: one unreachable source fails it, but the others may have every package.
update_apt_index() {
  [[ -v apt_updated ]] || run_apt_get update || true
  apt_updated=1
}

# unpack_server PROGRAM PACKAGE...: extracts each PACKAGE under build/servers. Installing it instead
# would start PROGRAM as a system service.
unpack_server() {
  local package downloads=$build/servers/downloads
  log_message "Unpacking $1 under build/servers"
  update_apt_index
  mkdir -p "$downloads"
  for package in "${@:2}"; do
    [[ $(apt-cache show "$package" 2>/dev/null) ]] || continue
    (cd "$downloads" && run_quietly apt-get download "$package") || die "could not download $package"
    dpkg-deb --extract "$downloads/${package}"_*.deb "$build/servers"
  done
  rm -r "$downloads"
  has_command "$1" || die "none of the packages ${*:2} provides $1. Install it, then run this again."
}

# ensure_packages LIST...: installs the missing packages of each vendor/packages/LIST.txt.
ensure_packages() {
  local list name packages installed missing=() servers=()
  if ! has_command dpkg-query; then
    log_message "dpkg-query was not found. Install the packages manually: see vendor/README.md."
    return
  fi
  installed=$(dpkg-query --show -f '${db:Status-Status} ${Package} ${Provides} \n' |
    sed -n 's/,/ /g; s/^installed//p')
  for list; do
    while read -r name packages; do
      case $name in
        '' | '#'*) ;;
        *:) has_command "${name%:}" || servers+=("${name%:} $packages") ;;
        *) [[ $installed == *" $name "* ]] || missing+=("$name") ;;
      esac
    done <"$root/vendor/packages/$list.txt"
  done
  if ((${#missing[@]})); then
    log_message "Installing ${missing[*]}"
    has_command sudo || ((EUID == 0)) || die "sudo is missing. As root, run: apt-get install ${missing[*]}"
    update_apt_index
    run_apt_get install --no-install-recommends "${missing[@]}" || die "could not install ${missing[*]}"
  fi
  for packages in "${servers[@]}"; do
    # shellcheck disable=SC2086 # a program and its packages
    unpack_server $packages
  done
}

# install_from_conda_forge DIRECTORY PACKAGE
install_from_conda_forge() {
  run_quietly micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "$2"
}

# ensure_build DIRECTORY [CMAKE_OPTION...]: configures DIRECTORY if it is new, and builds $targets
# (default: all).
ensure_build() {
  local directory=$1 options=("${@:2}")
  has_command cmake || die "CMake is missing. solua needs CMake 4.4 and GCC 16, or later ones, on PATH."
  if [[ ! -f $directory/build.ninja && ! -f $directory/Makefile ]]; then
    log_message "Building in ${directory#"$root"/}"
    has_command ninja && options+=(-G Ninja)
    has_command ccache && options+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache)
    run_quietly cmake -S "$root" -B "$directory" "${options[@]}" || die "could not configure the build"
  fi
  # shellcheck disable=SC2086 # a list of targets
  run_quietly cmake --build "$directory" --parallel "$(nproc)" --target ${targets:-all} ||
    die "the build failed"
}
