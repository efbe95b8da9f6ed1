"""What gets imported and mapped, and when. Each test has a process of its own."""

import os


def test_importing_the_package_imports_nothing_else(script):
    script("""
        import subprocess
        code = "import sys; a = set(sys.modules); import lazyplug; print(*set(sys.modules) - a)"
        assert subprocess.check_output([sys.executable, "-S", "-c", code], text=True).split() == ["lazyplug"]
    """)


def test_a_call_imports_no_dear_module(script):
    script("""
        import subprocess
        code = '''if True:
            import os, sys
            before = set(sys.modules)
            from lazyplug.plugins.float8 import decode
            assert decode(b"\\\\x38").tobytes() == b"\\\\x00\\\\x00\\\\x80\\\\x3f"
            print(*(name for name in set(sys.modules) - before if not name.startswith("lazyplug")))
        '''
        imported = subprocess.check_output([sys.executable, "-S", "-c", code], text=True).split()
        assert set(imported) <= set(sys.builtin_module_names), imported
    """)


def test_the_first_call_loads_that_plugin_alone(script):
    script("""
        import numpy as np
        from lazyplug.plugins import float8
        from lazyplug.plugins.float8 import encode
        assert mapped() == lazyplug.loaded() == []
        codes = encode(np.float32([1, -2, 448]), "e4m3fn")
        assert type(codes) is np.ndarray and codes.dtype == np.uint8 and codes.tolist() == [0x38, 0xC0, 0x7E]
        assert mapped() == lazyplug.loaded() == ["float8"]
        assert float8.encode is encode is lazyplug.plugins.float8.encode
        assert lazyplug.default_registry().module("float8") is float8
    """)


def test_looking_at_a_proxy_loads_nothing(script):
    script("""
        import copy, doctest, inspect, pickle, pydoc, unittest.mock, warnings
        import lazyplug.plugins
        from lazyplug.plugins import *
        from lazyplug.plugins.float8 import *
        assert "encode" in dir(float8) and "float8" in dir(lazyplug.plugins)
        assert "format: str = 'e4m3fn'" in pydoc.plain(pydoc.render_doc(float8))
        assert "Rounds x to float8" in pydoc.render_doc(encode)
        pydoc.render_doc(lazyplug.plugins), pydoc.render_doc(lazyplug)
        assert repr(float8).startswith("<module 'lazyplug.plugins.float8' ")
        assert list(inspect.signature(encode).parameters) == ["x", "format", "saturate", "out"]
        assert inspect.getmodule(encode) is float8
        for thing in (float8, encode, lazyplug.plugins, lazyplug.default_registry()):
            assert copy.copy(thing) is copy.deepcopy(thing) is pickle.loads(pickle.dumps(thing)) is thing
        with unittest.mock.patch("lazyplug.plugins.float8.encode", autospec=True):
            assert float8.encode is not encode
        assert float8.encode is encode
        inspect.stack(), inspect.getmembers(float8), inspect.getmembers(lazyplug.plugins)
        assert pickle.whichmodule(object(), "encode") == "__main__"
        assert mapped() == lazyplug.loaded() == []
    """)


def test_probing_sys_modules_imports_nothing(script):
    script("""
        import lazyplug.plugins
        def probe():
            for module in sys.modules.values():  # raises if the dict changes
                if module.__name__.startswith("lazyplug"):
                    for name in ("__wrapped__", "__version_info__", "pytestmark", "float88", "encodee"):
                        assert not hasattr(module, name)
        probe()
        assert lazyplug.__version__ and lazyplug.loaded() == [] and "lazyplug._native" not in sys.modules
        import lazyplug.plugins.float8
        probe()
    """)


def test_misspelt_names_suggest_the_right_one(script):
    script("""
        import lazyplug.plugins
        for kind, code, meant in [
            (AttributeError, "lazyplug.plugins.flaot8", "float8"),
            (ImportError, "from lazyplug.plugins import flaot8", "float8"),
            (ImportError, "from lazyplug.plugins.float8 import encdoe", "encode"),
            (AttributeError, "lazyplug.plugins.float8.Encode", "encode"),
            (ImportError, "import lazyplug.plugins.flaot8", "float8"),
            (ImportError, "from lazyplug.plugins.flaot8 import encode", "float8"),
        ]:
            assert f"Did you mean: '{meant}'?" in str(raised(kind, code)), code
        assert "Did you mean" not in str(raised(AttributeError, "lazyplug.plugins.float8.xyzzy"))

        import importlib.util
        assert importlib.util.find_spec("lazyplug.plugins.flaot8") is None
    """)


def test_a_used_module_is_a_plain_one_that_python_makes_suggestions_for(script):
    result = script("""
        import types
        from lazyplug.plugins import float8
        float8.decode(b"")
        assert type(float8) is types.ModuleType and "__getattr__" not in vars(float8)
        error = raised(AttributeError, "float8.encdoe")
        sys.excepthook(type(error), error, error.__traceback__)
    """)
    assert "Did you mean: 'encode'?" in result.stderr


def test_lazyplug_path_comes_before_the_bundled_plugins(script, plugins):
    script(
        """
        from lazyplug.plugins import float8, probe
        assert probe.add(1, 2) == 3 and float8.__version__ == "9.0.0"
        assert {"probe", "float8"} <= set(lazyplug.Registry().names())
        with lazyplug.profile() as profile:
            probe.add(1)
        assert profile.counts() == {"probe.add": 1}
        """,
        {"mine/float8.toml": '[plugin]\nname = "float8"\nversion = "9.0.0"\n'},
        LAZYPLUG_PATH=os.pathsep.join(["mine", "", str(plugins)]),
    )


def test_every_public_name_resolves_and_has_a_type(source_dir):
    import lazyplug

    stub = (source_dir / "core/python/lazyplug/__init__.pyi").read_text()
    for name in lazyplug.__all__:
        assert getattr(lazyplug, name) is not None
        assert f"import {name} as {name}\n" in stub
    assert f"VERSION {lazyplug.__version__} " in (source_dir / "CMakeLists.txt").read_text()


def test_a_call_does_not_wake_a_lazily_imported_torch(script):
    script(
        """
        import importlib.util
        spec = importlib.util.find_spec("torch")
        spec.loader = importlib.util.LazyLoader(spec.loader)
        torch = sys.modules["torch"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(torch)
        lazyplug.plugins.float8.decode(b"")
        assert not hasattr(sys, "torch_ran")
        """,
        {"torch.py": "import sys; sys.torch_ran = True"},
    )
