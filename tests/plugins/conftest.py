"""The bundled plugins, once for each variant that this CPU can run."""

import platform
from pathlib import Path
from types import SimpleNamespace

import lazyplug
import numpy as np
import pytest

NAMES = ["autoquant", "float8", "kernel", "quantization"]

# Each variant, with the CPU flag that it needs and those to hide so that it is the best one left.
if platform.machine() == "aarch64":
    VARIANTS = {"portable": ("asimd", "asimddp"), "dotprod": ("asimddp", "")}
else:
    VARIANTS = {
        "portable": ("sse2", "avx2"),
        "avx2": ("avx2", "avx512f"),
        "avx512": ("avx512_vnni", "amx_int8"),
        "amx": ("amx_int8", ""),
    }


def open_variant(variant, threads):
    needed, hidden = VARIANTS[variant]
    if needed not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this CPU has no {needed}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAZYPLUG_CPU_DISABLE", hidden)
        registry = lazyplug.Registry(
            [lazyplug.plugin_dir()], threads=threads, config={"kernel": {"amx": True}}
        )
        registry.preload(NAMES)
    [library] = [Path(load.library).name for load in registry.loads() if load.plugin == "kernel"]
    assert library == ("libkernel.so" if variant == "portable" else f"libkernel.{variant}.so")
    return SimpleNamespace(variant=variant, **{name: registry.module(name) for name in NAMES})


@pytest.fixture(scope="session", params=VARIANTS)
def plugins(request):
    return open_variant(request.param, threads=3)


@pytest.fixture(scope="session")
def one_thread(plugins):
    return open_variant(plugins.variant, threads=1)


@pytest.fixture(scope="session")
def portable():
    """For what is the same in every variant, and to compare the others with."""
    return open_variant("portable", threads=1)


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def gaussian(random):
    return lambda *shape: random.standard_normal(shape, dtype=np.float32)
