"""The files are made and read here, from the formats' specifications, with nothing but zlib."""

import os
import shutil
import signal
import struct
import subprocess
import threading
import time
import zlib
from pathlib import Path

import pytest

WIDTH, HEIGHT = 61, 47
GRADIENT = bytes(value for y in range(HEIGHT) for x in range(WIDTH) for value in (4 * x, 5 * y, 200 - x - y))


def ppm(width, height, samples):
    return b"P6\n%d %d\n255\n" % (width, height) + samples


def png(width, height, samples, colour_type=2, depth=8):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    step = len(samples) // height
    rows = b"".join(b"\0" + samples[at : at + step] for at in range(0, len(samples), step))
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


def rgba_of_png(file):
    width, height, depth, colour_type = struct.unpack(">IIBB", file[16:26])
    assert (depth, colour_type) == (8, 6)
    at, data = 8, b""
    while at < len(file):
        size, kind = struct.unpack(">I4s", file[at : at + 8])
        data += file[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    data, step = zlib.decompress(data), 4 * width + 1
    rows = [bytearray(4 * width + 4)]
    for y in range(height):
        above, row = rows[-1], bytearray(4) + data[y * step + 1 : (y + 1) * step]
        for i in range(4, len(row)):
            a, b, c = row[i - 4], above[i], above[i - 4]
            paeth = min((a, b, c), key=lambda near: abs(a + b - c - near))
            row[i] = (row[i] + [0, a, b, (a + b) // 2, paeth][data[y * step]]) % 256
        rows.append(row)
    return b"".join(row[4:] for row in rows[1:])


def grey_jpeg():
    """One block whose only coefficient is 255, quantised by 2: 128 + 255 * 2 / 8 rounds to 192."""
    segments = [
        (0xDB, b"\0" + bytes([2] * 64)),
        (0xC0, struct.pack(">BHHBBBB", 8, 8, 8, 1, 1, 0x11, 0)),
        (0xC4, b"\x00\x01" + bytes(15) + b"\x08"),  # the bit 0: eight bits follow
        (0xC4, b"\x10\x01" + bytes(15) + b"\x00"),  # the bit 0: the block ends
        (0xDA, b"\x01\x01\x00\x00\x3f\x00"),
    ]
    head = b"".join(struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments)
    return b"\xff\xd8" + head + bytes([0b0_1111111, 0b1_0_111111]) + b"\xff\xd9"


class Converter:
    def __init__(self, built, folder):
        self.folder = folder
        shutil.copy(built / "convert_image", folder)
        shutil.copytree(built / "plugins", folder / "plugins")

    def run(self, *args, **variables):
        command = [self.folder / "convert_image", *args]
        return subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
        )

    def convert(self, content, source, target, *more):
        (self.folder / source).write_bytes(content)
        done = self.run(source, target, *more)
        assert (done.returncode, done.stderr) == (0, "")
        return (self.folder / target).read_bytes()


@pytest.fixture
def converter(build_dir, tmp_path, lacking):
    if not (build_dir / "examples/converter").exists():
        lacking("it is built only with libpng's and libjpeg's headers")
    return Converter(build_dir / "examples/converter", tmp_path)


def test_png_and_ppm_lose_nothing(converter):
    assert converter.convert(png(WIDTH, HEIGHT, GRADIENT), "a.PNG", "b.ppm") == ppm(WIDTH, HEIGHT, GRADIENT)
    opaque = b"".join(GRADIENT[at : at + 3] + b"\xff" for at in range(0, len(GRADIENT), 3))
    assert rgba_of_png(converter.convert(ppm(WIDTH, HEIGHT, GRADIENT), "a.ppm", "b.png")) == opaque


def test_alpha_is_kept_or_shown_on_white(converter):
    pixels = bytes([10, 20, 30, 255, 0, 100, 255, 51, 0, 0, 0, 0])
    assert rgba_of_png(converter.convert(png(3, 1, pixels, 6), "a.png", "b.png")) == pixels
    on_white = bytes([10, 20, 30, 204, 224, 255, 255, 255, 255])
    assert converter.convert(png(3, 1, pixels, 6), "a.png", "b.ppm") == ppm(3, 1, on_white)


def test_deep_samples_and_comments(converter):
    deep, expected = struct.pack(">3H", 0, 0x8080, 0xFFFF), ppm(1, 1, bytes([0, 0x80, 0xFF]))
    assert converter.convert(png(1, 1, deep, depth=16), "a.png", "b.ppm") == expected
    assert converter.convert(b"P6 # made by hand\r\n1#wide\n\t1 65535\n" + deep, "a.ppm", "b.ppm") == expected


def test_jpeg_is_read_and_written_at_the_quality_asked_for(converter):
    assert converter.convert(grey_jpeg(), "a.jpeg", "b.ppm") == ppm(8, 8, bytes([192]) * 192)
    errors = []
    for quality in ["100", "5"]:
        jpeg = converter.convert(ppm(WIDTH, HEIGHT, GRADIENT), "a.ppm", "b.jpg", quality)
        back = converter.convert(jpeg, "b.jpg", "c.ppm")[-len(GRADIENT) :]
        errors.append(max(abs(a - b) for a, b in zip(back, GRADIENT, strict=True)))
    assert errors[0] <= 6 < 20 < errors[1]


def test_a_jpeg_longer_than_its_buffer(converter):
    noise = bytes(value for i in range(128 * 128) for value in [zlib.crc32(b"%d" % i) % 256] * 3)
    jpeg = converter.convert(ppm(128, 128, noise), "a.ppm", "b.jpg", "100")
    assert len(jpeg) > 3 * 4096
    back = converter.convert(jpeg, "b.jpg", "c.ppm")[-len(noise) :]
    assert max(abs(a - b) for a, b in zip(back, noise, strict=True)) <= 2


@pytest.mark.parametrize(
    ("args", "mapped"),
    [
        (["--help"], set()),
        (["a.ppm", "b.ppm"], set()),
        (["a.ppm", "b.png"], {"libpng"}),
        (["a.ppm", "b.jpg"], {"libjpeg"}),
    ],
)
def test_a_library_is_mapped_only_for_its_format(converter, args, mapped):
    (converter.folder / "a.ppm").write_bytes(ppm(1, 1, b"abc"))
    done = converter.run(*args, LD_DEBUG="files")
    assert done.returncode == 0
    assert {name for name in ["libpng", "libjpeg"] if f"file={name}" in done.stderr} == mapped


def test_the_manifests_alone_list_and_choose_the_formats(converter):
    manifest = converter.folder / "plugins/ppm.toml"
    manifest.write_text(manifest.read_text().replace('".ppm"', '".ppm", ".pnm"'))
    (converter.folder / "plugins/libpng.so").unlink()
    assert converter.run("--help").stdout.endswith(
        "JPEG, which loses detail: .jpg .jpeg\n"
        "Portable Network Graphics: .png\n"
        "Netpbm's uncompressed colour format: .ppm .pnm\n"
    )
    assert converter.convert(ppm(1, 1, b"abc"), "a.ppm", "b.pnm") == ppm(1, 1, b"abc")
    assert "cannot load plugin 'png': its library does not exist" in converter.run("a.ppm", "b.png").stderr


@pytest.mark.parametrize(
    ("args", "content", "said"),
    [
        ("a.ppm b.gif", b"", "b.gif: no suitable plugin provides 'conv.format/1'"),
        ("a.ppm b.jpg 101", b"", "b.jpg: plugin 'jpeg' cannot create 'conv.format/1': the quality must be"),
        ("a.ppm b.png", None, "a.ppm: No such file or directory"),
        ("a.ppm no/b.png", ppm(1, 1, b"abc"), "no/b.png: No such file or directory"),
        ("a.ppm b.png", ppm(4_000_000_000, 4_000_000_000, b"abc"), "a.ppm: it is cut short"),
        ("a.ppm b.png", b"P6 1 -1 255 abc", "a.ppm: its header is damaged"),
        ("a.ppm b.png", ppm(0, 0, b""), "a.ppm: it must have 1 to 250 million pixels"),
        ("a.png b.ppm", png(WIDTH, HEIGHT, GRADIENT)[:200], "a.png: read beyond end of data"),
        ("a.png b.ppm", png(900_000, 1, b"abc")[:33] + b"rubbish!", "a.png: "),
        ("a.jpg b.ppm", grey_jpeg()[:-4], "a.jpg: Premature end of JPEG file"),
        ("a.jpg b.ppm", ppm(1, 1, b"abc"), "a.jpg: Not a JPEG file"),
        ("a.ppm b.jpg", ppm(70_000, 1, bytes(210_000)), "b.jpg: Maximum supported image dimension"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_the_file_and_writes_nothing(converter, args, content, said):
    source, target, *more = args.split()
    if content is not None:
        (converter.folder / source).write_bytes(content)
    done = converter.run(source, target, *more)
    assert (done.returncode, done.stderr[: len(said)]) == (1, said)
    assert not (converter.folder / target).exists()


def test_watching_survives_a_format_that_arrives_is_upgraded_and_crashes(converter):
    folder, plugins = converter.folder, converter.folder / "plugins"
    (folder / "in").mkdir()
    (folder / "spare").mkdir()
    for name in "libpng.so", "png.toml":
        (plugins / name).rename(folder / "spare" / name)

    def put(path, content):
        (folder / "draft").write_bytes(content)
        (folder / "draft").replace(path)

    def expect(text):
        assert any(text in line for line in watcher.stdout)

    def convert(name):
        put(folder / "in" / f"{name}.png", png(WIDTH, HEIGHT, GRADIENT))
        expect(f"converted {name}.png")
        assert (folder / "out" / f"{name}.ppm").read_bytes() == ppm(WIDTH, HEIGHT, GRADIENT)

    def workers():
        tasks = Path(f"/proc/{watcher.pid}/task").iterdir()
        children = [child for task in tasks for child in (task / "children").read_text().split()]
        return [
            int(child)
            for child in children
            if Path(f"/proc/{child}/cmdline").read_bytes().endswith(b"\0png\0")
        ]

    command = [folder / "convert_image", "--watch", "in", "out", ".ppm"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as watcher:
        guard = threading.Timer(120, watcher.kill)
        guard.start()
        try:
            put(folder / "in/early.png", png(WIDTH, HEIGHT, GRADIENT))
            expect("early.png: no plugin knows .png")
            library = (folder / "spare/libpng.so").read_bytes()
            put(plugins / "libpng.so", library)
            put(plugins / "png.toml", (folder / "spare/png.toml").read_bytes())
            expect("added png")
            expect("converted early.png")
            put(plugins / "libpng.so", library[:5000])
            expect("kept the old png")
            convert("old")
            put(plugins / "libpng.so", library)
            expect("upgraded png")
            convert("new")
            [worker] = workers()
            os.kill(worker, signal.SIGSTOP)
            put(folder / "in/fatal.png", png(WIDTH, HEIGHT, GRADIENT))
            time.sleep(1)
            os.kill(worker, signal.SIGKILL)
            expect("fatal.png")
            convert("after")
        finally:
            guard.cancel()
            watcher.kill()
