# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and configures and builds.
# $ADGEN_BUILD_DIR names another folder than build/. For a new one, $ADGEN_LLVM and $CUDA_PATH choose the toolchain.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${ADGEN_BUILD_DIR:-$root/build}")
llvm=${ADGEN_LLVM:-22}

build_packages=("clang-$llvm" "libclang-$llvm-dev" "libclang-cpp$llvm-dev" "llvm-$llvm-dev" "lld-$llvm" g++ cmake make
  ninja-build libcli11-dev nlohmann-json3-dev libboost-context-dev libgtest-dev libgmock-dev libglm-dev python3 dpkg-dev
  file)

# CUDA 13.0. Clang's own CUDA headers include one of cuRAND's, and the tests call cuBLAS.
cuda_wheels=(nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-cuda-runtime==13.0.96
  nvidia-cuda-cccl==13.0.85 nvidia-curand==10.4.0.35 nvidia-cublas==13.1.0.3)

say() { printf '\n== %s\n' "$*"; }

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

is_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "This needs root, and there is no sudo. As root, run:" "  $*"
  fi
}

install_packages() {
  if ! is_debian_12; then
    say "Packages are installed only on Debian 12. Here, provide what these Debian packages hold:"
    printf '   %s\n' "$@"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing with apt-get: ${missing[*]}"
  as_root sh -c "apt-get -qq update &&
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends ${missing[*]}"
}

# usage: install_wheels FOLDER NAME==VERSION...
install_wheels() {
  local folder=$1
  shift
  if grep -qsxF "$*" "$folder/installed"; then return; fi
  install_packages python3-pip ca-certificates
  say "Installing from PyPI into $folder: $*"
  rm -rf "$folder"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --only-binary :all: --target "$folder" "$@" &&
    echo "$*" >"$folder/installed"
}

# For the tests of the Python package. All build folders share them.
install_frameworks() { install_wheels "$root/build/python-tests" torch==2.11.0 jax==0.10.2 numpy pillow pytest tqdm; }

# Prints the folder of the first toolkit that has everything adgen reads, if there is one.
find_cuda() {
  local folder nvcc
  nvcc=$(realpath -qe "$(command -v nvcc)") || true
  for folder in "${CUDA_PATH-}" "${CUDA_HOME-}" "${nvcc%/bin/nvcc}" /usr/local/cuda "$build/cuda"; do
    if [[ -n $folder && -x $folder/bin/nvcc && -f $folder/include/cuda_runtime.h &&
      -f $folder/include/curand_mtgp32_kernel.h && -d $folder/nvvm/libdevice ]]; then
      echo "$folder"
      return
    fi
  done
}

fetch_cuda() {
  local download=$build/cuda-download
  install_packages python3-pip ca-certificates
  say "No CUDA toolkit found. Fetching NVIDIA's packages from PyPI into $build/cuda (1 GB): ${cuda_wheels[*]}"
  rm -rf "$download" "$build/cuda"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --only-binary :all: --target "$download" "${cuda_wheels[@]}"
  # A wheel can't hold links, and nvcc and CMake look for these.
  ln -s lib "$download/nvidia/cu13/lib64"
  ln -s libcudart.so.13 "$download/nvidia/cu13/lib/libcudart.so"
  ln -s libcublas.so.13 "$download/nvidia/cu13/lib/libcublas.so"
  mv "$download/nvidia/cu13" "$build/cuda"  # last, so that an interrupted download is never taken for a toolkit
  rm -rf "$download"
}

# usage: configure [CMAKE_FLAG]...
configure() {
  install_packages "${build_packages[@]}"
  local program
  for program in cmake ninja "clang++-$llvm" "ld.lld-$llvm" "llvm-config-$llvm" g++; do
    command -v "$program" >/dev/null || die "$program is not on the PATH. Install it and run this again."
  done
  local choices=()
  if [[ ! -f $build/build.ninja && ! -f $build/Makefile ]]; then # a configured folder keeps its own choices
    [[ -n $(find_cuda) ]] || fetch_cuda
    # -O1 builds much sooner than -O2, and adgen spends most of its time inside Clang's library.
    choices=(--fresh -G Ninja -DCMAKE_C_COMPILER="clang-$llvm" -DCMAKE_CXX_COMPILER="clang++-$llvm" -DCMAKE_CXX_FLAGS=-O1
      -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DLLVM_DIR="$("llvm-config-$llvm" --cmakedir)"
      -DCUDAToolkit_ROOT="$(find_cuda)")
  fi
  say "Configuring $build"
  cmake -S "$root" -B "$build" --log-level=WARNING "${choices[@]}" "$@"
}

build_target() {
  say "Building $1"
  cmake --build "$build" --target "$1" --parallel "$(nproc)"
}
