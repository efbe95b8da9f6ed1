"""What real CPython does when a module is imported first.

As a script, it reads a job from standard input and imports each entry in a fork of itself. A fork is as good
as a fresh interpreter when all that it has loaded are outside dependencies, or parents of every entry.
"""

import json
import os
import sys


def import_first(entries, path=(), preload=(), python=sys.executable):
    """Maps each entry, "module" or "module:name", to None or to its exception as "Type: message"."""
    import subprocess  # not at the top, to keep the forking process small

    job = {"entries": list(entries), "path": list(map(str, path)), "preload": list(preload)}
    command = [python, "-B", "-W", "ignore", __file__]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, encoding="utf-8", check=True)
    return dict(zip(job["entries"], map(json.loads, done.stdout.splitlines()), strict=True))


def _try_import(entry):
    module, _, name = entry.partition(":")
    try:
        exec(f"from {module} import {name}") if name else __import__(module)
    except BaseException as error:
        return f"{type(error).__name__}: {error}"
    return None


def _main():
    job = json.load(sys.stdin)
    results = os.dup(1)
    os.dup2(2, 1)  # what the modules print
    sys.path[0:1] = job["path"]
    for module in job["preload"]:
        __import__(module)
    for entry in job["entries"]:
        if os.fork() == 0:
            os.write(results, json.dumps(_try_import(entry)).encode() + b"\n")
            os._exit(0)
        if os.wait()[1] != 0:
            os.write(results, b'"Crash: the interpreter died"\n')


if __name__ == "__main__":
    _main()
