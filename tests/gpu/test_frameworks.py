"""Streams, allocators and graphs, with PyTorch, CuPy and JAX."""

import os
import subprocess
import sys
import threading

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import jax
import lazyplug
import numpy as np
import pytest
import torch
from lazyplug.plugins import float8, kernel, quantization

DELAY = 400_000_000  # cycles: a fifth of a second
HOST = np.random.default_rng(0).standard_normal((300, 1000), dtype=np.float32)
SPIN = cupy.RawKernel(
    'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;); }', "spin"
)


def work(x):
    """Launches every kernel of the quantizers, with results that nobody keeps."""
    by_row = float8.dequantize(*float8.quantize(x))
    return quantization.dequantize(*quantization.quantize(by_row, "int4", granularity="tensor"), "int4")


@pytest.fixture(scope="module", autouse=True)
def _kernels_are_loaded():
    """Loading a kernel may wait for the GPU, which would hide a missing wait."""
    x = torch.from_numpy(HOST).cuda()
    kernel.foreach_add([work(x).zero_().copy_(x).add_(1)], 1)
    SPIN((1,), (1,), (np.int64(1),))
    torch.cuda._sleep(1)
    torch.cuda.synchronize()


def python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_library_loads_only_for_its_own_device():
    code = """
import lazyplug, numpy
from lazyplug.plugins import float8
float8.encode(numpy.ones(3, "float32"))
assert "libcuda" not in (maps := open("/proc/self/maps").read()) and ".cuda.so" not in maps
import torch
from lazyplug.plugins import quantization
float8.encode(torch.ones(3))
assert not torch.cuda.is_initialized()
quantization.quantize(torch.ones(3, device="cuda"))
print(*sorted(lazyplug.loaded()))"""
    assert python(code) == "float8 quantization:cuda\n"


def test_nothing_is_copied_between_devices():
    x = torch.ones(2, 32, device="cuda")
    with pytest.raises(ValueError, match="'x' is on cuda:0, but 'scale' is on the CPU"):
        float8.quantize(x, scale=torch.ones(1))
    with pytest.raises(lazyplug.PluginError, match="mx_quantize: its tensors are on cuda:0"):
        float8.mx_quantize(x)


def test_torch_gets_tensors_of_its_own_pool():
    x = torch.ones(512, 512, device="cuda")
    before = torch.cuda.memory_allocated()
    codes, scale = float8.quantize(x, granularity="tensor")
    assert type(codes) is torch.Tensor and codes.untyped_storage().resizable()
    assert torch.cuda.memory_allocated() == before + 512 * 512 + 512
    del codes, scale
    assert torch.cuda.memory_allocated() == before


def test_torch_out_of_memory_is_its_own_error():
    with pytest.raises(torch.OutOfMemoryError):
        float8.encode(torch.ones(1, device="cuda").expand(2**40))


def test_torch_work_is_queued_on_the_current_stream_and_not_waited_for():
    source = torch.from_numpy(HOST).cuda()
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = work(source).zero_()  # fills the stream's pool, since cudaMalloc may wait
        stream.synchronize()
        torch.cuda._sleep(DELAY)
        kernel.foreach_add([x.copy_(source)], 1)
        y = work(x)
        assert not stream.query() and torch.cuda.default_stream().query()
        assert np.array_equal(y.cpu(), work(HOST + 1))


def test_torch_streams_are_per_thread():
    results = {}

    def run(number):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.from_numpy(HOST).cuda()
            torch.cuda._sleep(DELAY // 10)
            results[number] = work(x.add_(number)).cpu()

    threads = [threading.Thread(target=run, args=[number]) for number in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert all(np.array_equal(results[number], work(HOST + number)) for number in range(4))


def test_a_thread_that_has_never_used_cuda():
    x, results = torch.zeros(5, device="cuda"), []
    thread = threading.Thread(target=lambda: results.append(kernel.foreach_add([x], 2)))
    thread.start()
    thread.join()
    assert results == [None] and x.tolist() == [2] * 5


def test_torch_graphs_capture_a_call():
    x, steps = torch.zeros(HOST.shape, device="cuda"), [torch.zeros((), device="cuda") for _ in range(500)]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = work(x)
        kernel.foreach_add(steps, 1)
    for factor in (1, 3):
        x.copy_(torch.from_numpy(HOST * factor))
        graph.replay()
        assert np.array_equal(y.cpu(), work(HOST * factor))
    assert torch.stack(steps).tolist() == [2] * 500


def test_a_graph_captures_the_very_first_call():
    code = """
import torch
from lazyplug.plugins import float8
x, graph = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    codes = float8.encode(x)
x += 1
graph.replay()
print(codes[0].item())"""
    assert python(code) == "56\n"


def test_autograd_learns_of_a_write():
    x = torch.ones(3, device="cuda", requires_grad=True)
    y = x.exp()
    with torch.no_grad():
        kernel.foreach_add([y], 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_torch_tensor_whose_memory_was_freed():
    x = torch.ones(64, device="cuda")
    view = x[8:]
    x.untyped_storage().resize_(0)
    for each in (x, view):
        with pytest.raises(ValueError, match="no memory"):
            float8.encode(each)


def test_a_forked_child_is_told_why():
    code = """
import os, torch
from lazyplug.plugins import kernel
x = torch.ones(3, device="cuda")
if os.fork() == 0:
    try:
        kernel.foreach_add([x], 1)
    except Exception as error:
        print(error, flush=True)
    os._exit(0)
os.wait()"""
    assert "fork" in python(code)


@pytest.mark.parametrize(
    "stream", [cupy.cuda.Stream.null, cupy.cuda.Stream.ptds, "own"], ids=["null", "ptds", "own"]
)
def test_cupy_work_is_queued_on_the_current_stream_and_not_waited_for(stream):
    source = cupy.asarray(HOST)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) if stream == "own" else stream as stream:
        x = work(source)
        cupy.copyto(x, x * 0)
        stream.synchronize()
        SPIN((1,), (1,), (np.int64(DELAY),))
        cupy.copyto(x, source)
        kernel.foreach_add([x], 1)
        y = work(x)
        assert not stream.done
        assert type(y) is cupy.ndarray and y.flags.owndata
        assert np.array_equal(y.get(), work(HOST + 1))


def test_cupy_graphs_capture_a_call():
    x, codes = cupy.zeros(HOST.shape, "float32"), cupy.zeros(HOST.shape, "uint8")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        float8.encode(x, out=codes)
        graph = stream.end_capture()
        x.set(HOST)
        graph.launch()
        assert np.array_equal(codes.get(), float8.encode(HOST))


def test_cupy_reversed_empty_and_managed_arrays():
    assert np.array_equal(work(cupy.asarray(HOST)[::-1, ::-2]).get(), work(HOST[::-1, ::-2]))
    assert work(cupy.zeros((0, 4), "float32")).shape == (0, 4)
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        managed = cupy.asarray(HOST)
        assert np.array_equal(work(managed).get(), work(HOST))
    assert np.array_equal(work(managed).get(), work(HOST))


def test_arrays_of_two_libraries_on_different_streams():
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        x, scale = torch.from_numpy(HOST).cuda(), cupy.ones(1, "float32")
        late = cupy.full(1, 0.25, "float32")
        cupy.copyto(scale, scale * 1)
        SPIN((1,), (1,), (np.int64(DELAY),))
        cupy.copyto(scale, late)
        codes, _ = float8.quantize(x, scale=scale)
        assert np.array_equal(codes.cpu(), float8.quantize(HOST, scale=np.float32([0.25]))[0])


def test_an_argument_from_another_stream_may_be_freed_at_once():
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        x, scale = torch.from_numpy(HOST).cuda(), cupy.full(1, 0.25, "float32")
        float8.quantize(x, scale=scale)
        torch.cuda._sleep(DELAY)
        codes, _ = float8.quantize(x, scale=scale)
        del scale
        reused = [cupy.full(1, 99, "float32") for _ in range(9)]
        assert np.array_equal(codes.cpu(), float8.quantize(HOST, scale=np.float32([0.25]))[0])
        del reused


@jax.jit
def slowly(x):
    ones = jax.numpy.ones((4096, 4096)) * x[0, 0]
    return x + 0 * jax.lax.fori_loop(0, 50, lambda _, a: jax.numpy.tanh(a @ a), ones)[0, 0]


def test_jax_waits_for_its_input_and_its_result_is_ready_for_it():
    x, expected = jax.numpy.asarray(HOST), work(HOST)
    for _ in range(3):
        torch.cuda._sleep(DELAY)  # on the default stream
        y = work(slowly(x))
        assert isinstance(y, jax.Array) and y.devices() == x.devices()
        assert np.array_equal(y + 0, expected)


def test_jax_results_are_distinct_and_its_arrays_are_never_written():
    x = jax.numpy.asarray(HOST, "bfloat16")
    first, second = float8.encode(x), float8.encode(-x)
    assert np.array_equal(first, float8.encode(np.asarray(x))) and np.array_equal(first ^ 0x80, second)
    assert not jax.numpy.zeros(HOST.shape, "uint8").any()
    assert float8.encode(x[:0]).shape == (0, 1000) and float8.encode(x[0, 0]) == first[0, 0]
    with pytest.raises(ValueError, match="read-only"):
        kernel.foreach_add([x], 1)
