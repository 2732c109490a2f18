"""Checks the flow solver: its order of convergence, its mass, and that neither ranks nor the GPU change its result.

usage: flow_test.py MPIEXEC NUMPROC_FLAG SOLVER
"""
import array
import math
import os
import pathlib
import re
import subprocess
import sys
import tempfile

BACKEND = os.environ["FUNDAL_BACKEND"]


def solve(cells, time, ranks=1, backend=BACKEND):
    with tempfile.TemporaryDirectory() as folder:
        command = [*sys.argv[1:3], str(ranks), sys.argv[3], str(cells), str(time), "field"]
        run = subprocess.run(command, cwd=folder, env={**os.environ, "FUNDAL_BACKEND": backend}, text=True,
                             stdout=subprocess.PIPE, check=True)
        print(f"{cells}^3 cells on {ranks} ranks,", run.stdout.splitlines()[-1])
        error, drift = map(float, re.search(f"on {backend}: density error(.*), mass drift(.*)", run.stdout).groups())
        assert abs(drift) < 1e-13
        assert pathlib.Path(folder, "flow.ppm").read_text().startswith("P3")
        return error, array.array("d", pathlib.Path(folder, "field").read_bytes()), run.stdout.splitlines()[-2]


if BACKEND != "emulated":  # which is held to the host's bits below
    order = math.log2(solve(48, 0.04)[0] / solve(96, 0.04)[0])
    print(f"order of convergence: {order:.2f}")
    assert 5.5 < order < 6.5

reference = solve(27, 0.3, backend="host")[1]
assert len(reference) == 5 * 27**3
masses = set()
for ranks in (1, 2, 4):
    _, field, mass = solve(27, 0.3, ranks)
    masses.add(mass)
    difference = max(abs(a - b) for a, b in zip(field, reference, strict=True))
    print(f"{mass}; largest difference from one rank on the host: {difference:.1e}")
    assert difference <= (0 if BACKEND in ("host", "emulated") else 1e-12)
assert len(masses) == 1 and masses.pop().startswith("mass")
