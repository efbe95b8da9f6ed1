import gc
import json
import logging
import pickle
import pydoc
import sys
import weakref

import lazyplug
import pytest
from core.python.system import ODD_NAME, library


def test_questions_load_nothing(registry, plugins):
    assert registry.names() == ["probe", "tiny"] and registry.problems() == []
    assert registry.module("probe") is registry.module("probe")
    assert registry.status("tiny") == lazyplug.PluginStatus("unloaded", None)
    manifest = registry.manifest("probe")
    assert (manifest.version, manifest.file) == ("1.2.3", str(plugins / "probe.toml"))
    assert manifest.config == {"greeting": "hello", "sizes": [1, 2]}
    assert manifest.metadata == {"extensions": ["png", "jpg"]} and manifest.functions[0] == "add"
    assert registry.loaded() == []
    registry.preload(["tiny", "probe"])
    assert registry.loaded() == ["tiny", "probe"] and registry.status("tiny").state == "loaded"


def test_cache_dir_holds_an_index_and_survives_a_change_of_directory(plugins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(lazyplug.Registry(plugins, cache_dir="kept"))
    [index] = (tmp_path / "kept").iterdir()
    index.unlink()
    monkeypatch.chdir("/")
    assert pickle.loads(pickled).names() == ["probe", "tiny"] and index.exists()
    with pytest.raises(TypeError, match="cache_dir must be a directory, not bool"):
        lazyplug.Registry(plugins, cache_dir=True)


def test_an_unknown_plugin_suggests_a_known_one(registry):
    for ask in (registry.module, registry.manifest, registry.status, lambda name: registry.preload([name])):
        with pytest.raises(lazyplug.PluginError, match="'probe'") as caught:
            ask("porbe")
        assert caught.value.code == "not_found"


def test_options_reach_the_plugins(plugins):
    config = {"probe": {"greeting": "salut", "sizes": (3,)}}
    assert lazyplug.Registry(plugins, config=config, threads=3).module("probe").settings() == (
        "salut",
        [3],
        3,
    )
    assert lazyplug.Registry([plugins], only=["tiny"]).names() == ["tiny"]
    assert lazyplug.Registry([]).names() == []
    without = lazyplug.Registry([plugins], disabled=["tiny"])
    assert without.status("tiny").state == "disabled"
    with pytest.raises(lazyplug.PluginError, match="tiny"):
        without.module("probe").ask_tiny()
    with pytest.raises(lazyplug.PluginError, match="disabled"):
        without.module("tiny")


def test_a_plugin_may_require_the_host(copied_plugins):
    with (copied_plugins / "tiny.toml").open("a") as manifest:
        manifest.write('[requires]\napp = "^2"\n')
    assert lazyplug.Registry([copied_plugins], host=("app", "2.1.0")).module("tiny").starts() > 0
    with pytest.raises(lazyplug.PluginError) as caught:
        lazyplug.Registry([copied_plugins], host=("app", "3.0.0")).module("tiny").starts()
    assert caught.value.code == "version_conflict"


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"paths": 3}, TypeError, "paths must be a directory or a list of them, not int"),
        ({"paths": [3]}, TypeError, "not int"),
        ({"paths": [""]}, ValueError, "not the name of a directory"),
        ({"paths": ["a\0b"]}, ValueError, "not the name of a directory"),
        ({"disabled": "tiny"}, TypeError, "disabled must be a list of plugin names, not str"),
        ({"only": [1]}, TypeError, "name must be a str, not int"),
        ({"discover": "../x"}, ValueError, "discover must be the name of a folder"),
        ({"config": {"probe": 1}}, TypeError, "config must map plugins to their settings"),
        ({"config": {"probe": {"greeting": None}}}, TypeError, "setting 'greeting' of 'probe' must be bool,"),
        ({"config": {"probe": {"greeting": 1}}}, ValueError, "greeting"),
        ({"config": {"probe": {"sizes": [2**64]}}}, ValueError, "does not fit in 64 bits"),
        ({"host": "app"}, TypeError, "host must be a"),
        ({"host": ("app", "one")}, ValueError, "one"),
        ({"threads": -1}, ValueError, "threads must be"),
        ({"threads": 1.5}, TypeError, "threads must be an int"),
        ({"log": "stderr"}, TypeError, "log must be callable"),
        ({"measure": True}, ValueError, "measure must be None, 'counts' or 'times'"),
    ],
)
def test_bad_options(plugins, options, kind, message):
    with pytest.raises(kind, match=message):
        lazyplug.Registry(**{"paths": [plugins], **options})


def test_a_setting_that_contains_itself_is_refused(plugins):
    sizes = []
    sizes.append(sizes)
    with pytest.raises(ValueError, match="nested more than 32 deep"):
        lazyplug.Registry([plugins], config={"probe": {"sizes": sizes}})


def test_paths_keep_their_meaning(copied_plugins, monkeypatch):
    odd = copied_plugins.rename(copied_plugins.with_name(ODD_NAME))
    monkeypatch.chdir(odd.parent)
    registry = lazyplug.Registry([odd.name])
    monkeypatch.chdir("/")
    assert registry.module("probe").__file__ == str(odd / "probe.toml")
    assert (
        registry.module("probe").add(1) == pickle.loads(pickle.dumps(registry)).module("probe").add(1) == 11
    )


def test_a_load_failure_names_its_cause_until_retry(copied_plugins):
    file = copied_plugins / library("tiny")
    aside = file.rename(file.with_suffix(".aside"))
    registry = lazyplug.Registry([copied_plugins])
    starts = registry.module("tiny").starts
    with pytest.raises(lazyplug.PluginError, match=file.name) as caught:
        starts()
    assert not isinstance(caught.value, AttributeError) and caught.value.code == "library_missing"
    clone = pickle.loads(pickle.dumps(caught.value))
    assert (type(clone), str(clone), clone.code) == (
        lazyplug.PluginError,
        str(caught.value),
        "library_missing",
    )
    assert (
        registry.status("tiny").state == "failed" and registry.status("tiny").error.code == "library_missing"
    )
    assert registry.module("probe").add(1) == 11

    aside.rename(file)
    with pytest.raises(lazyplug.PluginError):
        starts()
    registry.retry("tiny")
    assert starts() == 1


def test_a_broken_manifest_spoils_only_itself(copied_plugins):
    (copied_plugins / "broken.toml").write_text('[plugin]\nname = "broken"\nversion = \n')
    with (copied_plugins / "tiny.toml").open("a") as manifest:
        manifest.write('[functions.later]\nsignature = "(x: quaternion) -> None"\n')
    registry = lazyplug.Registry([copied_plugins])
    error, warning = sorted(registry.problems(), key=lambda problem: problem.severity)
    assert (error.code, error.plugin, error.line) == ("bad_manifest", "broken", 3)
    assert "broken.toml:3" in str(error) and warning.severity == "warning"
    with pytest.raises(lazyplug.PluginError, match=r"broken\.toml:3"):
        registry.module("broken")
    with pytest.raises(lazyplug.PluginError, match="quaternion"):
        registry.module("tiny").later(1)
    assert "later" in pydoc.render_doc(registry.module("tiny")) and registry.module("probe").add(1) == 11


def test_the_load_report(registry, probe):
    probe.ask_tiny()
    report = registry.loads()
    assert [(load.plugin, load.chain, load.ok) for load in report] == [
        ("probe", (), True),
        ("tiny", ("probe",), True),
    ]
    assert report[0].library.endswith(library("probe")) and "probe.ask_tiny" in report[0].reason
    assert 0 < report[0].mapping_time <= report[0].cumulative_time < 60
    assert "probe" in str(report) and "tiny" in str(report)
    assert any("tiny" in event["name"] for event in json.loads(report.trace())["traceEvents"])


def test_counts(plugins):
    registry = lazyplug.Registry([plugins], measure="counts")
    for _ in range(3):
        registry.module("probe").ask_tiny()
    assert registry.calls().counts() == {"probe.ask_tiny": 3, "tiny.starts": 3}
    assert registry.calls().summary() == "STATS: probe.ask_tiny:3 | tiny.starts:3"


def test_a_profile_holds_the_calls_of_its_block(registry, probe):
    probe.add(1)
    with registry.profile() as outer:
        probe.add(1)
        with pytest.raises(ValueError), registry.profile() as inner:
            probe.nap(20)
            probe.add(2**64)
        probe.add(1)
    probe.add(1)
    assert inner.counts() == {"probe.nap": 1}
    assert outer.counts() == registry.calls().counts() == {"probe.add": 2, "probe.nap": 1}
    assert 0.02 <= inner[0].self_time <= inner[0].total_time < 60
    assert str(outer).index("probe.nap") < str(outer).index("probe.add")


def test_the_environment_prints_reports_once_at_exit(script):
    result = script(
        "lazyplug.keep = lazyplug.Registry([PLUGINS]); lazyplug.keep.module('probe').add(1)",
        LAZYPLUG_STATS="counts",
    )
    assert result.stderr.count("STATS: probe.add:1") == 1


def test_messages_from_any_thread_arrive_by_the_end_of_the_call(plugins):
    messages = []
    probe = lazyplug.Registry([plugins], threads=4, log=lambda *m: messages.append(m)).module("probe")
    probe.log(0, "first")
    probe.log(2, "é", 500)
    assert messages[0][1] == "" and "loaded 'probe'" in messages[0][2]
    assert messages[1:] == [(logging.DEBUG, "probe", "first")] + [(logging.WARNING, "probe", "é")] * 500


def test_a_log_callable_may_fail_or_call_back(plugins, monkeypatch):
    seen, unraisable = [], []
    monkeypatch.setattr(sys, "unraisablehook", unraisable.append)

    def log(level, plugin, message):
        seen.append(message)
        if message == "outer":
            probe.log(1, "inner")
            raise KeyError

    probe = lazyplug.Registry([plugins], log=log).module("probe")
    probe.log(1, "outer")
    assert seen[1:] == ["outer", "inner"] and [u.exc_type for u in unraisable] == [KeyError]


def test_a_dropped_registry_stops_its_plugins_and_frees_its_log(plugins, probe):
    messages = []

    def log(level, plugin, message):
        messages.append(message)

    lazyplug.Registry([plugins], log=log).preload(["tiny"])
    freed = weakref.ref(log)
    del log
    gc.collect()
    probe.nap(0)
    assert messages[-1] == "stopped" and freed() is None


def test_ctrl_c_during_the_log_callable_is_not_lost(script):
    script("""
        import signal
        seen = []
        def log(level, plugin, message):
            seen.append(message)
            if message == "stop":
                signal.raise_signal(signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        probe = lazyplug.Registry(PLUGINS, log=log).module("probe")
        try:
            probe.log(1, "stop", 2)
        except KeyboardInterrupt:
            probe.log(1, "after")
        assert seen[1:] == ["stop", "stop", "after"]
    """)
