import math
import shutil

import lazyplug
import numpy as np
import pytest
from plugins.reference import assert_same

from plugins import reference

# SQNR of a layer's output on Gaussian data with rows of 1024, in dB.
EXPECTED = {
    "int8_weight_only": 42.0,
    "int8_dynamic": 38.8,
    "int4_weight_only": 22.1,
    "float8_weight_only": 31.5,
}


@pytest.fixture
def weight(gaussian):
    return gaussian(128, 1024)


@pytest.fixture
def x(gaussian):
    return gaussian(16, 1024)


def trials(autoquant, layer):
    return {name: rest for name, *rest in zip(*autoquant.trials(layer), strict=True)}


def test_the_fastest_above_the_floor_is_chosen(plugins, weight, x):
    layer, table = plugins.autoquant.tune(weight, x, min_sqnr=35.0, budget=0.005)
    tried = trials(plugins.autoquant, layer)
    assert list(tried) == ["float32", *EXPECTED]
    assert {name: tried[name][0] for name in EXPECTED} == pytest.approx(EXPECTED, abs=0.6)
    assert tried["int4_weight_only"][2] == tried["float8_weight_only"][2] == "under the floor"

    timed = {name: seconds for name, (_, seconds, _) in tried.items() if seconds > 0}
    [chosen] = [name for name, (*_, verdict) in tried.items() if verdict == "chosen"]
    assert set(timed) == {"float32", "int8_weight_only", "int8_dynamic"}
    assert timed[chosen] == min(timed.values())
    assert reference.sqnr(x @ weight.T, layer(x)) > 35

    header, *rows = table.splitlines()
    assert header == "candidate           SQNR (dB)  time (ms)  verdict"
    assert rows[3].split(None, 3) == [
        "int4_weight_only",
        f"{tried['int4_weight_only'][0]:.1f}",
        "-",
        "under the floor",
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_layer_is_what_was_measured(portable, gaussian, weight, x, name):
    bias, samples = gaussian(128), [x[:1], x[1:].reshape(3, 5, 1024)]
    layer, _ = portable.autoquant.tune(
        weight, samples, bias, min_sqnr=-math.inf, candidates=[name], budget=0.0
    )
    expected = x.astype(np.float64) @ weight.T + bias
    weight[:] = bias[:] = np.nan
    [(sqnr, _, verdict)] = trials(portable.autoquant, layer).values()
    assert verdict == "chosen"
    assert sqnr == pytest.approx(reference.sqnr(expected, layer(x)), abs=0.01)
    out = np.empty((16, 128), np.float32)
    assert layer(x, out=out) is out


def test_with_no_survivor_the_layer_stays_unquantized(portable, weight, x):
    layer, _ = portable.autoquant.tune(weight, x, min_sqnr=60.0, candidates=["int8_dynamic"], budget=0.0)
    assert portable.autoquant.trials(layer)[3] == ["under the floor", "chosen"]
    assert reference.sqnr(x.astype(np.float64) @ weight.T, layer(x)) > 110


@pytest.mark.parametrize(("rows", "value"), [(2, 0), (0, 1), (2, np.nan)])
def test_a_nan_does_not_pass_the_floor(portable, weight, rows, value):
    x = np.full((rows, 1024), value, np.float32)
    layer, _ = portable.autoquant.tune(weight, x, min_sqnr=-math.inf, budget=0.0)
    tried = trials(portable.autoquant, layer)
    assert tried["float32"][2] == "chosen"
    assert all(tried[name][2].startswith("failed: ") for name in EXPECTED)
    assert "empty, all zero or not finite" in tried["int8_weight_only"][2]


def test_a_verdict_holds_for_one_layer_only(portable, weight, x):
    def verdict():
        layer, _ = portable.autoquant.tune(weight, x, candidates=["int8_weight_only"], budget=0.0)
        return portable.autoquant.trials(layer)[3][0]

    x[:, 0] = 0
    assert verdict() == "chosen"
    weight[:, 0] = 1000
    assert verdict() == "under the floor"


def test_a_candidate_that_fails_is_dropped_with_its_reason(portable, weight, x):
    layer, _ = portable.autoquant.tune(weight[:, :1000], x[:, :1000], budget=0.0)
    verdict = trials(portable.autoquant, layer)["int4_weight_only"][2]
    assert verdict.startswith("failed: ") and "the group size, 32, does not divide" in verdict


@pytest.mark.parametrize(
    ("candidate", "loaded"),
    [("float32", []), ("int8_dynamic", ["quantization"]), ("float8_weight_only", ["float8"])],
)
def test_only_what_the_candidates_need_is_loaded(weight, x, candidate, loaded):
    registry = lazyplug.Registry([lazyplug.plugin_dir()])
    registry.module("autoquant").tune(weight, x, candidates=[candidate], budget=0.0)
    assert registry.loaded() == ["autoquant", "kernel", *loaded]


@pytest.mark.parametrize(
    ("absent", "candidate"), [("float8", "float8_weight_only"), ("quantization", "int8_dynamic")]
)
def test_an_optional_plugin_may_be_absent(tmp_path, weight, x, absent, candidate):
    shutil.copytree(lazyplug.plugin_dir(), tmp_path / "plugins", ignore=shutil.ignore_patterns(f"*{absent}*"))
    registry = lazyplug.Registry([tmp_path / "plugins"])
    autoquant = registry.module("autoquant")
    layer, _ = autoquant.tune(weight, x, budget=0.0)
    assert trials(autoquant, layer)[candidate][2] == f"skipped: the {absent} plugin is absent"
    assert reference.sqnr(x @ weight.T, layer(x)) > 30
    assert absent not in registry.loaded()


def test_a_layer_outlives_its_module_and_registry_objects(weight, x):
    registry = lazyplug.Registry([lazyplug.plugin_dir()])
    expected = registry.module("quantization").linear(x, weight)
    layer, _ = registry.module("autoquant").tune(weight, x, candidates=["int8_dynamic"], budget=0.0)
    del registry
    assert_same(layer(x), expected)


def test_the_group_size_reaches_the_int4_candidate_alone(plugins, weight, x):
    layer, _ = plugins.autoquant.tune(weight, x, group_size=8, budget=0)
    tried = trials(plugins.autoquant, layer)
    restored = reference.affine(weight, "offset_uint4", granularity="group", group_size=8)[3]
    expected = EXPECTED | {"int4_weight_only": reference.sqnr(x @ weight.T, x @ restored.T)}
    assert {name: tried[name][0] for name in EXPECTED} == pytest.approx(expected, abs=0.6)
