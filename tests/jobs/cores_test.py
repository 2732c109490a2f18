"""Copy threads have exactly the cores that the launcher gave the process, however OpenMP binds its own.

usage: cores_test.py BOUND_THREADS [MPIEXEC]
"""
import os
import subprocess
import sys

ALL = sorted(os.sched_getaffinity(0))


def workers(launcher, **variables):
    run = subprocess.run([*launcher, sys.argv[1]], env={**os.environ, **variables}, text=True, stdout=subprocess.PIPE)
    assert run.returncode == 0, run.stdout
    return [[int(core) for core in line.split()] for line in run.stdout.splitlines()]


for given in (ALL, ALL[-1:], ALL[-3:]):
    taskset = ["taskset", "-c", ",".join(map(str, given))]
    for binding in ({}, {"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}, {"OMP_PLACES": f"{{{given[0]}}}"},
                    {"GOMP_CPU_AFFINITY": str(given[-1])}):
        found = workers(taskset, **binding)
        assert bool(found) == (len(given) > 1) and all(cores == given for cores in found), (given, binding, found)
        # More threads than cores stay on them too.
        found = workers(taskset, FUNDAL_THREADS="3", **binding)
        assert len(found) >= 2 and all(cores == given for cores in found), (given, binding, found)

if len(sys.argv) > 2:
    mpirun = [sys.argv[2], "-n", "1"]
    ask = "import os; print(*sorted(os.sched_getaffinity(0)))"
    given = [int(core) for core in subprocess.check_output([*mpirun, sys.executable, "-c", ask]).split()]
    found = workers(mpirun, FUNDAL_THREADS="3", OMP_PROC_BIND="true")
    assert found and all(cores == given for cores in found), (given, found)
