"""quantize_ on models from transformers. The first run downloads all-MiniLM-L6-v2."""

import copy
import os
import subprocess
import sys

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

import lazyplug  # noqa: E402
from lazyplug.torch import quantize_  # noqa: E402
from safetensors.torch import load_file  # noqa: E402

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMALL = {"vocab_size": 99, "num_attention_heads": 2, "num_hidden_layers": 2}


def test_the_example(source_dir):
    printed = subprocess.check_output(
        [sys.executable, source_dir / "examples/embeddings/embeddings.py"],
        text=True,
        env=os.environ | {"PYTHONPATH": ":".join(sys.path)},
    )
    rows = {line.split()[0]: line.split() for line in printed.splitlines()[1:]}
    limits = {
        "int8_dynamic": (0.26, 0.99),
        "int8_weight_only": (0.26, 0.998),
        "int4_weight_only": (0.19, 0.93),
    }
    for scheme, (share, cosine) in {**limits, "float8_weight_only": (0.26, 0.99), "auto": (1, 0.99)}.items():
        assert float(rows[scheme][2]) <= share * float(rows["float32"][2])
        assert float(rows[scheme][-1]) > cosine


def test_minilm_is_saved_and_loaded(tmp_path):
    tokens = transformers.AutoTokenizer.from_pretrained(MINILM)(
        ["Saved, and loaded again."], return_tensors="pt"
    )
    model = quantize_(transformers.AutoModel.from_pretrained(MINILM))
    model.save_pretrained(tmp_path)
    fresh = quantize_(transformers.AutoModel.from_config(model.config).eval())
    fresh.load_state_dict(load_file(tmp_path / "model.safetensors"))
    assert torch.equal(fresh(**tokens).last_hidden_state, model(**tokens).last_hidden_state)
    with torch.no_grad():
        compiled = torch.compile(fresh, fullgraph=True, backend="aot_eager")
        assert torch.cosine_similarity(compiled(**tokens)[1], model(**tokens)[1]).item() > 0.999


@pytest.mark.parametrize(
    "make",
    [
        lambda: transformers.LlamaForCausalLM(
            transformers.LlamaConfig(hidden_size=64, intermediate_size=100, tie_word_embeddings=True, **SMALL)
        ),
        lambda: transformers.T5ForConditionalGeneration(
            transformers.T5Config(vocab_size=99, d_model=64, d_ff=100, num_layers=2, decoder_start_token_id=0)
        ),
    ],
    ids=["llama", "t5"],
)
def test_a_model_with_a_tied_head_generates(make):
    torch.manual_seed(0)
    original, tokens = make().eval(), torch.randint(3, 99, (1, 7))
    model = quantize_(copy.deepcopy(original), "int8_weight_only")
    with lazyplug.profile() as profile:
        assert model.generate(tokens, min_new_tokens=3, max_new_tokens=3).shape[1] >= 4
    assert list(profile.counts()) == ["kernel.scaled_mm"]  # T5 reads a weight's type at every call
    got, wanted = (each(tokens, labels=tokens).logits for each in (model, original))
    assert torch.cosine_similarity(got, wanted, dim=-1).min() > 0.995
    fresh = quantize_(make().eval(), "int8_weight_only")
    fresh.load_state_dict(model.state_dict())
    assert torch.equal(fresh(tokens, labels=tokens).logits, got)
