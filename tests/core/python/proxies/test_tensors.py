import array
import copy
import ctypes
import hashlib
import pickle
import types

import lazyplug
import ml_dtypes
import numpy as np
import pytest

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
BASE = np.arange(24, dtype=np.float32).reshape(4, 6)
VIEWS = {
    "contiguous": BASE,
    "transposed": BASE.T,
    "sliced": BASE[1:, ::2],
    "reversed": BASE[::-1, ::-1],
    "broadcast": np.broadcast_to(BASE[0], (3, 6)),
    "empty": BASE[:0],
    "empty columns": BASE[:, :0],
    "0-d": BASE[1, 2, ...],
    "many axes": BASE.reshape((1,) * 40 + (4, 6)),
}


class Exporter:
    """DLPack and nothing else."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)


class OldExporter(Exporter):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


class FloatOrInt(ctypes.Union):
    _fields_ = (("real", ctypes.c_float), ("integer", ctypes.c_int32))


def tampered(source, offset, value):
    """Exports `source` with one int32 of its DLManagedTensorVersioned changed."""
    capsule = source.__dlpack__(max_version=(1, 0))
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    ctypes.c_int32.from_address(address + offset).value = value
    return type("Tampered", (), {"__dlpack__": lambda self, **options: capsule})()


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, Exporter])
@pytest.mark.parametrize("name", VIEWS)
def test_a_view_arrives_without_a_copy(probe, name, wrap):
    view = VIEWS[name]
    address, dtype, shape, strides, read_only = probe.layout(wrap(view))
    assert (dtype, tuple(shape), read_only) == ("float32", view.shape, not view.flags.writeable)
    if view.size:
        assert address == view.ctypes.data
        assert all(n == 1 or 4 * ours == s for n, ours, s in zip(shape, strides, view.strides, strict=True))
    result = probe.copy(wrap(view))
    assert type(result) is (np.ndarray if wrap is np.asarray else lazyplug.Tensor)
    np.testing.assert_array_equal(np.asarray(result), view, strict=True)


@pytest.mark.skipif(np.longdouble().itemsize != 8, reason="a long double is wider here")
def test_a_long_double_that_is_a_double(probe):
    assert probe.layout(np.ones(2, np.longdouble))[1] == "float64"
    assert probe.layout(np.ones(2, np.clongdouble))[1] == "complex128"


@pytest.mark.parametrize("dtype", [*DTYPES.split(), np.longlong, np.ulonglong, ml_dtypes.bfloat16])
def test_every_dtype_comes_back_as_itself(probe, dtype):
    x = np.arange(6).astype(dtype)[::2]
    assert probe.layout(x)[:2] == (x.ctypes.data, x.dtype.name)
    result = probe.copy(x)
    assert result.dtype == x.dtype and result.tobytes() == x.tobytes() and result.flags.writeable
    scalar = probe.copy(x[1])
    assert (scalar.shape, scalar.dtype, scalar.tobytes()) == ((), x.dtype, x[1:2].tobytes())


def test_other_buffers(probe):
    numbers = array.array("d", [1, 2])
    assert probe.layout(numbers) == (numbers.buffer_info()[0], "float64", [2], [1], False)
    assert probe.layout(b"abc")[1:] == ("uint8", [3], [1], True)
    assert probe.layout((ctypes.c_int16 * 3 * 2)())[1:] == ("int16", [2, 3], [3, 1], False)
    assert probe.layout(ctypes.c_float(1))[1:] == ("float32", [], [], False)
    assert probe.layout(array.array("f"))[1:3] == ("float32", [0])
    assert probe.layout(OldExporter(BASE))[0] == BASE.ctypes.data
    assert probe.layout(probe.iota(3))[1:] == ("int32", [3], [1], False)


def test_a_returned_argument_is_the_same_object(probe):
    for out in (np.zeros((6, 4), np.float32).T, array.array("f", bytes(96)), Exporter(np.zeros_like(BASE))):
        assert probe.copy(BASE, out=out) is out
        assert np.asarray(getattr(out, "source", out)).ravel().tolist() == list(range(24))
    tensors = [np.zeros(1) for _ in range(300)] + [b"", probe.iota(1), np.ones(1, ml_dtypes.bfloat16)]
    assert list(map(id, probe.reverse(tensors))) == list(map(id, reversed(tensors)))


def test_a_buffer_is_released_after_a_failed_call(probe):
    data = bytearray(4)
    with pytest.raises(TypeError):
        probe.reverse([data, 1])
    data.extend(b"more")


@pytest.mark.parametrize(
    ("x", "kind", "message"),
    [
        (lambda: BASE.astype(">f4"), TypeError, "'x' has big-endian byte order"),
        (lambda: BASE.astype(np.float64), TypeError, "float32.*float64|float64.*float32"),
        pytest.param(
            lambda: BASE.astype(np.longdouble),
            TypeError,
            "has dtype float128, which no plugin can take",
            marks=pytest.mark.skipif(np.longdouble().itemsize == 8, reason="a long double is a double here"),
        ),
        (lambda: BASE.astype(object), TypeError, "has dtype object"),
        (lambda: np.array(["a"]), TypeError, "has dtype <U1"),
        (lambda: np.zeros(2, "f4,f4"), TypeError, "which no plugin can take"),
        (lambda: np.zeros(2, "datetime64[s]"), TypeError, "has dtype datetime64"),
        (lambda: np.datetime64(1, "s"), TypeError, "has dtype datetime64"),
        (lambda: BASE.astype(ml_dtypes.float8_e5m2), TypeError, r"float8_e5m2.*view\('uint8'\)"),
        (lambda: (FloatOrInt * 2)(), TypeError, "holds records of 4 bytes"),
        (lambda: np.ma.array(BASE, mask=BASE > 1), TypeError, "masked array"),
        (lambda: tampered(BASE, 40, 2), ValueError, "CPU"),
        (lambda: tampered(BASE, 0, 2), TypeError, "no unused DLPack 1.x capsule"),
        (lambda: Exporter(BASE.astype(">f4")), ValueError, "cannot be shared.*byte order"),
    ],
)
def test_a_tensor_that_would_be_misread_is_refused(probe, x, kind, message):
    with pytest.raises(kind, match=message):
        probe.first_float(x())


def test_misaligned_input_is_copied_and_a_misaligned_out_refused(probe):
    odd = np.frombuffer(bytearray(1) + BASE.tobytes(), np.float32, offset=1).reshape(4, 6)[::-1, ::2]
    assert probe.layout(odd)[0] % 4 == 0 and probe.reverse([odd])[0] is odd
    np.testing.assert_array_equal(probe.copy(odd), BASE[::-1, ::2])
    with pytest.raises(ValueError, match="not aligned"):
        probe.copy(BASE[:, :3], out=odd)


def test_a_field_of_records_is_copied_and_refused_as_out(probe):
    records = np.zeros((4, 6), "u1,f4")
    records["f1"] = BASE
    np.testing.assert_array_equal(probe.copy(records["f1"].T[::-1]), BASE.T[::-1], strict=True)
    with pytest.raises(ValueError, match="stride that is not a whole number of elements"):
        probe.copy(BASE, out=records["f1"])


@pytest.mark.parametrize("device", [3, 11])  # kDLCUDAHost, kDLROCMHost
def test_pinned_memory_is_on_the_cpu(probe, device):
    assert probe.layout(tampered(BASE, 40, device))[0] == BASE.ctypes.data


def test_a_result_goes_back_to_a_library_that_can_hold_it(probe):
    def cut_to_32_bits(tensor):
        return np.from_dlpack(tensor).astype(np.float32)

    class Array(Exporter):
        def __array_namespace__(self):
            return types.SimpleNamespace(from_dlpack=cut_to_32_bits, float32=np.float32, float64=np.float64)

    np.testing.assert_array_equal(probe.copy(Array(BASE)), BASE, strict=True)
    assert type(probe.copy(Array(BASE))) is np.ndarray
    assert type(probe.copy(Array(BASE.astype(np.float64)))) is lazyplug.Tensor


def test_a_read_only_out_is_refused(probe):
    frozen = np.zeros(4, np.int32)
    frozen.flags.writeable = False
    for out in (
        frozen,
        memoryview(frozen),
        Exporter(frozen),
        OldExporter(frozen.copy()),
        probe.constant(),
        np.int32(0),
    ):
        with pytest.raises((TypeError, ValueError), match="read-only"):
            probe.copy(np.ones(4, np.int32), out=out)
    assert not frozen.any()
    with pytest.raises(ValueError, match="exports only a copy"):
        probe.copy(BASE, out=tampered(BASE.copy(), 24, 2))


def test_our_tensor_shares_its_memory(probe):
    tensor = probe.iota(4)
    assert (tensor.shape, tensor.dtype, tensor.readonly) == ((4,), "int32", False)
    assert repr(tensor) == "<lazyplug.Tensor int32 (4,)>"
    views = [np.asarray(tensor), np.from_dlpack(tensor), memoryview(tensor)]
    apart = np.from_dlpack(tensor, copy=True)
    assert hashlib.sha1(tensor).digest() == hashlib.sha1(np.arange(4, dtype=np.int32)).digest()
    del tensor
    views[0][0] = 7
    assert [view.tolist() for view in views] == [[7, 1, 2, 3]] * 3 and apart.tolist() == [0, 1, 2, 3]


def test_a_read_only_strided_result_stays_so(probe):
    tensor = probe.constant()
    for view in (np.asarray(tensor), np.from_dlpack(tensor), probe.constant(BASE)):
        assert view.tolist() == [3, 2, 1, 0] and not view.flags.writeable
    assert tensor.tobytes() == np.int32([3, 2, 1, 0]).tobytes()
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha1(tensor)
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_our_tensor_pickles_by_value(probe, protocol):
    for tensor in (probe.constant(), *(probe.copy(memoryview(VIEWS[n])) for n in ("sliced", "empty", "0-d"))):
        for clone in (pickle.loads(pickle.dumps(tensor, protocol)), copy.copy(tensor)):
            assert type(clone) is lazyplug.Tensor and not np.shares_memory(clone, tensor)
            np.testing.assert_array_equal(np.asarray(clone), np.asarray(tensor), strict=True)


def test_a_damaged_pickle_is_refused(probe):
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickle.dumps(probe.iota(4)).replace(b"int32", b"int64"))


def test_bfloat16_without_ml_dtypes_stays_our_tensor(script, probe, tmp_path):
    bits = np.uint16([0x3F80, 0xC000])
    (tmp_path / "tensor").write_bytes(pickle.dumps(probe.copy(tampered(bits, 52, 4 | 16 << 8 | 1 << 16))))
    script("""
        import pickle
        import numpy as np
        with open("tensor", "rb") as file:
            tensor = pickle.load(file)
        assert tensor.dtype == "bfloat16"
        assert "until you import ml_dtypes" in str(raised(TypeError, "np.asarray(tensor)"))
        import ml_dtypes
        assert np.asarray(tensor).tolist() == [1, -2]
    """)
