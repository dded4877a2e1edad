# shellcheck shell=bash
# Steps that the other scripts share. Their chatter goes to standard error and they leave standard input alone.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build_dir=$root/build

# install_packages STEP... installs what packages.txt lists for those steps, if it is missing.
install_packages() {
  local step package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of $root/scripts/packages.txt yourself." >&2
    return
  fi
  while read -r step package; do
    [[ -n $package && " $* " == *" $step "* ]] || continue
    if [[ $package == *\|* ]]; then
      if grep -qx 'VERSION_ID="12"' /etc/os-release; then package=${package%|*}; else package=${package#*|}; fi
    fi
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done <"$root/scripts/packages.txt"
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  {
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -q || echo "apt-get update failed; trying the lists at hand."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
  } </dev/null >&2
}

# configure [CMAKE_ARGUMENT...] leaves a configured tree as it is, unless given arguments. A new tree has no tests.
configure() {
  if [[ ! -f $build_dir/CMakeCache.txt ]]; then
    cmake -S "$root" --preset default -DCLSAN_BUILD_TESTS=OFF "$@" </dev/null >&2
  elif (($#)) || [[ ! -f $build_dir/compile_commands.json ]]; then
    cmake -S "$root" -B "$build_dir" "$@" </dev/null >&2
  fi
}

# configure_with_tests adds the tests and benchmarks to the tree for good. The product's objects stay valid.
configure_with_tests() {
  if grep -qsx CLSAN_BUILD_TESTS:BOOL=ON "$build_dir/CMakeCache.txt"; then
    configure
  else
    configure -DCLSAN_BUILD_TESTS=ON
  fi
}

# build TARGET...
build() {
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" </dev/null >&2
}
