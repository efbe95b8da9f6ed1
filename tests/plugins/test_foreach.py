from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from plugins.reference import assert_same, f32

from plugins import reference

FLOATS = [f32, np.float64, np.float16, ml_dtypes.bfloat16]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


def round_once(exact, dtype):
    """The nearest value to a fraction, ties to even."""
    info = ml_dtypes.finfo(dtype)
    exponent = info.minexp
    while abs(exact) >= Fraction(2) ** (exponent + 1):
        exponent = max(exponent + 1, exact.numerator.bit_length() - exact.denominator.bit_length() - 2)
    last_place = Fraction(2) ** (exponent - info.nmant)
    return float(round(exact / last_place) * last_place)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_scalar_is_converted_first(plugins, gaussian, dtype):
    tensors = [np.array(gaussian(*shape), dtype) for shape in [(), (0,), (1,), (37,), (3, 5, 7), (140001,)]]
    tensors += reference.layouts(gaussian(70, 90).astype(dtype))
    expected = [np.array(x + dtype(0.1)) for x in tensors]
    assert plugins.kernel.foreach_add(tensors, 0.1) is None
    for x, wanted in zip(tensors, expected, strict=True):
        assert_same(x, wanted)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("value", [2.0**-24, 0.3, -1, 65504])
def test_every_16_bit_float(plugins, dtype, value):
    x = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    with np.errstate(all="ignore"):
        expected = x + dtype(value)
    plugins.kernel.foreach_add([x], value)
    assert_same(x, expected)


def test_a_scalar_is_rounded_once(portable):
    half, brain, single = np.zeros((), np.float16), np.zeros((), ml_dtypes.bfloat16), np.zeros((), f32)
    portable.kernel.foreach_add([half], 1 + 2.0**-11 + 2.0**-40)
    portable.kernel.foreach_add([brain], 1 + 2.0**-8 + 2.0**-40)
    portable.kernel.foreach_add([single], 2**60 + 2**36 + 1)
    assert (float(half), float(brain), float(single)) == (1 + 2.0**-10, 1 + 2.0**-7, 2**60 + 2**37)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap(plugins, dtype):
    limits = np.iinfo(dtype)
    x = np.full(131, limits.max, dtype)
    plugins.kernel.foreach_add([x], 2)
    assert (x == limits.min + 1).all()
    plugins.kernel.foreach_add_scaled([x], [np.full(131, 3, dtype)], -2)
    assert (x == limits.max - 4).all()


def test_mixed_types_a_repeated_tensor_and_an_addend_in_the_list(plugins):
    step, counter, stalled = np.array(2), np.zeros(3, np.int16), np.array(2**25, f32)
    plugins.kernel.foreach_add([step, counter, stalled, counter], step)
    assert (step, counter.tolist(), stalled) == (4, [4, 4, 4], 2**25)
    plugins.kernel.foreach_add([], 1.5)


@pytest.mark.parametrize("dtype", FLOATS)
def test_alpha_is_fused(plugins, random, dtype):
    x, y = random.standard_normal((2, 75)).astype(dtype)
    alpha = Fraction(float(dtype(0.3)))

    def fused(addends):
        sums = [alpha * Fraction(float(b)) + Fraction(float(a)) for a, b in zip(x, addends, strict=True)]
        return np.array([round_once(exact, dtype) for exact in sums]).astype(dtype)

    by_list, by_one = x.copy(), x.copy()
    plugins.kernel.foreach_add_scaled([by_list], [y], 0.3)
    plugins.kernel.foreach_add_scaled([by_one], np.array(y[0]), 0.3)
    assert_same(by_list, fused(y))
    assert_same(by_one, fused([y[0]] * 75))


def test_a_tiny_term_breaks_a_tie_in_bfloat16(portable):
    x = np.array([2.0**-100, -(2.0**-100)], ml_dtypes.bfloat16)
    portable.kernel.foreach_add_scaled([x], [np.full(2, 7, ml_dtypes.bfloat16)], 37)  # 259 lies between two
    assert x.astype(f32).tolist() == [260, 258]


def test_addends_count_as_they_were_when_the_call_began(plugins):
    a, b, line = np.full(40, 1, f32), np.full(40, 10, f32), np.arange(41, dtype=f32)
    plugins.kernel.foreach_add_scaled([a, b, line[1:]], [b, a, line[:-1]])
    assert (a == 11).all() and (b == 11).all()
    assert line.tolist() == [0, *range(1, 80, 2)]


def read_only():
    x = np.zeros(2, f32)
    x.flags.writeable = False
    return x


@pytest.mark.parametrize(
    ("last", "error", "message"),
    [
        (np.zeros(2, np.int32), TypeError, r"cannot add a float to tensors\[1\], which is int32"),
        (np.zeros(2, bool), TypeError, r"tensors\[1\] must hold integers or floats, not bool"),
        (np.lib.stride_tricks.as_strided(np.zeros(3), (2, 2), (8, 8)), ValueError, r"tensors\[1\] overlap"),
        (read_only(), (TypeError, ValueError), "read-only"),
    ],
)
def test_a_refusal_changes_nothing(portable, last, error, message):
    first = np.zeros(2, f32)
    with pytest.raises(error, match=message):
        portable.kernel.foreach_add([first, last], 1.0)
    with pytest.raises(error, match=message):
        portable.kernel.foreach_add_scaled([first, last], [first + 1, last], 1.0)
    assert not first.any()
