"""lazyplug.torch.quantize_ on layers that share a weight, or whose weight is tied to another module's."""

import copy
import io

import pytest

torch = pytest.importorskip("torch")
nn = torch.nn

from lazyplug.torch import quantize_, report  # noqa: E402


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_shared_weights_stay_shared():
    model = nn.Sequential(nn.Embedding(24, 24), nn.Linear(24, 24), nn.Linear(24, 24))
    model[1].weight = model[2].weight
    model.append(model[1])
    original, tokens = copy.deepcopy(model), torch.arange(24)
    for each in (quantize_(model), copy.deepcopy(model)):
        assert each[1]._weights is each[2]._weights and each[3] is each[1]
        assert torch.equal(each[0].weight, original[0].weight)
        assert torch.cosine_similarity(each(tokens).flatten(), original(tokens).flatten(), dim=0) > 0.999


def sharing():
    model = nn.Sequential(*[nn.Linear(256, 256) for _ in range(5)])
    for layer in model:
        layer.weight = model[0].weight
    return model.append(model[0])


def saved_size(model):
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    return file.tell()


@pytest.mark.parametrize(
    "scheme", ["int8_dynamic", "int8_weight_only", "int4_weight_only", "float8_weight_only"]
)
def test_a_shared_weight_is_saved_once(scheme, tmp_path):
    safetensors = pytest.importorskip("safetensors.torch")
    model, x = quantize_(sharing(), scheme), torch.randn(3, 256)
    assert saved_size(model) < 0.33 * saved_size(sharing())
    state = model.state_dict()
    assert list(model.state_dict()) == list(state)
    assert "codes" in model[2].state_dict()
    safetensors.save_model(model, tmp_path / "model")
    other = quantize_(sharing(), scheme)
    safetensors.load_model(other, tmp_path / "model")
    assert torch.equal(other(x), model(x))
    with torch.device("meta"):
        hollow = quantize_(sharing(), scheme)
    hollow.load_state_dict(state, assign=True)
    assert torch.equal(hollow(x), model(x)) and torch.equal(hollow[4].weight, model[0].weight)

    untied = quantize_(nn.Sequential(*[nn.Linear(256, 256) for _ in range(6)]), scheme)
    with pytest.raises(RuntimeError, match=r"layer '1': .* tie the two"):
        untied.load_state_dict(state, strict=False)
    with pytest.raises(RuntimeError, match=r"layer '1': .* load them together"):
        other.load_state_dict({"1.format": state["1.format"]}, strict=False)
    state["3.format"][0] = 2
    with pytest.raises(RuntimeError, match=r"layer '3': its 'format' does not fit"):
        other.load_state_dict(state)


@pytest.mark.parametrize(("keeper", "skip"), [(nn.Embedding, []), (nn.Linear, ["1"])])
def test_a_weight_that_must_stay_float_is_skipped(keeper, skip):
    model = nn.Sequential(nn.Linear(8, 8), keeper(8, 8), nn.Linear(8, 8))
    model[0].weight = model[1].weight
    with pytest.warns(UserWarning, match=r"skipped 0 \(its weight is tied to 1, which keeps the floats\);"):
        quantize_(model, skip=skip)
    assert [row.scheme for row in report(model)] == ["skipped", "skipped", "int8_dynamic"]
    assert model[0].weight is model[1].weight
    model[0].weight = nn.Parameter(model[0].weight.detach())
    assert quantize_(model, skip=[*skip, "2"])[0].scheme == "int8_dynamic"


def distilbert(kind="AutoModel", **options):
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 50, "dim": 32, "n_layers": 1, "n_heads": 2, "hidden_dim": 32}
    return getattr(transformers, kind).from_config(transformers.DistilBertConfig(**sizes, **options)).eval()


@pytest.mark.filterwarnings("ignore:quantize_ skipped")
@pytest.mark.parametrize("kind", ["AutoModel", "AutoModelForMaskedLM"])
def test_loading_without_float_weights(kind):
    model, tokens = quantize_(distilbert(kind)), torch.tensor([[1, 2, 3]])
    with torch.device("meta"), pytest.raises(ValueError, match="position_ids' is on the meta device"):
        quantize_(distilbert(kind))

    def on_meta(module, name, parameter):
        return parameter if parameter.is_meta else nn.Parameter(parameter.to("meta"), requires_grad=False)

    with nn.modules.module.register_module_parameter_registration_hook(on_meta):
        hollow = distilbert(kind)
    assert all(each.is_meta for each in hollow.parameters())
    quantize_(hollow).load_state_dict(model.state_dict(), assign=True)
    assert torch.equal(hollow(tokens)[0], model(tokens)[0])


@pytest.mark.filterwarnings("ignore:quantize_ skipped")
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("mean_resizing", [False, True])
def test_transformers_resizes_and_ties(tied, mean_resizing):
    model = quantize_(distilbert("AutoModelForMaskedLM", tie_word_embeddings=tied), "int8_weight_only")
    assert isinstance(model.vocab_transform, nn.Linear)
    tokens = torch.tensor([[1, 2, 3]])
    before = model(tokens).logits
    model.tie_weights()
    model.resize_token_embeddings(60, mean_resizing=mean_resizing)
    after = model(tokens).logits
    assert after.shape == (1, 3, 60)
    torch.testing.assert_close(after[..., :50], before)
