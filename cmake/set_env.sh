# shellcheck shell=bash
# Source this file from bash or zsh to build and run Ascend programs with Belay.

_belay_enter() {
  local script exports
  unset -f _belay_enter
  script=$(readlink -f -- "$1") && exports=$("${script%/*}/bin/belay" env) && eval "$exports"
}

if [ -n "${BASH_VERSION-}" ]; then
  _belay_enter "${BASH_SOURCE[0]}"
elif [ -n "${ZSH_VERSION-}" ]; then
  # shellcheck disable=SC2154 # zsh's own variable, whose entries are FILE:LINE
  _belay_enter "${funcsourcetrace[1]%:*}"
else
  echo "set_env.sh needs bash or zsh; in this shell use: eval \"\$(belay env)\"" >&2
  return 1
fi
