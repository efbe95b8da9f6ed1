"""A long list of PyTorch's tensors takes a shortcut, and must fare as a short one does."""

import pytest
import torch
from lazyplug import _torch_shortcuts
from lazyplug.plugins import kernel


def freed():
    view = torch.ones(4)[1:]
    view.untyped_storage().resize_(0)
    return view


def made_for_inference():
    with torch.inference_mode():
        return torch.ones(2)


class Subclass(torch.Tensor):
    pass


ODD = {
    "strided": lambda: torch.ones(4, 4).T[::2],
    "empty": lambda: torch.ones(0),
    "parameter": lambda: torch.nn.Parameter(torch.ones(2)),
    "view of a parameter": lambda: torch.ones(2, requires_grad=True)[:1],
    "subclass": lambda: torch.ones(2).as_subclass(Subclass),
    "inference": made_for_inference,
    "negated": lambda: torch.ones(2, dtype=torch.complex64).conj().imag,
    "conjugated": lambda: torch.ones(2, dtype=torch.complex64).conj(),
    "float8": lambda: torch.ones(2).to(torch.float8_e4m3fn),
    "sparse": lambda: torch.ones(2).to_sparse(),
    "meta": lambda: torch.ones(2, device="meta"),
    "freed": freed,
    "no tensor": lambda: None,
}


def outcome(odd, count):
    tensors = [torch.zeros(()), odd(), *(torch.zeros(()) for _ in range(count))]
    try:
        kernel.foreach_add(tensors, 2)
    except (TypeError, ValueError) as refusal:
        return type(refusal), str(refusal).splitlines()[0], tensors[0].item(), tensors[0]._version
    return [(x.tolist(), x.is_inference() or x._version) for x in (*tensors[:2], tensors[-1])]


def test_this_pytorch_has_the_shortcuts():
    assert _torch_shortcuts.find(torch.ones(1)) is not None


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad])
@pytest.mark.parametrize("odd", ODD)
def test_a_long_list_fares_as_a_short_one(odd, mode):
    with mode():
        assert outcome(ODD[odd], 100) == outcome(ODD[odd], 1)


def test_only_the_written_list_gets_new_versions():
    tensors, addends = [torch.ones(2) for _ in range(100)], [torch.ones(2) for _ in range(100)]
    kernel.foreach_add_scaled(tensors, addends, 3)
    assert {(x.sum().item(), x._version) for x in tensors} == {(8, 1)}
    assert {x._version for x in addends} == {0}
