"""Checks that each folder of lib/ includes only those that docs/architecture.md lists below it.

usage: layers.py SOURCE_DIR
"""
import pathlib
import re
import sys


def main() -> int:
    root = pathlib.Path(sys.argv[1])
    top_down = re.findall(r"^lib/(\w+)/ ", (root / "docs/architecture.md").read_text(), re.MULTILINE)
    faults = []
    for folder in sorted(path for path in (root / "lib").iterdir() if path.is_dir()):
        if folder.name not in top_down:
            faults.append(f"lib/{folder.name}/ is not in the tree of docs/architecture.md")
            continue
        allowed = top_down[top_down.index(folder.name):]
        for file in folder.rglob("*.*"):
            for included in re.findall(r'^#include "([^"/]+)/', file.read_text(), re.MULTILINE):
                if included not in allowed:
                    faults.append(f"{file.relative_to(root)} includes {included}/, which is not below {folder.name}/")
    print("\n".join(faults) or f"The includes of {len(top_down)} folders run one way.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
