"""What these tests must know of the system. Their scripts import it too."""

import os
import sys

WINDOWS = sys.platform == "win32"
_PREFIX, _SUFFIX = {"win32": ("", ".dll"), "darwin": ("lib", ".dylib")}.get(sys.platform, ("lib", ".so"))
# Neither macOS nor Wine lets a file have a name that is not Unicode.
ODD_NAME = "caf\udce9 au lait" if sys.platform == "linux" else "café au lait"
SEGFAULT = "an access violation" if WINDOWS else "SIGSEGV"


def library(name):
    return _PREFIX + name + _SUFFIX


def mapped():
    """The plugin libraries in this process, by the system's own account."""
    files = [os.path.split(file) for file in _loaded_files()]
    names = {name for folder, name in files if os.path.basename(folder) == "plugins"}
    return sorted({name.split(".")[0].removeprefix(_PREFIX) for name in names if name.endswith(_SUFFIX)})


if sys.platform == "linux":

    def _loaded_files():
        with open("/proc/self/maps") as maps:
            return [line.split(None, 5)[-1].strip() for line in maps]

    def resident_bytes():
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

elif WINDOWS:
    import _winapi
    import ctypes

    _kernel, _own = ctypes.WinDLL("kernel32"), ctypes.c_void_p(-1)

    def _loaded_files():
        modules, size = (ctypes.c_void_p * 1024)(), ctypes.c_uint32()
        assert _kernel.K32EnumProcessModules(_own, modules, ctypes.sizeof(modules), ctypes.byref(size))
        return [_winapi.GetModuleFileName(module) for module in modules[: size.value // 8]]

    def resident_bytes():
        counters = (ctypes.c_size_t * 9)()
        assert _kernel.K32GetProcessMemoryInfo(_own, counters, ctypes.sizeof(counters))
        return counters[2]

else:
    import ctypes
    import resource

    def _loaded_files():
        dyld = ctypes.CDLL(None)
        dyld._dyld_get_image_name.restype = ctypes.c_char_p
        return [os.fsdecode(dyld._dyld_get_image_name(i)) for i in range(dyld._dyld_image_count())]

    def resident_bytes():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
