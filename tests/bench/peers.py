"""Times the permuted copies of PyTorch, CuPy and JAX, and prints them as CSV in the format of fundal-bench.

usage: peers.py SHAPES_FILE > peers.csv
The baseline is a plain device copy of the same bytes, timed beside each peer.
"""
import csv
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

# JAX would otherwise claim most of the GPU, and narrow 8-byte types.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_ENABLE_X64"] = "1"

import cupy  # noqa: E402
import jax  # noqa: E402
import torch  # noqa: E402

TYPE_OF_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}
LAUNCHES = 20
SAMPLES = 5


def median_seconds(launch: Callable[[], Any]) -> float:
    def sample() -> float:
        begun = time.perf_counter()
        for _ in range(LAUNCHES):
            latest = launch()
        jax.block_until_ready(latest)
        torch.cuda.synchronize()
        return (time.perf_counter() - begun) / LAUNCHES

    sample()
    return statistics.median(sample() for _ in range(SAMPLES))


def rows_for(name: str, size: int, extents: list[int], permutation: list[int]) -> list[list[str]]:
    # These libraries put the fastest axis last.
    order = [len(extents) - dimension for dimension in reversed(permutation)]
    noise = torch.randint(1, 64, (size * math.prod(extents),), dtype=torch.int8, device="cuda")
    source = noise.view(TYPE_OF_SIZE[size]).reshape(extents[::-1])
    expected = source.permute(order).contiguous()
    result = torch.empty_like(expected)
    cupy_source, cupy_result = cupy.from_dlpack(source), cupy.from_dlpack(result)
    jax_source = jax.numpy.from_dlpack(source)
    jax_transpose = jax.jit(lambda array: jax.numpy.transpose(array, order))

    peers: dict[str, Callable[[], Any]] = {
        "PyTorch": lambda: result.copy_(source.permute(order)),
        "CuPy": lambda: cupy.copyto(cupy_result, cupy_source.transpose(order)),
        "JAX": lambda: jax_transpose(jax_source),
    }
    gigabytes = 2 * noise.numel() / 1e9
    rows = []
    for peer, launch in peers.items():
        plain = median_seconds(lambda: result.view(-1).copy_(source.view(-1)))
        permuting = median_seconds(launch)
        if not torch.equal(torch.from_dlpack(launch().block_until_ready()) if peer == "JAX" else result, expected):
            sys.exit(f"{peer} gave a wrong result for {name}")
        figures = (gigabytes / permuting, gigabytes / plain, plain / permuting)
        rows.append([peer, name, "GB/s", *(f"{figure:.5g}" for figure in figures)])
    return rows


def main() -> None:
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["group", "case", "unit", "ours", "baseline", "ratio"])
    with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
        for shape in csv.DictReader(file):
            extents, permutation = ([int(n) for n in shape[key].split("x")] for key in ("extents", "permutation"))
            output.writerows(rows_for(shape["name"], int(shape["element_bytes"]), extents, permutation))


if __name__ == "__main__":
    main()
