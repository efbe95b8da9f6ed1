import json
import os
import re
import struct
import subprocess

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from plugins import reference

WEIGHTS = np.random.default_rng(3).standard_normal((64, 128), dtype=np.float32)


@pytest.fixture
def run(build_dir):
    def run(*args):
        command = [build_dir / "bin" / "quantize_checkpoint", *args]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)

    return run


@pytest.fixture
def save(tmp_path):
    def save(**tensors):
        safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
        return tmp_path / "model.safetensors"

    return save


def rows(output):
    """Each line's cells after the first, by the first."""
    return {first: rest for first, *rest in (re.split(r"  +", line) for line in output.splitlines())}


def test_with_no_file_it_generates_weights_and_says_so(run):
    result = run()
    assert (result.returncode, result.stderr) == (0, "")
    assert "generated, since no .safetensors file was named" in result.stdout
    assert "4 found, 0 loaded so far" in result.stdout
    table = rows(result.stdout)
    assert table["mlp.up.weight"][:3] == ["[1536, 384]", "2.36 MB", "596.0 kB"]
    assert table["quantization"][-1] == "call to quantization.quantize"
    assert table["autoquant"] == table["float8"] == table["kernel"] == ["never"]


def float8_round_trip(x):
    scale = np.abs(x).max(1, keepdims=True) / np.float32(448)
    return reference.decode(reference.encode(x / scale, "e4m3fn"), "e4m3fn") * scale


@pytest.mark.parametrize(
    ("scheme", "size", "round_trip"),
    [
        ("int8", "8.4 kB", lambda x: reference.affine(x, "int8")[3]),
        ("uint8", "8.7 kB", lambda x: reference.affine(x, "uint8", "asymmetric")[3]),
        ("int4", "5.1 kB", lambda x: reference.affine(x, "int4", "symmetric", "group")[3]),
        ("uint4", "6.1 kB", lambda x: reference.affine(x, "uint4", "asymmetric", "group")[3]),
        ("float8", "8.4 kB", float8_round_trip),
        ("mxfp8", "8.4 kB", lambda x: reference.mx(x, "e4m3fn", "floor")[2]),
        ("mxfp4", "4.4 kB", lambda x: reference.mx(x, "e2m1", "floor")[2]),
    ],
)
def test_size_and_sqnr(run, save, scheme, size, round_trip):
    matrices = {
        "single": WEIGHTS,
        "half": WEIGHTS.astype(np.float16),
        "brain": WEIGHTS.astype(ml_dtypes.bfloat16).reshape(64, 8, 4, 4),
    }
    others = {"bias": WEIGHTS[0], "ids": np.zeros((2, 2), np.int64), "empty": WEIGHTS[:0]}
    result = run(save(**matrices, **others, zeros=0 * WEIGHTS), "--scheme", scheme)
    assert (result.returncode, result.stderr) == (0, "")
    table = rows(result.stdout)
    for name, matrix in matrices.items():
        x = matrix.astype(np.float32).reshape(64, 128)
        assert table[name][-2:] == [size, f"{reference.sqnr(x, round_trip(x)):.1f} dB"]
    assert table["zeros"][-1] == "all zero"
    assert table["3 other tensors"][:2] == ["544 B", "544 B"]
    assert (table["float8"] == ["never"]) == ("int" in scheme)


@pytest.mark.parametrize("scheme", ["int4", "mxfp8"])
def test_matrices_that_a_scheme_cannot_take(run, save, scheme):
    broken = WEIGHTS.copy()
    broken[5, 0] = np.nan
    result = run(save(broken=broken, odd=WEIGHTS[:, :33].copy(), sound=WEIGHTS), "-s", scheme)
    assert (result.returncode, result.stderr) == (1, "error: 1 of the matrices could not be quantized\n")
    table = rows(result.stdout)
    assert re.fullmatch("failed: .* holds a NaN or an infinity.*", table["broken"][-1])
    assert table["odd"][-1] == "kept: its rows do not divide into groups of 32"
    assert table["sound"][-1].endswith(" dB")


def test_names_cannot_steer_the_terminal(run, save):
    assert "é\\x1b[2J\\x0a\\x9b" in rows(run(save(**{"é\x1b[2J\n\x9b": WEIGHTS})).stdout)


def container(header, data=bytes(16)):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(**changes):
    return {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16], **changes}


SOUND = container({"w": entry()})
DAMAGED = [
    (b"", "cut short: it has 0 bytes"),
    (SOUND[:20], "cut short: the header ends at byte 73, but the file has 20"),
    (SOUND[:-1], "cut short: tensor 'w' ends at byte 89, but the file has 88"),
    (SOUND + b"\n", "the last tensor ends at byte 89, but the file has 90"),
    (bytes(100), "the header is not valid JSON at byte 8"),
    (b"\xff" * 100, "not a .safetensors file"),
    (b"<!DOCTYPE html>", "not a .safetensors file"),
    (b"version 1\noid sha256:", "a Git LFS pointer"),
    (b"PK\3\4\0\0\x08\x08", "as torch.save writes"),
    (container(b'{"w\xff": 1}'), "the header is not valid JSON at byte 11"),
    (container(b'{"w": 1e999}'), "a number that is too large"),
    (container(b'{"w": {}, "w": {}}'), "tensor 'w' is listed twice"),
    (container(b"[" * 100000), "nests more than 8 deep"),
    (container([]), "the header is not a JSON object"),
    (container({"w": 3}), "tensor 'w' needs \"dtype\""),
    (container({"w": entry(dtype="F33")}), "the unknown dtype 'F33'"),
    (container({"w": entry(shape=[-2, -2])}), "tensor 'w' needs \"shape\""),
    (container({"w": entry(shape=[2.0, 2])}), "tensor 'w' needs \"shape\""),
    (container({"w": entry(shape=[2**63, 0])}), "tensor 'w' needs \"shape\""),
    (container({"w": entry(shape=[3, 2])}), "has 16 bytes, which does not fit F32 [3, 2]"),
    (container({"w": entry(shape=[2**62 + 1, 4])}), "has 16 bytes, which does not fit"),
    (container({"w": entry(data_offsets=[16, 0])}), 'needs "data_offsets" as [begin, end]'),
    (
        container({"w": entry(data_offsets=[4, 20])}),
        "starts at data offset 4, but what comes before it ends at 0",
    ),
    (container({"v": entry(), "w": entry()}), "tensor 'w' starts at data offset 0"),
]


@pytest.mark.parametrize(("content", "message"), DAMAGED, ids=range(len(DAMAGED)))
def test_a_damaged_file_gets_a_clear_error(run, tmp_path, content, message):
    path = tmp_path / "damaged.safetensors"
    path.write_bytes(content)
    result = run(path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"error: {path}: ")
    assert message in result.stderr


def test_what_is_not_a_file(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "No such file or directory" in run(tmp_path / "absent").stderr
    assert "not a regular file" in run(tmp_path).stderr
    assert "not a regular file" in run(tmp_path / "pipe").stderr


def test_an_unknown_scheme_lists_the_known(run):
    result = run("--scheme", "int3")
    assert result.returncode == 2
    assert "int8,uint8,int4,uint4,float8,mxfp8,mxfp4" in result.stderr
