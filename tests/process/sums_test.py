"""Holds sums and dot products of reals to exact fractions, bit for bit.

usage: sums_test.py LIBFUNDAL
"""
import array
import ctypes
import math
import random
import struct
import sys
from fractions import Fraction

library = ctypes.CDLL(sys.argv[1])
library.fundal_last_error.restype = ctypes.c_char_p
FUNDAL_OP_SUM = 301
# By array code: the FUNDAL_TYPE_ constant, the bits of the significand, and the lowest and highest exponents.
FORMATS = {"f": (405, 24, -149, 127), "d": (406, 53, -1074, 1023)}


class View(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("element_size", ctypes.c_size_t), ("rank", ctypes.c_int),
                ("extent", ctypes.c_int64 * 15), ("stride", ctypes.c_int64 * 15)]


def must(status):
    assert status == 0, library.fundal_last_error()


def on_device(values):
    data, size = ctypes.c_void_p(), ctypes.c_size_t(len(values) * values.itemsize)
    must(library.fundal_alloc(ctypes.byref(data), size, None))
    must(library.fundal_memcpy(data, values.tobytes(), size, None))
    return View(data, values.itemsize, 1, (len(values),), (values.itemsize,))


def rounded(code, values):
    """The exact sum, rounded to nearest with ties to even."""
    _, digits, lowest, highest = FORMATS[code]
    if not all(map(math.isfinite, values)):
        return sum(value for value in values if not math.isfinite(value))
    exact = sum(map(Fraction, values))
    units = int(abs(exact) / Fraction(2) ** lowest)
    unit = Fraction(2) ** (lowest + max(units.bit_length() - digits, 0))
    result = round(exact / unit) * unit
    return float(result) if abs(result) < 2 ** (highest + 1) else math.inf if result > 0 else -math.inf


def in_columns(code, values):
    """The sums of three columns of these values that lie side by side, so that one block works on all."""
    view, size = on_device(array.array(code, (value for value in values for _ in range(3)))), values.itemsize
    sums = array.array(code, [7] * 3)
    dst = View(sums.buffer_info()[0], size, 1, (3,), (size,))
    src = View(view.data, size, 2, (3, len(values)), (size, 3 * size))
    must(library.fundal_reduce_into(ctypes.byref(dst), FORMATS[code][0], ctypes.byref(src), FORMATS[code][0],
                                    FUNDAL_OP_SUM, 1, ctypes.byref(ctypes.c_int(0)), None, None))
    must(library.fundal_free(ctypes.c_void_p(view.data)))
    return list(sums)


def check(code, numbers, factors=None):
    arrays = [array.array(code, side) for side in (numbers, factors) if side is not None]
    views = [on_device(side) for side in arrays]
    result = ctypes.create_string_buffer(arrays[0].itemsize)
    if factors is None:
        must(library.fundal_reduce(result, FUNDAL_OP_SUM, ctypes.byref(views[0]), FORMATS[code][0], None))
    else:
        must(library.fundal_dot(result, *map(ctypes.byref, views), FORMATS[code][0], None))
    for view in views:
        must(library.fundal_free(ctypes.c_void_p(view.data)))
    expected = rounded(code, array.array(code, map(math.prod, zip(*arrays))))
    for actual in [*struct.unpack(code, result.raw), *(in_columns(code, arrays[0]) if factors is None else [])]:
        assert actual.hex() == expected.hex(), f"{code}: {actual.hex()}, not {expected.hex()}, for {numbers[:8]}"


random.seed(1)
for code, (_, digits, lowest, highest) in FORMATS.items():
    tiny, half_ulp, huge = 2.0**lowest, 2.0**-digits, (2 - 2.0**(1 - digits)) * 2.0**highest
    for numbers in ([], [-0.0], [-0.0, 0.0], [1, -1], [tiny] * 5, [huge, tiny, -huge], [huge, huge, -huge],
                    [huge, huge], [-huge] * 9000, [huge] * 9000 + [-huge] * 9000 + [tiny],
                    [huge, 2.0**highest * half_ulp], [huge, 2.0**highest * half_ulp, -tiny],
                    [1, half_ulp], [1, half_ulp, tiny], [1, 3 * half_ulp], [-1, -3 * half_ulp, tiny],
                    [math.inf, 1], [-math.inf, huge, huge], [math.inf, -math.inf], [1] * 9000 + [math.nan]):
        check(code, numbers)
    # A few short numbers at all distances make ties, and near misses of them.
    for _ in range(1500):
        top = random.choice((lowest + 70, 0, highest - 2))
        gaps = [random.choice((0, 1, digits - 1, digits, digits + 1)) * random.randint(0, 3) for _ in range(6)]
        check(code, [random.choice((-3, -1, 1, 3)) * 2.0**max(top - gap, lowest) for gap in gaps])
    for count in (1, 9, 1000, 4097, 30011):
        for low, high in ((0, 1), (-50, 50), (lowest, lowest + 60), (highest - 40, highest), (lowest, highest)):
            numbers = [random.uniform(-1, 1) * 2.0**random.randint(low, high) for _ in range(count)]
            check(code, numbers)
            check(code, numbers, [random.uniform(-2, 2) for _ in numbers])
            cancelling = numbers + [-number for number in numbers[1:]]
            random.shuffle(cancelling)
            check(code, cancelling)
