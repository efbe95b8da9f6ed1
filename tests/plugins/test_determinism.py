"""Results depend neither on the number of threads nor, where a formula fixes every bit, on the variant."""

import numpy as np
import pytest
from plugins.reference import assert_same


def sum_of(plugins, x):
    total = x.copy()
    plugins.kernel.foreach_add_scaled([total], [x], 0.3)
    return total


EXACT = {
    "encode": lambda p, x: p.float8.encode(x),
    "float8": lambda p, x: p.float8.dequantize(*p.float8.quantize(x, granularity="tensor")),
    "mx": lambda p, x: p.float8.mx_dequantize(*p.float8.mx_quantize(x, "e2m1"), "e2m1"),
    "int8": lambda p, x: p.quantization.dequantize(*p.quantization.quantize(x, symmetric=False)),
    "dynamic": lambda p, x: p.quantization.linear(x[:100], x),
    "foreach": sum_of,
}
SUMMED = {
    "sqnr": lambda p, x: np.array(p.quantization.sqnr(x, x[::-1])),
    "float": lambda p, x: p.kernel.scaled_mm(x[:100], x.T),
    "int4": lambda p, x: p.quantization.linear(x[:1], np.tile(x, (8, 1)), scheme="int4_weight_only"),
}


@pytest.mark.parametrize("name", [*EXACT, *SUMMED])
def test_threads_change_nothing(plugins, one_thread, gaussian, name):
    run, x = {**EXACT, **SUMMED}[name], gaussian(700, 608)
    assert_same(run(plugins, x), run(one_thread, x))


@pytest.mark.parametrize("name", EXACT)
def test_every_variant_equals_the_portable_one(plugins, portable, gaussian, name):
    x = gaussian(700, 608)
    assert_same(EXACT[name](plugins, x), EXACT[name](portable, x))


@pytest.mark.parametrize("name", SUMMED)
def test_sums_are_close_to_the_portable_ones(plugins, portable, gaussian, name):
    x = gaussian(700, 608)
    np.testing.assert_allclose(SUMMED[name](plugins, x), SUMMED[name](portable, x), rtol=1e-5, atol=1e-4)
