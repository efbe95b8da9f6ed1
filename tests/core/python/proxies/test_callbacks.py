"""Python's callables in plugins, and theirs in Python."""

import gc
import re
import threading
import traceback
import weakref

import lazyplug
import numpy as np
import pytest
from core.python.marks import needs_fork


def test_values_cross_both_ways(rich):
    series = rich.apply(lambda point, numbers: {"é": [point.x, point.y], "twice": np.array(numbers) * 2})
    assert series == {"é": [1, 2], "twice": [6, 8]}
    assert rich.lend_handle(lambda token: token if token.type_name == "token" else None)


def test_it_runs_on_the_plugins_thread_and_may_call_back(rich):
    assert rich.apply_on_thread(lambda _: threading.get_native_id(), 0) != threading.get_native_id()

    def factorial(n):
        return n * rich.apply_on_thread(factorial, n - 1) if n else 1

    assert factorial(5) == 120


@pytest.mark.parametrize("error", [KeyError("k"), KeyboardInterrupt(), ValueError("\udcff")])
def test_its_exception_reaches_the_caller_as_it_is(rich, error):
    def fail(n):
        raise error

    rich.keep(fail)
    for call in (lambda: rich.apply_on_thread(fail, 1), lambda: rich.fire(1)):
        with pytest.raises(type(error)) as raised:
            call()
        assert raised.value is error and traceback.extract_tb(error.__traceback__)[-1].name == "fail"


def test_an_exception_that_the_plugin_keeps_to_itself_is_dropped(rich):
    class Error(Exception):
        def __init__(self, text):
            super().__init__(text)
            made.append(weakref.ref(self))

    def fail(n):
        raise Error("no")

    made = []
    assert rich.ignore_failure(fail) == "Error: no"
    assert made[0]() is None


def test_a_wrong_result_or_callable_is_a_type_error(rich):
    with pytest.raises(TypeError, match="apply_on_thread: argument 'f': its result must be int, not str"):
        rich.apply_on_thread(str, 1)
    with pytest.raises(TypeError, match=re.escape("must be callable[(int) -> int], not int")):
        rich.apply_on_thread(1, 1)


def test_a_borrowed_tensor_is_a_copy_that_may_be_kept(rich):
    def double(x, out):
        kept.append(np.asarray(x))
        np.asarray(out)[...] = x
        return np.asarray(x)[::-1] * 2

    kept, x, out = [], np.arange(3.0), np.zeros(6)
    assert rich.map_tensor(double, x, out[::2]).tolist() == [4, 2, 0]
    x[...] = 9
    assert out.tolist() == [0, 0, 1, 0, 2, 0]
    assert kept[0].tolist() == [0, 1, 2] and not kept[0].flags.writeable


def test_a_kept_callable_lives_until_the_plugin_lets_go(rich):
    def step(n):
        return n + 1

    alive = weakref.ref(step)
    rich.keep(step)
    del step
    assert rich.fire(1) == 2
    assert rich.keep(None)(2) == 3
    rich.keep(None)  # what was released without the GIL goes when a call returns
    assert alive() is None


def test_a_kept_callable_does_not_keep_its_plugin_running(fixtures):
    logged = []
    registry = lazyplug.Registry([fixtures], log=lambda *entry: logged.append(entry[2]))
    registry.module("rich").keep(abs)
    del registry
    gc.collect()
    lazyplug.Registry([fixtures]).module("healthy").answer()  # delivers the log
    assert "stopped" in logged


def test_a_plugins_own_callable(fixtures):
    with lazyplug.Registry([fixtures]) as registry:
        add = registry.module("rich").adder(5)
        assert add(1) == 6 and registry.module("raw").twice(add, 1) == 11
        assert repr(add) == "<plugin callable[(int) -> int]>"
        with pytest.raises(lazyplug.PluginError) as raised:
            add(-1)
        assert raised.value.remedy == "pass its absolute value"
        with pytest.raises(TypeError, match=re.escape("takes 1 argument (2 given)")):
            add(1, 2)
    with pytest.raises(lazyplug.PluginError, match="closed"):
        add(1)


@pytest.mark.parametrize(
    "ending",
    [
        "del ticker",
        "registry.close()",
        "del ticker, rich, registry; gc.collect()",
        pytest.param("for _ in range(20): os.wait() if os.fork() else os._exit(0)", marks=needs_fork),
        "pass",
    ],
)
def test_a_thread_that_keeps_calling_back_hangs_nothing(script, fixtures, ending):
    code = f"""
        import gc, threading
        registry = lazyplug.Registry([{str(fixtures)!r}])
        rich = registry.module("rich")
        called = threading.Event()
        rich.tick_until_stopped(lambda n: sum(range(1000)))
        ticker = rich.ticker(lambda n: called.set() or n)
        assert called.wait(60)
        {ending}
        """
    assert script(code, PYTHONWARNINGS="ignore").stderr == ""


def test_python_may_exit_in_the_middle_of_a_callback(script, fixtures):
    code = f"""
        import threading, time
        rich = lazyplug.Registry([{str(fixtures)!r}]).module("rich")
        inside = threading.Barrier(3)
        def never_return(n):
            inside.wait()
            while True:
                time.sleep(0.0001)
        class Endless(Exception):
            __str__ = never_return
        def fail(n):
            raise Endless
        tickers = [rich.ticker(never_return), rich.ticker(fail)]
        inside.wait()
        """
    assert script(code).stderr == ""
