"""Kills one rank or all at random moments of repeated checkpoints, and ends programs without a wait.

usage: kill_test.py KILLS MPIEXEC_AND_PROGRAM...
The command starts checkpoints.c on two ranks.
"""
import concurrent.futures
import contextlib
import os
import pathlib
import random
import signal
import subprocess
import sys
import tempfile
import time

import h5py

RANKS = 2
JOBS_AT_ONCE = 4  # starting MPI is mostly sleep
COMMAND = sys.argv[2:]


def step_in(path: pathlib.Path) -> int:
    """Asserts that the file is a whole checkpoint."""
    with h5py.File(path) as file:
        step = int(file["step"][()])
        assert file["along_x"].shape == (48, 48, 48 * RANKS) and file["along_z"].shape == (48 * RANKS, 48, 48)
        for name in ("along_x", "along_z"):
            assert (file[name][...] == step).all(), f"{name} is not whole at step {step}"
            assert file[".fundal/checksums"][name][...].all(), f"{name} lacks checksums at step {step}"
    return step


def leftovers(folder: pathlib.Path) -> list[pathlib.Path]:
    return list(folder.glob(".*"))


def environment(folder: str) -> dict[str, str]:
    """So that Open MPI ends a job at once, and leaves its files where we remove them."""
    return dict(os.environ, TMPDIR=folder, OMPI_MCA_btl_vader_backing_directory=folder,
                OMPI_MCA_odls_base_sigkill_timeout="0", OMPI_MCA_pml="ob1", OMPI_MCA_mpi_yield_when_idle="1",
                OMPI_MCA_hwloc_base_binding_policy="none")


def has_ended(pid: int) -> bool:
    """With all its threads."""
    try:
        status = pathlib.Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True
    return "State:\tZ" in status and "Threads:\t1\n" in status


def kill_repeatedly(seed: int, kills: int) -> int:
    """Returns how many kills came in the middle of a file."""
    chance = random.Random(seed)
    interrupted = 0
    with tempfile.TemporaryDirectory(dir=".") as name, tempfile.TemporaryDirectory() as for_mpi:
        folder = pathlib.Path(name)
        for kill in range(kills):
            path = folder / f"run{kill % 3}.h5"  # leftovers must go whatever name they were for
            first = 10**6 * (kill + 1)
            with subprocess.Popen([*COMMAND, path, str(first), "for_ever"], env=environment(for_mpi), text=True,
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
                assert job.stdout
                pids = [int(job.stdout.readline()) for _ in range(RANKS)]
                time.sleep(chance.uniform(0, 0.05))
                for pid in pids if chance.random() < 0.5 else [chance.choice(pids)]:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                job.communicate(timeout=120)
            while not all(map(has_ended, pids)):
                time.sleep(0.01)
            assert first <= step_in(path) < first + 10**6
            assert len(leftovers(folder)) <= 2, leftovers(folder)  # one draft, and its tokens
            interrupted += bool(leftovers(folder))
    return interrupted


def test_endings() -> None:
    with tempfile.TemporaryDirectory(dir=".") as name:
        path = pathlib.Path(name) / "run.h5"
        for step, ending, message in [(1, "no_wait", ""), (2, "no_close", "never closed"),
                                      (3, "full_disk", "File too large")]:
            job = subprocess.run([*COMMAND, path, str(step), ending], capture_output=True, text=True, timeout=120)
            assert (job.returncode != 0) == bool(message), f"{ending}: {job}"
            assert not message or (message in job.stderr and "run.h5" in job.stderr), f"{ending}: {job}"
            assert step_in(path) == 1


def main() -> None:
    test_endings()
    kills = int(sys.argv[1])
    with concurrent.futures.ThreadPoolExecutor(JOBS_AT_ONCE) as pool:
        interrupted = sum(pool.map(kill_repeatedly, range(JOBS_AT_ONCE), [kills // JOBS_AT_ONCE] * JOBS_AT_ONCE))
    print(f"{interrupted} of {kills} kills came in the middle of a file, and every checkpoint was whole")
    assert interrupted > kills // 10  # or the test shows little. The share depends on the disk and the load


if __name__ == "__main__":
    main()
