#!/bin/bash
# Builds plugcheck for AArch64, and runs the tests of `speedup` for programs with it under qemu-user. Run
# tests/plugins/run_aarch64.sh first: it unpacks the libraries. Arguments go to pytest.
# AArch64 programs must start each other, so they get qemu and a C library in /usr/lib, both in a namespace of this
# script's own. That needs Linux 6.7.
set -euo pipefail
source_dir=$(realpath "$(dirname "$0")/../../..")
work=$source_dir/build/aarch64
libraries=$work/root/usr/lib/aarch64-linux-gnu

# A dynamically linked qemu would itself obey the LD_PRELOAD that is meant for its guest.
if [ ! -d "$work/qemu" ]; then
  (cd "$work/apt" && apt-get download qemu-user-static && dpkg-deb --extract qemu-user-static_*.deb "$work/qemu")
fi

cmake -S "$source_dir" -B "$work/tools" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_FIND_ROOT_PATH="$work/root" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_EXE_LINKER_FLAGS="-Wl,--disable-new-dtags,-rpath,$libraries" -DLAZYPLUG_WERROR=ON \
  -DLAZYPLUG_BUILD_EXAMPLES=OFF -DLAZYPLUG_BUILD_PLUGINS=OFF -DLAZYPLUG_BUILD_TESTS=OFF
cmake --build "$work/tools" --target plugcheck

mkdir -p "$work/path" "$work/lib"
ln -sfn /usr/aarch64-linux-gnu/lib "$work/lib/aarch64-linux-gnu"
ln -sf aarch64-linux-gnu/ld-linux-aarch64.so.1 "$work/lib"
ln -sf "$(command -v aarch64-linux-gnu-gcc)" "$work/path/cc"
ln -sf "$(command -v aarch64-linux-gnu-g++)" "$work/path/c++"
export PATH=$work/path:$PATH GUEST_LIB=$work/lib LAZYPLUG_BUILD_DIR=$work/tools
export HANDLER=":aarch64:M:16:\x02\x00\xb7\x00:\xfe\xff\xff\xff:$work/qemu/usr/bin/qemu-aarch64-static:P"
# qemu turns the environment around at each exec, so the test that compares its order is left out.
# shellcheck disable=SC2016
unshare --map-root-user --mount bash -ec '
  mount -t overlay none -o "lowerdir=$GUEST_LIB:/usr/lib" /usr/lib
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  printf %s "$HANDLER" > /proc/sys/fs/binfmt_misc/register
  exec pytest -k "not original_one" "$@"' - "$source_dir/tests/plugcheck/native/test_speedup_programs.py" "$@"
