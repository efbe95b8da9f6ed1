"""examples/trajectory against the NumPy loop that it replaces."""

import json
import os
import subprocess

from harness import Comparison, Context

TITLE = "The trajectory tutorial"
METHOD = """\
`examples/trajectory`: 100 steps on float64 matrices with B = d = 1000, on one thread. The plugin and NumPy
take turns on the same random numbers, whose drawing is timed apart. The plugin's first call includes loading
it. A step is the median of the other 99. Each figure is the best of three processes."""


def run(context: Context) -> list[Comparison]:
    script = context.source_dir / "examples/trajectory/trajectory.py"
    command = [
        str(context.python),
        str(script),
        str(context.build_dir / "examples/trajectory/plugins"),
        "--json",
    ]
    environment = {**os.environ, "PYTHONPATH": str(context.build_dir / "python")}
    reports = [json.loads(subprocess.check_output(command, env=environment)) for _ in range(3)]
    ms = {key: min(report[key] for report in reports) for key in reports[0]}
    return [
        Comparison("First call", ms["plugin_first"], "NumPy", ms["numpy_first"], "ms"),
        Comparison("One step", ms["plugin_step"], "NumPy", ms["numpy_step"], "ms"),
        Comparison("One step", ms["plugin_step"], "drawing its random numbers", ms["random_step"], "ms"),
    ]
