# shellcheck shell=bash
# Finds or installs the programs that the tests and linters run. Source it.

# Postgres refuses to run as root, so root's copy must lie where others can read it.
if [ "$(id -u)" = 0 ]; then
  tools=${RLSVET_TOOLS:-/opt/rlsvet-tools}
else
  tools=${RLSVET_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/rlsvet-tools}
fi
export PATH="$tools/bin:$PATH"

have() { command -v "$1" >/dev/null; }

from_apt() {
  have apt-get || return 1
  local sudo=sudo
  [ "$(id -u)" != 0 ] || sudo=
  [ -n "${apt_updated:-}" ] || $sudo apt-get update -qq
  apt_updated=1
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

from_brew() { have brew && brew install "$@"; }

from_go() { GOBIN="$tools/bin" go install "$1"; }

# conda_env NAME PACKAGE... installs into a folder of its own.
conda_env() { have micromamba && micromamba create -q -y -p "$tools/$1" -c conda-forge "${@:2}" >/dev/null; }

# from_conda PROGRAM PACKAGE puts that one program on PATH, and none of its dependencies.
from_conda() { conda_env "$@" && mkdir -p "$tools/bin" && ln -sf "$tools/$1/bin/$1" "$tools/bin/$1"; }

cannot_install() {
  echo "cannot install $1 here; install it yourself and run this again" >&2
  exit 1
}

# postgres_folders prints the folder of each PostgreSQL installation, one for each major version.
postgres_folders() {
  local initdb
  for initdb in /usr/lib/postgresql/*/bin/initdb /opt/homebrew/opt/postgresql@*/bin/initdb \
    /usr/local/opt/postgresql@*/bin/initdb "$(command -v initdb)" "$tools"/postgres*/bin/initdb; do
    [ ! -x "$initdb" ] || echo "$("$initdb" --version | sed -E 's/[^0-9]*([0-9]+).*/\1/') ${initdb%/*}"
  done | awk '$1 >= 15 && !seen[$1]++ { sub(/^[0-9]+ /, ""); print }'
}

have_postgres() {
  local folder
  while read -r folder; do
    "$folder/initdb" --version | grep -q " $1\." && return
  done < <(postgres_folders)
  return 1
}
