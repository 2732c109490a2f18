"""Checks that the manual's code is from the examples, its links lead somewhere, and it describes every call.

usage: docs_test.py SOURCE_DIR
"""
import pathlib
import re
import sys

root = pathlib.Path(sys.argv[1])


def squeezed(code):
    """Whole lines, so that part of one does not pass for it."""
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines() if line.strip())


examples = [squeezed(file.read_text()) for file in (root / "examples").rglob("*") if file.is_file()]
blocks = 0
for page in [*root.glob("*.md"), *(root / "docs").glob("*.md")]:
    text = page.read_text()
    for code in re.findall(r"^```(?:fortran|c|cuda)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        assert any(squeezed(code) in source for source in examples), f"{page.name} has code from no example:\n{code}"
        blocks += 1
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert "://" in target or (page.parent / target).exists(), f"{page.name} links to {target}"
assert blocks > 10

headers = "".join(file.read_text() for file in (root / "include").glob("*.h"))
declared = set(re.findall(r"^\w.* (fundal_\w*[a-z])\(", headers, re.MULTILINE))
listed = set(re.findall(r"`(fundal_\w+)`", (root / "docs/c.md").read_text().split("## Index")[1]))
assert declared == listed, f"docs/c.md lacks {declared - listed}, and should not have {listed - declared}"

for name in declared:
    found = re.search(rf"/\*\*((?:(?!\*/).)*)\*/\n[\w* ]+ {name}\(([^;{{]*)\)", headers, re.DOTALL)
    assert found, f"{name} has no comment"
    without_function_types = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", found[2])
    parameters = [word for word in re.findall(r"(\w+)(?:,|$)", without_function_types) if word != "void"]
    assert re.findall(r"@param (\w+) \S", found[1]) == parameters, f"the comment of {name} does not fit its parameters"

# every_call.fypp has each Fortran call with its keywords. Neko's are Neko's to describe.
TYPE_OF = {"list": "dev_index", "boxes": "dev_redistribution", "mpih": "mpih_object"}
entries = (root / "docs/fortran-calls.md").read_text().split("\n### ")[1:]
every_call = (root / "tests/fortran/every_call.fypp").read_text()
calls = re.findall(r"'(?:[a-z]+ )?((?:dev_|save_|\w+%)\w+)([^']*)'", every_call)
uncalled = {name for entry in entries for name in re.findall(r"`([\w%]+)`", entry.splitlines()[0])}
assert len(uncalled) > 100
for call, arguments in calls:
    variable, _, method = call.rpartition("%")
    name = f"{TYPE_OF.get(variable, 'dev_' + variable)}%{method}" if variable else method
    uncalled.discard(name)
    entry = next((entry for entry in entries if f"`{name}`" in entry.splitlines()[0]), None)
    assert entry, f"docs/fortran-calls.md has no entry for {name}"
    for keyword in re.findall(r"(\w+)=", arguments):
        assert f"`{keyword}`" in entry, f"the entry for {name} lacks {keyword}"
assert not uncalled, f"every_call.fypp lacks {uncalled}"

sources = "".join(file.read_text() for file in (root / "fortran").rglob("*.f*"))
public = set(re.findall(r"\bdev_\w+", " ".join(re.findall(r"public ::.*", sources))))
manual = "".join(page.read_text() for page in (root / "docs").glob("fortran*.md"))
missing = {name for name in public if not re.search(rf"`{name}\b", manual)}
assert not missing, f"the Fortran pages lack {missing}"
