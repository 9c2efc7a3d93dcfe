"""Prints the table of speeds and sizes: python -m tests.benchmarks [NAME...]

It runs every module here that defines `rows()`, or only those named. Exits 1 if a target is missed.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.row import Row, table

FOLDER = Path(__file__).parent
FIRST = ("summarize", "diarizer")
# Each has a fresh process, so that none inherits another's imports, memory or threads.
RUNNER = """
import dataclasses, importlib, json, pathlib, sys
rows = importlib.import_module(f"tests.benchmarks.{sys.argv[1]}").rows()
pathlib.Path(sys.argv[2]).write_text(json.dumps([dataclasses.astuple(row) for row in rows], default=bool))
"""


def measure(name):
    with tempfile.NamedTemporaryFile() as result:
        command = [sys.executable, "-c", RUNNER, name, result.name]
        if subprocess.run(command, cwd=FOLDER.parents[1], stdout=sys.stderr).returncode:
            return [Row(name, "failed to run", met=False)]
        return [Row(*values) for values in json.load(result)]


def main(names):
    found = sorted(path.stem for path in FOLDER.glob("[!_]*.py") if "\ndef rows(" in path.read_text("utf-8"))
    if unknown := set(names) - set(found):
        sys.exit(f"there is no benchmark {', '.join(unknown)}: choose from {', '.join(found)}")
    seen = []

    def rows():
        for name in names or dict.fromkeys([*FIRST, *found]):
            seen.extend(measured := measure(name))
            yield from measured

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    for line in table(rows()):
        print(line, flush=True)
    return any(row.met is False for row in seen)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
