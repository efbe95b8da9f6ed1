"""plugcheck runs this with `-c`. It reads the job and the engine's files, and prints the result."""

import json
import signal
import sys
import tempfile
from pathlib import Path

if sys.version_info < (3, 10) or sys.implementation.name != "cpython":
    json.dump(
        {"refusal": sys.executable + " is not CPython 3.10 or later; name one with --python"}, sys.stdout
    )
    sys.exit()

for number in signal.Signals:
    if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))  # so that the scratch folder goes

with tempfile.TemporaryDirectory(prefix="plugcheck-", ignore_cleanup_errors=True) as scratch:
    job = json.loads(sys.stdin.buffer.readline())
    for name, text in job.pop("engine").items():
        path = Path(scratch, "site", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    sys.path.insert(0, str(Path(scratch, "site")))
    from plugcheck_speedup.main import main

    json.dump(main(job, Path(scratch)), sys.stdout)
