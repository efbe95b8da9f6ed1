import ml_dtypes
import numpy as np
import pytest
from plugins.reference import assert_same, f32

from plugins import reference

# Every height of tile; one and several blocks of rows, of columns and of depth; ragged in each direction.
SHAPES = [
    *[(m, 67, 70) for m in range(1, 8)],
    *[(1, 1, 1), (3, 2, 5), (2, 3, 64), (16, 128, 128), (1, 1093, 259), (13, 2051, 65), (97, 130, 300)],
    *[(3, 261, 1100), (33, 1030, 70)],
    *[(0, 5, 3), (3, 5, 0), (3, 0, 5), (100, 0, 5)],
]
shapes = pytest.mark.parametrize(("m", "k", "n"), SHAPES)


def int8(random, *shape):
    return random.integers(-128, 128, shape, dtype=np.int8)


@shapes
def test_int_mm_in_any_layout(plugins, random, m, k, n):
    a, b = int8(random, m, k), int8(random, k, n)
    expected = reference.int_product(a, b)
    assert_same(plugins.kernel.int_mm(a, b), expected)
    for left, right in zip(reference.layouts(a), reference.layouts(b), strict=True):
        assert_same(plugins.kernel.int_mm(left, right), expected)


def test_int_mm_of_repeated_and_reversed_lines(plugins, random):
    a, line = int8(random, 5, 128), int8(random, 128)
    square = int8(random, 128, 128)
    for b in (
        np.broadcast_to(line, (128, 128)),
        np.broadcast_to(line, (128, 128)).T,
        square[::-1],
        square[::-1].T,
    ):
        assert_same(plugins.kernel.int_mm(a, b), reference.int_product(a, b))


def test_int_mm_is_exact_at_the_limit(plugins):
    depth = 131071
    a = np.repeat(np.array([[-128], [127]], np.int8), depth, 1)
    assert plugins.kernel.int_mm(a, a.T).tolist() == [
        [16384 * depth, -16256 * depth],
        [-16256 * depth, 16129 * depth],
    ]


@pytest.mark.parametrize("spread", [0, 8, 20, 26, 40, 47, 60])
@pytest.mark.parametrize(("m", "k"), [(1, 30), (6, 384), (51, 1300)])
def test_int_mm_is_exact_on_small_codes_with_outliers(plugins, random, spread, m, k):
    """AVX2 sums these in 16 bits. Each row meets the columns that give it the largest sums."""
    a = np.clip(np.rint(random.standard_normal((m, k)) * spread), -128, 127).astype(np.int8)
    a[::3] = np.abs(np.maximum(a[::3], -127))
    for value, length in [(127, 1), (-128, 1), (127, 2), (-128, 4), (64, 6), (-64, 6), (32, 16), (-32, 16)]:
        for row, start in enumerate(random.integers(0, k - length, m)):
            a[row, start : start + length] = value
    aligned = np.where(a.T < 0, -128, 127).astype(np.int8)
    b = np.hstack([aligned, ~aligned, np.full((k, 2), [127, -128], np.int8), int8(random, k, 3)])
    assert_same(plugins.kernel.int_mm(a, b), reference.int_product(a, b))


@shapes
def test_dynamic_mm_quantizes_each_row(plugins, random, gaussian, m, k, n):
    if k == 0 or m == 0:
        assert_same(
            plugins.kernel.dynamic_mm(gaussian(m, k), plugins.kernel.pack(int8(random, k, n))),
            np.zeros((m, n), f32),
        )
        return
    a, b, scale_b, bias = gaussian(m, k) ** 3, int8(random, k, n), gaussian(n), gaussian(n)
    a[m // 2] *= f32(1e-9)
    codes, scale_a, _, _ = reference.affine(a, "int8", eps=f32(2**-23))
    expected = (reference.int_product(codes, b).astype(f32) * scale_a) * scale_b + bias
    packed = plugins.kernel.pack(b)
    for left in (a, np.asfortranarray(a)):
        assert_same(plugins.kernel.dynamic_mm(left, packed, scale_b, bias=bias), expected)
    a[0, -1], expected[0] = np.inf, np.nan
    assert_same(plugins.kernel.dynamic_mm(a, packed, scale_b, bias=bias), expected)


@shapes
def test_unpack_undoes_pack(plugins, random, gaussian, m, k, n):
    codes = int8(random, k, n)
    for b, format in [(codes, None), (codes.view(np.uint8), "e5m2"), (gaussian(k, n), None)]:
        [weights] = plugins.kernel.unpack(plugins.kernel.pack(b, format))
        assert_same(np.asarray(weights), b.T)


@shapes
def test_scaled_int_product_is_exact(plugins, random, gaussian, m, k, n):
    a, b = int8(random, m, k), int8(random, k, n)
    scale_a, scale_b, bias = gaussian(m, 1), gaussian(n), gaussian(n)
    sums = reference.int_product(a, b).astype(f32)
    assert_same(plugins.kernel.scaled_mm(a, b, scale_a), sums * scale_a)
    assert_same(plugins.kernel.scaled_mm(a, b, np.array(0.1, f32)), sums * f32(0.1))
    actual = plugins.kernel.scaled_mm(a, plugins.kernel.pack(b), scale_a[:, 0], scale_b, bias=bias)
    assert_same(actual, (sums * scale_a) * scale_b + bias)


@shapes
@pytest.mark.parametrize("dtype", [f32, np.float16, ml_dtypes.bfloat16, np.int8])
def test_float_product_of_small_integers_is_exact(plugins, random, m, k, n, dtype):
    a, b = random.integers(-8, 9, (m, k)).astype(np.float16), int8(random, k, n)
    expected = reference.int_product(a, b).astype(f32)
    b = b.astype(dtype)
    for right in (b, np.asfortranarray(b), b[::-1, ::-1].copy()[::-1, ::-1], plugins.kernel.pack(b)):
        assert_same(plugins.kernel.scaled_mm(a, right), expected)


def test_float_product_is_accurate(plugins, gaussian):
    a, b = gaussian(9, 4096), gaussian(4096, 33)
    assert reference.sqnr(a.astype(np.float64) @ b, plugins.kernel.scaled_mm(a, b)) > 120


def test_an_infinity_stays_in_its_row_and_column(plugins):
    a, b = np.ones((4, 5), f32), np.ones((5, 3), f32)
    a[1, 4] = b[4, 2] = np.inf
    expected = np.full((4, 3), 5, f32)
    expected[1] = expected[:, 2] = np.inf
    assert_same(plugins.kernel.scaled_mm(a, b), expected)
