"""Checks that the channel's plumbing takes at most forty lines, and that none of it hides in the other files.

usage: plumbing_test.py SOURCE_DIR
"""
import pathlib
import re
import sys

folder = pathlib.Path(sys.argv[1], "examples/channel")
plumbing = (folder / "plumbing.f90").read_text()
NO_ACTION = r"$|!(?!\$acc)|subroutine |end |.*::"
lines = [line for line in plumbing.split("\ncontains\n")[1].splitlines() if not re.match(NO_ACTION, line.strip())]
print(f"{len(lines)} lines of statements and directives")
assert 0 < len(lines) <= 40
assert not re.search(r"^ *do |;|acc (parallel|kernels)", "\n".join(lines), re.MULTILINE)
assert set(re.findall(r"call (MPI_\w+)", plumbing)) == {"MPI_Dims_create", "MPI_Cart_create"}
for name in ("physics.f90", "channel.f90"):
    assert not re.search(r"\bdev_|MPI_|call \w+%|acc (?!parallel loop)", (folder / name).read_text()), name
