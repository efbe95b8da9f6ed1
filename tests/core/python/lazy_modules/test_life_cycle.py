"""Lazy names at start-up, across fork, and while the interpreter ends."""

import os

import pytest
from core.python.marks import needs_fork

TABLE = {"x": ".a:x", "y": ".q.deep:y"}
FILES = {
    "p/__init__.py": f"import lazyplug; lazyplug.attach(__name__, {TABLE})",
    "p/a.py": "x = 1",
    "p/q/deep.py": "y = 2",
    "m.py": "z = 3",
}


def test_before_site_has_finished(fresh_python, tmp_path, build_dir):
    custom = "import lazyplug, p; lazyplug.when_imported('m', lambda m: print(p.x, p.y, m.z))"
    search = f"{tmp_path}{os.pathsep}{build_dir / 'python'}"
    result = fresh_python(FILES | {"sitecustomize.py": custom}, "import m", PYTHONPATH=search)
    assert (result.stdout, result.stderr) == ("1 2 3\n", "")


def test_a_first_use_in_atexit(run):
    code = "import atexit, p; m = lazyplug.lazy_import('m'); atexit.register(lambda: print(p.x, p.y, m.z))"
    assert run(FILES, code).stdout == "1 2 3\n"


def test_a_first_use_during_finalisation_of_what_others_imported(run):
    result = run(
        FILES,
        """
        import p
        class Last:
            def __del__(self, p=p, m=lazyplug.lazy_import("m"), sys=sys):
                print(sys.meta_path, p.x, p.y, m.z, hasattr(p, "absent"))
        import p.a, p.q.deep, m
        last = Last()
    """,
    )
    assert (result.stdout, result.stderr) == ("None 1 2 3 False\n", "")


@pytest.mark.parametrize(("pause", "runs"), [(0.1, 1), (60, 2)], ids=["waits", "gives up"])
@needs_fork
def test_fork_during_another_threads_first_use(run, pause, runs):
    body = f"""
        import os, sys
        sys.runs += 1
        if os.getpid() == sys.parent:
            sys.entered.set()
            sys.release.wait({pause})
        x = sys.runs
    """
    run(
        FILES | {"p/a.py": body},
        f"""
        import os, signal, threading, p
        sys.runs, sys.parent, sys.entered, sys.release = 0, os.getpid(), threading.Event(), threading.Event()
        threading.Thread(target=lambda: p.x).start()
        sys.entered.wait()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(p.x)
        sys.release.set()
        assert os.waitstatus_to_exitcode(os.wait()[1]) == {runs}
    """,
    )
