import concurrent.futures
import copy
import importlib.util
import multiprocessing
import pickle

import lazyplug
import numpy as np
import pytest
from core.python.marks import needs_fork

MOUNTED = {"mylib.py": "import os, lazyplug; registry = lazyplug.mount(__name__, os.environ['TEST_PLUGINS'])"}


def test_a_registry_pickles_by_its_options(plugins):
    registry = lazyplug.Registry(
        [plugins], config={"probe": {"greeting": "hi"}}, threads=2, disabled=["tiny"]
    )
    probe = registry.module("probe")
    probe.add(1)
    assert copy.copy(registry) is copy.deepcopy(registry) is registry
    assert copy.copy(probe) is copy.deepcopy(probe) is probe and copy.deepcopy(probe.add) is probe.add

    clone, module, settings = (pickle.loads(pickle.dumps(x)) for x in (registry, probe, probe.settings))
    assert clone is not registry and (clone.names(), clone.loaded()) == (["probe"], [])
    assert module is clone.module("probe") and settings is module.settings
    assert settings() == ("hi", [1, 2], 2)
    clone.close()
    assert pickle.loads(pickle.dumps(probe.add))(1) == 11


def test_cloudpickle_handles_a_module_that_cannot_be_imported(probe):
    import cloudpickle

    assert pickle.loads(cloudpickle.dumps(lambda: probe.add(1)))() == 11


def test_threads_race_to_the_first_call(copied_plugins):
    registry = lazyplug.Registry([copied_plugins])

    def work(i):
        return registry.module("tiny").starts(), registry.module("probe").copy(np.full(100, i)).sum()

    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(200))) == [(1, 100 * i) for i in range(200)]


def test_a_call_releases_the_gil(probe):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        other = pool.submit(probe.meet)
        assert probe.meet() and other.result()


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_each_process_loads_only_what_it_calls(script, method):
    script(
        f"""
        import multiprocessing
        import mylib
        from lazyplug.plugins import float8

        def work(function, *args):
            return function(*args), mapped()
        def via_module(module):
            return module.starts()

        if __name__ == "__main__":
            own = lazyplug.Registry([PLUGINS], config={{"probe": {{"greeting": "hi"}}}}, threads=1)
            with multiprocessing.get_context("{method}").Pool(1, maxtasksperchild=1) as pool:
                values, libraries = pool.apply(work, (float8.decode, b"\\x38"))
                assert (memoryview(values).tolist(), libraries) == ([1.0], ["float8"])
                assert pool.apply(work, (via_module, mylib.tiny)) == (1, ["tiny"])
                assert pool.apply(work, (own.module("probe").settings,)) == (("hi", [1, 2], 1), ["probe"])
                error = raised(lazyplug.PluginError, "pool.apply(mylib.probe.fail, (1, b'no'))")
                assert error.code == "failed"
            assert mapped() == []
        """,
        MOUNTED,
    )


@needs_fork
def test_fork_waits_for_a_load_that_logs(script):
    script("""
        import threading
        started, start = os.pipe()
        messages = []
        registry = lazyplug.Registry(
            [PLUGINS], config={"tiny": {"started_fd": start}}, threads=2, log=lambda *m: messages.append(m[2])
        )
        registry.module("probe").log(1, "pool", 8)
        loader = threading.Thread(target=registry.module("tiny").starts)
        loader.start()
        os.read(started, 1)  # only a load that has released the GIL lets us get here before it ends
        if os.fork() == 0:
            registry.module("probe").log(1, "child", 8)
            os._exit(0 if registry.module("tiny").starts() == 1 and messages.count("child") == 8 else 1)
        assert os.wait()[1] == 0
        loader.join()
        assert "started" in messages
    """)


def test_exit_with_daemon_threads_inside_calls(script):
    result = script("""
        import threading
        registry = lazyplug.Registry([PLUGINS], log=lambda *message: "stopped" in message and print(message))
        probe = registry.module("probe")
        kept = probe.new_counter(), probe.iota(2), registry.module("tiny").starts()
        running = threading.Barrier(4)
        def spin(call, *args):
            running.wait()
            while True:
                call(*args)
        for args in ((probe.nap, 1), (probe.log, 0, "x", 4), (probe.reverse, [b"a"] * 50)):
            threading.Thread(target=spin, args=args, daemon=True).start()
        running.wait()
        probe.nap(20)
    """)
    assert (result.stdout, result.stderr) == ("", "")  # and no plugin was shut down


def test_errors_keep_their_types_while_the_interpreter_ends(script):
    result = script("""
        registry = lazyplug.Registry([PLUGINS])
        class Last:
            def __del__(self, registry=registry, probe=registry.module("probe"), sys=sys):
                for use in (lambda: probe.ad, lambda: probe.add(1, absent=2), lambda: registry.module("no")):
                    try:
                        use()
                    except Exception as error:
                        print(sys.meta_path, type(error).__name__)
        last = Last()
    """)
    assert result.stdout == "None AttributeError\nNone TypeError\nNone PluginError\n"


def test_dask_workers_load_only_what_they_call(script, lacking):
    if not importlib.util.find_spec("distributed"):
        lacking("distributed is not installed")
    script(
        """
        def stay_on_loopback(event, args):  # in the workers too, which import this file
            if event in ("socket.bind", "socket.connect") and isinstance(args[1], tuple):
                assert args[1][0] == "127.0.0.1", args
        sys.addaudithook(stay_on_loopback)

        if __name__ == "__main__":
            import distributed
            import numpy as np
            import mylib
            from lazyplug.plugins import float8

            own = lazyplug.Registry([PLUGINS]).module("tiny")
            cluster = distributed.LocalCluster(
                n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False}, local_directory=os.getcwd(),
            )
            with cluster, distributed.Client(cluster, timeout=120) as client:
                first, second = sorted(client.nthreads())
                codes = client.submit(float8.encode, np.float32([1, -2]), workers=first)
                values = client.submit(lambda c: float8.decode(c), codes, workers=first)
                assert values.result().tolist() == [1, -2]
                starts = [client.submit(own.starts, workers=second, pure=False) for _ in range(8)]
                assert client.gather(starts) == [1] * 8
                assert client.run(mapped) == {first: ["float8"], second: ["tiny"]} and mapped() == []

                tensor = client.submit(mylib.probe.iota, 3).result()
                assert memoryview(tensor).tolist() == [0, 1, 2]
                assert raised(lazyplug.PluginError, "client.submit(mylib.probe.fail, 1, b'no').result()")
        """,
        MOUNTED,
    )


def test_importing_a_plugin_while_another_thread_imports_the_extension(script):
    # Finders run under the global import lock, which the other thread needs before it can finish.
    script("""
        import faulthandler, threading, time, lazyplug.plugins
        from importlib.machinery import ExtensionFileLoader
        faulthandler.dump_traceback_later(20, exit=True)
        inside, create = threading.Event(), ExtensionFileLoader.create_module
        def slow_create(loader, spec):
            if spec.name == "lazyplug._native":
                inside.set()
                time.sleep(0.3)
                import colorsys
            return create(loader, spec)
        ExtensionFileLoader.create_module = slow_create
        threading.Thread(target=lazyplug.Registry).start()
        inside.wait()
        import lazyplug.plugins.float8
        assert lazyplug.plugins.float8.decode(b"").shape == (0,)
    """)
