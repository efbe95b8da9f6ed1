"""Embeds sentences with all-MiniLM-L6-v2 in each scheme, and prints size, time and cosine.

It needs PyTorch and transformers, and downloads the model (90 MB) on its first run.
"""
# mypy: disable-error-code=import-not-found

import argparse
import copy
import time
from typing import Any

import torch
from lazyplug.torch import quantize_, report
from transformers import AutoModel, AutoTokenizer

SCHEMES = ["int8_dynamic", "int8_weight_only", "int4_weight_only", "float8_weight_only", "auto"]
SENTENCES = [
    "A plugin is loaded only when a program first calls one of its functions.",
    "She poured a cup of tea and sat down to read the morning paper.",
    "Interest rates rose again this quarter, which surprised most of the analysts.",
    "The ferry does not sail when the wind is from the north.",
    "Knead the dough for ten minutes, and leave it somewhere warm.",
    "Our team lost the final by a single point.",
    "How far is the nearest station from the old town?",
    "The telescope found water vapour around a distant planet.",
]


def embed(model: Any, tokens: Any) -> Any:
    """The mean of each sentence's token vectors."""
    mask = tokens["attention_mask"].unsqueeze(-1)
    return (model(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1)


def milliseconds(model: Any, tokens: Any) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        embed(model, tokens)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="sentence-transformers/all-MiniLM-L6-v2")
    name = parser.parse_args().model
    torch.set_grad_enabled(False)
    tokenizer, original = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    one, batch = (
        tokenizer(texts, padding=True, return_tensors="pt") for texts in (SENTENCES[:1], SENTENCES * 4)
    )
    exact = embed(original, batch)

    print("scheme              model MB  linear MB  1 sentence  32 sentences  cosine")
    for scheme in ["float32", *SCHEMES]:
        model = copy.deepcopy(original)
        if scheme != "float32":
            quantize_(model, scheme, example=batch if scheme == "auto" else None)
        size = sum(tensor.nbytes for tensor in model.state_dict().values())
        linear = sum(layer.size for layer in report(model) if "not a Linear" not in layer.note)
        times = f"{milliseconds(model, one):8.1f} ms {milliseconds(model, batch):10.1f} ms"
        cosine = torch.cosine_similarity(embed(model, batch), exact).mean()
        print(f"{scheme:18} {size / 1e6:9.1f} {linear / 1e6:10.1f} {times} {cosine:7.4f}")


if __name__ == "__main__":
    main()
