# What the scripts share. Sourcing it enters the project's root. It installs only
# what is missing, and says so first.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# Leaves the user's pipeline cache alone.
export GRAFT_CACHE_DIR=

# With a C++ compiler, all that -DGRAFT_RUNTIME_ONLY=ON needs.
runtime_packages=(
  cmake libc6-dev libisal-dev libpng-dev libturbojpeg0-dev libvulkan-dev libvulkan-volk-dev
  libxxhash-dev ninja-build zlib1g-dev
)
# Mesa's drivers include lavapipe, which runs Vulkan where there is no GPU.
build_packages=(
  "${runtime_packages[@]}" ccache clang-22 liblld-22-dev libmlir-22-dev libprotobuf-dev
  libsnappy-dev libzstd-dev lld-22 llvm-22-dev llvm-22-tools mesa-vulkan-drivers mlir-22-tools
  protobuf-compiler spirv-tools
)
# The manual's examples call cc and c++, which g++ provides.
test_packages=(
  binutils g++ glslang-tools graphviz libclang-rt-22-dev libgmock-dev libgtest-dev
  libstdc++-12-dev-arm64-cross pkgconf python3-dev python3-venv qemu-user vulkan-validationlayers
)
# TensorFlow is the tests' oracle. Graft itself never uses it.
test_requirements=(
  'nanobind~=3.1.0' 'numpy~=2.4' 'pytest~=9.2' 'pytest-xdist~=3.9' 'scikit-build-core~=1.2'
  'tensorflow-cpu~=2.22.0'
)

say() { printf '\n== %s\n' "$*"; }

die() {
  echo "$0: error: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "installing packages needs root or sudo"
  fi
}

# Debian 12 has LLVM 22 in its security archive. Installers and container images
# enable that archive, but a bare debootstrap does not.
enable_llvm_archive() {
  [[ -n $(apt-cache madison libmlir-22-dev) ]] && return
  grep -qx VERSION_CODENAME=bookworm /etc/os-release ||
    die "apt has no LLVM 22; use Debian 12, or add a source that has libmlir-22-dev"
  local list=/etc/apt/sources.list.d/bookworm-security.list
  say "Adding Debian's security archive, which has LLVM 22, as $list"
  echo 'deb http://security.debian.org/debian-security bookworm-security main' |
    as_root tee "$list"
  as_root apt-get update -qq
}

install_packages() {
  command -v dpkg-query >/dev/null || die "this needs Debian 12; elsewhere, install the like of: $*"
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "Installing with apt: ${missing[*]}"
  # One unreachable source fails the update, though we may need only the others.
  as_root apt-get update -qq || echo "Going on with the package lists that apt has."
  enable_llvm_archive
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installs requirements into the Python environment that is named first.
install_into() {
  local environment=$1
  shift
  if [[ ! -x $environment/bin/pip ]]; then
    say "Creating the Python environment $environment"
    /usr/bin/python3 -m venv "$environment"
  fi
  local pip=("$environment/bin/python" -m pip install --quiet --disable-pip-version-check)
  "${pip[@]}" --no-index "$@" 2>/dev/null && return
  say "Installing from PyPI into $environment: $*"
  "${pip[@]}" "$@"
}

install_requirements() { install_into .venv "$@"; }

# Builds the given targets, or everything, tests and Python package included.
build_for_tests() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  install_requirements "${test_requirements[@]}"
  say "Building"
  cmake -S . -B build -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$PWD/.venv/bin/python"
  cmake --build build --target "${@:-all}"
}
