"""A layer as plain tensors, as docs/quantizing-a-model.md specifies them.

stored/layers-1.npz has the state_dict of one layer in each scheme, as format version 1 wrote it, with an
input and the outputs. It must keep loading, so never write it again.
"""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from plugins.reference import assert_same, f32

from plugins import reference

SCHEMES = ["unquantized", "int8_dynamic", "int8_weight_only", "int4_weight_only", "float8_weight_only"]
with np.load(Path(__file__).parent / "stored/layers-1.npz") as archive:
    STORED = dict(archive)


def stored(scheme):
    return [tensor.copy() for name, tensor in STORED.items() if name.startswith(f"{scheme}.")]


def weights_of(saved):
    _, scheme, _, features, group_size, _ = saved[0]
    if scheme == 0:
        return saved[1]
    if scheme != 3:
        return (reference.decode(saved[1], "e4m3fn") if scheme == 4 else saved[1]) * saved[2]
    codes = np.stack([saved[1] & 15, saved[1] >> 4], -1).reshape(len(saved[1]), -1).astype(f32)
    return ((codes - 8) * saved[2].repeat(group_size, 1) + saved[3].repeat(group_size, 1))[:, :features]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_stored_layers_load(plugins, scheme):
    saved, x = stored(scheme), STORED["x"]
    assert saved[0].tolist() == [1, SCHEMES.index(scheme), 5, 21, 8 if "int4" in scheme else 0, 1]
    layer = plugins.quantization.load(saved)
    if scheme == "int8_dynamic":
        assert_same(layer(x), STORED[f"y.{scheme}"])
        x = reference.affine(x, "int8")[3]
    for rows in (1, 3):
        assert reference.sqnr(STORED[f"y.{scheme}"][:rows], layer(STORED["x"][:rows])) > 110
    assert reference.sqnr(x.astype(np.float64) @ weights_of(saved).T + saved[-1], STORED[f"y.{scheme}"]) > 110
    for again, tensor in zip(plugins.quantization.save(layer), saved, strict=True):
        assert_same(np.asarray(again), tensor)


@pytest.mark.parametrize("scheme", SCHEMES[1:4])
@pytest.mark.parametrize("has_bias", [False, True])
def test_a_prepared_layer_is_saved_the_same_on_every_cpu(plugins, portable, gaussian, scheme, has_bias):
    weight, x, bias = gaussian(70, 160), gaussian(9, 160), gaussian(70) if has_bias else None
    layer = plugins.quantization.prepare(weight, bias, scheme=scheme)
    file = io.BytesIO()
    np.savez(file, *plugins.quantization.save(layer))
    saved = list(np.load(io.BytesIO(file.getvalue())).values())
    if scheme == "int4_weight_only":
        parts = reference.affine(weight, "offset_uint4", granularity="group")[:3]
    else:
        parts = reference.affine(weight, "int8")[:2]
    for tensor, expected in zip(saved[1:], [*parts, bias] if has_bias else parts, strict=True):
        assert_same(tensor, expected)
    again, elsewhere = plugins.quantization.load(saved), portable.quantization.load(saved)
    for tensor in saved:
        tensor[...] = 0  # a layer keeps no reference to them
    assert_same(again(x), layer(x))
    assert reference.sqnr(layer(x), elsewhere(x)) > 110


@pytest.mark.parametrize("candidate", ["float32", *SCHEMES[1:]])
def test_a_tuned_layer_is_saved(portable, gaussian, candidate):
    x, options = gaussian(3, 64), {"candidates": [candidate], "min_sqnr": 0, "budget": 0}
    layer, _ = portable.autoquant.tune(gaussian(5, 64), x, gaussian(5), **options)
    saved = portable.autoquant.save(layer)
    assert SCHEMES[np.asarray(saved[0])[1]] == candidate.replace("float32", "unquantized")
    assert_same(portable.quantization.load(saved)(x), layer(x))


def setting(which, index, value):
    return lambda saved: saved[which].__setitem__(index, value)


DAMAGE = {
    "saved is empty": list.clear,
    "a saved layer starts with its format": list.reverse,
    "saved as 5 tensors, not 4": list.pop,
    "format version 2, but this plugin reads only version 1": setting(0, 0, 2),
    "the format [1, 7, 5, 21, 8, 1] describes no layer": setting(0, 1, 7),
    "the format [1, 3, 5, 21, 0, 1] describes no layer": setting(0, 4, 0),
    "codes has shape [5, 16], not [5, 12]": setting(0, 3, 25),
    "scale holds 0, which no quantizer gives": setting(2, 1, 0),
    "offset holds inf": setting(3, 1, np.inf),
    "scale must be float32, not float16": lambda saved: saved.__setitem__(2, saved[2].astype(np.float16)),
    "bias must have shape [5]": lambda saved: saved.__setitem__(4, saved[4][1:]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_refused(portable, message):
    saved = stored("int4_weight_only")
    DAMAGE[message](saved)
    with pytest.raises((ValueError, TypeError), match=re.escape(message)):
        portable.quantization.load(saved)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_format_crashes(portable, scheme):
    for field in range(6):
        for value in (-(2**31), -1, 6, 2**31 - 1):
            saved = stored(scheme)
            saved[0][field] = value
            with pytest.raises((ValueError, TypeError)):
                portable.quantization.load(saved)
