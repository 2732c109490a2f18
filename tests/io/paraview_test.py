"""Checks that ParaView shows every type and any name, also once the two files have been moved.

usage: paraview_test.py LIBRARY
"""
import pathlib
import tempfile

import numpy as np

from h5py_test import FIELD, write
from viewer import assert_shows

grid = [np.arange(extent, dtype="f4") ** 2 for extent in FIELD.shape[::-1]]
shown = {kind: (FIELD % 100).astype(kind) for kind in ("i1", "i2", "i4", "i8", "f4", "f8")}
shown |= {name: FIELD + k for k, name in enumerate(["flow/u", "<b>&amp;\"'", "a:b|c", "ρ"])}
hidden = {"plane": FIELD[0], "modes": FIELD.astype("c16")}

with tempfile.TemporaryDirectory() as name:
    for stem in ("plain", "ρ <&>.1"):
        first = pathlib.Path(name, "first")
        first.mkdir()
        write(first / f"{stem}.h5", shown | hidden, tuple(grid))
        assert_shows(first.rename(first.with_name(stem)) / f"{stem}.xdmf", grid, shown)

    write(pathlib.Path(name, "flat.h5"), {"plane": FIELD[0], "solid": FIELD}, (grid[0], grid[1], grid[2][:1]))
    assert_shows(pathlib.Path(name, "flat.xdmf"), [grid[0], grid[1], grid[2][:1]], {"plane": FIELD[0]})
