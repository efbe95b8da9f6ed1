"""Prints, as JSON, the nanoseconds that each statement takes. The argument is the folder of `adder`."""

import ctypes
import json
import math
import sys
import timeit
import types

import lazyplug

ROUNDS = 40
LOOPS = 2000
UNROLLED = 20


def main() -> None:
    library = ctypes.CDLL(f"{sys.argv[1]}/libadder.so")
    library.add_floats.argtypes = [ctypes.c_double] * 2
    library.add_floats.restype = ctypes.c_double
    proxy = lazyplug.Registry([sys.argv[1]]).module("adder")
    plain = types.ModuleType("plain")
    vars(plain)["add_ints"] = proxy.add_ints
    assert proxy.add_ints(1, 2) == library.add_ints(1, 2) == 3
    assert proxy.add_floats(1.0, 2.0) == library.add_floats(1.0, 2.0) == 3

    cases = {
        "attribute": ("x.add_ints", proxy),
        "plain_attribute": ("x.add_ints", plain),
        "ints": ("x(1, 2)", proxy.add_ints),
        "ctypes_ints": ("x(1, 2)", library.add_ints),
        "floats": ("x(1.0, 2.0)", proxy.add_floats),
        "ctypes_floats": ("x(1.0, 2.0)", library.add_floats),
    }
    timers = {
        name: timeit.Timer("\n".join([statement] * UNROLLED), "x = subject", globals={"subject": subject})
        for name, (statement, subject) in cases.items()
    }
    best = dict.fromkeys(cases, math.inf)
    for _ in range(ROUNDS):
        for name, timer in timers.items():
            best[name] = min(best[name], timer.timeit(LOOPS) / LOOPS / UNROLLED * 1e9)
    print(json.dumps(best))


if __name__ == "__main__":
    main()
