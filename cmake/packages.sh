# shellcheck shell=bash
# Installing system packages, for ./run and the scripts in .ci.

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# On a cluster there is usually no way to install anything.
can_install() {
  command -v apt-get >/dev/null || return 1
  [ -z "${sudo_has_refused:-}" ] || return 1
  if [ "$(id -u)" -eq 0 ] || sudo --non-interactive true 2>/dev/null; then return 0; fi
  if [ -t 0 ] && sudo --validate 2>/dev/null; then return 0; fi
  sudo_has_refused=yes # so that nobody is asked for a password twice
  return 1
}

is_installed() {
  [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

update_lists_once() {
  [ -n "${lists_are_fresh:-}" ] || as_root apt-get update -qq
  lists_are_fresh=yes
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Please see that the equivalents of these are installed: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  [ "${#missing[@]}" -gt 0 ] || return 0
  if ! can_install; then
    echo "These are missing, and cannot be installed without root: ${missing[*]}."
    [ "${CI:-}" != true ] # elsewhere, go on with what is there
    return
  fi
  echo "Installing: ${missing[*]}"
  update_lists_once
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# For packages that some releases and processors lack.
install_packages_if_offered() {
  local package offered=()
  for package in "$@"; do
    if ! is_installed "$package" && can_install; then
      update_lists_once
      if ! apt-get install --simulate "$package" >/dev/null 2>&1; then
        echo "This system does not offer $package; going on without it."
        continue
      fi
    fi
    offered+=("$package")
  done
  install_packages "${offered[@]}"
}

# For the builds that are configured from here on. With relative paths, sibling folders share what they compile alike.
use_ccache() {
  command -v ccache >/dev/null || return 0
  export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD
}
