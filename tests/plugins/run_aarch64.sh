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

# The first CPU has the dot product instructions, and the second only the baseline.
for cpu in neoverse-n1 cortex-a53; do
  qemu-aarch64 -cpu "$cpu" -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$libraries" \
    "$work/build/tests/bin/plugins_test" --gtest_brief=1
done
