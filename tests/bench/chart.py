"""Draws libfundal's permutations beside the peers'. Needs matplotlib.

usage: chart.py CSV... GPU_NAME PICTURE
"""
import csv
import statistics
import sys

import matplotlib
from matplotlib import pyplot

STYLES = {"libfundal": ("#0b5cad", "o"), "JAX": ("#d97706", "D"), "cuTENSOR": ("#9333ea", "^"),
          "PyTorch": ("#6b7280", "s"), "CuPy": ("#15803d", "x")}
LIBRARY_OF_GROUP = {"shapes": "libfundal", "cutensor-shapes": "cuTENSOR"}


def read_ratios(paths: list[str]) -> dict[str, dict[str, float]]:
    ratios: dict[str, dict[str, float]] = {}
    for path in paths:
        with open(path, newline="") as file:
            for row in csv.DictReader(file):
                library = LIBRARY_OF_GROUP.get(row["group"], row["group"])
                ratios.setdefault(library, {})[row["case"]] = float(row["ratio"])
    return ratios


def main() -> None:
    *tables, gpu, picture = sys.argv[1:]
    ratios = read_ratios(tables)
    shapes = list(ratios["JAX"])

    matplotlib.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(8, 5.5), layout="constrained")
    for library, (colour, marker) in STYLES.items():
        taken = [shape for shape in shapes if shape in ratios.get(library, {})]
        if not taken:
            continue
        values = [ratios[library][shape] for shape in taken]
        axes.scatter(values, taken, color=colour, marker=marker, zorder=3 if library == "libfundal" else 2,
                     label=f"{library} {statistics.geometric_mean(values):.2f}")
    axes.set(xlim=(0, 1.08), xlabel="Speed as a share of a plain device copy", title=f"Permutations on an {gpu}")
    axes.invert_yaxis()
    axes.grid(color="#e5e7eb", zorder=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="Geometric mean", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(picture)


if __name__ == "__main__":
    main()
