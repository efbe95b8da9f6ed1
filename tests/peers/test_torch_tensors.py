import gc
import subprocess
import sys

import lazyplug
import numpy as np
import pytest
import torch

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 float16 bfloat16 float32 float64 complex64"
BASE = torch.arange(24.0).reshape(4, 6)
VIEWS = [BASE, BASE.T, BASE[1:, ::2], BASE[0].expand(3, 6), BASE[:0], BASE[1, 2], torch.empty(0)]


@pytest.fixture(scope="module")
def probe(build_dir):
    return lazyplug.Registry([build_dir / "tests/core/python/plugins"]).module("probe")


def view_of_a_freed_storage():
    view = torch.ones(4)[1:]
    view.untyped_storage().resize_(0)
    return view


class BeforeTheExchangeApi(torch.Tensor):
    __dlpack_c_exchange_api__ = None


@pytest.mark.parametrize("kind", [torch.Tensor, BeforeTheExchangeApi])
@pytest.mark.parametrize("view", VIEWS)
def test_a_view_arrives_without_a_copy(probe, view, kind):
    address, dtype, shape, strides, read_only = probe.layout(view.as_subclass(kind))
    assert (dtype, shape, read_only) == ("float32", list(view.shape), False)
    if view.numel():
        assert (address, strides) == (view.data_ptr(), list(view.stride()))
    result = probe.copy(view.as_subclass(kind))
    assert type(result) is torch.Tensor and torch.equal(result, view)


@pytest.mark.parametrize("name", DTYPES.split())
def test_every_dtype_comes_back_as_itself(probe, name):
    x = torch.arange(6).to(getattr(torch, name))[::2]
    result = probe.copy(x)
    assert probe.layout(x)[1] == name and result.dtype == x.dtype and result.tolist() == x.tolist()


def test_results_follow_the_first_tensor(probe):
    out = torch.empty(4, 6)
    assert probe.copy(BASE.numpy(), out=out) is out and torch.equal(out, BASE)
    assert type(probe.copy(BASE.numpy())) is np.ndarray
    assert torch.from_dlpack(probe.iota(3)).tolist() == [0, 1, 2]
    assert type(probe.constant(BASE)) is lazyplug.Tensor  # read-only, which PyTorch cannot promise
    assert probe.scale(torch.tensor(1.5)) == 3.0 and probe.add(torch.tensor(1)) == 11


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (lambda: torch.ones(2, requires_grad=True), ValueError, r"requires_grad=True.*x\.detach\(\)"),
        (lambda: torch.ones(2, dtype=torch.complex64).conj().imag, ValueError, "negative bit"),
        (lambda: torch.ones(2, dtype=torch.complex64).conj(), ValueError, "conjugate bit"),
        (lambda: torch.ones(2, device="meta"), ValueError, "dense tensor"),
        (lambda: torch.ones(2).to_sparse(), ValueError, "dense tensor"),
        (lambda: torch.ones(2).to_mkldnn(), ValueError, "dense tensor"),
        (lambda: torch._efficientzerotensor(2)[1:], ValueError, "no memory behind it"),
        (view_of_a_freed_storage, ValueError, "no memory behind it"),
        (lambda: torch._efficientzerotensor(2), ValueError, "dense tensor"),
        (
            lambda: torch.nested.nested_tensor([BASE, BASE[1:]], layout=torch.jagged),
            ValueError,
            "dense tensor",
        ),
        (lambda: torch._subclasses.FakeTensorMode().from_tensor(BASE), ValueError, "dense tensor"),
        (lambda: torch.ones(2).to(torch.float8_e4m3fn), TypeError, r"float8_e4m3fn.*view\(torch\.uint8\)"),
        (lambda: torch.ones(2, dtype=torch.float64), TypeError, "float64"),
    ],
)
def test_a_tensor_that_would_be_misread_is_refused(probe, make, kind, message):
    with pytest.raises(kind, match=message):
        probe.first_float(make())


def test_a_parameter_is_taken_where_no_gradient_is_expected(probe):
    weight = torch.nn.Parameter(torch.ones(2))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert probe.layout(weight)[0] == weight.data_ptr()
            assert probe.copy(torch.zeros(2), out=weight) is weight


def test_autograd_refuses_a_gradient_from_values_that_a_plugin_overwrote(probe):
    weight, x = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * x).sum()
    probe.copy(x)
    loss.backward(retain_graph=True)
    probe.copy(torch.zeros(2), out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_result_outlives_its_registry(build_dir):
    with lazyplug.Registry([build_dir / "tests/core/python/plugins"]) as registry:
        result = registry.module("probe").copy(BASE)[1]
    del registry
    gc.collect()
    assert torch.equal(result, BASE[1])


def test_calls_leak_nothing(probe):
    def usage(calls):
        for _ in range(calls):
            probe.copy(BASE)
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[1]), sys.getrefcount(BASE), BASE._use_count()

    before, after = usage(1000), usage(200_000)
    assert after[0] - before[0] < 500 and after[1:] == before[1:]


@pytest.mark.parametrize("order", [1, -1])
def test_either_may_be_imported_first(order):
    steps = [
        "import torch",
        "from lazyplug.plugins.float8 import encode; encode(memoryview(bytes(4)).cast('f'))",
    ]
    check = "x = torch.randn(99); assert torch.equal(encode(x), x.to(torch.float8_e4m3fn).view(torch.uint8))"
    subprocess.run([sys.executable, "-c", "\n".join([*steps[::order], check])], check=True, timeout=300)
