import collections
import enum
import fractions
import functools
import gc
import inspect
import pickle
import pydoc
import re
import weakref

import lazyplug
import numpy as np
import pytest


def test_keywords_and_defaults(probe):
    assert probe.add(1) == 11
    assert probe.add(1, 2) == probe.add(b=2, a=1) == probe.add(1, **{"".join(["b"]): 2}) == 3
    assert probe.scale(3) == 6.0
    assert probe.scale(3, offset=0.5) == 6.5
    assert probe.scale(3, negate=True) == -6.0
    assert probe.echo_str() == "default"
    assert functools.partial(probe.scale, factor=10)(x=2) == 20.0


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        ("add()", TypeError, "probe.add() missing required argument 'a'"),
        ("add(1, 2, 3)", TypeError, "probe.add() takes at most 2 positional arguments (3 given)"),
        ("scale(1, 2, 3, True)", TypeError, "probe.scale() takes at most 3 positional arguments (4 given)"),
        ("add(1, a=1)", TypeError, "probe.add() got multiple values for argument 'a'"),
        ("scale(1, facotr=2)", TypeError, "unexpected keyword argument 'facotr'. Did you mean: 'factor'?"),
        ("add(1.0)", TypeError, "probe.add: argument 'a' must be int, not float"),
        ("add(np.float32(1))", TypeError, "must be int, not numpy.float32"),
        ("add(None)", TypeError, "must be int, not None"),
        ("add('1')", TypeError, "must be int, not str"),
        ("add(2**63)", ValueError, "argument 'a' does not fit in a signed 64-bit integer"),
        ("scale(10**400)", ValueError, "argument 'x': int too large"),
        ("scale(fractions.Fraction(10**400))", ValueError, "probe.scale: argument 'x': "),
        ("add(np.ma.array(3, mask=True))", TypeError, "argument 'a' is a masked array"),
        ("echo_bytes(np.ma.array([1], mask=True))", TypeError, "argument 'data' is a masked array"),
        ("scale('1')", TypeError, "must be float, not str"),
        ("scale(b'1')", TypeError, "must be float, not bytes"),
        ("scale(1j)", TypeError, "must be float, not complex"),
        ("scale(np.complex64(1j))", TypeError, "must be float, not numpy.complex64"),
        ("scale(np.array('1'))", TypeError, "must be float, not numpy.ndarray"),
        ("scale(np.ones(2))", TypeError, "must be float, not numpy.ndarray"),
        ("scale(1, negate=1)", TypeError, "argument 'negate' must be bool, not int"),
        ("echo_str(b'x')", TypeError, "must be str, not bytes"),
        ("echo_str('\\ud800')", ValueError, "argument 'text': 'utf-8' codec"),
        ("echo_bytes(np.array([None]))", TypeError, "must be bytes, not numpy.ndarray"),
        ("echo_bytes('x')", TypeError, "must be bytes, not str"),
        ("echo_bytes(memoryview(b'abcd')[::2])", ValueError, "argument 'data' cannot be read as bytes"),
        ("echo_lists([[1], [2, 'x']])", TypeError, "argument 'rows'[1][1] must be int, not str"),
        ("echo_lists({0: [1]})", TypeError, "must be list[list[int]], not dict"),
        ("reverse(np.ones((2, 2)))", TypeError, "must be list[tensor], not numpy.ndarray"),
        ("copy([1.0])", TypeError, "must be tensor, not list (a tensor is anything with the buffer"),
        ("advance(3)", TypeError, "must be handle, not int"),
    ],
)
def test_a_bad_argument_is_refused_before_the_plugin_loads(registry, probe, call, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        eval(f"probe.{call}")
    assert registry.loaded() == []


def test_values_round_trip(probe):
    assert probe.add(2**63 - 1, 0) == 2**63 - 1 and probe.add(-(2**63), 0) == -(2**63)
    assert probe.echo_str("é\0😀") == "é\0😀" and probe.echo_str("") == ""
    for data in (b"a\0\xff", bytearray(b"a\0\xff"), memoryview(b"a\0\xff")):
        assert probe.echo_bytes(data) == b"a\0\xff"
    assert probe.echo_lists([]) == ([], 0)
    assert probe.echo_lists(collections.deque([(1, 2), range(2), []])) == ([[1, 2], [0, 1], []], 3)
    long = [list(range(i)) for i in (5000, 1, 3000)]
    assert probe.echo_lists(long) == (long, 3)
    assert probe.nap(0) is None


def test_what_python_takes_for_a_number_is_one(probe):
    assert probe.add(np.int8(1), enum.IntEnum("E", "a b").b) == probe.add(True, np.array(2)) == 3
    assert probe.scale(np.float32(0.5), fractions.Fraction(1, 2), 2**70, negate=np.True_) == -(2.0**70)
    values = [1, 1.0, np.int16(1), np.float16(1), np.float64(1), np.array(1.0), None]
    assert [probe.kind_of(v) for v in values] == ["int", "float", "int", "float", "float", "tensor", "None"]


def test_a_list_may_change_while_it_is_read(probe):
    class Vandal:
        def __index__(self):
            row.clear()
            return 1

    row = [Vandal(), 10**12, 10**13]
    assert probe.echo_lists([row]) == ([[1, 10**12, 10**13]], 1)


@pytest.mark.parametrize(
    ("code", "kind"), [(1, lazyplug.PluginError), (2, ValueError), (3, TypeError), (4, MemoryError)]
)
def test_a_plugin_s_failure_keeps_its_kind_and_message(probe, code, kind):
    with pytest.raises(kind, match=r"caf\\xe9 100%s é") as caught:
        probe.fail(code, b"caf\xe9 100%s \xc3\xa9")
    assert type(caught.value) is kind


def test_a_function_describes_itself(probe):
    assert str(inspect.signature(probe.copy)) == "(x: tensor, *, out: mut tensor | None = None) -> tensor"
    assert inspect.signature(probe.scale).bind(1, negate=True).arguments == {"x": 1, "negate": True}
    assert (probe.add.__name__, probe.add.__doc__) == ("add", "Adds two integers.")
    assert (probe.__doc__, probe.__version__) == ("Shows the tests what reaches a plugin", "1.2.3")
    assert repr(probe.add) == "<plugin function probe.add>" and isinstance(probe.add, lazyplug.Function)
    assert weakref.ref(probe.add)() is probe.add
    page = pydoc.plain(pydoc.render_doc(probe))
    assert "FUNCTIONS\n    add(a: int, b: int = 10) -> int\n        Adds two integers." in page
    assert "__getattr__" not in page

    class Holder:
        add = probe.add

    assert Holder().add(1, 2) == functools.wraps(probe.add)(lambda: 3)() == 3


def test_handles(probe):
    counter = probe.new_counter(5)
    assert isinstance(counter, lazyplug.Handle) and counter.type_name == "counter"
    assert repr(counter) == "<lazyplug.Handle counter>"
    assert [probe.advance(counter), counter(), counter(10), counter(step=100)] == [6, 7, 17, 117]
    assert probe.echo_handle(counter) == counter != probe.new_counter()
    assert len({counter, probe.echo_handle(counter)}) == 1
    with pytest.raises(TypeError, match="a handle of type 'token' is not callable"):
        probe.new_token()()
    with pytest.raises(TypeError, match="expected a handle of type 'counter'"):
        probe.advance(probe.new_token())
    with pytest.raises(TypeError, match="cannot pickle a handle of type 'counter'"):
        pickle.dumps(counter)

    gc.collect()
    alive = probe.live_counters()
    del counter
    assert probe.live_counters() == alive - 1


def test_results_outlive_their_registry(plugins):
    registry = lazyplug.Registry([plugins])
    probe = registry.module("probe")
    counter, tensor, add = probe.new_counter(), probe.iota(3), probe.add
    gone = weakref.ref(registry)
    del registry, probe
    gc.collect()
    assert add(1, 1) == 2
    del add
    gc.collect()
    assert gone() is None
    assert counter() == 1
    del counter
    assert memoryview(tensor).tolist() == [0, 1, 2]


def test_after_close_calls_fail_and_tensors_remain(registry, probe):
    counter, array = probe.new_counter(), probe.copy(np.arange(3))
    registry.close()
    for call in (counter, lambda: probe.add(1)):
        with pytest.raises(lazyplug.PluginError) as caught:
            call()
        assert caught.value.code == "closed"
    assert array.tolist() == [0, 1, 2] and counter.type_name == "counter"


def test_a_handle_from_another_registry_is_refused(plugins, probe):
    with lazyplug.Registry([plugins]) as other, pytest.raises((TypeError, ValueError), match="registry"):
        probe.advance(other.module("probe").new_counter())


def test_a_million_calls_leak_nothing(script):
    script("""
        import array, gc
        import numpy as np
        probe = lazyplug.Registry([PLUGINS], log=lambda *message: None).module("probe")
        x, out, plain, text = np.ones(4), np.ones(4), array.array("f", [1]), "".join(["a", "b"])
        class Exporter:
            __dlpack__ = staticmethod(x.__dlpack__)
        exporter, counter = Exporter(), probe.new_counter()

        def rounds(count):  # 20 calls each
            for i in range(count):
                probe.add(i), probe.scale(0.5, negate=True), probe.echo_str(text), probe.echo_bytes(plain)
                probe.copy(x), probe.copy(x, out=out), probe.copy(exporter), probe.copy(plain).__dlpack__()
                probe.reverse([x, plain]), probe.echo_lists([[i]]), probe.new_counter(), counter(step=i)
                np.from_dlpack(probe.iota(2)), probe.log(1, text), probe.kind_of(x[0]), probe.nap(0)
                probe.add(a=i, b=i), probe.live_counters()
                for function, args in ((probe.fail, (2, b"no")), (probe.reverse, ([x, text],))):
                    try:
                        function(*args)
                    except (TypeError, ValueError):
                        pass

        def usage():
            gc.collect()
            references = [sys.getrefcount(o) for o in (x, out, plain, text, exporter, counter)]
            return resident_bytes(), sys.getallocatedblocks(), references

        rounds(1000)
        before = usage()
        rounds(50_000)
        after = usage()
        # The least that one of the calls could leak is 50,000 times 32 bytes.
        assert after[0] - before[0] < 500_000 and after[1] - before[1] < 1000, (before, after)
        assert after[2] == before[2] and probe.live_counters() == 1
    """)


def test_a_function_is_called_alike_through_its_call_method(probe):
    assert probe.scale.__call__(3, 4, negate=True) == probe.scale(3, 4, negate=True) == -12
    assert probe.scale.__call__(3) == 6
