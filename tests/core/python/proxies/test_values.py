"""Records, dicts, tuples, paths and arrays of numbers, from Python."""

import array
import collections
import ctypes
import dataclasses
import inspect
import os
import pickle
import re
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest


def test_a_record_is_a_dict_or_any_object_with_its_fields(rich):
    @dataclasses.dataclass
    class Later:
        name: str
        quality: int
        added: bool = True

    expected = SimpleNamespace(name="n", quality=5, scale=2.0, tags={"a": (1, "/tmp")})
    vars(expected)["from"] = SimpleNamespace(x=7.0, y=0.5)
    fields = {"quality": 5, "name": "n"}
    named = collections.namedtuple("Named", fields)(**fields)
    for given in (fields, MappingProxyType(fields), Later("n", 5), named, expected):
        assert rich.echo_options(given) == expected
    result = rich.echo_options()
    assert list(vars(result)) == ["name", "quality", "scale", "from", "tags"] and result.name == "all"
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_record_holds_arrays_and_callables(rich):
    image, seen = np.ones(2), []
    job = rich.run_job({"weights": np.float32([1, 2, 3]), "image": image, "done": seen.append})
    job.done(9)
    assert job.weights == [1, 2, 3] and job.image is image and seen == [3, 9]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        ("echo_options({'name': '', 'qualty': 1})", TypeError, "no field of Options. Did you mean"),
        ("echo_options({})", TypeError, "the argument 'options' lacks the field 'name' of Options"),
        ("echo_options({'name': '', 'from': {'x': ''}})", TypeError, "'options'['from']['x'] must be float"),
        ("echo_options({'name': '', 'quality': 256})", ValueError, "argument 1: quality: 256 does not fit"),
        ("echo_options(3)", TypeError, "must be Options, not int (a record is a dict, or an object"),
        ("echo_options(type('T', (), {'name': property(lambda _: 1 / 0)})())", ZeroDivisionError, "zero"),
        ("invert({1: []})", TypeError, "argument 'table' must have str keys, not int"),
        ("invert([('a', [])])", TypeError, "must be dict[str, list[str]], not list"),
        ("swap(('a',))", TypeError, "must be (str, list[(int, ())]), not a tuple of 1"),
        ("swap('ab')", TypeError, "not str"),
        ("parent(3)", TypeError, "must be path, not int"),
        ("parent('a\\0')", ValueError, "argument 'file': embedded null"),
        ("echo_bytes(np.ones(2))", TypeError, "must be list[int], not list[float]"),
        ("echo_bytes(np.array([-1]))", ValueError, "-1 does not fit in uint8"),
        ("echo_floats(np.ones((2, 2)))", TypeError, "must be list[float], not numpy.ndarray"),
        ("echo_floats(np.ma.array([1.0]))", TypeError, "masked"),
        ("echo_floats(b'12345678')", TypeError, "must be list[float], not bytes"),
        ("largest()", ValueError, "from rich.largest: 18446744073709551615 does not fit in int64"),
    ],
)
def test_a_wrong_value_is_named_by_its_place(rich, call, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        eval(call, {"np": np, **vars(rich)})


def test_dicts_and_nested_tuples(rich):
    assert rich.invert({"é": ["x", ""], "b": ["x"]}) == {"x": ["b", "é"], "": ["é"]}
    assert rich.invert({}) == {}
    assert rich.swap(["s", [(5, ()), [6, []]]]) == ([(5, ()), (6, ())], "s")
    assert rich.swap(("s", [])) is None
    assert rich.swap() == ([(1, ())], "a")
    assert str(inspect.signature(rich.parent)) == "(file: path = 'a/b') -> path"
    assert isinstance(inspect.signature(rich.swap).parameters["pair"].default, tuple)


def test_a_dict_may_change_while_it_is_read(rich):
    class Clearing:
        def __index__(self):
            options.clear()
            return 1

    options = {"quality": Clearing(), "name": "".join(["not", "interned"])}
    assert rich.echo_options(options).name == "notinterned"


def test_a_path_is_what_os_takes(rich):
    for path in ("/a é/b", os.fsencode("/a\udcff/b"), Path("x/y/z"), "\udcfe/😀/b"):
        assert rich.parent(path) == os.fsdecode(os.path.dirname(path))


def test_a_union_tells_its_alternatives_apart(rich):
    each = [None, "text", {"x": 1}, np.arange(2), print]
    assert [rich.kind(any) for any in each] == [0, 1, 2, 3, 4]


def test_an_array_of_numbers_is_not_read_one_by_one(rich):
    numbers = np.arange(6.0)
    assert rich.address(numbers) == numbers.ctypes.data
    big_endian = (ctypes.c_double.__ctype_be__ * 2)(1, 2)
    for given in (numbers[::-2], numbers[:0], numbers.astype("i2"), array.array("f", [1.5]), big_endian):
        assert rich.echo_floats(given) == list(given)
    assert rich.echo_bytes(b"\x00\xff") == [0, 255]


@pytest.mark.parametrize(("as_key", "role"), [(True, "a dict's key"), (False, "a str")])
def test_text_that_is_not_utf8_names_its_function(probe, as_key, role):
    with pytest.raises(UnicodeDecodeError, match=f"in {role} from probe.latin1; ") as raised:
        probe.latin1(as_key)
    assert raised.value.object == b"caf\xe9"
