"""Runs a command with FUNDAL_TRACE, and checks the trace of each of its processes.

usage: trace_test.py PROCESSES COMMAND...
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile

LABEL = 'a "b" {c} \\ %s\\x0A\\xFF'
BYTES = 16 << 20

with tempfile.TemporaryDirectory() as folder:
    subprocess.run(sys.argv[2:], check=True, env={**os.environ, "FUNDAL_TRACE": f"{folder}/run.json"})
    files = list(pathlib.Path(folder).iterdir())
    assert len(files) == int(sys.argv[1]), files
    for file in files:
        events = json.loads(file.read_bytes().decode("utf-8"))
        slices = {event["name"]: event for event in events if event["ph"] == "X"}
        assert list(slices) == ["allocate", "copy", "free"], slices
        assert slices["allocate"]["args"]["label"] == LABEL
        assert slices["copy"]["args"]["destination"] == LABEL
        assert slices["copy"]["args"]["bytes"] == BYTES
        assert slices["copy"]["args"]["GB/s"] > 0 and slices["copy"]["dur"] > 0
        assert [event["args"]["bytes"] for event in events if event["ph"] == "C"] == [BYTES, 0]
