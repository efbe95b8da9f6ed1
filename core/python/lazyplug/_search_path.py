import sys


def anchor() -> None:
    """Makes LAZYPLUG_PATH absolute. That is done in the environment, so that workers agree after a chdir."""
    if sys.platform != "win32":
        import posix  # unlike os, it is always loaded

        if all(path[:1] in b"/" for path in posix.environ.get(b"LAZYPLUG_PATH", b"").split(b":")):
            return
    import os

    listed = os.environ.get("LAZYPLUG_PATH", "").split(os.pathsep)
    try:
        # Only on Windows does "link/.." mean what abspath makes of it. There "D:plugins" needs abspath.
        absolute = (
            os.path.abspath if sys.platform == "win32" else lambda path: os.path.join(os.getcwd(), path)
        )
        anchored = [path and absolute(path) for path in listed]
    except OSError:  # the working directory has been removed
        return
    if anchored != listed and not any(os.pathsep in path for path in anchored):  # which it cannot express
        os.environ["LAZYPLUG_PATH"] = os.pathsep.join(anchored)
