"""The C++ host of docs/reference/devices.md."""

import re
import subprocess

PROGRAM = """
#include <cuda_runtime_api.h>
#include <cstdio>
#include <lazyplug/device.hpp>
#include <lazyplug/registry.hpp>
int main(int, char** argv) {
  const auto registry = lazyplug::Registry::Open({.paths = {argv[1]}}).value();
  const auto encode = registry.Function<lazyplug::Tensor(lazyplug::Tensor)>("float8.encode").value();
  const float values[] = {1, 0.1F, 17, -448};
  const int64_t n = 4;
  float* x = nullptr;
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(reinterpret_cast<void**>(&x), sizeof values);
  cudaMemcpyAsync(x, values, sizeof values, cudaMemcpyDefault, stream);
  EXAMPLE
  unsigned char bytes[4];
  cudaMemcpyAsync(bytes, codes.value().data(), 4, cudaMemcpyDefault, stream);
  cudaStreamSynchronize(stream);
  for (const int byte : bytes) std::printf("%02x", byte);
}"""


def test_a_host_with_its_own_runtime_stream_and_allocator(source_dir, build_dir, tmp_path):
    [example] = re.findall(r"```cpp\n(.*?)```", (source_dir / "docs/reference/devices.md").read_text(), re.S)
    (tmp_path / "host.cpp").write_text(PROGRAM.replace("EXAMPLE", example))
    command = [
        "nvcc",
        "-std=c++20",
        f"-I{source_dir}/core/include",
        "host.cpp",
        build_dir / "core/liblazyplug.a",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out", build_dir / "lib/lazyplug/plugins"]) == b"381d58fe"
