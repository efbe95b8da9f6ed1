import ml_dtypes
import numpy as np
import pytest
from plugins.reference import FLOAT8, assert_same, f32

from plugins import reference

formats = pytest.mark.parametrize("format", FLOAT8)


@formats
@pytest.mark.parametrize("saturate", [True, False])
def test_encode_at_and_beside_every_boundary(plugins, format, saturate):
    # Every code and every midpoint between two has nothing in its low 16 bits.
    high = np.arange(1 << 16, dtype=np.uint32) << 16
    x = np.concatenate([high, high + 1, high + 0xFFFF]).view(f32)
    assert_same(plugins.float8.encode(x, format, saturate=saturate), reference.encode(x, format, saturate))


@formats
def test_decode_every_code(plugins, format):
    codes = np.arange(256, dtype=np.uint8)
    expected = reference.decode(codes, format)
    assert_same(plugins.float8.decode(codes, format), expected)
    assert_same(
        np.concatenate([plugins.float8.decode(codes[i : i + 1], format) for i in range(256)]), expected
    )


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_16_bit_input(plugins, dtype):
    x = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    with np.errstate(invalid="ignore"):
        expected = reference.encode(x.astype(f32), "e5m2", saturate=False)
    assert_same(plugins.float8.encode(x, "e5m2", saturate=False), expected)


def test_every_short_length_stays_inside_out(plugins, gaussian):
    for length in range(70):
        x = gaussian(length) * 100
        codes, values = np.full(length + 2, 0xAA, np.uint8), np.full(length + 2, 7, f32)
        plugins.float8.decode(plugins.float8.encode(x, out=codes[1:-1]), out=values[1:-1])
        assert_same(codes[1:-1], reference.encode(x, "e4m3fn"))
        assert_same(values[1:-1], reference.decode(codes[1:-1], "e4m3fn"))
        assert (codes[0], codes[-1], values[0], values[-1]) == (0xAA, 0xAA, 7, 7)


@pytest.mark.parametrize("dtype", [f32, np.float16, ml_dtypes.bfloat16])
def test_any_strides_in_and_out(plugins, gaussian, dtype):
    x = gaussian(3, 37, 1301).astype(dtype)
    expected = reference.encode(x.astype(f32), "e4m3fn")
    for view, out in zip(reference.layouts(x), reference.layouts(np.zeros_like(expected)), strict=True):
        assert plugins.float8.encode(view, out=out) is out
        assert_same(out, expected)
        assert_same(plugins.float8.decode(out), reference.decode(expected, "e4m3fn"))
    repeated = np.broadcast_to(x[0, 0], (5, 1301))
    assert_same(plugins.float8.encode(repeated), np.tile(expected[0, 0], (5, 1)))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3)])
def test_zeros_and_nothing(plugins, shape):
    x = np.zeros(shape, f32)
    assert_same(plugins.float8.decode(plugins.float8.encode(x)), x)
    for granularity in ("tensor", "row"):
        codes, scale = plugins.float8.quantize(x, granularity=granularity)
        assert (scale == reference.TINY).all()
        assert_same(plugins.float8.dequantize(codes, scale), x)


@formats
@pytest.mark.parametrize("granularity", ["tensor", "row"])
@pytest.mark.parametrize("shape", [(200, 37), (2, 3, 4099), (2, 140001)])
def test_scaling(plugins, random, format, granularity, shape):
    x = reference.wide_ranging(random, *shape)
    blocks, scale_shape = reference.split(x, granularity)
    amax = np.abs(blocks).max(1).reshape(scale_shape)

    codes, scale = plugins.float8.quantize(x, format, granularity=granularity)
    assert_same(scale, np.maximum(amax / reference.largest(format), reference.TINY))
    assert_same(codes, reference.encode(x / scale, format))
    assert_same(plugins.float8.dequantize(codes, scale, format), reference.decode(codes, format) * scale)

    power_of_two = format.startswith("e5")
    codes, scale = plugins.float8.quantize(
        x, format, granularity=granularity, convention="training", power_of_two=power_of_two
    )
    assert_same(scale, reference.training_scale(amax, format, power_of_two))
    assert_same(scale, plugins.float8.amax_to_scale(amax, format, power_of_two=power_of_two))
    assert_same(codes, reference.encode(x * scale, format))
    restored = plugins.float8.dequantize(codes, scale, format, convention="training")
    assert_same(restored, reference.decode(codes, format) / scale)


def test_a_given_scale_saturates_and_keeps_nan(plugins):
    x = np.array([[1, 300, np.inf, np.nan], [-1, 0.5, -np.inf, 3]], f32)
    given = np.array([[2], [4]], f32)
    codes, scale = plugins.float8.quantize(x, convention="training", scale=given)
    assert_same(scale, given)
    assert_same(reference.decode(codes, "e4m3fn"), np.array([[2, 448, 448, np.nan], [-4, 2, -448, 12]], f32))


def test_amax_to_scale_at_the_edges(portable):
    amax = np.array([0, np.inf, np.nan, np.nextafter(f32(448 / 1024), f32(1))], f32)
    assert_same(portable.float8.amax_to_scale(amax), np.array([448e12, 0, np.nan, 1023.99994], f32))
    assert_same(
        portable.float8.amax_to_scale(amax, power_of_two=True), np.array([2.0**48, 0, np.nan, 512], f32)
    )


@pytest.mark.parametrize("format", ["e4m3fn", "e5m2", "e2m1"])
@pytest.mark.parametrize("rounding", ["floor", "rceil"])
def test_mx(plugins, random, format, rounding):
    x = reference.wide_ranging(random, 3, 500, 96)
    # Largest magnitudes at, and beside, where the scale steps up.
    steps = np.ldexp(reference.largest(format), np.arange(-135, 110))
    x[0, : len(steps), :] = 0
    x[0, : len(steps), 5::32] = np.stack(
        [np.nextafter(steps, f32(0)), steps, np.nextafter(steps, f32(np.inf))], 1
    )
    x[1, 0, 0] = np.finfo(f32).max
    codes, scale, values = reference.mx(x, format, rounding)
    actual_codes, actual_scale = plugins.float8.mx_quantize(x, format, rounding=rounding)
    assert_same(actual_scale, scale)
    assert_same(actual_codes, codes)
    assert_same(
        plugins.float8.mx_dequantize(np.asfortranarray(codes), np.asfortranarray(scale), format), values
    )


@pytest.mark.parametrize("format", ["e4m3fn", "e2m1"])
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_mx_marks_a_block_that_is_not_finite(plugins, format, bad):
    x = np.ones(96, f32)
    x[40] = bad
    codes, scale = plugins.float8.mx_quantize(x, format)
    assert scale[1] == 255
    assert_same(
        plugins.float8.mx_dequantize(codes, scale, format), np.repeat(np.array([1, np.nan, 1], f32), 32)
    )


@formats
@pytest.mark.parametrize("rows", [1, 2, 19])
def test_scaled_mm(plugins, gaussian, format, rows):
    a, scale_a = plugins.float8.quantize(gaussian(rows, 1031), "e4m3fn")
    b, scale_b = plugins.float8.quantize(gaussian(70, 1031), format)
    bias = gaussian(70)
    exact = reference.decode(a, "e4m3fn").astype(np.float64) @ reference.decode(b, format).T
    for right in (b.T, b.T.copy()):
        actual = plugins.float8.scaled_mm(a, right, scale_a, scale_b.T, format_b=format, bias=bias)
        assert reference.sqnr(exact * scale_a * scale_b.T + bias, actual) > 110


@formats
@pytest.mark.parametrize("rows", [1, 3])
def test_scaled_mm_reads_every_code(plugins, format, rows):
    codes = np.arange(256, dtype=np.uint8)[None]
    ones, scale = reference.encode(np.ones((rows, 1), f32), format), np.array(2, f32)
    actual = plugins.float8.scaled_mm(ones, codes, scale, scale, format)
    np.testing.assert_array_equal(actual, np.repeat(4 * reference.decode(codes, format), rows, 0))
