"""One observation of the torchao on the path, in an interpreter of its own. prove.py runs this.

Usage: probe.py NAME [ARGUMENT...]. The last line of output is the result, as JSON.
"""

import hashlib
import importlib
import json
import os
import pickle
import signal
import sys
import time
from typing import Any

start = time.thread_time()
torch: Any = importlib.import_module("torch")
torch_seconds = time.thread_time() - start


def timings() -> dict[str, float]:
    """Milliseconds for torch, and then on top of it. CPU time, so that a busy machine keeps the ratios."""
    start = time.thread_time()
    importlib.import_module("torchao")
    package = time.thread_time() - start
    _ = importlib.import_module("torchao.quantization").quantize_
    whole = time.thread_time() - start
    return {"torch": torch_seconds * 1e3, "package": package * 1e3, "quantize_": whole * 1e3}


def exports() -> dict[str, str]:
    kinds = {}
    for package in map(importlib.import_module, ["torchao", "torchao.quantization"]):
        for name in package.__all__:
            # torchao.ops is listed, but absent if the extension does not suit this PyTorch.
            if (value := getattr(package, name, None)) is not None:
                home = getattr(value, "__module__", "") + "." + getattr(value, "__name__", "")
                kinds[f"{package.__name__}.{name}"] = f"{type(value).__name__} {home}"
    return kinds


def first_imports(preloaded: str, *modules: str) -> list[str]:
    """The modules that import as the first of torchao's, each in a fork of this process."""
    for name in preloaded.split():
        importlib.import_module(name)
    working = []
    for name in modules:
        if (child := os.fork()) == 0:
            signal.alarm(120)
            try:
                importlib.import_module(name)
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] == 0:
            working.append(name)
    return working


def digest(tensor: Any) -> str:
    if hasattr(tensor, "__tensor_flatten__"):
        return " ".join(digest(getattr(tensor, part)) for part in tensor.__tensor_flatten__()[0])
    return "" if tensor is None else hashlib.sha256(tensor.detach().numpy().tobytes()).hexdigest()


def int8_bits(checkpoint: str) -> dict[str, list[str]]:
    """Digests of the codes, the scales and the output. Saves one model, too."""
    quantization = importlib.import_module("torchao.quantization")
    bits = {}
    for scheme in "int8_weight_only", "int8_dynamic_activation_int8_weight":
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Linear(512, 64))
        quantization.quantize_(model, getattr(quantization, scheme)())
        assert hasattr(model[0].weight, "__tensor_flatten__"), "the model was not quantized"
        bits[scheme] = [*map(digest, model.parameters()), digest(model(torch.randn(32, 256)))]
    torch.save(model.state_dict(), checkpoint)
    return bits


def loads_checkpoint(checkpoint: str, module: str) -> bool:
    importlib.import_module(module)
    try:
        torch.load(checkpoint, weights_only=True)
    except pickle.UnpicklingError:
        return False
    return True


def registrations() -> dict[str, list[str]]:
    """What torchao has told PyTorch once these two modules, and then the compiler, are loaded."""
    importlib.import_module("torchao.quantization.linear_activation_scale")
    importlib.import_module("torchao.quantization.quant_api")
    decompositions = importlib.import_module("torch._inductor.decomposition").decompositions
    is_allowed = importlib.import_module("torch._dynamo.trace_rules").is_callable_allowed
    modules = [module for name, module in sys.modules.items() if name.startswith("torchao")]
    allowed = [value for module in modules for value in vars(module).values() if is_allowed(value)]
    return {
        "safe globals": sorted(
            {str(g) for g in torch.serialization.get_safe_globals() if "torchao" in str(g)}
        ),
        "decompositions": sorted(
            f"{op} {f.__name__}" for op, f in decompositions.items() if str(op).startswith("quant.")
        ),
        "allowed in graphs": sorted({value.__qualname__ for value in allowed}),
    }


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
