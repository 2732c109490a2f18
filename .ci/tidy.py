"""Runs clang-tidy on every C and C++ file of a build, and on the CUDA files if it has found a toolkit.

usage: tidy.py BUILD_DIR
Most of its time goes on the standard headers, so the C++ files of a folder that share their flags are checked as one.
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


def read_groups(build: pathlib.Path) -> dict[tuple[str, str], list[str]]:
    """The files, by what they have in common and by their flags; clang cannot read GCC's other options."""
    groups: dict[tuple[str, str], list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = entry["file"]
        if file.endswith((".c", ".cpp")):
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            flags = shlex.join(word for word in words if word.startswith(("-D", "-I", "-isystem", "-std=")))
            groups.setdefault((file if file.endswith(".c") else os.path.dirname(file), flags), []).append(file)
    return groups


def cuda_groups(build: pathlib.Path, folder: pathlib.Path) -> dict[tuple[str, str], list[str]]:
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
    return {(file, flags): [file] for file in files}


def write_database(build: pathlib.Path) -> list[pathlib.Path]:
    folder = build.resolve() / "tidy"
    folder.mkdir(exist_ok=True)
    units: list[pathlib.Path] = []
    commands = []
    groups = read_groups(build) | cuda_groups(build, folder)
    for (_, flags), files in sorted(groups.items(), key=lambda group: -len(group[1])):
        unit = pathlib.Path(files[0])
        if len(files) > 1:
            unit = folder / f"{unit.parent.name}{len(units)}.cpp"
            unit.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))
        units.append(unit)
        commands.append({"directory": str(folder), "file": str(unit), "command": f"cc -w {flags} -c {unit}"})
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    return units


def main() -> int:
    build = pathlib.Path(sys.argv[1])
    units = write_database(build)

    def is_clean(unit: pathlib.Path) -> bool:
        command = ["clang-tidy-19", "--quiet", f"--config-file={SETTINGS}", "-p", str(build / "tidy"), str(unit)]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode != 0:
            print(run.stdout or run.stderr, flush=True)
        return run.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(is_clean, units))
    print(f"clang-tidy: {clean} of {len(units)} groups of files are clean")
    return 0 if units and clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
