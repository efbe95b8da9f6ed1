"""Plugins that are written in Python. Each test has a process of its own, since imports last."""

import json
import textwrap

import pytest
from core.python.system import library


def manifest(name, functions, rest="", module=None, version="1.0.0"):
    head = f'[plugin]\nname = "{name}"\nversion = "{version}"\npython = "{module or name + "_code"}"\n'
    tables = "".join(
        f"[functions.{key}]\nsignature = {json.dumps(text)}\n" for key, text in functions.items()
    )
    return head + rest + "\n" + tables


@pytest.fixture
def host(script, fixtures):
    def run(files, code):
        opening = f"FIXTURES = {str(fixtures)!r}\nregistry = lazyplug.Registry(['.', PLUGINS, FIXTURES])\n"
        return script(opening + textwrap.dedent(code), files)

    return run


def test_nothing_is_imported_until_the_first_call_and_then_in_order(host):
    files = {
        "top.toml": manifest(
            "top", {"f": "(x: object, *, n: int = 2) -> object"}, "[requires]\nbase = '1'\nprobe = '*'"
        ),
        "base.toml": manifest("base", {}, module="pkg.base"),
        "pkg/base.py": "",
        "top_code.py": "import sys\nassert 'pkg.base' in sys.modules\ndef f(image, *, n): return image, n",
    }
    host(
        files,
        """
        import inspect, pydoc
        top = registry.module("top")
        assert str(inspect.signature(top.f)) == "(x: object, *, n: int = 2) -> object"
        assert "f(x: object" in pydoc.plain(pydoc.render_doc(top))
        assert not {"top_code", "pkg"} & set(sys.modules)
        with registry.profile() as report:
            for thing in object(), 1 << 80, float("nan"), "\\udc80", None, [1]:
                assert top.f(thing)[0] is thing and top.f(x=thing, n=3)[1] == 3
        assert registry.loaded() == ["base", "probe", "top"] and report.counts() == {"top.f": 12}
        assert registry.loads()[-1].library == os.path.abspath("top_code.py")
        registry.close()
        assert raised(lazyplug.PluginError, "top.f(1)").code == "closed"
        """,
    )


def test_a_host_cannot_tell_it_from_the_native_plugin(host, plugins):
    code = """
        import numpy as np
        def add(a, b): return a + b
        def scale(x, factor, offset, *, negate): return (x * factor + offset) * (-1 if negate else 1)
        def echo_str(text): return text
        def echo_lists(rows): return rows, len(rows)
        def copy(x, *, out):
            if out is None:
                return np.array(x)
            np.asarray(out)[...] = x
            return out
        def __getattr__(name):
            if name.startswith("_"):
                raise AttributeError(name)
            return print
    """
    twin = (plugins / "probe.toml").read_text().replace("[plugin]", "[plugin]\npython = 'twin'")
    host(
        {"probe.toml": twin, "twin.py": code},
        """
        import numpy as np
        def outcome(probe, call):
            x, out = np.arange(6.0).reshape(2, 3).T, np.zeros((3, 2))
            try:
                return repr(result := eval(call)), type(result), result is out, out.tolist()
            except Exception as error:
                return type(error), str(error)
        native = lazyplug.Registry([PLUGINS]).module("probe")
        for call in 2 * [
            "add(1)", "add(b=1, a=np.int8(2))", "add(True)", "add(1.5)", "add(1 << 63)", "add()", "add('1')",
            "scale(1)", "scale(1.5, negate=True)", "scale(1, 2, 3, 4)", "echo_str()", "echo_str('\\\\udc80')",
            "echo_str(b'x')", "echo_lists([(1, 2), range(2)])", "echo_lists([[1.5]])", "copy(x)",
            "copy(x, out=out)", "copy(x, out=np.broadcast_to(1.0, (3, 2)))", "copy([1])",
        ]:
            ours, theirs = (outcome(probe, "probe." + call) for probe in (registry.module("probe"), native))
            assert ours == theirs, (call, ours, theirs)
        """,
    )


def test_a_tensor_is_shared_both_ways_and_may_be_kept(host):
    files = {
        "keeper.toml": manifest("keeper", {"keep": "(x: tensor) -> tensor"}),
        "keeper_code.py": "import numpy\nkept = []\nkeep = lambda x: kept.append(x) or numpy.asarray(x)[1:]",
    }
    host(
        files,
        """
        import numpy as np, weakref
        x = np.arange(4.0)
        assert np.shares_memory(registry.module("keeper").keep(x), x)
        alive = weakref.ref(x)
        del x
        kept = sys.modules["keeper_code"].kept
        assert type(kept[0]) is lazyplug.Tensor and np.asarray(kept[0]).tolist() == [0, 1, 2, 3]
        kept.clear()
        registry.module("probe").add(1)
        assert alive() is None
        """,
    )


def test_a_result_is_held_to_the_signature(host):
    functions = {
        "real": "(x: object) -> float",
        "names": "(x: object) -> list[str]",
        "nothing": "(x: object) -> None",
    }
    host(
        {"echo.toml": manifest("echo", functions), "echo_code.py": "real = names = nothing = lambda x: x"},
        """
        echo = registry.module("echo")
        for warm in range(2):
            assert repr(echo.real(2)) == "2.0" and echo.names(("a",)) == ["a"] and echo.nothing(None) is None
            for call in "echo.real('2')", "echo.names([1])", "echo.nothing(0)":
                error = raised(lazyplug.PluginError, call)
                assert (error.code, error.plugin) == ("bad_result", "echo") and call[:8] in str(error), error
        """,
    )


def test_native_and_python_plugins_call_each_other(host):
    files = {
        "healthy.toml": manifest(
            "healthy", {"answer": "() -> int"}, "[requires]\nprobe = '*'\n[config]\nn = 1\nm = 2"
        ),
        "healthy_code.py": """
            import lazyplug
            context = lazyplug.Context(__name__)
            start = context.registry.module("probe").add(context.config["n"], context.config["m"])
            class Odd(ValueError): pass
            def answer():
                if start < 0:
                    raise Odd("no answer")
                return start
        """,
    }
    host(
        files,
        """
        import traceback
        registry = lazyplug.Registry([".", PLUGINS, FIXTURES], config={"healthy": {"n": 40}})
        assert registry.module("fragile").ask_healthy() == 42
        assert registry.loaded() == ["fragile", "probe", "healthy"]
        code = sys.modules["healthy_code"]
        assert code.context.directory == os.getcwd()
        code.start = -1
        for call in "registry.module('fragile').ask_healthy()", "registry.module('healthy').answer()":
            frames = traceback.extract_tb(raised(code.Odd, call).__traceback__)
            assert frames[-1].line == 'raise Odd("no answer")'
        assert registry.module("rich").ignore_failure(lambda n: code.answer()) == "Odd: no answer"
        """,
    )


def test_a_context_is_that_of_the_plugin_being_called(host):
    functions = {"now": "() -> int", "later": "() -> object"}
    files = {f"p{n}.toml": manifest(f"p{n}", functions, f"[config]\nn = {n}", module="both") for n in (1, 2)}
    files["both.py"] = """
        import lazyplug
        context = lazyplug.Context(__name__)
        def now(): return context.config["n"]
        def later(): return now
    """
    host(
        files,
        """
        assert [registry.module(name).now() for name in 2 * ["p1", "p2"]] == [1, 2, 1, 2]
        with lazyplug.Registry(["."], config={"p2": {"n": 20}}) as other:
            assert [each.module("p2").now() for each in 2 * [other, registry]] == [20, 2, 20, 2]
        assert registry.module("p2").later()() == 2
        raised(ValueError, "registry.providers('no.version')")
        """,
    )


def test_reload_spares_another_plugins_module_below_it(host):
    files = {f"{name[-3:]}.toml": manifest(name[-3:], {}, module=name) for name in ("top", "top.kid")}
    host(
        files | {"top/__init__.py": "", "top/kid.py": ""},
        """
        registry.preload(["top", "kid"])
        top, kid = sys.modules["top"], sys.modules["top.kid"]
        registry.reload("top")
        assert sys.modules["top"] is not top and sys.modules["top"].kid is sys.modules["top.kid"] is kid
        """,
    )


def test_handles_and_callables_pass_through_it(host):
    signature = "(h: handle, f: callable[(int) -> int]) -> (handle, int)"
    host(
        {"relay.toml": manifest("relay", {"f": signature}), "relay_code.py": "def f(h, f): return h, f(h())"},
        """
        counter = registry.module("probe").new_counter(4)
        assert registry.module("relay").f(counter, lambda n: -n) == (counter, -5)
        """,
    )


def test_a_failed_import_names_the_plugin_and_the_real_cause(host):
    files = {
        f"{name}.toml": manifest(name, {"f": "() -> int"})
        for name in ("absent", "needy", "typo", "bare", "rude")
    }
    files |= {
        "needy_code.py": "\nimport not_there",
        "typo_code.py": "def f(:",
        "bare_code.py": "",
        "rude_code.py": "raise KeyboardInterrupt",
    }
    host(
        files,
        """
        def failure(name):
            error = raised(lazyplug.PluginError, f"registry.module({name!r}).f()")
            assert error.plugin == name and registry.status(name).state == "failed"
            return error
        assert failure("absent").code == "library_missing"
        error = failure("needy")
        assert error.code == "init_failed" and "No module named 'not_there'" in error.cause, error
        assert "needy_code.py, line 2" in error.cause and error.__cause__.name == "not_there"
        assert type(failure("typo").__cause__) is SyntaxError
        assert failure("bare").code == "manifest_mismatch"
        try:
            sys.exit(registry.module("rude").f())
        except KeyboardInterrupt:
            assert registry.status("rude").state == "unloaded"
        for name in "absent", "typo", "bare":
            with open(f"{name}_code.py", "w") as file:
                file.write("def f(): return 1")
        assert registry.rescan().changed == ["bare", "typo"]
        registry.retry("absent")
        assert [registry.module(name).f() for name in ("absent", "typo", "bare")] == [1, 1, 1]
        """,
    )


def test_reload_runs_the_new_source_beside_the_old(host):
    files = {
        "pkg.toml": manifest("pkg", {"f": "() -> object"}, module="pkg"),
        "pkg/__init__.py": "from .inner import f",
        "pkg/inner.py": "N = 1\ndef f(): return lambda: N",
    }
    host(
        files,
        """
        sys.dont_write_bytecode = False
        f = registry.module("pkg").f
        old, before = f(), os.stat("pkg/inner.py")
        def edit(text):
            with open("pkg/inner.py", "w") as file:
                file.write(text)
            os.utime("pkg/inner.py", ns=(before.st_atime_ns, before.st_mtime_ns))
        edit("N = 2\\ndef f(): return lambda: N")
        registry.reload("pkg")
        assert (f()(), f()(), old()) == (2, 2, 1)
        serving = sys.modules["pkg.inner"]
        edit("1 / 0")
        assert "ZeroDivisionError" in raised(lazyplug.PluginError, "registry.reload('pkg')").cause
        assert f()() == 2 and sys.modules["pkg.inner"] is serving
        """,
    )


def test_providers_are_of_either_language_best_first(host, plugins):
    def provider(name, priority, rest=""):
        return manifest(
            name, {"add": "(a: int, b: int) -> int"}, f"[provides.'sum/1']\npriority = {priority}\n{rest}"
        )

    native = (
        (plugins / "probe.toml")
        .read_text()
        .replace("[plugin]", f"[plugin]\nlibrary = '{plugins / library('probe')}'")
    )
    files = {
        "probe.toml": native + "[provides.'sum/1']\npriority = 2\nfunctions = ['add']\n",
        "slow.toml": provider("slow", 1, "[metadata]\nextensions = 'png'"),
        "best.toml": provider("best", 3),
        "unusable.toml": provider("unusable", 9, "[requires]\nabsent = '*'"),
        "best_code.py": "from operator import add",
    }
    host(
        files,
        """
        def names(*accept, **metadata):
            found = registry.providers("sum/1", *accept, **metadata)
            return [each.__name__.rpartition(".")[2] for each in found]
        assert names() == ["best", "probe", "slow"] and registry.providers("other/1") == []
        assert (names(extensions="png"), names(extensions="jpg")) == (["probe", "slow"], ["probe"])
        assert names(lambda manifest: manifest.version == "1.0.0") == ["best", "slow"]
        assert registry.loaded() == []
        assert [each.add(1, 2) for each in registry.providers("sum/1")[:2]] == [3, 3]
        """,
    )


def test_racing_first_calls_and_imports_do_not_deadlock(host):
    """One thread holds the package's import lock and calls the plugin that another is importing."""
    files = {
        "leaf.toml": manifest("leaf", {"f": "() -> int"}, module="leaf_code"),
        "ring.toml": manifest("ring", {"f": "() -> int"}),
        "leaf_code.py": """
            import __main__
            __main__.begun.append(1)
            __main__.both.wait()
            def f(): return 1
            import app
        """,
        "app.py": """
            import __main__, lazyplug, time
            __main__.both.wait()
            time.sleep(0.1)
            try:
                __main__.registry.module("leaf").f()
            except lazyplug.PluginError as error:
                assert error.code == "unreachable_during_init"
        """,
        "ring_code.py": """
            import __main__, lazyplug
            ring = lazyplug.Context(__name__).registry.module("ring")
            __main__.early = __main__.raised(lazyplug.PluginError, "registry.module('ring').f()")
            def f(): return 2
        """,
    }
    host(
        files,
        """
        import faulthandler, threading
        from concurrent.futures import ThreadPoolExecutor
        faulthandler.dump_traceback_later(60, exit=True)
        begun, both = [], threading.Barrier(2)
        with ThreadPoolExecutor(9) as pool:
            importing = pool.submit(__import__, "app")
            calls = [pool.submit(registry.module("leaf").f) for _ in range(8)]
            assert [call.result() for call in calls] == [1] * 8 and importing.result()
        assert begun == [1] and registry.loaded() == ["leaf"]
        assert registry.module("ring").f() == 2 and "still being imported" in early.cause
        """,
    )


def test_it_cannot_be_isolated_and_an_object_does_not_cross(host):
    host(
        {"echo.toml": manifest("echo", {"f": "() -> int"}), "echo_code.py": "def f(): return 1"},
        """
        assert lazyplug.Registry(["."], isolated=["*"]).module("echo").f() == 1
        error = raised(lazyplug.PluginError, "lazyplug.Registry(['.'], isolated=['echo']).module('echo').f()")
        assert error.code == "unavailable" and "written in Python" in error.cause
        """,
    )
