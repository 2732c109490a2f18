"""Checks the channel: its order of convergence, its plane, and that neither ranks nor a restart change a checkpoint.

usage: channel_test.py MPIEXEC NUMPROC_FLAG SOLVER ranks|restart|order
"""
import pathlib
import re
import subprocess
import sys
import tempfile

import h5py
import numpy as np


def solve(folder: str, ranks: int, *arguments: object) -> str:
    command = [*sys.argv[1:3], str(ranks), sys.argv[3], *map(str, arguments)]
    printed = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, check=True).stdout
    print(f"{arguments} on {ranks} ranks: {printed}", end="")
    return printed


def checkpoint_bits(folder: str) -> dict[str, bytes]:
    with h5py.File(pathlib.Path(folder, "channel.h5")) as file, h5py.File(pathlib.Path(folder, "plane.h5")) as plane:
        q = file["q"][()]
        assert all(np.ptp(q, axis=axis).reshape(4, -1).max(axis=1).min() > 1e-5 for axis in (1, 2, 3)), "a flat field"
        assert np.array_equal(plane["u"], q[0, :, :1, :].astype("f4"))
        return {name: file[name][()].tobytes() for name in ("step", "time", "integrals", "q")}


def test_ranks(folder: str) -> None:
    solve(folder, 1, 13, 12)
    alone = checkpoint_bits(folder)
    for ranks in (2, 4):
        solve(folder, ranks, 13, 12)
        assert checkpoint_bits(folder) == alone


def test_restart(folder: str) -> None:
    solve(folder, 1, 13, 12)
    straight = checkpoint_bits(folder)
    solve(folder, 4, 13, 5)
    assert checkpoint_bits(folder) != straight
    assert "steps 6 to 12" in solve(folder, 3, 13, 12, "channel.h5")
    assert checkpoint_bits(folder) == straight


def test_order(folder: str) -> None:
    """The numbers of steps lead to about the same time."""
    coarse, fine = (float(re.findall(r"profile (\S+),", solve(folder, 1, *run))[0]) for run in ((12, 134), (24, 330)))
    order = np.log2(coarse / fine)
    print(f"order of convergence: {order:.2f}")
    assert 1.8 < order < 2.2


with tempfile.TemporaryDirectory() as name:
    {"ranks": test_ranks, "restart": test_restart, "order": test_order}[sys.argv[4]](name)
