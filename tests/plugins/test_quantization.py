import math

import ml_dtypes
import numpy as np
import pytest
from plugins.reference import RANGES, assert_same, f32

from plugins import reference

DTYPES = [*RANGES, "offset_uint4"]
# Blocks shorter than a vector, odd, ragged, longer than a piece, and shared between threads.
BLOCKS = [
    ((300, 2), "row", 32),
    ((1500, 6), "group", 3),
    ((100, 38), "row", 32),
    ((2, 150, 96), "group", 32),
    ((60, 102), "group", 17),
    ((7, 10002), "group", 5001),
    ((3, 140002), "row", 32),
    ((50, 3002), "tensor", 32),
    ((10,), "tensor", 32),
]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mapping", ["symmetric", "asymmetric"])
def test_round_trip(plugins, random, dtype, mapping):
    for shape, granularity, group_size in BLOCKS:
        x = reference.wide_ranging(random, *shape)
        *expected, values = reference.affine(x, dtype, mapping, granularity, group_size)
        blocks = {"granularity": granularity, "group_size": group_size}
        actual = plugins.quantization.quantize(x, dtype, symmetric=mapping == "symmetric", **blocks)
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
        assert_same(plugins.quantization.dequantize(*actual, dtype), values)


@pytest.mark.parametrize("dtype", ["int8", "narrow_int8", "int4"])
@pytest.mark.parametrize("mapping", ["symmetric", "no_clipping", "asymmetric"])
def test_choosing_and_quantizing_apart(plugins, random, dtype, mapping):
    x = reference.wide_ranging(random, 200, 70)
    codes, scale, zero, _ = reference.affine(x, dtype, mapping, eps=f32(1e-5))
    chosen = plugins.quantization.choose_params(x, dtype, mapping=mapping, eps=1e-5)
    assert_same(chosen[0], scale)
    assert_same(chosen[1], zero)
    out = np.zeros_like(codes, order="F")
    assert plugins.quantization.quantize_with(x, scale, zero.astype(np.int8), dtype, out=out) is out
    assert_same(out, codes)


def test_given_parameters_clamp_infinities_and_give_nan_the_zero_point(plugins):
    x = np.tile(np.array([np.inf, -np.inf, np.nan, 3e38, 0.25, 0.75, -1.25], f32), 5)
    codes = plugins.quantization.quantize_with(x, np.array(0.5, f32), np.array(3))
    assert codes.tolist() == [127, -128, 3, 127, 3, 5, 1] * 5


@pytest.mark.parametrize("dtype", [f32, np.float16, ml_dtypes.bfloat16])
def test_any_input_type_and_strides(plugins, gaussian, dtype):
    x = gaussian(3, 50, 96).astype(dtype)
    *expected, values = reference.affine(x.astype(f32), "uint4", "asymmetric", "group")
    for view in reference.layouts(x):
        actual = plugins.quantization.quantize(view, "uint4", symmetric=False, granularity="group")
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
    for views in zip(*map(reference.layouts, expected), strict=True):
        assert_same(plugins.quantization.dequantize(*views, "uint4"), values)


def test_every_finite_float16_widens_exactly(plugins):
    x = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    assert plugins.quantization.sqnr(np.append(x, -x), np.append(x, -x).astype(np.float64)) == math.inf


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("shape", "granularity", "scale_shape"),
    [
        ((0, 32), "row", (0, 1)),
        ((0, 64), "group", (0, 2)),
        ((0, 0), "tensor", (1, 1)),
        ((3, 0), "row", (3, 1)),
        ((3, 0), "group", (3, 0)),
        ((2, 64), "group", (2, 2)),
    ],
)
def test_zeros_and_nothing(portable, dtype, shape, granularity, scale_shape):
    x = np.zeros(shape, f32)
    codes, scale, zero = portable.quantization.quantize(x, dtype, symmetric=False, granularity=granularity)
    assert_same(scale, np.full(scale_shape, 1e-6 if dtype == "offset_uint4" else reference.TINY, f32))
    assert_same(portable.quantization.dequantize(codes, scale, zero, dtype), x)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("dtype", "symmetric"), [("int8", True), ("uint8", False), ("offset_uint4", False)])
def test_a_value_that_is_not_finite_is_found_anywhere(plugins, bad, dtype, symmetric):
    for columns in (2, 38, 140002):
        for column in {0, 1, columns // 2, columns - 1}:
            x = np.ones((3, columns), f32)
            x[1:, column] = bad
            with pytest.raises(ValueError, match="row 1 of x holds a NaN or an infinity"):
                plugins.quantization.quantize(x, dtype, symmetric=symmetric)


@pytest.mark.parametrize("dtype", ["int4", "uint4"])
@pytest.mark.parametrize("shape", [(2,), (3, 0), (5, 134), (3, 50002)])
def test_packing(plugins, random, dtype, shape):
    codes = random.integers(
        *RANGES[dtype], shape, dtype=np.int8 if dtype == "int4" else np.uint8, endpoint=True
    )
    assert_same(plugins.quantization.pack(np.asfortranarray(codes)), reference.pack(codes))
    assert_same(plugins.quantization.unpack(reference.pack(codes), dtype), codes)


def test_sqnr(plugins, gaussian):
    x = gaussian(301, 1001)
    noisy = x + gaussian(301, 1001) / 50
    expected = pytest.approx(reference.sqnr(x, noisy), abs=1e-9)
    assert plugins.quantization.sqnr(x, noisy) == expected
    assert plugins.quantization.sqnr(x.astype(np.float64), np.asfortranarray(noisy)) == expected
    assert plugins.quantization.sqnr(x * f32(2.0**120), noisy * f32(2.0**120)) == expected
    assert plugins.quantization.sqnr(x, x) == math.inf
    assert plugins.quantization.sqnr(0 * x, x) == -math.inf
    assert math.isnan(plugins.quantization.sqnr(0 * x, 0 * x))


@pytest.mark.parametrize("exponent", [-900, -530, 510, 1000])
def test_sqnr_of_float64_whose_squares_are_out_of_range(plugins, random, exponent):
    x = random.standard_normal(2500)
    noisy = x + random.standard_normal(2500) / 50
    actual = plugins.quantization.sqnr(np.ldexp(x, exponent), np.ldexp(noisy, exponent))
    assert actual == pytest.approx(reference.sqnr(x, noisy), abs=1e-9)


def test_only_the_dynamic_layer_limits_its_depth(portable):
    ones = np.ones((1, 131072), f32)
    assert portable.quantization.linear(ones, ones, scheme="int4_weight_only") == pytest.approx(131072)
    assert portable.quantization.linear(ones, ones, scheme="int8_weight_only") == pytest.approx(131072, 0.01)


@pytest.mark.parametrize("shape", [(1100,), (1, 1100), (2, 1100), (2, 5, 1100), (101, 1100)])
def test_dynamic_int8_linear_is_exact(plugins, gaussian, shape):
    x, weight, bias = gaussian(*shape), gaussian(70, 1100), gaussian(70)
    weight[3] *= 1e-9
    codes_x, scale_x, *_ = reference.affine(x, "int8", eps=f32(2.0**-23))
    codes_w, scale_w, *_ = reference.affine(weight, "int8", eps=f32(2.0**-23))
    expected = (reference.int_product(codes_x, codes_w.T).astype(f32) * scale_x) * scale_w[:, 0]
    assert_same(plugins.quantization.linear(x, weight), expected)
    assert_same(plugins.quantization.prepare(weight, bias)(x), expected + bias)


@pytest.mark.parametrize("rows", [1, 2, 3, 13])
@pytest.mark.parametrize("group_size", [None, 8, 24, 32, 2112])
def test_weight_only_linear(plugins, gaussian, rows, group_size):
    x, weight, bias = gaussian(rows, 2112), gaussian(70, 2112), gaussian(70)
    if group_size is None:
        layer = plugins.quantization.prepare(weight, bias, scheme="int8_weight_only")
        restored = reference.affine(weight, "int8", eps=f32(2.0**-23))[3]
    else:
        layer = plugins.quantization.prepare(weight, bias, scheme="int4_weight_only", group_size=group_size)
        restored = reference.affine(weight, "offset_uint4", granularity="group", group_size=group_size)[3]
    expected = x.astype(np.float64) @ restored.T + bias
    weight[:] = bias[:] = np.nan  # the layer has its own copies
    out = np.empty((rows, 70), f32)
    assert plugins.quantization.forward(layer, x, out=out) is out
    assert reference.sqnr(expected, out) > 110


@pytest.mark.parametrize("scheme", ["int8_dynamic", "int8_weight_only", "int4_weight_only"])
@pytest.mark.parametrize(("m", "n", "k"), [(0, 5, 32), (2, 0, 32), (2, 5, 0), (4, 5, 0), (1, 1, 32)])
def test_linear_of_zeros_and_nothing(plugins, gaussian, scheme, m, n, k):
    bias = gaussian(n)
    actual = plugins.quantization.linear(np.zeros((m, k), f32), np.zeros((n, k), f32), bias, scheme=scheme)
    assert_same(actual, np.tile(bias, (m, 1)))
