"""The CUDA kernels' encoder, compiled for the CPU, on all 2^32 inputs."""

import ctypes
import subprocess

import numpy as np
import pytest
from lazyplug.plugins import float8

FORMATS = {
    "e4m3fn": "3, 7, 0x7e, 448, false",
    "e5m2": "2, 15, 0x7b, 57344, false",
    "e4m3fnuz": "3, 8, 0x7f, 240, true",
    "e5m2fnuz": "2, 16, 0x7f, 57344, true",
}
SOURCE = """#include "cuda/arithmetic/float8_scheme.hpp"
using namespace bundled::cuda;
extern "C" void encode(uint32_t first, uint32_t count, uint8_t* codes) {
  const Float8Scheme scheme{FIELDS, Float8Scheme::Scaling::kNone, SATURATE};
  for (uint32_t i = 0; i < count; ++i) codes[i] = scheme.Encode({FloatOf(first + i)}, {});
}"""


@pytest.mark.parametrize("saturate", [True, False])
@pytest.mark.parametrize("format", FORMATS)
def test_every_float32_encodes_as_in_the_plugin(source_dir, tmp_path, format, saturate):
    command = [
        "c++",
        "-std=c++17",
        "-O3",
        "-march=native",
        "-ffp-contract=off",
        "-shared",
        "-fPIC",
        "-xc++",
        "-",
    ]
    command += [f"-I{source_dir}/plugins", f"-DFIELDS={FORMATS[format]}", f"-DSATURATE={saturate:d}"]
    subprocess.run([*command, "-o", tmp_path / "encode.so"], input=SOURCE.encode(), check=True)
    encode, chunk = ctypes.CDLL(tmp_path / "encode.so").encode, 1 << 17
    bits, ours = np.arange(chunk, dtype=np.uint32), np.empty(chunk, np.uint8)
    for first in range(0, 2**32, chunk):
        encode(first, chunk, ours.ctypes)
        expected = float8.encode(bits.view(np.float32), format, saturate=saturate)
        assert ours.tobytes() == expected.tobytes(), f"from {first:#x}"
        bits += chunk
