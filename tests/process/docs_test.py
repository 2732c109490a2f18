"""Checks that the manual's code comes from the examples, that its links lead somewhere, and that it names every call.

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
for page in [root / "README.md", *(root / "docs").glob("*.md")]:
    text = page.read_text()
    for code in re.findall(r"^```(?:fortran|c|cuda)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        assert any(squeezed(code) in example for example in examples), f"{page.name} has code from no example:\n{code}"
        blocks += 1
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert "://" in target or (page.parent / target).exists(), f"{page.name} links to {target}"
assert blocks > 10

headers = "".join(file.read_text() for file in (root / "include").glob("*.h"))
declared = set(re.findall(r"^\S.* (fundal_\w*[a-z])\(", headers, re.MULTILINE))
listed = set(re.findall(r"`(fundal_\w+)`", (root / "docs/c.md").read_text().split("## Index")[1]))
assert declared == listed, f"docs/c.md lacks {declared - listed}, and should not have {listed - declared}"
