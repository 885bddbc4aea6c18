#!/bin/sh
# Joins a Tandem host. If this computer has no `tandem`, it first copies the host's into ~/.local/bin.
# Usage: sh -c "$(curl -fsS HOST/join.sh)" sh LINK [options of tandem join]
set -eu

fail() {
  printf 'error: %s\n' "$1" >&2
  exit 1
}

link=${1:?Give the invite link.}
folder=$HOME/.local/bin
program=$(command -v tandem || printf '%s' "$folder/tandem")

if [ ! -x "$program" ]; then
  otherwise="Install Tandem as its README says, then run: tandem join '$link'"
  [ "$(uname -sm)" = "@PLATFORM@" ] || fail "The host's binary is for @PLATFORM@ and this is $(uname -sm). $otherwise"
  mkdir -p "$folder"
  draft=$program.$$
  trap 'rm -f "$draft"' EXIT
  status=$(printf '{"code":"%s"}' "${link##*=}" |
    curl -sS --data @- --output "$draft" --write-out '%{http_code}' "${link%%/join#*}/api/v1/binary")
  [ "$status" = 200 ] || fail "$(sed 's/.*"message":"//; s/"}$//' "$draft")"
  chmod +x "$draft"
  "$draft" --version >/dev/null || fail "The host's binary does not run on this computer. $otherwise"
  mv "$draft" "$program"
  echo "Installed $program. Add $folder to your PATH if it is not there." >&2
fi

exec "$program" join "$@"
