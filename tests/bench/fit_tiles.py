"""Fits the tile planner's costs to the times that fundal-time-tiles measured. Needs pandas and SciPy.

usage: fit_tiles.py TIMES.csv

A time is in plain copies, and a count is for each byte of traffic, so a cost comes out in bytes of traffic. The planner
only compares tiles of one shape, so each shape's mean is taken out first. Every other shape is kept back to judge by.
"""
import statistics
import sys

import pandas
from scipy.optimize import nnls


def fit(tiles: pandas.DataFrame, names: list[str]) -> pandas.Series:
    columns = ["time", *names]
    differences = tiles[columns] - tiles.groupby("shape")[columns].transform("mean")
    # Slow tiles only have to lose; it is the order among the fast ones that matters.
    weight = (tiles.groupby("shape")["time"].transform("min") / tiles["time"]) ** 4
    weighted = differences.mul(weight, axis=0)
    return pandas.Series(nnls(weighted[names], weighted["time"])[0], index=names)


def speed_of_cheapest(tiles: pandas.DataFrame, prices: pandas.Series) -> str:
    speeds = 1 / tiles["time"][prices.groupby(tiles["shape"]).idxmin()]
    return f"{statistics.geometric_mean(speeds):.3f} of a plain copy, at worst {speeds.min():.3f}"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tiles = pandas.read_csv(sys.argv[1])
    names = [name for name in tiles.columns if name.endswith("_cost")]
    is_kept_back = tiles.groupby("shape").ngroup() % 2 == 1
    costs = fit(tiles[~is_kept_back], names)
    for name, cost in costs.items():
        print(f".{name} = {cost:.3g},")

    judged = tiles[is_kept_back]
    print("with today's costs:", speed_of_cheapest(judged, judged["price"]))
    print("with these costs:  ", speed_of_cheapest(judged, judged[names] @ costs))
    print("with the best tile:", speed_of_cheapest(judged, judged["time"]))


if __name__ == "__main__":
    main()
