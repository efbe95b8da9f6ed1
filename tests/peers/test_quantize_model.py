"""lazyplug.torch.quantize_. The expected values come from the documented formulas, written in PyTorch."""

import copy
import gc
import os
import subprocess
import sys
import warnings
import weakref

import pytest

torch = pytest.importorskip("torch")
nn = torch.nn

from lazyplug.torch import QuantizedLinear, _weights, quantize_, report  # noqa: E402

WEIGHT_ONLY = ["int8_weight_only", "int4_weight_only", "float8_weight_only"]
SCHEMES = ["int8_dynamic", *WEIGHT_ONLY]
each_scheme = pytest.mark.parametrize("scheme", SCHEMES)


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def int8_rows(x):
    scale = (x.abs().amax(-1, keepdim=True) / 127.5).clamp(min=2**-23)
    return (x * (1 / scale)).round().clamp(-128, 127), scale


def dequantized(weight, scheme):
    weight = weight.detach().float()
    if scheme == "float8_weight_only":
        scale = weight.abs().amax(1, keepdim=True) / 448
        return (weight / scale).clamp(-448, 448).to(torch.float8_e4m3fn).float() * scale
    if scheme != "int4_weight_only":
        return torch.mul(*int8_rows(weight))
    groups = []
    for group in weight.split(32, dim=1):
        low, high = group.aminmax(dim=1, keepdim=True)
        scale = ((high - low) / 15).clamp(min=1e-6)
        offset = low + 8 * scale
        groups.append((((group - (offset - 8 * scale)) / scale).round().clamp(0, 15) - 8) * scale + offset)
    return torch.cat(groups, dim=1)


def expected(layer, x, scheme):
    bias = 0 if layer.bias is None else layer.bias.detach().float()
    if scheme != "int8_dynamic":
        return (x.double() @ dequantized(layer.weight, scheme).double().T + bias).to(x.dtype)
    (a, scale_a), (w, scale_w) = int8_rows(x.float()), int8_rows(layer.weight.detach().float())
    return ((a.double() @ w.double().T).float() * scale_a * scale_w[:, 0] + bias).to(x.dtype)


def cosine(a, b):
    return torch.cosine_similarity(a.flatten().float(), b.flatten().float(), dim=0).item()


def mlp():
    return nn.Sequential(nn.Linear(50, 70), nn.ReLU(), nn.Linear(70, 9, bias=False))


def python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@each_scheme
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("features", "rows", "bias"), [(1, 1, True), (33, 70, False), (384, 130, True)])
def test_a_layer_follows_its_formula(scheme, dtype, features, rows, bias):
    original = nn.Linear(features, rows, bias=bias, dtype=dtype)
    layer = copy.deepcopy(original)
    assert quantize_(layer, scheme) is layer
    assert (type(layer), layer.scheme) == (QuantizedLinear, scheme)
    assert torch.equal(layer.weight, dequantized(original.weight, scheme).to(dtype))
    inputs = [torch.randn(*leading, features, dtype=dtype) for leading in [(), (2,), (0,), (2, 3, 37)]]
    inputs += [torch.randn(features, 5, dtype=dtype).T, torch.randn(4, 2 * features, dtype=dtype)[:, ::2]]
    exact = {"rtol": 0, "atol": 0} if scheme == "int8_dynamic" else {}
    for x in inputs:
        torch.testing.assert_close(layer(x), expected(original, x, scheme), **exact)


@each_scheme
def test_the_output_has_the_type_of_the_input(scheme):
    layer = quantize_(nn.Linear(40, 8).double(), scheme)
    x = torch.randn(3, 40)
    for dtype in (torch.float64, torch.bfloat16, torch.float16):
        assert layer(x.to(dtype)).dtype == dtype
        assert cosine(layer(x.to(dtype)), layer(x)) > 0.999
    codes = layer.state_dict()["codes"]
    assert layer.bfloat16().weight.dtype == layer.bias.dtype == torch.bfloat16
    assert layer.state_dict()["scale"].dtype == torch.float32
    assert torch.equal(layer.state_dict()["codes"], codes)


@each_scheme
def test_a_nan_spoils_only_its_row(scheme):
    layer, x = quantize_(nn.Linear(40, 8), scheme), torch.randn(3, 40)
    clean = layer(x)
    x[1, 7] = torch.nan
    assert layer(x)[1].isnan().all()
    assert torch.equal(layer(x)[::2], clean[::2])


@pytest.mark.parametrize("x", [torch.ones(2, 39), torch.ones(()), torch.ones(2, 40, dtype=torch.int8)])
def test_wrong_input(x):
    with pytest.raises(RuntimeError, match=r"takes floats of shape \[..., 40\] on cpu, not"):
        quantize_(nn.Linear(40, 8))(x)


@each_scheme
def test_the_float_weights_are_freed(scheme):
    model = mlp()
    memory = weakref.ref(model[0].weight.untyped_storage())
    quantize_(model, scheme)
    gc.collect()
    assert memory() is None
    assert [name for name, _ in model.named_parameters()] == ["0.bias"]


@pytest.mark.parametrize("mapped", [False, True])
def test_resident_memory_falls(mapped, tmp_path):
    code = f"""
import os, torch
from lazyplug.torch import quantize_
def megabytes():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
quantize_(torch.nn.Linear(1024, 1024))
torch.ones(2**22)  # After freeing this, glibc takes smaller blocks from its heap.
model = torch.nn.Sequential(*[torch.nn.Linear(1024, 1024) for _ in range(24)])
if {mapped}:
    file = {str(tmp_path / "model")!r}
    torch.save(model.state_dict(), file)
    floats = model.state_dict()
    model.load_state_dict(torch.load(file, mmap=True), assign=True)
with torch.no_grad():
    model(torch.ones(1024))
before = megabytes()
quantize_(model)
print(before - megabytes())"""
    assert float(python(code)) > 55  # 96 MB of floats become 24 MB of codes


def test_float_weights_that_someone_holds_keep_their_values(tmp_path):
    model = nn.Sequential(*[nn.Linear(256, 256) for _ in range(3)])
    torch.save(model[:2].state_dict(), tmp_path / "model")
    model[:2].load_state_dict(torch.load(tmp_path / "model", mmap=True), assign=True)
    held = [layer.weight.detach() for layer in model]  # mapped, mapped and changed, and on the heap
    held[1][100, 7] = 5
    wanted = [each.clone() for each in held]
    quantize_(model)
    assert all(map(torch.equal, held, wanted))


@each_scheme
@pytest.mark.parametrize("fast", [torch.bfloat16, torch.float16])
def test_autocast_gives_the_type_that_a_float_layer_gives(scheme, fast):
    for dtype in (torch.float32, torch.bfloat16, torch.float64):
        original, x = nn.Linear(40, 8, dtype=dtype), torch.randn(3, 40, dtype=dtype)
        layer = quantize_(copy.deepcopy(original), scheme)
        torch.compiler.reset()
        compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
        with torch.autocast("cpu", fast):
            wanted = original(x)
            for got in (layer(x), compiled(x), nn.functional.linear(x, layer.weight, layer.bias)):
                assert got.dtype == wanted.dtype and cosine(got, wanted) > 0.99


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_views_of_the_weight_are_read_only(mode):
    original = nn.Linear(40, 8)
    layer, values = quantize_(copy.deepcopy(original)), dequantized(original.weight, "int8_dynamic")
    views = [
        lambda w: w,
        lambda w: w[0],
        lambda w: w.data[:2].T[1],
        lambda w: w.view(-1).detach(),
        lambda w: w.float(),
        lambda w: w.chunk(2)[1],
        lambda w: next(iter(w)),
    ]
    writes = [
        lambda v: v.zero_(),
        lambda v: v.__setitem__(0, 1),
        lambda v: v.__iadd__(1),
        lambda v: torch.neg(v, out=v),
        lambda v: torch._foreach_zero_([v]),
        lambda v: nn.functional.relu(v, inplace=True),
        lambda v: v.numpy().fill(0),
    ]
    with mode():
        for view in views:
            assert torch.equal(view(layer.weight), view(values))
            assert view(layer.weight).tolist() == view(values).tolist()
            assert type(view(layer.weight).clone().zero_()) is type(view(layer.weight) * 2) is torch.Tensor
            for write in writes:
                with pytest.raises((RuntimeError, ValueError), match="read-only"):
                    write(view(layer.weight))
        assert torch.equal(copy.deepcopy(layer.weight[0]), values[0])
        assert repr(layer.weight[0]) == repr(values[0])


def test_a_skipped_head_trains():
    model = quantize_(mlp(), skip=["2"])
    x = torch.randn(4, 50)
    model(x).sum().backward()
    torch.testing.assert_close(model[2].weight.grad, model[:2](x).sum(0).expand(9, -1))


def test_hooks_are_kept():
    model, seen = mlp(), []
    model[0].register_forward_hook(lambda *arguments: seen.append(arguments[2].shape))
    quantize_(model)(torch.ones(50))
    assert seen == [(70,)]


@each_scheme
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, torch.enable_grad])
def test_parents_that_read_the_weight(scheme, mode):
    attention, x = nn.MultiheadAttention(48, 4, batch_first=True).eval(), torch.randn(2, 5, 48)
    reference = copy.deepcopy(attention)
    reference.out_proj.weight.data = dequantized(attention.out_proj.weight, scheme)
    quantize_(attention, scheme)
    assert isinstance(attention.out_proj, QuantizedLinear)
    with mode():
        torch.testing.assert_close(attention(x, x, x), reference(x, x, x))


def test_an_encoder_runs_its_quantized_layers():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(32, 4, 64, batch_first=True), 2).eval()
    x, padding = torch.randn(2, 6, 32), torch.arange(6) >= torch.tensor([[6], [4]])
    wanted = encoder(x, src_key_padding_mask=padding)
    quantize_(encoder, skip=["layers.0"])
    import lazyplug

    with torch.no_grad(), lazyplug.profile() as profile:
        got = encoder(x, src_key_padding_mask=padding)
    assert profile.counts()["kernel.dynamic_mm"] == 2
    assert cosine(got[~padding], wanted[~padding]) > 0.9999


def test_the_weight_is_cheap_to_describe_and_read_only():
    import lazyplug

    layer, x = quantize_(nn.Linear(40, 8)), torch.randn(3, 40)
    with lazyplug.profile() as profile:
        assert (layer.weight.shape, layer.weight.dtype, layer.weight.device.type) == ((8, 40), x.dtype, "cpu")
    assert profile.counts() == {}
    assert torch.equal(nn.functional.linear(x, layer.weight, layer.bias), layer(x))
    assert layer.weight.detach().numpy().shape == (8, 40)
    for write in [
        lambda: layer.weight.data.copy_(torch.ones(8, 40)),
        lambda: layer.weight.__setitem__(0, 1),
        lambda: layer.weight.__imul__(2),
        lambda: nn.init.normal_(layer.weight),
        lambda: torch.add(x, x, out=layer.weight),
        lambda: setattr(layer.weight, "data", torch.ones(8, 40)),
        lambda: setattr(layer, "weight", nn.Parameter(torch.ones(8, 40))),
    ]:
        with pytest.raises(RuntimeError, match="read-only"):
            write()


def test_each_skipped_layer_is_reported():
    class Doubling(nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    layers = {
        "plain": nn.Linear(4, 4),
        "head": nn.Sequential(nn.Linear(4, 4)),
        "doubling": Doubling(4, 4),
        "normed": nn.utils.parametrizations.weight_norm(nn.Linear(4, 4)),
        "lazy": nn.LazyLinear(4),
        "infinite": nn.Linear(4, 4),
        "complex": nn.Linear(4, 4, dtype=torch.complex64),
        "deep": nn.Linear(131072, 1),
        "table": nn.Embedding(4, 4),
    }
    layers["infinite"].weight.data[1, 1] = torch.inf
    model = nn.ModuleDict(layers)
    with pytest.warns(UserWarning, match=r"skipped doubling \(.*\), normed .*, and 3 more"):
        quantize_(model, skip=["he*"])
    rows = {row.name: row for row in report(model)}
    assert rows["plain"] == ("plain", "int8_dynamic", 16 + 4 * 4, "")
    notes = ["named in skip", "code of its own", "computed", "no weights", "infinity", "complex64", "131071"]
    for name, note in zip(["head.0", *list(layers)[2:]], [*notes, "not a Linear"], strict=True):
        assert rows[name].scheme == "skipped" and note in rows[name].note
    assert str(report(model)).splitlines()[1].split() == ["plain", "int8_dynamic", "32"]
    with pytest.warns(UserWarning, match="int8_dynamic already"):
        quantize_(layers["plain"], "int4_weight_only")
    with pytest.warns(UserWarning, match="changed nothing"):
        quantize_(nn.ReLU())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheme": "int8"}, "scheme must be int8_dynamic, .* or auto, not 'int8'"),
        ({"skip": ["3"]}, "no module of that name"),
        ({"scheme": "int4_weight_only", "group_size": 12}, "multiple of 8"),
        ({"group_size": 64}, "would be ignored"),
        ({"min_sqnr": 20}, "would be ignored"),
    ],
)
def test_wrong_arguments_change_nothing(options, message):
    model = mlp()
    with pytest.raises(ValueError, match=message):
        quantize_(model, **options)
    assert type(model[0]) is nn.Linear


def test_auto_keeps_to_the_error_limit():
    original, x = (
        nn.Sequential(nn.Linear(1024, 1024), nn.BatchNorm1d(1024), nn.Linear(1024, 64)),
        torch.randn(2, 1024),
    )
    model = quantize_(copy.deepcopy(original), "auto", example=x, min_sqnr=41)
    assert model.training and torch.equal(model[1].running_mean, original[1].running_mean)
    wanted, got = original[0](x), model[0](x)
    assert 20 * torch.log10(wanted.norm() / (wanted - got).norm()) > 40.9
    assert all(row.note for row in report(model))
    strict = quantize_(copy.deepcopy(original), "auto", min_sqnr=100)
    assert [row[1::2] for row in report(strict)] == [("unquantized", "no scheme is accurate enough")] * 2
    assert torch.equal(strict(x), original(x))


@each_scheme
def test_backward_is_an_error(scheme):
    model = nn.Sequential(nn.LayerNorm(50), quantize_(mlp(), scheme))
    x = torch.randn(4, 50)
    y = model(x)
    with torch.inference_mode():
        assert torch.equal(model(x), y)
    with pytest.raises(RuntimeError, match="is for inference, and has no backward pass"):
        y.sum().backward()


@each_scheme
def test_compile_makes_one_graph(scheme):
    torch.compiler.reset()
    model = quantize_(mlp(), scheme)
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    for rows in (4, 5, 6):
        x = torch.randn(rows, 50)
        assert torch.equal(compiled(x), model(x))
    model.load_state_dict(quantize_(mlp(), scheme).state_dict())
    y = compiled(x.requires_grad_())
    assert torch.equal(y, model(x))
    with pytest.raises(RuntimeError, match="has no backward pass"):
        y.sum().backward()


def test_inductor_compiles_an_encoder():
    torch.compiler.reset()
    layer = quantize_(nn.TransformerEncoderLayer(32, 4, 64, batch_first=True).eval(), "int8_weight_only")
    x = torch.randn(2, 6, 32)
    with torch.no_grad():
        torch.testing.assert_close(torch.compile(layer, fullgraph=True)(x), layer(x), atol=1e-4, rtol=1e-4)


def test_a_trace_is_not_a_constant():
    model, x = quantize_(mlp()), torch.randn(3, 50)
    with warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(model, torch.randn(3, 50))
    assert torch.equal(traced(x), model(x))


@pytest.mark.parametrize("scheme", WEIGHT_ONLY)
def test_the_path_of_other_devices(scheme, monkeypatch):
    import lazyplug

    original, x = nn.Linear(50, 70), torch.randn(2, 3, 50)
    packed = quantize_(copy.deepcopy(original), scheme)
    monkeypatch.setattr(_weights, "packs_on", lambda device: False)
    with lazyplug.profile() as profile:
        plain = quantize_(copy.deepcopy(original), scheme)
        torch.testing.assert_close(plain(x), expected(original, x, scheme))
    assert not any(name.startswith("kernel.") for name in profile.counts())
    torch.testing.assert_close(plain.state_dict(), packed.state_dict(), rtol=0, atol=0)
    with pytest.raises(RuntimeError, match="int8_dynamic runs only on the CPU"):
        quantize_(original, "int8_dynamic")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("scheme", WEIGHT_ONLY)
def test_to_a_gpu_and_back(scheme):
    original, x = mlp(), torch.randn(3, 50)
    model = quantize_(copy.deepcopy(original), scheme)
    wanted, saved = model(x), model.state_dict()
    for each in (model.cuda(), quantize_(original.cuda(), scheme)):
        torch.testing.assert_close(each(x.cuda()).cpu(), wanted)
        assert torch.equal(each.cpu()(x), wanted)
        torch.testing.assert_close(each.state_dict(), saved, rtol=0, atol=0)
    with pytest.raises(RuntimeError, match="int8_dynamic runs only on the CPU"):
        quantize_(mlp()).cuda()


@pytest.mark.parametrize(
    ("scheme", "loaded"), [("int8_dynamic", "kernel quantization"), ("float8_weight_only", "float8 kernel")]
)
def test_only_what_is_needed_is_loaded(scheme, loaded):
    code = f"""
import sys, lazyplug
assert "torch" not in sys.modules
import torch
from lazyplug.torch import quantize_
assert lazyplug.loaded() == []
quantize_(torch.nn.Linear(8, 8), {scheme!r})(torch.ones(8, requires_grad=True))
assert "torch._dynamo" not in sys.modules and "sympy" not in sys.modules
print(*sorted(lazyplug.loaded()))"""
    assert python(code) == loaded + "\n"


@pytest.mark.parametrize("threads", [1, 3])
def test_the_work_runs_on_torchs_threads(threads):
    code = f"""
import os, torch
from lazyplug.torch import quantize_
def ticks():
    fields = [open(f"/proc/self/task/{{each}}/stat").read().split() for each in os.listdir("/proc/self/task")]
    return {{each[0]: int(each[13]) for each in fields}}
torch.set_num_threads({threads})
layer, x = torch.nn.Linear(2048, 2048), torch.randn(2048, 2048).relu()
threads = set(ticks())
quantize_(layer)
before = ticks()
for _ in range(8):
    layer(x)
after = ticks()
assert set(after) == threads
print(sum(after[each] > before[each] for each in after))"""
    assert python(code, OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1") == f"{threads}\n"
