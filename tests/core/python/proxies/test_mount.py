import shutil

import pytest
from core.python.system import library

MOUNT = """
    import os, lazyplug
    registry = lazyplug.mount(__name__, [os.environ["TEST_PLUGINS"]])
"""
PACKAGE = {"mylib/__init__.py": "", "mylib/ops/__init__.py": MOUNT}


@pytest.mark.parametrize("file", ["mylib/ops/__init__.py", "mylib/ops.py"])
def test_plugins_become_submodules(script, file):
    script(
        """
        import mylib.ops
        assert "lazyplug._native" not in sys.modules
        from mylib.ops.probe import add
        assert mapped() == [] and add.__module__ == "mylib.ops.probe"
        assert add(1, 2) == 3 and mapped() == mylib.ops.registry.loaded() == ["probe"]
        assert mylib.ops.tiny is sys.modules["mylib.ops.tiny"] is mylib.ops.registry.module("tiny")
        assert lazyplug.loaded() == []
        """,
        {"mylib/__init__.py": "", file: MOUNT},
    )


def test_the_package_keeps_its_own_modules_and_getattr(script):
    own = "def __getattr__(name):\n    if name == 'old': return 1\n    raise AttributeError(name)\n"
    script(
        """
        from mylib.ops import helpers, old
        assert "lazyplug._native" not in sys.modules
        from mylib.ops import probe, tiny
        assert (helpers.x, old, tiny.x, probe.add(1)) == (2, 1, 3, 11)
        """,
        {
            "mylib/ops/__init__.py": own + MOUNT.replace("\n    ", "\n"),
            "mylib/ops/helpers.py": "x = 2",
            "mylib/ops/tiny.py": "x = 3",
            "mylib/ops/probe/notes.txt": "a bare folder is no module",
        },
    )


@pytest.mark.parametrize("order", [1, -1])
def test_mount_and_attach_share_a_package(script, order):
    lines = [
        'lazyplug.mount(__name__, [os.environ["TEST_PLUGINS"]])',
        'lazyplug.attach(__name__, {"plus": ".probe:add"})',
    ]
    script(
        """
        import mylib
        assert {"plus", "tiny"} <= set(dir(mylib)) and not hasattr(mylib, "nothing")
        from mylib import *
        assert plus(1) == 11 and mylib.tiny.starts() == 1
        """,
        {"mylib/__init__.py": "\n".join(["import os, lazyplug", *lines[::order]])},
    )


def test_discovery_finds_what_other_wheels_install(script, plugins, tmp_path):
    for folder, name in (("site/mylib_plugins/one", "probe"), ("site/lazyplug_plugins/two", "tiny")):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(plugins / f"{name}.toml", tmp_path / folder)
        shutil.copy(plugins / library(name), tmp_path / folder)
    script(
        """
        import mylib
        sys.path += ["site", "missing", None]
        assert mylib.probe.add(1) == 11 and not hasattr(mylib, "tiny")
        assert mylib.registry.problems() == []
        from lazyplug.plugins import tiny
        assert tiny.starts() == 1
        """,
        {
            "mylib.py": "import lazyplug; registry = lazyplug.mount(__name__, [], discover='mylib_plugins')",
            "site/mylib_plugins/README": "",
        },
    )


def test_a_plugin_that_cannot_be_had_says_why(script, copied_plugins):
    (copied_plugins / "broken.toml").write_text("[plugin]\nname =")
    (copied_plugins / library("probe")).write_text("not a library")
    script(
        """
        import mylib, pydoc
        for code, expected in [
            ("from mylib import broken", "bad_manifest"),
            ("import mylib.broken", "bad_manifest"),
            ("mylib.broken", "bad_manifest"),
            ("from mylib import tiny", "disabled"),
            ("mylib.probe.add(1)", "library_damaged"),
        ]:
            assert raised(lazyplug.PluginError, code).code == expected, code
        from mylib import *
        assert "probe" in globals() and "broken" not in dir(mylib) and pydoc.render_doc(mylib)
        """,
        {"mylib.py": "import lazyplug; lazyplug.mount(__name__, 'plugins', disabled=['tiny'])"},
    )


def test_reloading_the_package_reads_the_manifests_again(script):
    script(
        """
        import importlib, mylib.ops.probe
        old = mylib.ops.probe
        assert importlib.reload(old) is old and old.add(1) == 11
        importlib.reload(mylib.ops)
        assert mylib.ops.probe is not old and mylib.ops.registry.loaded() == []
        assert mylib.ops.probe.add(1) == old.add(1) == 11
        """,
        PACKAGE,
    )


def test_mistakes_show_at_mount(script):
    script("""
        assert "pass __name__" in str(raised(ValueError, "lazyplug.mount('nowhere', [])"))
        assert "thread" in str(raised(TypeError, "lazyplug.mount(__name__, [], thread=1)"))
    """)


def test_a_library_named_like_its_plugin_is_not_taken_for_an_extension(script, copied_plugins):
    (copied_plugins / library("tiny")).rename(copied_plugins / "tiny.so")
    manifest = copied_plugins / "tiny.toml"
    manifest.write_text(manifest.read_text().replace("[plugin]", '[plugin]\nlibrary = "tiny.so"'))
    script(
        """
        raised(ModuleNotFoundError, "import plugins.settings")
        from plugins.tiny import starts
        assert starts() == 1
        """,
        {
            "plugins/__init__.py": "import lazyplug; lazyplug.mount(__name__, __path__)",
            "plugins/settings.toml": "[tool]\nx = 1",
        },
    )
