"""Saving a quantized model, and loading it again."""

import copy
import io
import pickle

import numpy as np
import pytest

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")
nn = torch.nn

from lazyplug.plugins import quantization  # noqa: E402
from lazyplug.torch import quantize_  # noqa: E402

SCHEMES = ["int8_dynamic", "int8_weight_only", "int4_weight_only", "float8_weight_only"]
each_scheme = pytest.mark.parametrize("scheme", [*SCHEMES, "auto"])
X = torch.randn(5, 50, generator=torch.Generator().manual_seed(0))


def fresh(scheme, dtype=None, **options):
    """With other random weights each time. The last two layers share theirs."""
    model = nn.Sequential(
        nn.Linear(50, 70), nn.LayerNorm(70), nn.Linear(70, 70, bias=False), nn.Linear(70, 70)
    )
    model[3].weight = model[2].weight
    return quantize_(model.to(dtype), scheme, **options)


def through_torch(thing, **options):
    file = io.BytesIO()
    torch.save(thing, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


def loaded(model, state, **options):
    model.load_state_dict(state, **options)
    return model


@each_scheme
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_every_way_gives_the_same_bits(scheme, dtype):
    model, x = fresh(scheme, dtype), X.to(dtype)
    state = model.state_dict()
    assert {type(each) for each in state.values()} == {torch.Tensor}
    with torch.device("meta"):
        hollow, emptied = fresh(scheme, dtype), fresh(scheme, dtype)
    for other in [
        loaded(fresh(scheme, dtype), through_torch(state, weights_only=True)),
        loaded(fresh(scheme, dtype), safetensors.load(safetensors.save(state))),
        loaded(copy.deepcopy(hollow), state, assign=True),
        loaded(emptied.to_empty(device="cpu"), state),
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
        through_torch(model, weights_only=False),
    ]:
        assert torch.equal(other(x), model(x))


@each_scheme
def test_nothing_shares_memory_with_the_model(scheme):
    model = fresh(scheme)
    twin, state, wanted = copy.deepcopy(model), model.state_dict(), model(X)
    other = loaded(fresh(scheme), state)
    for name, tensor in state.items():
        if name.endswith(("codes", "scale", "offset")):
            tensor.zero_()
    twin.load_state_dict(fresh(scheme).state_dict())
    assert torch.equal(model(X), wanted) and torch.equal(other(X), wanted)
    assert not torch.equal(twin(X), wanted)


def test_auto_takes_the_checkpoints_choices():
    model = fresh("auto")
    for saved in [*map(fresh, SCHEMES), fresh("auto", min_sqnr=100)]:
        assert torch.equal(loaded(model, saved.state_dict())(X), saved(X))
        assert model[0].scheme == saved[0].scheme


def setting(key, index, value):
    return lambda state: state[key].__setitem__(index, value)


def replacing(key, change):
    return lambda state: state.update({key: change(state[key])})


DAMAGE = {
    "format version 2, but this lazyplug reads only version 1": setting("0.format", 0, 2),
    "has int8_weight_only of shape .*, but the model has int8_dynamic": setting("0.format", 1, 2),
    "describes no layer": setting("0.format", 1, 9),
    "a bias only in the model": setting("0.format", 5, 0),
    "a number that no quantizer gives": setting("0.scale", 3, torch.nan),
    "'format' must be a vector of int32": replacing("0.format", torch.Tensor.float),
    "'scale' must be torch.float32, not torch.float16": replacing("0.scale", torch.Tensor.half),
    "'codes' must be torch.int8": replacing("0.codes", lambda codes: codes.view(torch.uint8)),
    r"'codes' has shape \[70, 50\], not \[50, 70\]": replacing("0.codes", torch.t),
    "lacks the layer's 'format'": lambda state: state.pop("0.format"),
    r"but the checkpoint has \['codes'\]": lambda state: state.pop("0.scale"),
    "another model's": lambda state: state.update(quantize_(nn.Linear(51, 70)).state_dict(prefix="0.")),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_an_error_even_when_not_strict(message):
    model, state = fresh("int8_dynamic"), fresh("int8_dynamic").state_dict()
    before = model[0](X)
    DAMAGE[message](state)
    with pytest.raises(RuntimeError, match=f"cannot load the quantized layer '0': .*{message}"):
        model.load_state_dict(state, strict=False)
    assert torch.equal(model[0](X), before)


def test_other_checkpoints_are_errors():
    layer = quantize_(nn.Linear(64, 8), "int4_weight_only")
    with pytest.raises(RuntimeError, match="has float weights; load it first"):
        layer.load_state_dict(nn.Linear(64, 8).state_dict(), strict=False)
    with pytest.raises(RuntimeError, match=r"in groups of 64 .* in groups of 32"):
        layer.load_state_dict(quantize_(nn.Linear(64, 8), "int4_weight_only", group_size=64).state_dict())
    with pytest.raises(RuntimeError, match=r'Missing key.*"format", "codes"'):
        layer.load_state_dict({})
    with pytest.raises(RuntimeError, match=r'Missing key.*"weight"'):
        nn.Linear(64, 8).load_state_dict(layer.state_dict())
    with pytest.raises(RuntimeError, match="pass assign=True"):
        copy.deepcopy(layer).to("meta").load_state_dict(layer.state_dict())


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_plugin_reads_and_writes_the_same_format(scheme):
    layer = quantize_(nn.Linear(50, 70), scheme)
    state = list(layer.state_dict().values())
    prepared = quantization.load(state)
    assert torch.equal(prepared(X), layer(X))
    torch.testing.assert_close(
        list(map(torch.from_dlpack, quantization.save(prepared))), state, rtol=0, atol=0
    )


@pytest.mark.parametrize("scheme", [*SCHEMES, "unquantized"])
def test_the_stored_checkpoint_loads(source_dir, scheme):
    with np.load(source_dir / "tests/plugins/stored/layers-1.npz") as archive:
        stored = {name: torch.from_numpy(array) for name, array in archive.items()}
    options = {"group_size": 8} if scheme == "int4_weight_only" else {}
    model = quantize_(
        nn.ModuleDict({scheme: nn.Linear(21, 5)}), scheme.replace("unquantized", "auto"), **options
    )
    model.load_state_dict({name: each for name, each in stored.items() if name.startswith(scheme)})
    torch.testing.assert_close(model[scheme](stored["x"]), stored[f"y.{scheme}"])
