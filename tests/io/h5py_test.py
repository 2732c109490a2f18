"""Holds our files to h5py and to the format in docs/files.md, and reads those that h5py wrote.

usage: h5py_test.py LIBRARY [--record]
--record writes the sample file of the present format.
"""
import ctypes
import pathlib
import shutil
import sys
import tempfile
import xml.etree.ElementTree

import h5py
import numpy as np
import xxhash

library = ctypes.CDLL(sys.argv[1])
library.fundal_last_error.restype = ctypes.c_char_p
FORMAT_1 = pathlib.Path(__file__).with_name("format1.h5")
TYPES = {"i1": 401, "i2": 402, "i4": 403, "i8": 404, "f4": 405, "f8": 406, "c8": 407, "c16": 408, "b1": 450}
FIELD = np.arange(3 * 20 * 30).reshape(3, 20, 30) / 4
SAMPLE = {"flow/u": FIELD, "step": np.array(7, "i4"), "title": np.array(b"a vortex"), "none": np.zeros((0, 3)),
          "modes": np.array([1 + 2j, 3 - 4j], "c8"), "mask": np.array([True, False]),
          "line": np.arange(5000).astype("i1"), "own": np.frombuffer(bytes(range(24)), "V12")}


class View(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("element_size", ctypes.c_size_t), ("rank", ctypes.c_int),
                ("extent", ctypes.c_int64 * 15), ("stride", ctypes.c_int64 * 15)]


class Refused(Exception):
    pass


def call(name: str, *arguments: object) -> None:
    if getattr(library, f"fundal_file_{name}")(*arguments) != 0:
        raise Refused(library.fundal_last_error().decode())


def view_of(array: np.ndarray) -> object:
    return ctypes.byref(View(array.ctypes.data, array.itemsize, array.ndim, array.shape[::-1], array.strides[::-1]))


def type_of(array: np.ndarray) -> int:
    return 451 if array.dtype.kind == "S" else TYPES.get(array.dtype.str[1:], 400)


def write(path: pathlib.Path, arrays: dict[str, np.ndarray], grid: tuple[np.ndarray, ...] = ()) -> None:
    file = ctypes.c_void_p()
    call("create", ctypes.byref(file), bytes(path))
    if grid:
        call("describe", file, *map(view_of, grid), type_of(grid[0]), ctypes.byref(ctypes.c_double(0.1)))
    for name, array in arrays.items():
        call("write", file, name.encode(), view_of(array), type_of(array), 0, None, 0, None)
    call("close", ctypes.byref(file), 0)


def read(path: pathlib.Path, name: str, like: np.ndarray, lower: tuple[int, ...] = ()) -> np.ndarray:
    file = ctypes.c_void_p()
    array = np.zeros_like(like)
    call("open", ctypes.byref(file), bytes(path))
    try:
        call("read", file, name.encode(), view_of(array), type_of(array), len(lower),
             (ctypes.c_int64 * 15)(*lower), None)
    finally:
        call("close", ctypes.byref(file), 0)
    return array


def assert_refused(path: pathlib.Path, name: str, like: np.ndarray, words: str) -> None:
    try:
        read(path, name, like)
    except Refused as refusal:
        assert words in str(refusal) and path.name in str(refusal), refusal
    else:
        raise AssertionError(f"{name} was read, but should be refused with: {words}")


def blocks_of(array: np.ndarray) -> list[bytes]:
    """As the manual defines them."""
    array = np.atleast_1d(array)
    if array.ndim > 1 and array[:1].nbytes > 4096:
        return [block for part in array for block in blocks_of(part)]
    length = max(4096 // max(array[:1].nbytes, 1), 1)
    return [array[first:first + length].tobytes() for first in range(0, len(array), length)]


def test_h5py_reads_ours(folder: pathlib.Path) -> None:
    arrays = SAMPLE | {kind: FIELD.astype(kind) for kind in TYPES} | {"wide": np.arange(2600.0).reshape(2, 1300)}
    write(folder / "a.h5", arrays)
    with h5py.File(folder / "a.h5") as file:
        assert file.attrs["fundal_format"] == 1
        for name, array in arrays.items():
            assert file[name].dtype == array.dtype and np.array_equal(file[name][...], array), name
            checksums = [xxhash.xxh3_64_intdigest(block) for block in blocks_of(array)]
            assert list(file[".fundal/checksums"][name][...].view("u8")) == checksums, name


def test_format_1_is_read_and_verified(folder: pathlib.Path) -> None:
    for name, array in SAMPLE.items():
        assert np.array_equal(read(FORMAT_1, name, array), array), name
    changed = folder / "changed.h5"
    shutil.copy(FORMAT_1, changed)
    with h5py.File(changed, "r+") as file:
        file["flow/u"][2, 19, 29] = 0
        del file["line"]  # as h5repack would store it
        file.create_dataset("line", data=SAMPLE["line"], compression="gzip")
        file["added"] = 1.5
    assert_refused(changed, "flow/u", FIELD, "checksum")
    assert np.array_equal(read(changed, "line", SAMPLE["line"]), SAMPLE["line"])
    assert read(changed, "added", np.array(0.0)) == 1.5
    with h5py.File(changed, "r+") as file:
        file.attrs["fundal_format"] = 2
    assert_refused(changed, "step", SAMPLE["step"], "format version 2")


def test_we_read_others(folder: pathlib.Path) -> None:
    path = folder / "other.h5"
    h5py.File(folder / "linked.h5", "w").create_dataset("u", data=FIELD).file.close()
    with h5py.File(path, "w", userblock_size=512) as file:
        file["a/b/plain"] = FIELD
        file["big"] = FIELD.astype(">f8")
        file["single"] = FIELD.astype(">f4")
        file["linked"] = h5py.ExternalLink("linked.h5", "u")
        file.create_dataset("packed", data=FIELD, chunks=(2, 7, 7), compression="gzip", shuffle=True, fletcher32=True)
        file["pairs"] = np.array([(1, 2)], [("re", ">f8"), ("im", ">f8")])
        file["counts"] = np.array([1, -2], ">i4")
        file["title"] = "Kármán"
        file["unsigned"] = np.array(1, "u4")
        file.create_dataset("unwritten", (5,), "f8", fillvalue=3)
        file.create_dataset("vast", (2**20, 2**20), "f8", chunks=(8, 8), fillvalue=3)
        file.create_dataset("absurd", (2**30, 2**30), "f8", chunks=(8, 8))
    for name in ("a/b/plain", "big", "single", "linked", "packed"):
        assert np.array_equal(read(path, name, FIELD), FIELD), name
        box = FIELD[1:3, 5:9, 20:23].astype("f4")
        assert np.array_equal(read(path, name, box, (20, 5, 1)), box), name
    assert read(path, "pairs", np.zeros(1, "c16")) == 1 + 2j
    assert list(read(path, "counts", np.zeros(2, "i4"))) == [1, -2]
    assert read(path, "title", np.zeros((), "S20")).item().decode() == "Kármán"
    assert (read(path, "unwritten", np.zeros(5)) == 3).all()
    assert (read(path, "vast", np.zeros((2, 2)), (2**19, 2**19)) == 3).all()
    assert_refused(path, "title", np.zeros((), "S3"), "room for 3")
    assert_refused(path, "unsigned", np.array(0, "i4"), "its type")
    assert_refused(path, "absurd", FIELD, "overflows")
    assert_refused(pathlib.Path(__file__), "u", FIELD, "not an HDF5 file")


def test_names_stay_text_in_xdmf(folder: pathlib.Path) -> None:
    name = "<b>&amp;\"ρ'"
    write(folder / "<&>.v1.h5", {name: FIELD, "other": FIELD[0]}, (np.arange(30.0), np.arange(20.0), np.arange(3.0)))
    grid = xml.etree.ElementTree.parse(folder / "<&>.v1.xdmf").find("Domain/Grid")
    assert grid is not None
    shown = [(attribute.get("Name"), attribute.findtext("DataItem")) for attribute in grid.iter("Attribute")]
    assert shown == [(name, f"<&>.v1.h5:/{name}")]
    assert [time.get("Value") for time in grid.iter("Time")] == ["0.1"]


def main() -> None:
    if "--record" in sys.argv:
        write(FORMAT_1, SAMPLE)
    for test in (test_h5py_reads_ours, test_format_1_is_read_and_verified, test_we_read_others,
                 test_names_stay_text_in_xdmf):
        with tempfile.TemporaryDirectory() as folder:
            test(pathlib.Path(folder))


if __name__ == "__main__":
    main()
