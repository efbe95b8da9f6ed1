"""The folders of installed distributions. tests/peers/test_pip_plugins.py installs real ones."""


def distribution(name, site="site"):
    head = f'[plugin]\nname = "{name}"\nversion = "1.0.0"\npython = "mylib_plugins.{name}"\n'
    return {
        f"{site}/mylib_plugins/{name}/{name}.toml": head + '[functions.name]\nsignature = "() -> str"\n',
        f"{site}/mylib_plugins/{name}/__init__.py": "def name(): return __name__",
    }


def test_a_rescan_sees_installs_and_uninstalls_and_imports_nothing(fresh_python):
    code = """
        import os
        sys.path += ["site", os.path.abspath("site"), "late"]
        os.symlink("loop", "site/mylib_plugins/loop")
        registry = lazyplug.Registry([], discover="mylib_plugins")
        assert (registry.names(), registry.problems()) == (["one", "two"], [])
        assert not [name for name in sys.modules if "mylib" in name or "metadata" in name]
        assert registry.module("one").name() == "mylib_plugins.one"

        os.remove("site/mylib_plugins/two/two.toml")  # an uninstall may leave the folder
        os.rename("wheel/mylib_plugins/three", "site/mylib_plugins/three")
        os.rename("other", "late")
        changes = registry.rescan()
        assert (changes.added, changes.removed, changes.problems) == (["four", "three"], ["two"], [])
        assert registry.module("three").name() == "mylib_plugins.three"
        assert registry.module("four").name() == "mylib_plugins.four"
    """
    files = distribution("one") | distribution("two") | distribution("three", "wheel")
    fresh_python(files | distribution("four", "other"), code)
