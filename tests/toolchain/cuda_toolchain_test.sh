#!/usr/bin/env bash
# Usage: cuda_toolchain_test.sh CMAKE CXX NVCC HOST_COMPILER
set -euo pipefail
cmake=$1 cxx=$2 nvcc=$3 host_compiler=$4
source_directory=$(realpath "$(dirname "$0")/../..")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
unset CUDAHOSTCXX NVCC_CCBIN

fail() {
    cat log
    echo "FAIL: $1"
    exit 1
}

configure() {
    "$cmake" --fresh -S "$source_directory" -B build -G Ninja -DMSCRED_WORKBENCH=OFF \
        -DCMAKE_CXX_COMPILER="$cxx" -DCMAKE_CUDA_COMPILER="$nvcc" "$@" >log 2>&1
}

# write_mock_compiler PATH COMPILER MAJOR_VERSION: a compiler that reports another GCC version.
write_mock_compiler() {
    printf '#!/bin/sh\nexec "%s" -U__GNUC__ -D__GNUC__=%s "$@"\n' "$2" "$3" >"$1"
    chmod +x "$1"
}

write_mock_compiler old-g++ "$host_compiler" 12
configure -DCMAKE_CXX_COMPILER="$PWD/old-g++" && fail "GCC 12 was accepted as the C++ compiler"
grep -q "GCC 13 or later is required" log || fail "the error does not name the required GCC version"

write_mock_compiler new-g++ "$host_compiler" 99
CUDAHOSTCXX=$PWD/new-g++ configure && fail "an unsupported host compiler did not stop the build"
grep -q "unsupported GNU version" log || fail "the error does not include nvcc's message"

for architecture in sm_100 sm_120; do
    "$nvcc" -ccbin "$host_compiler" -std=c++20 -arch=$architecture -cubin -I "$source_directory" \
        "$source_directory/tests/toolchain/bulk_copy.cu" -o kernel.cubin
    readelf --symbols --wide kernel.cubin >log 2>&1
    grep -q copyToSharedMemory log || fail "the $architecture code lacks the kernel"
    ! grep -q __cuda_syscall log || fail "the bulk copy is a driver call on $architecture"
done
