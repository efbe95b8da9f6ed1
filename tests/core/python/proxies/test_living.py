"""rescan, reload and isolation, as Python has them. The C++ tests cover what all hosts share."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import lazyplug
import numpy as np
import pytest
from core.python.marks import needs_fork, needs_signals
from core.python.system import SEGFAULT, library


def put(path, content):
    path.with_name("draft").write_bytes(content)
    if path.suffix == ".dll" and path.exists():  # a loaded one cannot be replaced, but it can be renamed
        path.rename(path.with_suffix(f".{os.urandom(4).hex()}"))
    path.with_name("draft").replace(path)


@pytest.fixture
def install(fixtures, tmp_path):
    def run(edition, manifest=lambda text: text):
        binary = (fixtures / library("fragile")).read_bytes()
        put(tmp_path / library("fragile"), binary.replace(b"EDITION 0000", b"EDITION %04d" % edition))
        put(tmp_path / "fragile.toml", manifest((fixtures / "fragile.toml").read_text()).encode())
        return tmp_path

    return run


def is_running(process):
    try:
        return "zombie" not in Path(f"/proc/{process}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)
    return holds()


@pytest.mark.parametrize("isolated", [[], ["fragile"]])
def test_a_plugin_arrives_changes_and_leaves(install, tmp_path, isolated):
    said = []
    with lazyplug.Registry(
        [tmp_path], isolated=isolated, log=lambda *entry: said.append(entry[2])
    ) as registry:
        assert not registry.rescan()
        install(1)
        (tmp_path / "half.toml").write_text("[plugin]\nname = ")
        changes = registry.rescan()
        assert (changes.added, changes.removed, changes.changed) == (["fragile"], [], [])
        assert [(problem.plugin, problem.line) for problem in changes.problems] == [("half", 2)]
        fragile = registry.module("fragile")
        edition, token = fragile.edition, fragile.make()

        install(2, lambda text: text.replace("[plugin]", "[plugin]\ndescription = 'Better'"))
        assert registry.rescan().changed == ["fragile"] and edition() == 1
        registry.reload("fragile")
        assert (edition(), token(), fragile.read(token), fragile.make()()) == (2, 1, 1, 2)
        assert (fragile.__doc__, fragile.edition) == ("Better", edition)
        assert "stop 1" not in said
        del token
        assert eventually(lambda: edition() and "stop 1" in said)

        put(tmp_path / library("fragile"), b"broken")
        with pytest.raises(lazyplug.PluginError) as caught:
            registry.reload("fragile")
        assert (caught.value.code, edition()) == ("library_damaged", 2)
        (tmp_path / "fragile.toml").unlink()
        assert registry.rescan().removed == ["fragile"] and registry.names() == []


def test_a_proxy_follows_a_manifest_that_changes_before_the_first_call(install):
    with lazyplug.Registry([install(1, lambda text: text.replace("label.", "title."))]) as registry:
        fragile = registry.module("fragile")
        install(1)
        registry.rescan()
        assert fragile.label(text="v") == "v1" and "title" not in dir(fragile)


def test_a_crash_is_an_error_and_its_options_are_pickled(install):
    with lazyplug.Registry([install(1)], isolated=["*"], timeout=30) as registry:
        for fragile in registry.module("fragile"), pickle.loads(pickle.dumps(registry)).module("fragile"):
            token = fragile.make()
            with pytest.raises(lazyplug.PluginError, match=rf"fragile\.misbehave.*{SEGFAULT}") as caught:
                fragile.misbehave("segfault")
            assert (caught.value.code, caught.value.plugin, fragile.edition()) == ("crashed", "fragile", 1)
            with pytest.raises(lazyplug.PluginError, match="its handle 'token' is lost"):
                token()
            assert repr(token) == "<lazyplug.Handle token>"
    with pytest.raises(ValueError, match="more than 0 seconds"):
        lazyplug.Registry([], timeout=0)


@pytest.fixture
def isolated_probe(plugins):
    with lazyplug.Registry([plugins], isolated=["probe"]) as registry:
        yield registry.module("probe")


@pytest.mark.parametrize("rows", [0, 1, 6, 3000])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float64", "complex64"])
def test_tensors_cross_with_their_layouts(isolated_probe, probe, rows, dtype):
    whole = np.random.default_rng(0).integers(0, 256, (rows, 320), "uint8").view(dtype)
    for view in (
        lambda x: x,
        lambda x: x.T,
        lambda x: x[::-2, 1::3],
        lambda x: x[:, 7],
        lambda x: np.broadcast_to(x[:1], (5, *x[:1].shape)),
    ):
        x = view(whole)
        assert isolated_probe.layout(x)[1:] == probe.layout(x)[1:]
        assert isolated_probe.copy(x).tobytes() == x.tobytes()
        assert isolated_probe.reverse([x, whole])[1] is x
        if x.flags.writeable:
            around, expected = np.ones_like(whole), np.ones_like(whole)
            view(expected)[...] = x
            out = view(around)
            assert isolated_probe.copy(x, out=out) is out
            assert around.tobytes() == expected.tobytes()


def test_results_outlive_later_calls_and_the_worker(plugins):
    with lazyplug.Registry([plugins], isolated=["probe"]) as registry:
        probe = registry.module("probe")
        copies = [probe.copy(np.full(1 << 16, n, "uint8")) for n in range(40)]
        large = os.urandom(1 << 20)
        assert probe.echo_bytes(large) == large and probe.echo_str(large.hex()) == large.hex()
        counter = probe.new_counter(5)
        assert probe.echo_handle(counter) == counter and (counter(), counter(step=2)) == (6, 8)
        del counter
        assert probe.live_counters() == 0
    assert [set(each[::1000]) for each in copies] == [{n} for n in range(40)]


def test_the_bundled_plugins_give_the_same_bits_and_see_the_same_overlaps():
    x = np.random.default_rng(1).standard_normal((64, 256), "float32")
    outcomes = []
    for isolated in [], ["*"]:
        with lazyplug.Registry(isolated=isolated) as registry:
            float8, kernel = registry.module("float8"), registry.module("kernel")
            codes, scale = float8.quantize(x)
            twice = copy.copy(x)
            kernel.foreach_add([twice, twice[3:9]], 0.25)
            product = float8.scaled_mm(codes, codes.T, scale, scale.T)
            with pytest.raises(ValueError, match="out overlaps x") as caught:
                float8.encode(twice, out=twice.view("uint8")[:, :256])
            outcomes.append([each.tobytes() for each in (codes, scale, twice, product)] + [str(caught.value)])
    assert outcomes[0] == outcomes[1]


def test_a_callbacks_exception_comes_back_through_the_worker(install):
    with lazyplug.Registry([install(1)], isolated=["fragile"]) as registry, pytest.raises(ZeroDivisionError):
        registry.module("fragile").visit(lambda: 1 / 0)


def test_only_a_callbacks_mut_tensor_is_written_back(fixtures):
    x, out = np.arange(4.0), np.zeros(4)

    def negate(given, into):
        np.negative(given, out=np.asarray(into))
        x[0] = 7  # which a copy of the old values must not undo
        return given

    with lazyplug.Registry([fixtures], isolated=["rich"]) as registry:
        assert registry.module("rich").map_tensor(negate, x, out).tolist() == [0, 1, 2, 3]
    assert (x.tolist(), out.tolist()) == ([7, 1, 2, 3], [0, -1, -2, -3])


@needs_fork
def test_a_forked_child_gets_a_worker_of_its_own(script, install):
    script(f"""
        fragile = lazyplug.Registry([{str(install(1))!r}], isolated=["fragile"]).module("fragile")
        parents, token = fragile.process(), fragile.make()
        if (child := os.fork()) == 0:
            assert fragile.process() != parents
            assert "forked" in str(raised(lazyplug.PluginError, "token()"))
            del token, fragile
            sys.exit()
        assert os.waitpid(child, 0)[1] == 0
        assert (fragile.process(), token()) == (parents, 1)
    """)


HOST = """
import lazyplug, os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
fragile = lazyplug.Registry([sys.argv[1]], isolated=["fragile"]).module("fragile")
worker = fragile.process()
{}
"""


def start_host(folder, code):
    command = [sys.executable, "-u", "-c", HOST.format(code), folder]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)


@needs_fork
def test_no_worker_outlives_a_killed_host_even_one_that_has_forked(install):
    code = "if os.fork() == 0: time.sleep(60)\nprint(worker)\nfragile.misbehave('hang')"
    with start_host(install(1), code) as host:
        worker = int(host.stdout.readline())
        host.kill()
        ended = eventually(lambda: not is_running(worker))
        os.killpg(host.pid, signal.SIGKILL)
    assert ended


@needs_signals
def test_ctrl_c_spares_an_idle_worker_and_ends_a_call_that_hangs(install):
    code = """
for wait in lambda: time.sleep(60), lambda: fragile.misbehave("hang"):
    try:
        print("waiting")
        wait()
    except KeyboardInterrupt:
        print(fragile.process() == worker)
"""
    with start_host(install(1), code) as host:
        for same_worker in "True", "False":
            assert host.stdout.readline() == "waiting\n"
            time.sleep(0.3)
            os.killpg(host.pid, signal.SIGINT)
            assert host.stdout.readline().strip() == same_worker
    assert host.returncode == 0


@needs_signals
def test_ctrl_c_ends_a_shutdown_that_hangs(script, install):
    script(f"""
        import signal
        config = dict(fragile=dict(init="never stop"))
        registry = lazyplug.Registry([{str(install(1))!r}], isolated=["*"], config=config)
        registry.preload(["fragile"])
        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        raised(ZeroDivisionError, "registry.close()")
    """)
