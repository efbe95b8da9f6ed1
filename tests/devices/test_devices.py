"""Arrays on a device, from Python. The libraries are stand-ins; tests/gpu has the real ones."""

import ctypes
import gc
import sys
import types
import weakref

import lazyplug
import numpy as np
import pytest

PRETEND, FLIP = 12, 1 << 55  # as in pretend.hpp
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Bare:
    """It has DLPack, and no library."""

    def __init__(self, values, device=0):
        self.host, self.device, self.awaited_by = np.asarray(values, np.float32), device, []

    def __dlpack_device__(self):
        return PRETEND, int(self.device)

    def __dlpack__(self, *, stream=None, max_version=None):
        self.awaited_by.append(stream)
        capsule = self.host.__dlpack__(max_version=(1, 0))
        tensor = capsule_pointer(capsule, b"dltensor_versioned") + 32
        ctypes.c_uint64.from_address(tensor).value ^= FLIP
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.__dlpack_device__()
        return capsule


class Array(Bare):
    """By the array API standard."""

    def __array_namespace__(self):
        return types.SimpleNamespace(float32=np.float32, empty=self.empty)

    def empty(self, shape, dtype, device):
        return Array(np.empty(shape, dtype), device)


@pytest.fixture
def registry(build_dir):
    with lazyplug.Registry([build_dir / "tests/devices/plugins"]) as registry:
        yield registry


@pytest.fixture
def pretend(registry):
    return registry.module("pretend")


@pytest.fixture
def cupy(monkeypatch):
    """The current stream of its device N is 100 + N."""

    class Device(int):
        id = property(int)

        def __enter__(self):
            cupy.current = self

        def __exit__(self, *_):
            cupy.current = Device(0)

    class ndarray(Bare):
        def __init__(self, values, device=0):
            super().__init__(values, Device(device))

    cupy = types.SimpleNamespace(
        ndarray=ndarray,
        empty=lambda shape, dtype: ndarray(np.empty(shape, dtype), cupy.current),
        cuda=types.SimpleNamespace(get_current_stream=lambda id: types.SimpleNamespace(ptr=100 + id)),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return cupy


def test_the_arguments_choose_the_library(registry, pretend):
    assert pretend.where([Array([1])]) == ("device", 0)
    assert registry.loaded() == ["pretend:ext_dev"]
    assert registry.status("pretend:ext_dev").state == "loaded"
    assert pretend.where([np.ones(1)]) == ("cpu", 0)
    assert [load.plugin for load in registry.loads()] == ["pretend:ext_dev", "pretend"]


def test_a_result_is_an_array_of_the_callers_library_and_nothing_else_holds_it(pretend):
    y = pretend.twice(Array([1, 2], device=3))
    assert (type(y), y.device, y.host.tolist()) == (Array, 3, [2, 4])
    memory = weakref.ref(y.host)
    del y
    gc.collect()
    assert memory() is None


def test_an_argument_comes_back_as_itself(pretend):
    x, out = Bare([1, 2]), Bare([0, 0])
    assert pretend.same(x) is x
    assert pretend.twice(x, out) is out and out.host.tolist() == [2, 4]


def test_through_another_plugin(registry):
    assert registry.module("relay").four_times(Array([1, 2])).host.tolist() == [4, 8]


def test_a_result_on_the_cpu_stays_there(pretend):
    assert np.from_dlpack(pretend.on_the_cpu(Bare([1]))).tolist() == [7]


def test_cupy_gives_its_stream_and_its_device(pretend, cupy):
    x = cupy.ndarray([1, 2], device=2)
    assert pretend.where([x]) == ("device", 102)
    y = pretend.twice(x)
    assert (type(y), y.device, y.host.tolist()) == (cupy.ndarray, 2, [2, 4])


def test_the_streams_of_two_libraries_wait_for_each_other(pretend, cupy):
    first, guest = cupy.ndarray([1]), Array([1])
    assert pretend.where([first], guest) == ("device", 100)
    assert (first.awaited_by, guest.awaited_by) == ([100, None], [100])
    first, guest = Array([1]), cupy.ndarray([1])
    assert pretend.where([first], guest) == ("device", 0)
    assert (first.awaited_by, guest.awaited_by) == ([None, 100], [None])


def test_the_allocators_exception_is_the_callers(pretend):
    class Full(Array):
        def empty(self, *_, **__):
            raise KeyError("the pool is dry")

    with pytest.raises(KeyError, match="the pool is dry"):
        pretend.twice(Full([1]))
    with pytest.raises(TypeError, match=r"a Bare cannot make a float32 result.*'__array_namespace__'"):
        pretend.twice(Bare([1]))

    class NoTypes(Bare):
        def __array_namespace__(self):
            return types.SimpleNamespace(empty=None)

    with pytest.raises(TypeError, match=r"a NoTypes cannot make a float32 result.*'float32'"):
        pretend.twice(NoTypes([1]))


def test_refusals(registry, pretend):
    with pytest.raises(ValueError, match="'xs' is on the CPU, but 'y' is on ext_dev:0"):
        pretend.where([np.ones(1)], Array([1]))
    with pytest.raises(ValueError, match="part of it is on ext_dev:1"):
        pretend.where([Array([1]), Array([1], device=1)])
    with pytest.raises(lazyplug.PluginError, match="no version for that device") as refusal:
        pretend.cpu_only(Array([1]))
    assert refusal.value.code == "unsupported_device"
    assert registry.loaded() == []


def test_a_python_callback_neither_gets_nor_gives_a_tensor_on_a_device(pretend):
    with pytest.raises(ValueError, match="CPU"):
        pretend.show(Array([1]), print)
    for x in (Array([1]), np.ones(1)):
        with pytest.raises(ValueError, match="CPU"):
            pretend.fetch(x, lambda: Array([1]))
