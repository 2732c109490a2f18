"""Checks that the manual's code comes from the examples, that its links lead somewhere, and that it names every call.

usage: docs_test.py SOURCE_DIR
"""
import pathlib
import re
import sys

root = pathlib.Path(sys.argv[1])


def squeezed(code):
    return "\n".join(line.strip() for line in code.splitlines() if line.strip())


examples = [squeezed(file.read_text()) for file in (root / "examples").rglob("*") if file.is_file()]
blocks = 0
for page in [root / "README.md", *(root / "docs").glob("*.md")]:
    text = page.read_text()
    for code in re.findall(r"^```(?:fortran|c|cuda)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        assert any(squeezed(code) in example for example in examples), f"{page.name} has code from no example:\n{code}"
        blocks += 1
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert "://" in target or (page.parent / target).exists(), f"{page.name} links to {target}"
assert blocks > 10

reference = (root / "docs/c.md").read_text()
for name in re.findall(r"^\S.* (fundal_\w+)\(", (root / "include/fundal.h").read_text(), re.MULTILINE):
    assert name in reference, f"docs/c.md lacks {name}"
