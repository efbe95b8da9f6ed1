"""What the process does around a registry, and the fields of its errors."""

import multiprocessing
import os
import pickle
import shutil

import lazyplug
import pytest
from core.python.marks import needs_descriptor_limit, needs_elf
from core.python.system import WINDOWS, library


def test_errors_have_fields_that_survive_pickling(copied_plugins):
    (copied_plugins / library("tiny")).unlink()
    probe = lazyplug.Registry([copied_plugins]).module("probe")
    with pytest.raises(lazyplug.PluginError) as raised:
        probe.ask_tiny()
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.code, error.plugin, error.chain) == ("library_missing", "tiny", ("probe", "tiny"))
        assert (error.file, error.cause) == (
            str(copied_plugins / library("tiny")),
            "its library does not exist",
        )
        assert error.remedy.startswith("build or install it")
    with pytest.raises(ValueError) as refused:
        probe.fail(2, b"too big")
    assert (refused.value.plugin, refused.value.cause) == ("probe", "too big")
    assert lazyplug.PluginError("mine").remedy == ""


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda good: b"", "is empty"),
        (lambda good: b"version https://git-lfs.github.com/spec/v1\n" * 3, "is not an ELF file"),
        (lambda good: bytes(len(good)), "is filled with zeros"),
        (lambda good: good[:4] + b"\1" + good[5:], "is for a 32-bit machine"),
    ],
)
@needs_elf
def test_a_damaged_dependency_is_blamed_and_not_the_plugin(script, fixtures, tmp_path, damage, cause):
    for name in ("needs_library.toml", "libneeds_library.so"):
        shutil.copy(fixtures / name, tmp_path)
    (tmp_path / "libhelper.so").write_bytes(damage((fixtures / "elsewhere/libhelper.so").read_bytes()))
    script(
        f"""
        error = raised(lazyplug.PluginError, "lazyplug.Registry('.').preload(['needs_library'])")
        assert error.cause.endswith("libhelper.so, which {cause}"), error.cause
        assert error.remedy.startswith("reinstall ") and error.remedy.endswith("libhelper.so")
        """
    )


def test_a_relative_search_path_survives_chdir_and_pickling(script, copied_plugins):
    script(
        """
        import pickle
        import lazyplug.plugins
        pickled = pickle.dumps(lazyplug.Registry())
        os.chdir("/")
        assert lazyplug.plugins.probe.add(1, 2) == pickle.loads(pickled).module("probe").add(1, 2) == 3
        """,
        LAZYPLUG_PATH="plugins",
    )


def test_a_relative_search_path_starts_from_where_lazyplug_was_imported(script, copied_plugins):
    script(
        f"""
        os.chdir("/")
        from lazyplug.plugins import probe
        assert probe.__file__ == {str(copied_plugins / "probe.toml")!r}
        """,
        LAZYPLUG_PATH=os.pathsep.join(["/nowhere", "", "plugins"]),
    )


@pytest.mark.parametrize("isolated", [[], ["*"]])
def test_a_search_path_with_any_characters(script, plugins, tmp_path, isolated):
    name = "a b;é 日本 😀"
    folder = shutil.copytree(plugins, tmp_path / name)
    script(
        f"""
        os.chdir("/")
        probe = lazyplug.Registry(isolated={isolated}).module("probe")
        assert (probe.add(1, 2), probe.__file__) == (3, {str(folder / "probe.toml")!r})
        """,
        LAZYPLUG_PATH=os.pathsep.join(["nowhere", f'"{name}"' if WINDOWS else name]),
    )


@pytest.mark.parametrize("method", sorted({*multiprocessing.get_all_start_methods()} - {"fork"}))
@pytest.mark.parametrize("given", ["plugins", ""], ids=["inherited", "set by the program"])
def test_a_worker_finds_the_same_plugin_after_chdir(script, copied_plugins, tmp_path, method, given):
    shutil.copytree(copied_plugins, tmp_path / "other/plugins")
    script(
        f"""
        import concurrent.futures, multiprocessing
        os.environ["LAZYPLUG_PATH"] = os.environ["LAZYPLUG_PATH"] or "plugins"
        from lazyplug.plugins import probe
        if __name__ == "__main__":
            os.chdir("other")
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context({method!r})) as pool:
                found = pool.submit(getattr, probe, "__file__").result()
            assert found == {str(copied_plugins / "probe.toml")!r}
        """,
        LAZYPLUG_PATH=given,
    )


@pytest.mark.parametrize("spare", [0, 1])
@needs_descriptor_limit
def test_a_lack_of_descriptors_is_not_remembered(script, plugins, spare):
    script(
        f"""
        import resource
        import lazyplug
        from lazyplug import plugins
        lazyplug.Registry(PLUGINS).module("tiny")  # imports what a first use needs
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        held = []
        raised(OSError, "while True: held.append(os.open('/dev/null', 0))")
        for _ in range({spare}):
            os.close(held.pop())
        assert "Too many open files" in str(raised(Exception, "plugins.probe"))
        for descriptor in held:
            os.close(descriptor)
        assert plugins.probe.add(1, 2) == 3
        """,
        LAZYPLUG_PATH=str(plugins),
    )
