"""The CUDA libraries against the CPU's plugins, bit for bit."""

import itertools

import pytest
import torch
from lazyplug.plugins import float8, kernel, quantization

FLOATS = [torch.float32, torch.bfloat16, torch.float16, torch.float64]
INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.uint16, torch.int32, torch.int64, torch.uint64]
FORMATS = ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"]
CODE_TYPES = ["int8", "uint8", "int4", "uint4", "narrow_int8", "offset_uint4"]
# Rows on each side of a pack, a team, a warp's share and the longest that is read once.
SHAPES = [(), (0, 8), (3, 0), (1,), (5, 7), (9, 2), (301, 8), (67, 24), (2, 3, 96), (33, 1000), (5, 1032)]
SHAPES += [(7, 4098), (3, 11008), (2, 32768), (3, 32776), (1, 300001)]
NAN, INF = float("nan"), float("inf")


def bits(x):
    return x.cpu().reshape(-1).clone(memory_format=torch.contiguous_format).view(torch.uint8)


def assert_same(ours, expected, note=None):
    assert (ours.device.type, ours.dtype, ours.shape) == ("cuda", expected.dtype, expected.shape), note
    assert ours.numel() == 0 or torch.equal(bits(ours), bits(expected)), note


def same(function, *args, **options):
    """Calls it on both devices, and returns the GPU's results."""

    def on_cpu(x):
        return x.cpu() if isinstance(x, torch.Tensor) else x

    expected = function(*map(on_cpu, args), **{name: on_cpu(x) for name, x in options.items()})
    ours = function(*args, **options)
    note = (function.__name__, [(x.shape, x.stride()) if torch.is_tensor(x) else x for x in args], [*options])
    for pair in zip(ours, expected, strict=True) if isinstance(ours, tuple) else [(ours, expected)]:
        assert_same(*pair, note)
    return ours


def values(shape, dtype):
    x = torch.randn(shape, device="cuda", dtype=torch.float64)
    if x.ndim > 1 and x.numel():
        x = (x + 3 * torch.randn_like(x[..., :1])) * torch.exp(torch.randn_like(x[..., :1]))
        x[-1] = 0 if len(x) > 2 else x[-1]
    return x.to(dtype)


def layouts(x):
    """The same values: as they are, off their alignment, with gaps, and transposed."""
    yield x
    yield x.new_empty(x.numel() + 1)[1:].view(x.shape).copy_(x)
    if x.ndim > 0:
        yield x.new_empty((*x.shape[:-1], 2 * x.shape[-1] + 3))[..., 1:-2:2].copy_(x)
    if x.ndim > 1:
        yield x.transpose(0, -1).contiguous().transpose(0, -1)


def every(dtype):
    return torch.arange(-(2**15), 2**15, device="cuda").to(torch.int16).view(dtype)


def specials():
    wide = every(torch.bfloat16).view(torch.int16).long() << 48
    return [every(torch.bfloat16), every(torch.float16), (wide + 1).view(torch.float64)]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("saturate", [True, False])
def test_every_float32_encodes_as_on_the_cpu(format, saturate):
    on_cpu, expected = torch.arange(2**26, dtype=torch.int32), torch.empty(2**26, dtype=torch.uint8)
    on_gpu = on_cpu.cuda()
    for _ in range(2**6):
        float8.encode(on_cpu.view(torch.float32), format, saturate=saturate, out=expected)
        assert torch.equal(
            float8.encode(on_gpu.view(torch.float32), format, saturate=saturate), expected.cuda()
        )
        on_cpu += 2**26
        on_gpu += 2**26


@pytest.mark.parametrize("format", FORMATS)
def test_float8_with_nans_infinities_and_subnormals(format):
    for x in itertools.chain(*map(layouts, specials())):
        for saturate in (True, False):
            same(float8.encode, x, format, saturate=saturate)
        for convention, scale in itertools.product(["inference", "training"], [0.3, 2**-126, 1e-42, 3e38]):
            same(float8.quantize, x, format, convention=convention, scale=torch.tensor([scale]).cuda())
    for codes in layouts(torch.arange(256, device="cuda").to(torch.uint8)):
        same(float8.decode, codes, format)
        for convention, scale in itertools.product(["inference", "training"], [0.3, 2**-126, 3e38, 0, INF]):
            same(float8.dequantize, codes, torch.tensor([float(scale)]).cuda(), format, convention=convention)
    for amax in specials():
        for power_of_two in (False, True):
            same(float8.amax_to_scale, amax[amax >= 0], format, power_of_two=power_of_two)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("format", FORMATS)
def test_float8_at_odd_sizes_and_strides(format, dtype):
    scalings = [("inference", False), ("training", False), ("training", True)]
    for x in itertools.chain(*(layouts(values(shape, dtype)) for shape in SHAPES)):
        for codes in layouts(same(float8.encode, x, format)):
            same(float8.decode, codes, format)
        for granularity, (convention, power_of_two) in itertools.product(["row", "tensor"], scalings):
            options = {"granularity": granularity, "convention": convention, "power_of_two": power_of_two}
            codes, scale = same(float8.quantize, x, format, **options)
            same(float8.dequantize, codes, scale, format, convention=convention)


def groupings(x):
    yield {"granularity": "tensor"}
    yield {"granularity": "row"}
    for size in (1, 3, 8, 12, 32, 128):
        if x.ndim > 0 and x.shape[-1] % size == 0:
            yield {"granularity": "group", "group_size": size}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("code_type", CODE_TYPES)
def test_integers_at_odd_sizes_and_strides(code_type, dtype):
    shapes = [shape for shape in SHAPES if "4" not in code_type or (shape and shape[-1] % 2 == 0)]
    for x in itertools.chain(*(layouts(values(shape, dtype)) for shape in shapes)):
        for grouping in groupings(x):
            same(quantization.quantize, x, code_type, **grouping)
            codes, scale, zero = same(quantization.quantize, x, code_type, symmetric=False, **grouping)
            same(quantization.quantize_with, x, scale, zero, code_type)
            same(quantization.dequantize, codes, scale, zero, code_type)
            mapping = "asymmetric" if "uint" in code_type else "no_clipping"
            same(quantization.choose_params, x, code_type, mapping=mapping, eps=2**-7, **grouping)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
def test_rows_of_every_magnitude(dtype):
    exponents = torch.arange(-150, 124, device="cuda", dtype=torch.float64).repeat(8)
    x = (torch.randn(len(exponents), 2048, device="cuda") * 2 ** exponents[:, None]).to(dtype)
    for format, convention in itertools.product(FORMATS, ["inference", "training"]):
        codes, scale = same(float8.quantize, x, format, convention=convention)
        same(float8.dequantize, codes, scale, format, convention=convention)
    for code_type, symmetric in itertools.product(CODE_TYPES, [True, False]):
        same(
            quantization.dequantize,
            *same(quantization.quantize, x, code_type, symmetric=symmetric),
            code_type,
        )


@pytest.mark.parametrize("code_type", CODE_TYPES)
def test_given_parameters_of_any_type_and_strides(code_type):
    zero_types = (
        FLOATS if code_type == "offset_uint4" else [torch.int8, torch.uint8, torch.int32, torch.int64]
    )
    for x, scale_type, zero_type in zip(itertools.cycle(specials()), FLOATS, zero_types):
        scales = (torch.rand(64, 4, device="cuda") + 0.01).to(scale_type)
        zeros = torch.randint(0, 8, (64, 4), device="cuda").to(zero_type)
        for scale, zero in zip(layouts(scales), layouts(zeros), strict=True):
            for each in layouts(same(quantization.quantize_with, x.view(64, -1), scale, zero, code_type)):
                same(quantization.dequantize, each, scale, zero, code_type)


def test_out_of_any_strides_and_nothing_beside_it():
    x = values((6, 40), torch.float32)
    codes, scale, zero = quantization.quantize(x, "int4")
    calls = [
        (float8.encode, x),
        (float8.decode, codes),
        (float8.dequantize, codes, scale),
        (quantization.quantize_with, x, scale, zero, "int4"),
    ]
    for function, *args in calls:
        expected = function(*args)
        for out in layouts(torch.zeros_like(expected)):
            out.untyped_storage().fill_(0)
            assert function(*args, out=out) is out and torch.equal(out, expected)
            assert not out.zero_().new_empty(0).set_(out.untyped_storage()).any()


def test_a_broadcast_and_too_many_axes():
    same(float8.quantize, values((1, 24), torch.float32).expand(5, 24))
    x = values((2,) * 9, torch.float32).permute(*reversed(range(9)))
    same(float8.encode, x[0])
    with pytest.raises(ValueError, match=r"8 axes.*pass a contiguous copy"):
        float8.encode(x)


@pytest.mark.parametrize("bad", [NAN, -NAN, INF, -INF])
@pytest.mark.parametrize("columns", [64, 70])
def test_a_row_that_the_cpu_refuses_comes_back_as_nan(bad, columns):
    x = values((4, columns), torch.float32)
    x[1, 37] = bad
    for plugin, type in [
        (float8, "e4m3fn"),
        (float8, "e5m2fnuz"),
        (quantization, "int8"),
        (quantization, "offset_uint4"),
    ]:
        back = plugin.dequantize(*plugin.quantize(x, type), type)
        assert back[1].isnan().all()
        assert_same(back[[0, 2, 3]], plugin.dequantize(*plugin.quantize(x[[0, 2, 3]].cpu(), type), type))
    scale = torch.tensor([[1.0], [bad], [0.0], [-1.0]]).cuda()
    assert float8.quantize(x, scale=scale)[1].isnan().flatten().tolist() == [False, True, True, True]


def test_wrong_arguments_are_refused_in_the_same_words():
    x = torch.ones(4, 6)
    codes, scale, zero = quantization.quantize(x)
    calls = [
        (float8.encode, [codes], {}),
        (float8.encode, [x, "e9"], {}),
        (float8.encode, [x], {"out": x}),
        (float8.decode, [x], {}),
        (float8.quantize, [x], {"power_of_two": True}),
        (float8.quantize, [x], {"scale": torch.ones(3)}),
        (float8.dequantize, [codes.byte(), zero], {}),
        (float8.amax_to_scale, [zero], {}),
        (quantization.quantize, [x[:, :5], "int4"], {}),
        (quantization.quantize, [x], {"granularity": "group"}),
        (quantization.choose_params, [x], {"eps": 0.0}),
        (quantization.quantize_with, [x, scale, scale], {}),
        (quantization.dequantize, [codes, scale, zero, "uint8"], {}),
        (lambda x, y: kernel.foreach_add([x, y], 0.5), [x, zero], {}),
        (lambda x: kernel.foreach_add([x], x), [x], {}),
    ]
    for function, args, options in calls:
        said = []
        for device in ("cpu", "cuda"):

            def moved(x, device=device):
                return x.to(device) if torch.is_tensor(x) else x

            with pytest.raises((TypeError, ValueError)) as refusal:
                function(*map(moved, args), **{name: moved(x) for name, x in options.items()})
            said.append((refusal.type, str(refusal.value).replace(":cuda", "")))
        assert said[0] == said[1]


def assert_same_sums(bases, views, value):
    """views(bases) is the list to add to; all of each base is compared."""
    on_cpu = [base.cpu() for base in bases]
    for each in (bases, on_cpu):
        kernel.foreach_add(views(each), value(each) if callable(value) else value)
    for ours, expected in zip(bases, on_cpu, strict=True):
        assert_same(ours, expected, value)


@pytest.mark.parametrize("value", [1, -70000, 2**60 + 2**52 + 1, 0.1, 1 + 2**-8 + 2**-40, 1e300, -INF])
def test_foreach_add_on_mixed_types_sizes_and_strides(value):
    dtypes = FLOATS if isinstance(value, float) else FLOATS + INTEGERS
    made = [(values(shape, torch.float32) * 9).long().to(dtype) for dtype in dtypes for shape in SHAPES]
    floats = [values((50,), dtype) for dtype in FLOATS] + specials() + [every(torch.bfloat16).float()]
    assert_same_sums(made + floats, list, value)
    assert_same_sums(made, lambda bases: [x.transpose(0, -1) if x.ndim else x for x in bases], value)
    assert_same_sums(made, lambda bases: [x[..., 1::3] for x in bases if x.ndim], value)


@pytest.mark.parametrize("count", [0, 1, 223, 224, 225, 1000, 5000])
def test_foreach_add_on_many_tensors_in_any_order(count):
    order = torch.randperm(count).tolist()
    bases = [torch.randn((i % 5,) * (i % 3), device="cuda") for i in range(count)]
    assert_same_sums(bases, lambda bases: [bases[i] for i in order], 0.1)


def test_foreach_add_on_tensors_that_share_memory():
    x = values((100, 300), torch.float32)
    assert_same_sums([x], lambda bases: [bases[0]] * 7, 0.1)
    assert_same_sums(
        [x], lambda b: [b[0][:60], b[0][:, ::2], b[0].view(torch.int32), b[0][40:], b[0][5, 5]], 3
    )


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS, ids=str)
def test_foreach_add_of_a_tensor_which_may_be_among_the_targets(dtype):
    bases = [torch.tensor([-3, 2**24 + 1]).to(dtype).cuda(), *(values((5000,), each) for each in FLOATS)]
    bases[0] = bases[0].nan_to_num(posinf=9) if dtype in FLOATS else bases[0]
    assert_same_sums(bases, lambda bases: bases[1:], lambda bases: bases[0][0])
    assert_same_sums(bases, lambda bases: bases * 2, lambda bases: bases[0][1])


@pytest.mark.parametrize("columns", [4096, 4098])
def test_past_2_to_the_32_elements(columns):
    """A tile is repeated, so each repeat must equal the CPU's results for the tile."""
    tile = values((1021, columns), torch.bfloat16)
    repeats = 2**32 // tile.numel() + 2
    x = tile.repeat(repeats, 1)

    def assert_tiled(ours, expected):
        for part in ours.view(-1, *expected.shape).split(64):
            assert (part == expected).all()

    for plugin, type in [(float8, "e4m3fn"), (quantization, "int4")]:
        for granularity in ("row", "tensor"):
            expected = same(plugin.quantize, tile, type, granularity=granularity)
            ours = plugin.quantize(x, type, granularity=granularity)
            for pair in zip(ours, expected, strict=True):
                assert_tiled(*pair)
            assert_tiled(plugin.dequantize(*ours, type), same(plugin.dequantize, *expected, type))
    assert_tiled(float8.encode(x[:, 1:]), same(float8.encode, tile[:, 1:]))
    for view in (lambda x: x, lambda x: x[:, 1:]):
        kernel.foreach_add([view(x)], 0.5)
        assert_same_sums([tile], lambda bases, view=view: [view(bases[0])], 0.5)
        assert_tiled(x, tile)
    x[-1, -1] = 2.0**20
    assert float8.quantize(x, granularity="tensor")[1].item() == (torch.tensor(2.0**20) / 448).item()
