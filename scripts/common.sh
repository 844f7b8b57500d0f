# shellcheck shell=bash
# What the scripts beside this file share. All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build_dir=$(realpath -m "${CLTUNE_BUILD_DIR:-$root/build}")

# shellcheck disable=SC2034  # The scripts use these.
{
  build_packages=(g++ cmake ninja-build pkg-config ocl-icd-opencl-dev opencl-clhpp-headers libsqlite3-dev
    nlohmann-json3-dev libfmt-dev libspdlog-dev libcli11-dev libxxhash-dev libeigen3-dev libcereal-dev zlib1g-dev)
  mpi_packages=(libopenmpi-dev openmpi-bin)
  test_packages=("${mpi_packages[@]}" libgtest-dev pocl-opencl-icd oclgrind python3 python3-numpy
    python3-pyopencl python3-mako python3-jsonschema chromium chromium-driver python3-selenium
    gcc-mingw-w64-x86-64-win32 libclblast1 clfft-client)
  python_packages=(python3-dev python3-venv)
  lint_packages=("${python_packages[@]}" git clang-format shellcheck)
}

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "Failed: $*"
  exit 1
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

# The checkout's files that match a pattern, committed or not, each followed by a null byte.
checkout_files() {
  local file
  git -C "$root" ls-files -z --cached --others --exclude-standard -- "$@" | while IFS= read -r -d '' file; do
    if [[ -f $root/$file ]]; then printf '%s\0' "$file"; fi
  done
}

# Waits until no other script works in the build folder. The lock is held until `unlock`, or the script's end.
lock() {
  mkdir -p "$build_dir"
  exec 9>>"$build_dir/.lock"
  flock --nonblock 9 && return
  say "Waiting for another build in $build_dir"
  flock 9
}

unlock() { exec 9>&-; }

# Installs the named packages that are missing, and passes over any that this system does not offer. A failure is no
# error, since what a package provides may have come from elsewhere: the build or a test then names whatever it lacks.
install_packages() (
  command -v dpkg-query >/dev/null || return 0
  exec 8<"$root/scripts/common.sh" && flock 8 # Two scripts must not run apt at once.
  mkdir -p "$build_dir"
  local not_offered=$build_dir/packages-not-offered installed package missing=() offered=() updated=true
  installed=$(dpkg-query --show --showformat=' ${Package}=${db:Status-Status} ' "$@" 2>/dev/null) || true
  for package; do
    [[ $installed == *" $package=installed "* ]] || grep -qsxF "$package" "$not_offered" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing missing packages: ${missing[*]}"
  local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One unreachable source fails the update, while the others still serve.
  "${apt[@]}" update --error-on=any </dev/null >&2 || updated=false
  for package in "${missing[@]}"; do
    if [[ -n $(apt-cache madison "$package" 2>/dev/null) ]]; then
      offered+=("$package")
    elif $updated; then
      say "This system has no package $package."
      echo "$package" >>"$not_offered"
    else
      say "The package $package was not found. If what follows fails, run as root: apt-get update && apt-get install $package"
    fi
  done
  ((${#offered[@]} > 0)) || return 0
  "${apt[@]}" install --yes --no-install-recommends "${offered[@]}" </dev/null >"$build_dir/packages.log" 8<&- && return
  say "They could not be installed. If what follows fails, run as root: apt-get install ${offered[*]}"
)

# install_from_conda_forge FOLDER PACKAGE...: for programs that Debian lacks, or has only in too old a version.
install_from_conda_forge() {
  [[ $(cat "$1/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  command -v micromamba >/dev/null || install_packages micromamba
  command -v micromamba >/dev/null || fail "this check needs micromamba; see docs/development.md"
  rm -rf "$1"
  quietly micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  echo "${*:2}" >"$1/installed"
}

# The tests of CUDA need its compiler and headers, but no card. Without them they are skipped, so a failure is no error.
install_nvrtc() {
  compgen -G "${CUDA_HOME:-/usr/local/cuda}/lib*/libnvrtc.so.1[23]" >/dev/null && return
  [[ -f $build_dir/cuda/nvidia/cu13/lib/libnvrtc.so.13 ]] && return
  say "Installing NVRTC in $build_dir/cuda"
  install_packages python3-pip
  python3 -m pip install --quiet --disable-pip-version-check --no-compile --no-deps --target "$build_dir/cuda" \
    'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-cccl==13.0.*' 'nvidia-cuda-crt==13.0.*' >&2 ||
    say "It could not be installed."
}

# Whether the build folder is ready to build this checkout.
is_configured() {
  [[ -f $build_dir/build.ninja || -f $build_dir/Makefile ]] &&
    [[ $(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$build_dir/CMakeCache.txt" 2>/dev/null) -ef $root ]]
}

# Runs CMake with the given options, and shows its output only if it fails. A folder keeps the generator that it has.
configure() {
  local generator=() output
  if [[ ! -f $build_dir/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
  output=$(cmake -S "$root" -B "$build_dir" "${generator[@]}" "$@" 2>&1) && return
  say "$output"
  return 1
}

# Builds one target.
build() {
  local command=(cmake --build "$build_dir" --target "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}")
  if [[ -f $build_dir/build.ninja ]]; then
    say "Building in $build_dir"
    "${command[@]}" </dev/null >&2
  else
    "${command[@]}" </dev/null 2>&1 | sed --unbuffered '/Built target /d' >&2
  fi
}
