"""Checks that the constants which the Fortran sources repeat have the values of the C headers.

usage: constants_test.py SOURCE_DIR
"""
import pathlib
import re
import sys

root = pathlib.Path(sys.argv[1])
FORTRAN_ONLY = re.compile("FUNDAL_(REGISTRY|DEVICE)_")

headers = "".join(file.read_text() for file in (root / "include").glob("*.h"))
in_c = dict(re.findall(r"\b(FUNDAL_\w+) (?:= )?(-?\d+)\b", headers))
checked = 0
for file in (root / "fortran").rglob("*.*"):
    for line in re.findall(r"^.*parameter.*::.*$", file.read_text(), re.MULTILINE):
        for name, value in re.findall(r"\b(FUNDAL_\w+) = (-?\d+)", line):
            assert FORTRAN_ONLY.match(name) or in_c.get(name) == value, f"{file.name}: {name} = {value}"
            checked += 1
assert checked > 30

heap = dict(re.findall(r"\b([A-Z]+) = (\d+)", (root / "fortran/fundal_heap.fypp").read_text()))
assert heap["GRANULE"] == in_c["FUNDAL_HEAP_GRANULE"]
for name in ("CLASSES", "TRIES", "REACH"):
    assert heap[name] == in_c[f"FUNDAL_HEAP_{name}_"], name
