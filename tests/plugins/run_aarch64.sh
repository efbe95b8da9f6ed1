#!/bin/bash
# Builds the bundled plugins for AArch64 in build/aarch64, and runs their C++ tests under qemu-user.
# For Debian 12 with g++-aarch64-linux-gnu and qemu-user. The arm64 libraries are unpacked, not installed.
set -euo pipefail
source_dir=$(realpath "$(dirname "$0")/../..")
work=$source_dir/build/aarch64
root=$work/root
libraries=$root/usr/lib/aarch64-linux-gnu

if [ ! -d "$root" ]; then
  mkdir -p "$work/apt/lists/partial"
  apt=(-q -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Status=/dev/null
       -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt")
  apt-get "${apt[@]}" update
  (cd "$work/apt" && apt-get "${apt[@]}" download libabsl-dev libabsl20220623 libboost1.81-dev libcli11-dev \
    libdlpack-dev libgmock-dev libgtest-dev libhwy-dev libhwy1 libtomlplusplus-dev libtomlplusplus3 \
    libxxhash-dev libxxhash0 nlohmann-json3-dev)
  for package in "$work"/apt/*.deb; do dpkg-deb --extract "$package" "$root.partial"; done
  mv "$root.partial" "$root"
fi

cmake -S "$source_dir" -B "$work/build" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_FIND_ROOT_PATH="$root" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY \
  -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$libraries" -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" \
  -DLAZYPLUG_BUILD_EXAMPLES=OFF -DLAZYPLUG_BUILD_TOOLS=OFF -DLAZYPLUG_WERROR=ON
cmake --build "$work/build" --target plugins_test

# expect_code LIBRARY INSTRUCTION...: each is there, on vector registers.
expect_code() {
  local code instruction
  code=$(aarch64-linux-gnu-objdump --disassemble "$work/build/lib/lazyplug/plugins/$1")
  for instruction in "${@:2}"; do
    grep -qP "\t$instruction\tv" <<<"$code" || { echo "$1 has no $instruction" >&2 && exit 1; }
  done
}
expect_code libkernel.so smull saddlp fmla
expect_code libkernel.dotprod.so sdot fmla
expect_code libfloat8.so fcvtl fmul
expect_code libquantization.so fminnm fmul

# run_on CPU FILTER SKIPPED: the tests pass, and only those variants are skipped.
run_on() {
  local said
  said=$(qemu-aarch64 -cpu "$1" -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$libraries" \
    "$work/build/tests/bin/plugins_test" --gtest_filter="$2") || { echo "$said" >&2 && exit 1; }
  echo "$1: $(grep -F '[  PASSED  ]' <<<"$said")"
  [[ $(sed -n 's/^this CPU cannot run //p' <<<"$said" | sort -u) == "$3" ]] || { echo "$said" >&2 && exit 1; }
}
run_on cortex-a53 '*' dotprod       # the baseline alone
run_on neoverse-n1 '*/dotprod' ''   # with the dot product, as Apple silicon has
