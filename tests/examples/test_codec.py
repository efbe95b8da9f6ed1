import base64
import json
import os
import shutil
import subprocess

import pytest

DATA = bytes(range(250, 256)) + b"lazy"


@pytest.fixture
def plugins(build_dir, tmp_path):
    return shutil.copytree(build_dir / "examples/codec/plugins", tmp_path / "plugins")


@pytest.fixture
def encode(build_dir, plugins):
    def run(*args, program="encode", **variables):
        environment = {**os.environ, "LAZYPLUG_PATH": str(plugins), **variables}
        done = subprocess.run(
            [build_dir / "bin" / program, *args], input=DATA, capture_output=True, env=environment
        )
        return done.stdout.decode(), done.stderr.decode()

    return run


def test_listing_loads_nothing(encode):
    assert encode(LAZYPLUG_STATS="loads") == (
        "base64: Base64, as in RFC 4648\nhex: Two hexadecimal digits a byte\n",
        "No plugin was loaded.\n",
    )


def test_the_extension_and_the_priority_choose(encode):
    assert encode("hex") == (DATA.hex() + "\n", "")
    assert encode("txt") == (base64.b64encode(DATA).decode() + "\n", "")
    assert encode("png")[1].startswith("no suitable plugin provides 'example.codec/1'")


def test_it_falls_back_and_says_so(encode, plugins):
    (plugins / "libbase64.so").write_bytes(b"")
    output, warnings = encode("txt")
    assert output == DATA.hex() + "\n"
    assert warnings.startswith("warning: cannot load plugin 'base64': its library is empty\n")


def test_the_static_build_needs_no_file(encode):
    assert encode("b64", program="encode_static", LAZYPLUG_PATH="") == (
        base64.b64encode(DATA).decode() + "\n",
        "",
    )


def test_the_trace_is_nested_complete_events(encode, tmp_path):
    encode("hex", LAZYPLUG_TRACE=str(tmp_path / "trace.%p.json"))
    [trace] = tmp_path.glob("trace.*.json")
    whole, mapping, init = json.loads(trace.read_text())["traceEvents"]
    assert [(event["name"], event["ph"]) for event in (whole, mapping, init)] == [
        ("hex", "X"),
        ("map", "X"),
        ("init", "X"),
    ]
    assert trace.name == f"trace.{whole['pid']}.json"
    assert whole["dur"] == pytest.approx(mapping["dur"] + init["dur"])
    assert whole["args"]["reason"] == "interface example.codec/1"
