# shellcheck shell=bash disable=SC2154 # root and build come from setup.sh
# Installs Node.js and npm packages for localnet, third-party clients, linters and benchmarks.

readonly node_version=26

# Downloads the latest official release of Node.js $node_version and extracts it to build/node.
download_node() {
  local releases=${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v$node_version.x
  local directory=$build/node.partial architecture digest archive
  architecture=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  ensure_packages node
  rm -rf "$directory" "$build/node"
  mkdir -p "$directory"
  read -r digest archive < <(curl -fsSL "$releases/SHASUMS256.txt" | grep -e "-linux-$architecture\.tar\.gz$") &&
    curl -fsSL "$releases/$archive" -o "$directory/archive" &&
    sha256sum --check --quiet <<<"$digest  $directory/archive" >&2 &&
    tar -xzf "$directory/archive" -C "$directory" --strip-components=1 --no-same-owner &&
    rm "$directory/archive" &&
    mv "$directory" "$build/node"
}

has_node() {
  has_command node && has_command npm && (($(node --version | tr -d v | cut -d . -f 1) >= node_version))
}

# Puts node and npm on PATH.
ensure_node() {
  has_node && return
  PATH=$build/node/bin:$PATH
  has_node && return
  log_message "Installing Node.js $node_version under build/node"
  rm -rf "$build/node"
  { has_command micromamba && install_from_conda_forge "$build/node" "nodejs=$node_version"; } || download_node ||
    die "could not fetch Node.js. Put Node.js $node_version and npm on PATH, then run this again."
  hash -r
}

# ensure_node_modules DIRECTORY [dev]: installs the packages in DIRECTORY's lock file, unless they are
# already installed. Includes devDependencies only with `dev`.
ensure_node_modules() {
  local directory=$root/$1 stamp_file=$root/$1/node_modules/.installed lock_hash dev_option=--omit=dev
  ensure_node
  lock_hash=$(sha256sum <"$directory/package-lock.json")
  [[ -f $stamp_file && $(<"$stamp_file") == "$lock_hash ${2:-}"* ]] && return
  [[ ${2:-} ]] && dev_option=--include=dev
  log_message "Installing the npm packages of $1"
  (cd "$directory" && run_quietly npm ci "$dev_option" --ignore-scripts --no-audit --no-fund) ||
    die "could not install the npm packages of $1"
  echo "$lock_hash ${2:-}" >"$stamp_file"
}

ensure_localnet() {
  ensure_packages localnet
  ensure_node_modules scripts/localnet
}
