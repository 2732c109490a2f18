"""Checks the flow solver: its order of convergence, its mass, and that no ranks, restart or GPU change its result.

usage: flow_test.py MPIEXEC NUMPROC_FLAG SOLVER [--viewer]
"""
import math
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

import h5py
import numpy as np

BACKEND = os.environ["FUNDAL_BACKEND"]
NAMES = ["density", "momentum_x", "momentum_y", "momentum_z", "energy"]


class Result(NamedTuple):
    error: float
    mass: str
    fields: np.ndarray
    printed: str


def solve(folder: str, *arguments: object, ranks: int = 1, backend: str = BACKEND) -> Result:
    command = [*sys.argv[1:3], str(ranks), sys.argv[3], *map(str, arguments)]
    printed = subprocess.run(command, cwd=folder, env={**os.environ, "FUNDAL_BACKEND": backend}, text=True,
                             stdout=subprocess.PIPE, check=True).stdout
    print(f"{arguments} on {ranks} ranks,", printed.splitlines()[-1])
    error, drift = map(float, re.findall(f"on {backend}: density error(.*), mass drift(.*)", printed)[0])
    assert abs(drift) < 1e-13
    with h5py.File(pathlib.Path(folder, "flow.h5")) as file:
        fields = np.array([file[name] for name in NAMES])
    return Result(error, re.findall("^mass.*", printed, re.MULTILINE)[0], fields, printed)


def test_order(folder: str) -> None:
    order = math.log2(solve(folder, 48, 0.04).error / solve(folder, 96, 0.04).error)
    print(f"order of convergence: {order:.2f}")
    assert 5.5 < order < 6.5


def test_ranks_and_restart(folder: str) -> None:
    reference = solve(folder, 27, 1.0, backend="host")
    assert reference.fields.shape == (5, 27, 27, 27)
    assert math.isclose(reference.fields[0].mean() * 2 * 14**3, float(reference.mass[4:]), rel_tol=1e-12)
    straight = solve(folder, 27, 1.0)
    difference = abs(straight.fields - reference.fields).max()
    print(f"largest difference from the host: {difference:.1e}")
    assert difference <= (0 if BACKEND in ("host", "emulated") else 1e-12)

    assert "going on" not in solve(folder, 27, 0.7, 0.8, "run.h5", ranks=4).printed
    restarted = solve(folder, 27, 1.0, 0.8, "run.h5", ranks=3)
    assert "going on from step 5" in restarted.printed
    assert restarted.mass == straight.mass and restarted.fields.tobytes() == straight.fields.tobytes()


def test_viewer(folder: str) -> None:
    from viewer import assert_shows

    fields = solve(folder, 12, 0.1, ranks=2).fields
    grid = [side * (np.arange(12) / 12) for side in 14 * np.sqrt([1, 2, 2])]
    assert_shows(pathlib.Path(folder, "flow.xdmf"), grid, dict(zip(NAMES, fields)))


with tempfile.TemporaryDirectory() as name:
    if "--viewer" in sys.argv:
        test_viewer(name)
    else:
        if BACKEND != "emulated":  # which is held to the host's bits
            test_order(name)
        test_ranks_and_restart(name)
