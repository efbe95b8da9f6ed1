"""What `tools/dev macos` has built, as LLVM's tools read it. None of it is run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import ziglang

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/macos"
PLUGINS = sorted(BUILD.glob("lib/lazyplug/plugins/*.dylib"))


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def dump(option, file):
    return run("llvm-objdump-19", "--macho", "--mcpu=apple-m1", option, file)


def exports(file):
    return set(re.findall(r"^0x\w+ +(\S+)", dump("--exports-trie", file), re.M))


def is_mach_o(file):
    return file.is_file() and file.read_bytes()[:4] == b"\xcf\xfa\xed\xfe"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """The check before loading, built for this machine. It gives each file's verdict and C++ ABI."""
    program = tmp_path_factory.mktemp("check") / "check_mach_o"
    parts = ["base/text", "platform/library_faults", "platform/linux/file", "platform/macos/mach_o"]
    sources = [f"-include{ROOT}/core/{part}.cpp" for part in [*parts, "platform/file", "platform/posix/file"]]
    options = ["-std=c++20", f"-I{ROOT}/core", f"-I{ROOT}/core/include", "-fsanitize=undefined"]
    run("c++", *options, *sources, Path(__file__).with_name("check_mach_o.cpp"), "-o", program)
    return lambda cpu, *files: [tuple(line.split("\t")) for line in run(program, cpu, *files).splitlines()]


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """From two linkers. Only those for arm64 are signed."""
    folder = tmp_path_factory.mktemp("libraries")
    source = folder / "p.c"
    source.write_text("".join(f"int function_{n}(void) {{ return {n}; }}\n" for n in range(20)))
    for cpu in ("arm64", "x86_64"):
        options = [f"--target={cpu}-apple-macos13.3", "-isysroot", ROOT / "build/macos-sdk", "-shared"]
        run("clang-22", *options, "-fuse-ld=lld", "--ld-path=ld64.lld-19", source, "-o", folder / cpu)
    zig = [Path(ziglang.__path__[0], "zig"), "cc", "-target", "aarch64-macos.13.3", "-O2", "-shared"]
    run(*zig, source, "-o", folder / "zig")
    for name, options in {"universal": [], "universal64": ["-fat64"]}.items():
        run(
            "llvm-lipo-19", "-create", *options, folder / "arm64", folder / "x86_64", "-output", folder / name
        )
    return folder


def test_each_bundled_plugin_exports_its_entry_point_and_needs_only_the_system():
    names = ["autoquant", "float8", "kernel.dotprod", "kernel", "quantization"]
    assert [plugin.name for plugin in PLUGINS] == [f"lib{name}.dylib" for name in names]
    for plugin in PLUGINS:
        assert exports(plugin) == {"_lazyplug_entry"}
        assert re.findall(r"\t(\S+)", dump("--dylibs-used", plugin)) == ["/usr/lib/libSystem.B.dylib"]


def test_the_c_library_exports_host_h():
    library = BUILD / "lib/liblazyplug_c.dylib"
    header = (ROOT / "core/include/lazyplug/host.h").read_text()
    declared = re.findall(r"^LAZYPLUG_DETAIL_API[^(]*?(\w+)\(", header, re.M)
    assert declared and exports(library) == {f"_{name}" for name in declared}
    assert dump("--dylib-id", library).split()[-1].startswith("@rpath/")


def test_the_extension_leaves_only_cpythons_symbols_to_the_interpreter():
    extension = BUILD / "python/lazyplug/_native.abi3.so"
    if not extension.exists():
        pytest.skip("it is built only with the headers of a CPython for macOS")
    assert exports(extension) == {"_PyInit__native"}
    left = re.findall(r"(\S+) \(dynamically looked up\)", run("llvm-nm-19", "-m", extension))
    assert left and [name for name in left if not name.lstrip("_").startswith("Py")] == []


@pytest.mark.parametrize(
    ("plugin", "instructions"),
    [("kernel.dotprod", "sdot fmla"), ("float8", "fcvtl fmul"), ("quantization", "fminnm fmul")],
)
def test_the_plugins_have_neon_code(plugin, instructions):
    code = dump("--disassemble", BUILD / f"lib/lazyplug/plugins/lib{plugin}.dylib")
    for instruction in instructions.split():  # LLVM prints no operands for sdot
        assert re.search(rf"\t{instruction}(\.\d+[bhs]\t|\tv\d+\.|\n)", code), instruction


def test_what_is_installed_finds_its_libraries_wherever_it_is_moved(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    files = list(filter(is_mach_o, tmp_path.rglob("*")))
    assert {"plugcheck", "worker", "libkernel.dylib"} <= {file.name for file in files}
    for file in files:
        paths = dump("--rpaths", file).splitlines()[1:]
        assert all(path.startswith("@loader_path") for path in paths), file
        for needed in re.findall(r"\t(\S+)", dump("--dylibs-used", file)):
            assert needed.startswith(("/usr/lib/", "/System/", "@rpath/")), file


def test_every_library_of_the_build_passes_the_check(check):
    files = list(filter(is_mach_o, BUILD.rglob("*.dylib")))
    assert len(files) > len(PLUGINS)
    for file, (verdict, abi) in zip(files, check("arm64", *files), strict=True):
        assert verdict == "sound", file
        assert abi == ("libc++ (std::__1)" if "__lazyplug" in dump("--section-headers", file) else ""), file
    assert ("sound", "libc++ (std::__1)") in check("arm64", *files)


def test_a_file_for_another_machine_is_named_as_that(check, libraries):
    files = [libraries / name for name in ("arm64", "zig", "x86_64", "universal", "universal64")]
    assert [verdict for verdict, _ in check("arm64", *files, BUILD / "bin/plugcheck", sys.executable)] == [
        "sound",
        "sound",
        "is for x86-64, and this machine is arm64",
        "sound",
        "sound",
        "is a Mach-O file, but not a shared library",
        "is not a Mach-O file",
    ]
    for_arm = "is for arm64, and this machine is x86-64"
    assert [verdict for verdict, _ in check("x86_64", *files)] == [
        for_arm,
        for_arm,
        "sound",
        "sound",
        "sound",
    ]


@pytest.mark.parametrize("name", ["arm64", "zig", "x86_64", "universal", "universal64"])
def test_a_copy_that_stopped_early_is_refused(check, libraries, tmp_path, name):
    whole = (libraries / name).read_bytes()
    sizes = [*range(4, 1024, 29), *range(1024, len(whole) - 64, 251), len(whole) - 64]
    for size in sizes:
        (tmp_path / f"cut{size}").write_bytes(whole[:size])
        (tmp_path / f"zeroed{size}").write_bytes(whole[:size].ljust(len(whole), b"\0"))
    cpu = "x86_64" if name == "x86_64" else "arm64"
    cut, zeroed = (check(cpu, *(tmp_path / f"{how}{size}" for size in sizes)) for how in ("cut", "zeroed"))
    assert cut == [(f"is cut short, after {size} bytes", "") for size in sizes]
    assert [size for size, (verdict, _) in zip(sizes, zeroed, strict=True) if verdict == "sound"] == []
