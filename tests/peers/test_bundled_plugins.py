"""The bundled plugins against PyTorch and torchao, bit for bit."""

import pytest
import torch
from lazyplug.plugins import float8, kernel, quantization
from torchao.float8 import float8_utils
from torchao.prototype.mx_formats import mx_tensor
from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_
from torchao.quantization import quant_primitives as primitives

FLOAT8 = {name: getattr(torch, f"float8_{name}") for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")}
RANGES = {
    "int8": (-128, 127),
    "narrow_int8": (-127, 127),
    "uint8": (0, 255),
    "int4": (-8, 7),
    "uint4": (0, 15),
}
MAPPINGS = {
    "symmetric": primitives.MappingType.SYMMETRIC,
    "no_clipping": primitives.MappingType.SYMMETRIC_NO_CLIPPING_ERR,
    "asymmetric": primitives.MappingType.ASYMMETRIC,
}
BLOCKS = {"tensor": (512, 1024), "row": (1, 1024), "group": (1, 32)}


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(512, 1024) * 2.0 ** torch.randint(-30, 30, (512, 1))


def assert_equal(ours, theirs):
    torch.testing.assert_close(ours, theirs.reshape(ours.shape), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("format", FLOAT8)
def test_every_float32_encodes_as_in_torch(format):
    # torch saturates e4m3fn alone. The other mode follows from it: they differ only on overflow.
    dtype, chunk = FLOAT8[format], 1 << 18
    saturates = torch.tensor(1e9).to(dtype).float().isfinite().item()
    largest = torch.finfo(dtype).max
    bits, ours = torch.arange(chunk, dtype=torch.int32) + -(2**31), torch.empty(chunk, dtype=torch.uint8)
    for _ in range(2**32 // chunk):
        values = bits.view(torch.float32)
        theirs = values.to(dtype).view(torch.uint8)
        float8.encode(values, format, saturate=saturates, out=ours)
        assert torch.equal(ours.view(torch.int64), theirs.view(torch.int64)), (
            f"from {bits[0] & 0xFFFFFFFF:#x}"
        )
        if not abs(values[-1]) <= largest:
            if saturates:
                theirs = torch.where(values.abs() > 464, theirs | 0x7F, theirs)
            else:
                theirs = torch.where(values.isnan(), values, values.clamp(-largest, largest))
                theirs = theirs.to(dtype).view(torch.uint8)
        float8.encode(values, format, saturate=not saturates, out=ours)
        assert torch.equal(ours.view(torch.int64), theirs.view(torch.int64)), (
            f"from {bits[0] & 0xFFFFFFFF:#x}"
        )
        bits += chunk


@pytest.mark.parametrize("format", FLOAT8)
def test_every_code_decodes_as_in_torch(format):
    codes = torch.arange(256).to(torch.uint8)
    assert_equal(float8.decode(codes, format), codes.view(FLOAT8[format]).float())


@pytest.mark.parametrize("granularity", BLOCKS)
@pytest.mark.parametrize(
    ("dtype", "mapping"), [(d, m) for d in RANGES for m in MAPPINGS if m != "no_clipping" or RANGES[d][0] < 0]
)
def test_affine_quantization(x, dtype, mapping, granularity):
    x[7] = 0
    block, limits = BLOCKS[granularity], RANGES[dtype]
    storage = torch.int8 if limits[0] < 0 else torch.uint8
    scale, zero = primitives.choose_qparams_affine(x, MAPPINGS[mapping], block, storage, *limits)
    codes = primitives.quantize_affine(x, block, scale, zero, storage, *limits)

    our_scale, our_zero = quantization.choose_params(x, dtype, mapping=mapping, granularity=granularity)
    ours = quantization.quantize_with(x, our_scale, our_zero, dtype)
    assert_equal(our_scale, scale)
    assert_equal(our_zero, zero)
    assert_equal(quantization.unpack(ours, dtype) if dtype.endswith("4") else ours, codes)
    restored = primitives.dequantize_affine(codes, block, scale, zero, storage, *limits)
    assert_equal(quantization.dequantize(ours, our_scale, our_zero, dtype), restored)
    if mapping != "no_clipping":
        assert_equal(
            quantization.quantize(x, dtype, symmetric=mapping == "symmetric", granularity=granularity)[0],
            ours,
        )


def test_float_offset_uint4(x):
    block, kind = BLOCKS["group"], (torch.int32, 0, 15)
    scale, offset = primitives._choose_qparams_affine_tinygemm(
        x, MAPPINGS["asymmetric"], block, *kind, eps=1e-6, zero_point_dtype=torch.float32
    )
    codes = primitives._quantize_affine_tinygemm(x, block, scale, offset, *kind)
    ours = quantization.quantize(x, "offset_uint4", granularity="group")
    assert_equal(quantization.unpack(ours[0], "uint4").int(), codes)
    assert_equal(ours[1], scale)
    assert_equal(ours[2], offset)
    restored = primitives._dequantize_affine_tinygemm(codes, block, scale, offset, *kind)
    assert_equal(quantization.dequantize(*ours, "offset_uint4"), restored)


@pytest.mark.parametrize("format", FLOAT8)
@pytest.mark.parametrize("granularity", ["tensor", "row"])
def test_float8_scaling(x, format, granularity):
    dtype, block = FLOAT8[format], list(BLOCKS[granularity])
    scale = primitives._choose_scale_float8(x, block, dtype)
    codes = primitives._quantize_affine_float8(x, scale, dtype)
    ours = float8.quantize(x, format, granularity=granularity)
    assert_equal(ours[0], codes.view(torch.uint8))
    assert_equal(ours[1], scale)
    assert_equal(float8.dequantize(*ours, format), primitives._dequantize_affine_float8(codes, scale))

    scale = float8_utils.amax_to_scale(
        x.abs().amax(1 if granularity == "row" else (0, 1), keepdim=True), dtype
    )
    ours = float8.quantize(x, format, granularity=granularity, convention="training")
    assert_equal(ours[0], float8_utils.to_fp8_saturated(x * scale, dtype).view(torch.uint8))
    assert_equal(ours[1], scale)


@pytest.mark.parametrize("format", ["e4m3fn", "e5m2", "e2m1"])
@pytest.mark.parametrize("rounding", ["floor", "rceil"])
def test_mx(x, format, rounding):
    dtype = FLOAT8.get(format, torch.float4_e2m1fn_x2)
    scale, codes = mx_tensor.to_mx(x, dtype, 32, mx_tensor.ScaleCalculationMode(rounding))
    ours = float8.mx_quantize(x, format, rounding=rounding)
    assert_equal(ours[1], scale.view(torch.uint8))
    assert_equal(ours[0], codes.view(torch.uint8))
    assert_equal(
        float8.mx_dequantize(*ours, format), mx_tensor.to_dtype(codes, scale, dtype, 32, torch.float32)
    )


def test_int_mm(x):
    a, b = torch.randint(-128, 128, (2, 300, 1000), dtype=torch.int8)
    assert_equal(kernel.int_mm(a, b.T), torch._int_mm(a, b.T))


def test_dynamic_int8_linear(x):
    module = torch.nn.Linear(1024, 300).requires_grad_(False)
    layer = quantization.prepare(module.weight, module.bias)
    quantize_(module, Int8DynamicActivationInt8WeightConfig(set_inductor_config=False))
    assert_equal(layer(x), module(x))


def test_foreach_add(x):
    theirs = [x[0].clone(), x[1, 0].clone(), x[2:9].double()]
    addends = [torch.randn_like(tensor) for tensor in theirs]
    ours = [tensor.clone() for tensor in theirs]
    torch._foreach_add_(theirs, 0.1)
    kernel.foreach_add(ours, 0.1)
    torch._foreach_add_(theirs, addends, alpha=0.3)
    kernel.foreach_add_scaled(ours, addends, 0.3)
    for our_tensor, their_tensor in zip(ours, theirs, strict=True):
        assert_equal(our_tensor, their_tensor)
