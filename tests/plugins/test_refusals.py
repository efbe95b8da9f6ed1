"""Each wrong argument gets an error that says what is wrong."""

import re

import numpy as np
import pytest

X = np.ones((4, 64), np.float32)
INT8 = X.astype(np.int8)
BYTES = X.astype(np.uint8)
SCALE = np.ones((4, 1), np.float32)
ZERO = np.zeros((4, 1), np.int32)
ONE = np.ones((), np.float32)
SQUARE = np.ones((4, 4), np.float32)
DEEP = np.ones((1, 131072), np.int8)
REPEATING = np.lib.stride_tricks.as_strided(np.zeros(64, np.uint8), (4, 64), (0, 1))


def holding(*values):
    x = X.copy()
    x[2, 40 : 40 + len(values)] = values
    return x


def call(name, *args, **keywords):
    plugin, function = name.split(".")
    return lambda plugins: getattr(getattr(plugins, plugin), function)(*args, **keywords)


WRONG_VALUES = {
    "depth must end in the last group": call("kernel.pack_offset_uint4", BYTES, SCALE, SCALE, depth=129),
    "format must be 'e4m3fn', 'e5m2', 'e4m3fnuz' or 'e5m2fnuz', not 'e4m3'": call("float8.encode", X, "e4m3"),
    "out must have shape [4, 64], not [64, 4]": call("float8.encode", X, out=BYTES.T),
    "out overlaps x in memory": call("float8.encode", X, out=X.view(np.uint8)[:, :64]),
    "out overlaps codes in memory": call("float8.decode", X.view(np.uint8)[::-1, -64:], out=X),
    "the elements of out overlap each other": call("float8.encode", X, out=REPEATING),
    "row 2 of x holds a NaN or an infinity": call("float8.quantize", holding(np.inf)),
    "it needs convention='training'": call("float8.quantize", X, power_of_two=True),
    "scale must be positive and finite, but holds 0": call("float8.quantize", X, scale=0 * ONE),
    "a scale of shape [1, 4] does not fit values of shape [4, 64]": call("float8.dequantize", BYTES, SCALE.T),
    "cannot be negative, but holds -1": call("float8.amax_to_scale", -SCALE),
    "a multiple of 32, but the values have shape [4, 48]": call("float8.mx_quantize", X[:, :48]),
    "scale must have shape [4, 4] for e2m1 codes": call("float8.mx_dequantize", BYTES, BYTES[:, :2], "e2m1"),
    "format_b must be": call("float8.scaled_mm", BYTES, BYTES.T, ONE, ONE, format_b="e2m1"),
    "the group size, 48, does not divide": call(
        "quantization.quantize", X, granularity="group", group_size=48
    ),
    "group_size=16 would be ignored with granularity='row'; pass granularity='group' too": call(
        "quantization.quantize", X, "int4", group_size=16
    ),
    "group_size must be positive, not 0": call("quantization.quantize", X, granularity="group", group_size=0),
    "granularity must be 'tensor', 'row' or 'group'": call("quantization.quantize", X, granularity="rows"),
    "the last axis must be even, but the shape is [4, 3]": call("quantization.quantize", X[:, :3], "int4"),
    "group 1 of row 2 of x holds a NaN": call("quantization.quantize", holding(np.nan), granularity="group"),
    "row 2 of x spans a range too wide": call("quantization.quantize", holding(3e38, -3e38), symmetric=False),
    "'no_clipping' needs a signed dtype": call(
        "quantization.choose_params", X, "uint8", mapping="no_clipping"
    ),
    "eps must be a finite float32 of at least 2^-126": call("quantization.choose_params", X, eps=0.0),
    "at least 2^-126, but holds nan": call("quantization.quantize_with", X, SCALE * np.nan, ZERO),
    "zero_point holds 128": call("quantization.dequantize", BYTES, SCALE, ZERO + 128, "uint4"),
    "zero_point must have the shape of scale": call("quantization.dequantize", INT8, SCALE, ZERO[:2]),
    "run from -8 to 7, but element 168 is 8": call("quantization.pack", holding(8).astype(np.int8)),
    "4-bit codes need an axis": call("quantization.unpack", np.array(1, np.uint8)),
    "must have one shape, not [4, 64] and [64, 4]": call("quantization.sqnr", X, X.T),
    "weight must have two axes": call("quantization.prepare", X[0]),
    "bias must have shape [4]": call("quantization.prepare", X, X[0]),
    "row 2 of weight holds a NaN": call("quantization.prepare", holding(np.nan)),
    "group_size=64 would be ignored with scheme='int8_dynamic'": call(
        "quantization.linear", X, X, group_size=64
    ),
    "multiple of 8, not 4": call("quantization.prepare", X, scheme="int4_weight_only", group_size=4),
    "multiple of 8, not 21": call("quantization.prepare", X[:, 1:], scheme="int4_weight_only", group_size=21),
    "multiple of 8, not 2": call("kernel.pack_offset_uint4", BYTES[:, :1], SCALE, SCALE),
    "prepare: K is 131072": call("quantization.prepare", DEEP.astype(np.float32)),
    "the last axis of x must be 64": call("quantization.linear", X.T, X),
    "out overlaps x": lambda p: p.quantization.prepare(SQUARE)(SQUARE, out=SQUARE),
    "cannot multiply a of shape [4, 64] by b of shape [4, 64]": call("kernel.int_mm", INT8, INT8),
    "a must have two axes": call("kernel.int_mm", INT8[0], INT8.T),
    "K is 131072": call("kernel.int_mm", DEEP, DEEP.T),
    "only up to K = 131071": call("quantization.linear", DEEP.astype(np.float32), DEEP.astype(np.float32)),
    "scale_b must have one element, or shape [4] or [1, 4]": call("kernel.scaled_mm", X, X.T, None, SCALE),
    "out overlaps b": call("kernel.scaled_mm", X[:, :4], SQUARE, out=SQUARE),
    "a packed b knows its format": lambda p: p.kernel.scaled_mm(X, p.kernel.pack(X.T), format="e5m2"),
    "must both have shape [4, groups]": call("kernel.pack_offset_uint4", BYTES, SCALE, SCALE.T),
    "value must have one element": call("kernel.foreach_add", [X], SCALE),
    "tensors has 1 items and addends 2": call("kernel.foreach_add_scaled", [X], [X, X]),
    "addends[0] must have shape [4, 64]": call("kernel.foreach_add_scaled", [X], [SCALE]),
    "a candidate must be 'float32', ": call("autoquant.tune", X, X, candidates=["int2"]),
    "candidates is empty": call("autoquant.tune", X, X, candidates=[]),
    "samples is empty": call("autoquant.tune", X, []),
    "the last axis of a sample must be 64": call("autoquant.tune", X, [X, X.T]),
    "min_sqnr must be a number": call("autoquant.tune", X, X, min_sqnr=np.nan),
    "budget must be at least 0": call("autoquant.tune", X, X, budget=-1.0),
}

WRONG_TYPES = {
    "b must have been packed from int8": lambda p: p.kernel.dynamic_mm(X, p.kernel.pack(X.T)),
    "x must be float64, float32, float16 or bfloat16, not int8": call("quantization.quantize", INT8),
    "codes must be uint8, not float32": call("float8.decode", X),
    "out must be uint8, not int8": call("float8.encode", X, out=INT8),
    "stored as int8, but these are uint8": call("quantization.dequantize", BYTES, SCALE, ZERO),
    "only offset_uint4 has a float one": call("quantization.dequantize", BYTES, SCALE, SCALE, "uint4"),
    "offset is int32, but offset_uint4 has float": call("kernel.pack_offset_uint4", BYTES, SCALE, ZERO),
    "were quantized to another dtype": call("quantization.dequantize", BYTES, SCALE, ZERO, "offset_uint4"),
    "mx_quantize go to mx_dequantize": call("float8.dequantize", BYTES, BYTES[:, :2]),
    "actual must hold floats, not int8; if these are codes": call("quantization.sqnr", X, INT8),
    "b must be int8, not uint8": call("kernel.int_mm", INT8, BYTES.T),
    "a is int8, so b must be int8 too": call("kernel.scaled_mm", INT8, X.T),
    "or uint8 with a float8 format, not uint8": call("kernel.scaled_mm", X, BYTES.T),
    "addends[0] must be float32": call("kernel.foreach_add_scaled", [X], [INT8]),
    "handle of type 'quantization.Layer'": lambda p: p.quantization.forward(p.kernel.pack(X), X),
}


@pytest.mark.parametrize("message", WRONG_VALUES)
def test_wrong_value(portable, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        WRONG_VALUES[message](portable)


@pytest.mark.parametrize("message", WRONG_TYPES)
def test_wrong_type(portable, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        WRONG_TYPES[message](portable)


def test_codes_are_not_to_be_converted_to_floats(portable):
    with pytest.raises(TypeError, match=r"scale_a must be float64, float32, float16 or bfloat16, not uint8$"):
        portable.float8.scaled_mm(BYTES, BYTES.T, BYTES[:, :1], ONE)
