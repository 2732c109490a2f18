"""Runs clang-tidy on every C and C++ file of a build.

usage: tidy.py BUILD_DIR
"""
import json
import os
import pathlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def write_database(build: pathlib.Path) -> tuple[pathlib.Path, list[str]]:
    """One command a file, without GCC's precompiled headers and warning options, which clang cannot read."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith((".c", ".cpp")):
            entry["command"] = re.sub(r" -include \S+cmake_pch\S+| -W\S+", "", entry["command"]) + " -w"
            commands[entry["file"]] = entry
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(json.dumps(list(commands.values())))
    return folder, sorted(commands)


def main() -> int:
    database, files = write_database(pathlib.Path(sys.argv[1]))

    def is_clean(file: str) -> bool:
        run = subprocess.run(["clang-tidy-19", "--quiet", "-p", database, file], capture_output=True, text=True)
        if run.returncode != 0:
            print(run.stdout or run.stderr, flush=True)
        return run.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(is_clean, files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return 0 if files and clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
