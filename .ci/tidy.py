"""Runs clang-tidy on every C and C++ file of a build, and on the CUDA files if it has found a toolkit.

usage: tidy.py BUILD_DIR
"""
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

ROOT = pathlib.Path(__file__).resolve().parent.parent
SETTINGS = ROOT / ".clang-tidy"


def read_units(build: pathlib.Path) -> dict[str, str]:
    """The flags of each file, or of each folder that is compiled as one; clang cannot read GCC's other options."""
    units: dict[str, str] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith((".c", ".cpp", ".cxx")):
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            units[entry["file"]] = shlex.join(w for w in words if w.startswith(("-D", "-I", "-isystem", "-std=")))
    return units


def cuda_units(build: pathlib.Path, folder: pathlib.Path) -> dict[str, str]:
    """The build calls nvcc itself, so these files are in no compilation database."""
    # The nvcc on the PATH may be a script that stands outside the toolkit. CMake has asked it where that is.
    found = re.search(r"^CUDAToolkit_BIN_DIR:\w+=(/.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    if not found:
        print("clang-tidy: skipped the CUDA files, for want of a toolkit")
        return {}
    toolkit = pathlib.Path(found[1]).resolve().parent
    # clang's CUDA wrapper includes these, which not every toolkit has.
    for header in ("texture_fetch_functions.h", "curand_mtgp32_kernel.h"):
        (folder / header).touch()
    flags = shlex.join(["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-std=c++20", f"-I{folder}",
                        f"-isystem{toolkit}/include/cccl", f"-I{ROOT}/include", f"-I{ROOT}/lib"])
    files = [str(file) for top in ("lib", "tests", "examples") for file in (ROOT / top).rglob("*.cu")]
    return dict.fromkeys(files, flags)


def write_database(build: pathlib.Path) -> list[str]:
    """Returns the units, with whole folders first, since they take longest."""
    folder = build.resolve() / "tidy"
    folder.mkdir(exist_ok=True)
    units = read_units(build) | cuda_units(build, folder)
    commands = [{"directory": str(folder), "file": unit, "command": f"cc -w {flags} -c {unit}"}
                for unit, flags in units.items()]
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    return sorted(units, key=lambda unit: not unit.endswith(".cxx"))


def main() -> int:
    build = pathlib.Path(sys.argv[1])
    units = write_database(build)

    def is_clean(unit: str) -> bool:
        command = ["clang-tidy-19", "--quiet", f"--config-file={SETTINGS}", "-p", str(build / "tidy"), unit]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode != 0:
            print(run.stdout or run.stderr, flush=True)
        return run.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(is_clean, units))
    print(f"clang-tidy: {clean} of {len(units)} units are clean")
    return 0 if units and clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
