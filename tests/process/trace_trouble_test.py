"""The trace stays valid, and the program runs, when the file cannot grow, is in use or is a pipe.

usage: trace_trouble_test.py SCENARIOS
"""
import json
import os
import pathlib
import resource
import subprocess
import sys
import tempfile

PROGRAM = sys.argv[1]


def run(file, **options):
    return subprocess.run([PROGRAM, "long_trace"], env={**os.environ, "FUNDAL_TRACE": str(file)}, check=True,
                          timeout=60, stderr=subprocess.PIPE, text=True, **options).stderr


def allocations(file):
    return sum(event["name"] == "allocate" for event in json.loads(file.read_text()))


with tempfile.TemporaryDirectory() as name:
    folder = pathlib.Path(name)
    for limit in range(5000, 5400, 37):
        said = run(folder / "full.json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        assert "stops here" in said and 0 < allocations(folder / "full.json") < 1000

    with subprocess.Popen([PROGRAM, "held_trace"], env={**os.environ, "FUNDAL_TRACE": f"{folder}/shared.json"},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline() == b"ready\n"
        assert "another process" in run(folder / "shared.json")
    assert first.returncode == 0
    assert sorted(allocations(file) for file in folder.glob("shared*.json")) == [1000, 2000]

    os.mkfifo(folder / "pipe")
    assert "not an ordinary file" in run(folder / "pipe")
