"""Times a quantized all-MiniLM-L6-v2 beside its peers, and prints JSON.

Usage: minilm.py run THREADS | minilm.py first lazyplug|torchao minilm|layers
"""
# mypy: disable-error-code=import-not-found

import copy
import json
import statistics
import sys
import time
from typing import Any

import torch

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SUBJECTS = ["The ferry", "My neighbour's old dog", "A careful reader of the morning paper", "Nobody"]
ENDINGS = [
    "does not go out when the wind is from the north.",
    "was waiting at the station long before the first train came in.",
    "has crossed the river twice this week.",
    "seems slower than it was a year ago.",
    "arrived late, and left again without a sound.",
    "will be there on Monday.",
    "stayed close to the harbour wall all through the storm.",
    "appears in every photograph of the village.",
]
SENTENCES = [f"{subject} {ending}" for ending in ENDINGS for subject in SUBJECTS]


def load() -> tuple[Any, dict[int, Any]]:
    """The model, and its input for each size of batch."""
    modules: dict[str, Any] = sys.modules
    modules["torchao"] = None  # or transformers imports it, outside the timing
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME).eval()
    inputs = {size: tokenizer(SENTENCES[:size], padding=True, return_tensors="pt") for size in (1, 32)}
    model(**inputs[1])
    del modules["torchao"]
    return model, inputs


def run(threads: int) -> dict[str, list[float]]:
    """Each value is ours and the peer's."""
    from lazyplug.torch import quantize_

    torch.set_num_threads(threads)
    model, inputs = load()
    sides = [
        quantize_(copy.deepcopy(model)),
        torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}),
    ]

    def embed(side: Any, size: int) -> Any:
        return (side(**inputs[size]).last_hidden_state * inputs[size]["attention_mask"].unsqueeze(-1)).sum(1)

    def milliseconds(side: Any, size: int) -> float:
        side(**inputs[size])  # so that the caches and the heap are in this side's own state
        start = time.perf_counter()
        side(**inputs[size])
        return 1000 * (time.perf_counter() - start)

    results = {
        "error": [
            1 - torch.cosine_similarity(embed(side, 32), embed(model, 32)).mean().item() for side in sides
        ]
    }
    for size, count in [(1, 151), (32, 15)]:
        rounds = [[milliseconds(side, size) for side in sides] for _ in range(count)]
        results[str(size)] = [statistics.median(times) for times in zip(*rounds, strict=True)]
    return results


def first(library: str, real: bool) -> float:
    if real:
        model, inputs = load()
        x = inputs[1]["input_ids"]
    else:
        shapes = 6 * ([(384, 384)] * 4 + [(384, 1536), (1536, 384)])
        model, x = torch.nn.Sequential(*(torch.nn.Linear(*shape) for shape in shapes)), torch.randn(16, 384)
    start = time.perf_counter()
    if library == "lazyplug":
        from lazyplug.torch import quantize_

        quantize_(model, "int8_dynamic")
    else:
        from torchao import quantization

        quantization.quantize_(model, quantization.Int8DynamicActivationInt8WeightConfig())
    model(x)
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    with torch.no_grad():
        print(
            json.dumps(
                run(int(sys.argv[2])) if sys.argv[1] == "run" else first(sys.argv[2], sys.argv[3] == "minilm")
            )
        )
