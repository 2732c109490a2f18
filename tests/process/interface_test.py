"""Checks the constants, structs and prototypes that the Fortran sources repeat against the C headers.

usage: interface_test.py SOURCE_DIR FYPP
"""
import pathlib
import re
import subprocess
import sys

root = pathlib.Path(sys.argv[1])
FORTRAN_ONLY = re.compile("FUNDAL_(REGISTRY|DEVICE)_")
# Not passed by users, or other names for the members of one family.
MAY_SHARE_VALUES = re.compile("FUNDAL_(VERSION|MAX|SUCCESS|CALL|LOOPS|PARTIAL|HEAP|REDUCE)")
C_TYPES = {"int": "c_int", "unsigned": "c_int", "MPI_Fint": "c_int", "fundal_status": "c_int", "fundal_type": "c_int",
           "int32_t": "c_int", "size_t": "c_size_t", "int64_t": "c_int64_t", "double": "c_double", "char": "c_char"}

headers = "".join(file.read_text() for file in (root / "include").glob("*.h"))
headers = re.sub(r"/\*.*?\*/", "", headers, flags=re.DOTALL)
constants = {name: int(number, 0) << int(shift or 0) for name, number, shift in
             re.findall(r"\b(FUNDAL_\w+) (?:=\s+)?(-?(?:0x)?[0-9A-F]+)[uU]?\b(?: << (\d+))?", headers)}
structs = dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", headers, re.DOTALL))
handles = re.findall(r"typedef struct \w+\* (\w+);", headers)
prototypes = {name: (result, parameters) for result, name, parameters in
              re.findall(r"^(\w[\w* ]*) (fundal_\w+)\(([^)]*)\);", headers, re.MULTILINE)}


def c_type(text: str) -> tuple[str, int]:
    """The Fortran kind or type of a C type, and how many pointers lead to it. Handles count as void*."""
    base, stars = re.sub(r"\bconst\b|\*", "", text).strip(), text.count("*")
    if base in handles or base.endswith("_fn"):
        return "void", stars + 1
    return C_TYPES.get(base, base), stars


def fortran_type(text: str, by_reference: bool) -> tuple[str, int]:
    kind = re.search(r"\((?:kind=)?(\w+)\)", text)[1]
    return ("void", 1 + by_reference) if kind in ("c_ptr", "c_funptr") else (kind, int(by_reference))


def agree(in_c: str, in_fortran: tuple[str, int]) -> bool:
    return c_type(in_c) == in_fortran or (in_fortran == ("void", 1) and c_type(in_c)[1] > 0)


def declarations(body: str) -> dict[str, tuple[str, str]]:
    """The type with its attributes, and the extent, of each name."""
    return {name: (kind, extent) for kind, names in re.findall(r"^ *(\w+\(.*) :: ([^!\n]*)", body, re.MULTILINE)
            for name, extent in re.findall(r"(?:^|, )(\w+)(?:\(([^)]*)\))?", names)}


def check_constants() -> int:
    owners: dict[int, str] = {}
    for name, value in constants.items():
        if not MAY_SHARE_VALUES.match(name):
            assert owners.setdefault(value, name) == name, f"{name} has the value of {owners[value]}"
    lines = [line for file in (root / "fortran").rglob("*.*") for line in file.read_text().splitlines()]
    repeated = re.findall(r"\b(FUNDAL_\w+) = (-?\d+)(?:\*\*(\d+))?",
                          "\n".join(line for line in lines if re.search("parameter.*::", line)))
    for name, value, power in repeated:
        assert FORTRAN_ONLY.match(name) or constants.get(name) == int(value) ** int(power or 1), f"{name} = {value}"

    heap = dict(re.findall(r"\b([A-Z]+) = (\d+)", (root / "fortran/fundal_heap.fypp").read_text()))
    assert int(heap["GRANULE"]) == constants["FUNDAL_HEAP_GRANULE"]
    for name in ("CLASSES", "TRIES", "REACH"):
        assert int(heap[name]) == constants[f"FUNDAL_HEAP_{name}_"], name
    return len(repeated)


def check_structs(source: str) -> int:
    found = re.findall(r"type, bind\(c\) :: (\w+)\n(.*?)end type", source, re.DOTALL)
    for name, body in found:
        in_c = re.findall(r"([\w* ]+) (\w+)(?:\[(\w+)\])?;", structs[name])
        in_fortran = declarations(body)
        has_size = in_c[0][1] == "size"  # then Fortran may leave out the last fields
        assert len(in_fortran) == len(in_c) or (has_size and len(in_fortran) < len(in_c)), f"the fields of {name}"
        for (kind, field, extent), (own_field, (own_kind, own_extent)) in zip(in_c, in_fortran.items()):
            assert (field, extent) == (own_field, own_extent), f"{name}: {own_field} is not {field}"
            assert agree(kind, fortran_type(own_kind, False)), f"{name}: {field} is {kind}, not {own_kind}"
    return len(found)


def check_prototypes(source: str) -> int:
    found = re.findall(r"^ *(\S*) ?(?:function|subroutine) (\w+)\(([^)]*)\) +bind\(c(?:, *name='(\w+)')?\)(.*?)^ *end ",
                       source, re.DOTALL | re.MULTILINE)
    for own_result, own_name, dummies, label, body in found:
        name = label or own_name
        assert name in prototypes, f"no header has {name}"
        result, parameters = prototypes[name]
        assert agree(result, fortran_type(own_result, False) if own_result else ("void", 0)), f"the result of {name}"
        in_c = re.findall(r"([\w* ]+) \w+(\[\w*\])?(?:,|$)", parameters)
        own = [declarations(body)[dummy][0] for dummy in re.findall(r"\w+", dummies)]
        assert len(own) == len(in_c), f"{name} has {len(in_c)} parameters, not {len(own)}"
        for (kind, brackets), own_kind in zip(in_c, own):
            kind += "*" * bool(brackets)
            assert agree(kind, fortran_type(own_kind, "value" not in own_kind)), f"{name}: {kind} is not {own_kind}"
    return len(found)


assert check_constants() > 30
fypp = [sys.argv[2], "--no-folding", f"-I{root}/fortran/internal"]
generated = "".join(subprocess.check_output([*fypp, file], text=True)
                    for file in (root / "fortran").rglob("*_c_api.fypp"))
generated = re.sub(r"&\n *&?", "", generated)
assert check_structs(generated) >= 5
assert check_prototypes(generated) > 80
