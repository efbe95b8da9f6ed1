"""`plugcheck speedup` on Debian's programs. Each is shown only its version, and is then given real work."""

import json
import os
import re
import shutil
import subprocess

import pytest
from package.projects import build, run, write_project
from package.test_link_lazily import calls_project


@pytest.fixture
def twin(plugcheck, lacking, tmp_path, monkeypatch):
    """Gives a function that runs the original and the result, and returns the output that they agree on."""
    monkeypatch.chdir(tmp_path)

    def make(name, use, at_least):
        original = shutil.which(name, path="/usr/bin") or lacking(f"{name} is not installed")
        done = plugcheck("speedup", original, "--use", use, "--output", "quick", "--format", "json")
        assert done.returncode == 0, done.stderr
        assert len(json.loads(done.stdout)["deferred"]) >= at_least

        def same(*arguments, status=0, **options):
            expected, actual = (
                subprocess.run([program, *arguments], capture_output=True, timeout=120, **options)
                for program in (original, f"quick/{name}")
            )
            assert expected.returncode == status, expected.stderr
            assert (actual.returncode, actual.stdout) == (status, expected.stdout), actual.stderr
            assert b"plugcheck" not in actual.stderr
            return actual.stdout

        return same

    return make


PICTURE = ["-v", "error", "-f", "lavfi", "-i", "testsrc=d=0.4:s=128x96,format=yuv420p"]
SOUND = ["-v", "error", "-f", "lavfi", "-i", "sine=d=0.5:r=48000"]


def test_ffprobe(twin, need):
    need("ffmpeg")
    same = twin("ffprobe", "-version", 150)
    run("ffmpeg", *PICTURE, *SOUND, "film.mp4")
    assert b"codec_name=h264" in same("-show_streams", "-show_format", "-show_frames", "film.mp4")
    same("missing.mp4", status=1)


def test_ffmpeg(twin):
    same = twin("ffmpeg", "-version", 150)
    for codec in ["x264", "x265", "vpx-vp9", "aom-av1", "theora", "webp", "openjpeg", "xvid", "rav1e", "jxl"]:
        assert (
            same(*PICTURE, "-c:v", f"lib{codec}", "-frames:v", "3", "-f", "framemd5", "-").count(b"\n0,") > 0
        )
    for codec in ["opus", "vorbis", "mp3lame", "twolame", "speex"]:
        assert same(*SOUND, "-c:a", f"lib{codec}", "-f", "framemd5", "-").count(b"\n0,") > 3
    same(*PICTURE, "-vf", "drawtext=text=lazy,zscale=w=64:h=48", "-f", "framemd5", "-")
    same(*SOUND, "-af", "aresample=8000:resampler=soxr,rubberband=tempo=2", "-f", "framemd5", "-")
    with open("a.svg", "w") as file:
        file.write('<svg width="40" height="40"><circle r="20"/><text y="20">a</text></svg>')
    same("-v", "error", "-i", "a.svg", "-f", "framemd5", "-")


def test_gdalinfo(twin, need):
    need("gdal_create", "gdal_translate")
    same = twin("gdalinfo", "--version", 70)
    drivers = re.findall(r"^  (\S+) -raster.*?\((\S+)\)", same("--formats").decode(), re.M)
    assert len(drivers) > 100
    place = ["-a_srs", "EPSG:32631", "-a_ullr", "0", "640", "640", "0"]
    run("gdal_create", "-outsize", "64", "64", "-burn", "7", *place, "source.tif")
    read = set()
    for name, abilities in drivers:
        same("--format", name)
        if "w" not in abilities or name in (
            "NGW",
            "PostGISRaster",
            "WMS",
            "WMTS",
            "MEM",
        ):  # these need a server
            continue
        os.mkdir(name)
        written = subprocess.run(
            ["gdal_translate", "-of", name, "source.tif", f"{name}/a"], capture_output=True
        )
        if (
            written.returncode == 0
            and subprocess.run(["gdalinfo", f"{name}/a"], capture_output=True).returncode == 0
        ):
            same("-checksum", f"{name}/a")
            read.add(name)
    assert {"GTiff", "PNG", "JPEG", "netCDF", "PDF", "GPKG", "JP2OpenJPEG", "FITS", "HDF4Image"} <= read
    print(f"{len(drivers)} drivers are listed, and {len(read)} read a file")


def test_cmake_in_cxx(twin, tmp_path):
    same = twin("cmake", "--version", 25)
    script = """string(JSON value ERROR_VARIABLE why GET "{bad" a)
        file(ARCHIVE_CREATE OUTPUT a.7z PATHS a.cmake FORMAT 7zip)
        file(ARCHIVE_CREATE OUTPUT a.tzst PATHS a.cmake FORMAT gnutar COMPRESSION Zstd)
        file(DOWNLOAD file://${CMAKE_CURRENT_LIST_FILE} copy STATUS status)
        file(SHA3_256 copy digest)
        message(STATUS "${why} ${status} ${digest} ${CMAKE_ROOT} ${CMAKE_COMMAND}")"""
    (tmp_path / "a.cmake").write_text(script)
    assert b"No error" in same("-P", "a.cmake")
    assert same("-E", "tar", "tf", "a.tzst") == b"a.cmake\n"
    same("-E", "environment")


def test_gdb_with_exceptions_and_python(twin):
    same = twin("gdb", "--version", 25)
    commands = [
        "print nothing",
        "python import json; print(json.dumps([gdb.VERSION]))",
        "info functions ^abort$",
    ]
    options = [word for command in commands for word in ("-ex", command)]
    assert b'["' in same("-nx", "-batch", "-iex", "set debuginfod enabled off", *options, "/bin/true")


def test_mpv_with_threads(twin, need, tmp_path):
    need("ffmpeg")
    same = twin("mpv", "--version", 150)
    run("ffmpeg", *PICTURE, *SOUND, "film.webm")
    (tmp_path / "a.lua").write_text('io.write(mp.get_script_name(), "\\n")')
    options = ["--no-config", "--really-quiet", "--script=a.lua", "--no-audio", "--of=framemd5", "--o=-"]
    assert same(*options, "--ovc=libx264", "film.webm").count(b"\n0,") > 3


def test_tesseract_and_pdftotext(twin, need):
    need("ffmpeg")
    words = "color=white:s=400x100,drawtext=text=LAZY LINK:fontsize=50:x=20:y=20"
    run("ffmpeg", "-f", "lavfi", "-i", words, "-frames:v", "1", "words.png")
    same = twin("tesseract", "--version", 15)
    assert b"LAZY LINK" in same("words.png", "-")
    same("words.png", "words", "pdf")
    assert b"LAZY" in twin("pdftotext", "-v", 15)("words.pdf", "-")


def test_curl(twin, tmp_path):
    same = twin("curl", "--version", 8)
    (tmp_path / "a").write_text("text")
    assert same("-s", (tmp_path / "a").as_uri()) == b"text"
    same("-s", "nothing://a", status=1)


def test_linking_the_systems_curl_lazily(build_dir, tmp_path, lacking):
    body = """find_package(lazyplug REQUIRED)
        find_package(CURL)
        add_executable(app main.c)
        if(CURL_FOUND)
          lazyplug_link_lazily(app PRIVATE CURL::libcurl)
        endif()"""
    if (
        subprocess.run(["cc", "-E", "-"], input=b"#include <curl/curl.h>", capture_output=True).returncode
        != 0
    ):
        lacking("libcurl's headers are not installed")
    source = """#include <curl/curl.h>
        int main(int argc, char** argv) {
          if (argc == 1) return 0;
          CURL* curl = curl_easy_init();
          curl_easy_setopt(curl, CURLOPT_URL, argv[1]);
          return curl_easy_perform(curl);
        }"""
    (write_project(tmp_path / "p", body) / "main.c").write_text(source)
    app = build(tmp_path / "p", f"-DCMAKE_PREFIX_PATH={build_dir}") / "app"
    assert "curl" not in run("ldd", app).replace(str(tmp_path), "")
    assert run(app, (tmp_path / "p/main.c").as_uri()) == source


SVE = """#include <arm_sve.h>
    #include <stdio.h>
    int Sum(svbool_t which, svint32_t a, svint32_t b);
    #ifdef LIBRARY
    int Sum(svbool_t which, svint32_t a, svint32_t b) { return svaddv(which, svmul_x(which, a, b)); }
    __attribute__((constructor)) static void Spoil(void) { __asm__("pfalse p0.b; dup z0.b, 0; dup z1.b, 0"); }
    #else
    int main(void) { printf("%d", Sum(svwhilelt_b32(0, 13), svindex_s32(1, 1), svindex_s32(1, 1))); }
    #endif"""


def test_linking_lazily_for_aarch64(build_dir, source_dir, tmp_path, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    project = calls_project(tmp_path / "p", source_dir)
    (project / "sve.c").write_text(SVE)
    with open(project / "CMakeLists.txt", "a") as file:
        file.write("""
            add_compile_options(-march=armv8.2-a+sve)
            add_library(sum SHARED sve.c)
            target_compile_definitions(sum PRIVATE LIBRARY)
            add_executable(sve sve.c)
            lazyplug_link_lazily(sve PRIVATE sum)""")
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_BUILD_TYPE=Release",
    ]
    built = build(project, f"-DCMAKE_PREFIX_PATH={build_dir}", *cross)
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu"]
    for cpu in ("cortex-a53", "max"):
        assert run(*qemu, cpu, built / "lazy") == run(*qemu, cpu, built / "usual")
    assert run(*qemu, "max,sve512=on", built / "sve") == str(sum(n * n for n in range(1, 14)))
