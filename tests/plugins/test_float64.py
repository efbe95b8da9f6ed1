"""float64 is rounded once. ml_dtypes goes through float32, so the oracle here searches a format's values."""

import numpy as np
import pytest
from plugins.reference import assert_same, f32

from plugins import reference


def nearest(x, format):
    """The saturated value nearest to each x, with ties going to the even code."""
    values = reference.decode(np.arange(8 if format == "e2m1" else 128, dtype=np.uint8), format)
    values = values[np.isfinite(values)].astype(np.float64)
    middles = (values[1:] + values[:-1]) / 2
    low, high = (np.searchsorted(middles, np.abs(x), side) for side in ("left", "right"))
    return np.copysign(values[np.where(low % 2 == 0, low, high)], x)


def around(ties):
    """The ties, and the nearest float64 on each side, which float32 would turn into ties."""
    x = np.concatenate([np.nextafter(ties, -np.inf), ties, np.nextafter(ties, np.inf)])
    return np.concatenate([x, -x])


def ties_of(format):
    values = np.unique(np.abs(nearest(np.geomspace(1e-7, 1e5, 4000), format)))
    return around((values[1:] + values[:-1]) / 2)


@pytest.mark.parametrize("format", reference.FLOAT8)
def test_encode(plugins, format):
    x = np.concatenate([ties_of(format), [0, 5e-324, 1e-60, 1e300, -np.inf]])
    for layout in (x, *reference.layouts(x)):
        np.testing.assert_array_equal(
            reference.decode(plugins.float8.encode(layout, format), format), nearest(x, format)
        )
    special = np.array([np.nan, -np.nan, np.inf, 1e300, -0.0] * 4)
    with np.errstate(over="ignore"):
        assert_same(
            plugins.float8.encode(special, format, saturate=False),
            reference.encode(special.astype(f32), format, False),
        )


def test_the_known_case(plugins):
    assert plugins.float8.decode(plugins.float8.encode(np.array([-431.99999999999994]))).tolist() == [-416]


@pytest.mark.parametrize("convention", ["inference", "training"])
def test_scaled_float8(plugins, random, convention):
    x = np.vstack([np.append(ties_of("e4m3fn"), 448) * 4, random.standard_normal(len(ties_of("e4m3fn")) + 1)])
    codes, scale = plugins.float8.quantize(x, convention=convention)
    amax = np.abs(x).max(1, keepdims=True)
    assert_same(scale, (amax / 448 if convention == "inference" else 448 / amax).astype(f32))
    scaled = x / scale if convention == "inference" else x * scale
    np.testing.assert_array_equal(reference.decode(codes, "e4m3fn"), nearest(scaled, "e4m3fn"))
    assert_same(plugins.float8.amax_to_scale(np.abs(x[1])), (448 / np.abs(x[1])).astype(f32))


@pytest.mark.parametrize("format", ["e4m3fn", "e2m1"])
def test_mx(plugins, random, format):
    top = float(reference.largest(format))
    x = random.choice(ties_of(format), (5, 32))
    x[:, 0] = [top, np.nextafter(top, np.inf), np.nextafter(2 ** np.ceil(np.log2(top)), 0), 1e39, top]
    x[4] = 0
    for rounding, scales in [("floor", [127, 127, 127, 255, 0]), ("rceil", [127, 128, 128, 255, 0])]:
        codes, scale = plugins.float8.mx_quantize(x, format, rounding=rounding)
        assert scale[:, 0].tolist() == scales
        step = 2.0 ** (scale[:3].astype(int) - 127)
        values = plugins.float8.mx_dequantize(codes, scale, format)[:3]
        np.testing.assert_array_equal(values, nearest(x[:3] / step, format) * step)


def test_integers_at_their_ties(plugins):
    scale, zero = np.array([0.1], f32), np.array([3], np.int32)
    x = around((np.arange(130) + 0.5) * float(scale[0]))
    below, above = np.arange(130), np.arange(130) + 1
    steps = np.concatenate([below, np.where(below % 2 == 0, below, above), above])
    expected = np.clip(np.concatenate([steps, -steps]) + 3, -128, 127).astype(np.int8)
    assert_same(plugins.quantization.quantize_with(x, scale, zero), expected)


@pytest.mark.parametrize("dtype", [*reference.RANGES, "offset_uint4"])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("granularity", ["tensor", "row", "group"])
def test_affine(plugins, random, dtype, symmetric, granularity):
    x = random.standard_normal((70, 96)) + 0.5
    blocks, shape = reference.split(x, granularity)
    low, high = blocks.min(1, keepdims=True), blocks.max(1, keepdims=True)
    if dtype == "offset_uint4":
        scale = ((high - low) / 15).astype(f32).astype(np.float64)
        zero = (low + 8 * scale).astype(f32)
        codes = np.clip(np.rint((blocks - (zero - 8 * scale)) / scale), 0, 15)
    else:
        (qmin, qmax), low, high = reference.RANGES[dtype], np.minimum(low, 0), np.maximum(high, 0)
        scale = ((2 * np.maximum(-low, high) if symmetric else high - low) / (qmax - qmin)).astype(f32)
        zero = np.full_like(low, int((qmax + qmin + 1) / 2)) if symmetric else qmin - np.rint(low / scale)
        codes, zero = np.clip(np.rint(blocks / scale) + zero, qmin, qmax), zero.astype(np.int32)
    codes = codes.reshape(x.shape).astype(np.int16).astype(np.uint8)
    for layout in (x, np.asfortranarray(x)):
        got = plugins.quantization.quantize(layout, dtype, symmetric=symmetric, granularity=granularity)
        assert_same(got[0].view(np.uint8), reference.pack(codes) if dtype.endswith("4") else codes)
        assert_same(got[1], scale.astype(f32).reshape(shape))
        assert_same(got[2], zero.reshape(shape))


@pytest.mark.parametrize(
    ("value", "fault"), [(np.nan, "a NaN"), (-np.inf, "a NaN"), (1e39, "a number too large")]
)
@pytest.mark.parametrize("column", [1, 36])
def test_a_row_without_a_scale_is_named(plugins, value, fault, column):
    x = np.ones((3, 37))
    x[2, column] = value
    for quantize in (plugins.quantization.quantize, plugins.float8.quantize):
        with pytest.raises(ValueError, match=f"row 2 of x holds {fault}"):
            quantize(x)


@pytest.mark.parametrize("scheme", ["int8_dynamic", "int8_weight_only", "int4_weight_only"])
def test_a_layer_takes_numpys_default(plugins, random, scheme):
    x, weight, bias = (random.standard_normal(shape) for shape in [(3, 64), (20, 64), 20])
    y = plugins.quantization.linear(x, weight, bias, scheme=scheme)
    assert y.dtype == f32 and reference.sqnr(x @ weight.T + bias, y) > (18 if "int4" in scheme else 35)
