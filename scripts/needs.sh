# shellcheck shell=bash
# Sourced by the other scripts. Each `need_*` finds a tool, installs it, or stops and names the command that does.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tandem
target=${CARGO_TARGET_DIR:-$root/target}
wasm='wasm32-unknown-unknown'
# shellcheck disable=SC2034
case $OSTYPE in msys* | cygwin*) exe=.exe ;; *) exe='' ;; esac
export TANDEM_BOARD=require
cd "$root" || exit

say() { printf '==> %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }
missing() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

# absolute PATH FOLDER reads a relative path from that folder.
absolute() { if [[ $1 == /* || $1 == ?:* ]]; then echo "$1"; else echo "$2/$1"; fi; }

# macOS has no `timeout`, but it has perl.
within() { perl -e 'alarm shift; exec @ARGV' "$@"; }

# conda_install FOLDER PACKAGE…
conda_install() {
  has micromamba || return
  say "Installing ${*:2} in $cache/$1"
  rm -rf "${cache:?}/$1"
  micromamba create -q -y -p "$cache/$1" --override-channels -c conda-forge "${@:2}" >&2
}

# Only as root, as in a container: a script should not ask for a password.
apt_install() {
  has apt-get && [[ $EUID == 0 ]] || return
  say "Installing $*"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

builds_wasm() { [[ -d $("$1" --print target-libdir --target "$wasm" 2>/dev/null) ]]; }

# Sets `wasm_bin`, the folder of a toolchain that builds the board. server/build.rs looks in the same places.
need_rust() {
  has cargo || missing 'Rust is not installed.' 'install it from https://rustup.rs, then run this again.'
  has git || apt_install git || missing 'git is not installed.' 'install git, then run this again.'
  # SQLite is compiled in. On Windows, rustup has seen to a compiler.
  [[ -n $exe ]] || has cc || apt_install gcc libc6-dev ||
    missing 'There is no C compiler.' 'sudo apt-get install build-essential, or on macOS xcode-select --install'
  wasm_bin=$(dirname "$(command -v cargo)")
  builds_wasm rustc && return
  if ! builds_wasm "$cache/rust/bin/rustc"; then
    say "Adding the $wasm target"
    # rustup hangs where it cannot reach its server.
    has rustup && within 90 rustup target add "$wasm" >&2 && return
    conda_install rust rust=1.96.0 "rust-std-$wasm=1.96.0" ||
      missing 'No Rust toolchain here can build the board.' "rustup target add $wasm"
  fi
  wasm_bin=$cache/rust/bin
}

wasm_cargo() { PATH=$wasm_bin:$PATH cargo "$@"; }

# 22.18 is the first to run TypeScript by itself.
recent_node() { "$1" -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 22018 ? 1 : 0)' 2>/dev/null; }

need_node_alone() {
  if ! recent_node node; then
    recent_node "$cache/node/bin/node" || conda_install node 'nodejs>=22.18' ||
      missing 'Node.js 22.18 or later is not installed.' 'install it from https://nodejs.org, then run this again.'
    export PATH=$cache/node/bin:$PATH
  fi
}

need_node() {
  need_node_alone
  if [[ ! end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]]; then
    say 'Installing the npm packages of end2end/'
    (cd end2end && npm ci --no-audit --no-fund --loglevel=error >&2)
  fi
}

# end2end/playwright.config.ts uses $CHROMIUM, then one on PATH, then Playwright's own.
need_chromium() {
  # Most journeys run faster in the shell, and all can do without it.
  [[ -n ${CHROMIUM:-} ]] || has chromium-headless-shell ||
    apt_install chromium chromium-headless-shell fonts-noto-core fonts-noto-color-emoji || true
  [[ -n ${CHROMIUM:-} ]] || has chromium || has chromium-browser || has google-chrome ||
    apt_install chromium fonts-noto-core fonts-noto-color-emoji ||
    (cd end2end && within 300 npx playwright install chromium >&2) ||
    missing 'Chromium is not installed.' 'sudo apt-get install chromium, or set CHROMIUM to its path.'
}

# Debian has no geckodriver.
need_firefox() {
  has firefox-esr || has firefox || [[ -d /Applications/Firefox.app ]] || apt_install firefox-esr ||
    missing 'Firefox is not installed.' 'sudo apt-get install firefox-esr, or get it from https://firefox.com'
  has geckodriver && return
  [[ -x $cache/geckodriver/bin/geckodriver ]] || conda_install geckodriver geckodriver ||
    missing 'geckodriver is not installed.' 'cargo install geckodriver, or brew install geckodriver'
  export PATH=$PATH:$cache/geckodriver/bin
}

need_webkit() {
  [[ $OSTYPE == linux* ]] || return 0
  { has WebKitWebDriver && has Xvfb; } || apt_install webkit2gtk-driver xvfb ||
    missing "WebKit's driver is not installed." 'sudo apt-get install webkit2gtk-driver xvfb'
}

# Pinned copies, for tests alone. The stamp is written last, so that a broken install is tried again.
need_agent_clis() {
  local pins=end2end/agent-clis/package.json folder=$cache/agent-clis
  cmp -s "$pins" "$folder/installed.json" && return
  say "Installing the agent CLIs in $folder"
  mkdir -p "$folder"
  cp "$pins" "$folder/package.json"
  # Of their install scripts only these are needed: they put Claude Code's and OpenCode's binaries in place.
  npm install --prefix "$folder" --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error >&2
  node "$folder/node_modules/@anthropic-ai/claude-code/install.cjs" >&2
  node "$folder/node_modules/opencode-ai/postinstall.mjs" >&2
  cp "$pins" "$folder/installed.json"
}

# The tests of a full disk and of a cut cable. Where these are missing they say so, and under CI they fail.
need_namespaces() {
  [[ $OSTYPE == linux* ]] || return 0
  export PATH=$PATH:/usr/sbin:/sbin
  { has unshare && has nsenter && has mount && has ip; } || apt_install util-linux mount iproute2 ||
    say 'Two tests need unshare, nsenter, mount and ip: sudo apt-get install util-linux mount iproute2'
}

# Landlock and Seatbelt come with the system.
need_bubblewrap() {
  [[ $OSTYPE == linux* ]] || return 0
  if ! has bwrap && ! apt_install bubblewrap; then
    [[ -x $cache/bubblewrap/bin/bwrap ]] || conda_install bubblewrap bubblewrap ||
      missing 'bubblewrap is not installed.' 'sudo apt-get install bubblewrap'
    export PATH=$PATH:$cache/bubblewrap/bin
  fi
  bwrap --unshare-all --ro-bind / / --proc /proc true ||
    missing 'bubblewrap cannot make its namespaces here.' 'on Ubuntu, sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0'
}

# What is tested inside the sandbox. Without micromamba, those on PATH serve.
need_toolchains() {
  local tool folder=$cache/toolchains
  has openssl || apt_install openssl || missing 'OpenSSL is not installed.' 'sudo apt-get install openssl'
  [[ -x $folder/bin/go && -x $folder/bin/python3 ]] && return
  conda_install toolchains go-nocgo nodejs pnpm python pip uv && return
  mkdir -p "$folder/bin"
  for tool in node npm pnpm uv python3 go; do
    has "$tool" || missing "$tool is not installed." 'install micromamba, or else pnpm, uv, Python with pip, and Go.'
    ln -sf "$(command -v "$tool")" "$folder/bin/$tool"
  done
}

# Only its programs are used: scripts/scratch-postgres makes clusters of its own.
need_postgres() {
  has openssl || apt_install openssl || missing 'OpenSSL is not installed.' 'sudo apt-get install openssl'
  scripts/scratch-postgres --find &>/dev/null || apt_install postgresql || conda_install postgres 'postgresql>=14' ||
    missing 'PostgreSQL 14 or later is not installed.' 'sudo apt-get install postgresql, or brew install postgresql@17'
}

need_haproxy() {
  has haproxy || [[ -x /usr/sbin/haproxy ]] || apt_install haproxy ||
    missing 'HAProxy is not installed.' 'sudo apt-get install haproxy, or brew install haproxy'
}

need_time_zones() {
  [[ $OSTYPE != linux* || -e /usr/share/zoneinfo/Europe/Berlin ]] || apt_install tzdata ||
    missing 'The time zones are not installed.' 'sudo apt-get install tzdata'
}

need_git_lfs() {
  has git-lfs || apt_install git-lfs || missing 'Git LFS is not installed.' 'sudo apt-get install git-lfs, or brew install git-lfs'
}

# In a folder of its own, where the tests find it: they run it with no PATH but their own, which a version manager's lacks.
need_pytest() {
  local folder=$cache/pytest
  [[ -n $exe ]] || "$folder/bin/pytest" --version &>/dev/null && return
  say "Installing pytest in $folder"
  python_venv() { python3 -m venv --clear "$folder" &>/dev/null && "$folder/bin/pip" install --quiet 'pytest>=8,<10' >&2; }
  python_venv || { apt_install python3-venv && python_venv; } || conda_install pytest pytest ||
    missing 'pytest could not be installed.' 'install Python 3 with its venv module, then run this again.'
}

need_shellcheck() {
  has shellcheck || apt_install shellcheck || missing 'ShellCheck is not installed.' 'sudo apt-get install shellcheck'
}

need_actionlint() {
  has actionlint && return
  [[ -x $cache/actionlint/bin/actionlint ]] || conda_install actionlint actionlint ||
    missing 'actionlint is not installed.' 'brew install actionlint, or go install github.com/rhysd/actionlint/cmd/actionlint@latest'
  export PATH=$PATH:$cache/actionlint/bin
}

# In a folder of its own, where the tests find it. They give it a scratch home, a made-up token and a stand-in for GitHub.
need_gh() {
  [[ -n $exe || -x $cache/gh/bin/gh ]] || conda_install gh gh && return
  has gh || apt_install gh || missing 'The GitHub CLI is not installed.' 'sudo apt-get install gh, or brew install gh'
  mkdir -p "$cache/gh/bin"
  ln -sf "$(command -v gh)" "$cache/gh/bin/gh"
}

failed=()

# step NAME COMMAND… goes on after a failure, so that one run shows every problem. `report` ends the script.
step() {
  local began=$SECONDS outcome=passed
  say "$1"
  "${@:2}" || { outcome=FAILED && failed+=("$1"); }
  say "$1: $outcome in $((SECONDS - began)) s"
}

report() {
  ((${#failed[@]} == 0)) && return
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
}

# build [--release] sets TANDEM_BIN.
build() {
  local profile=debug
  [[ ${1:-} == --release ]] && profile=release
  cargo build --locked "$@"
  export TANDEM_BIN=$target/$profile/tandem
}
