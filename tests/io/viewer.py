"""Opens an XDMF file with both of ParaView's readers."""
import pathlib

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader
from vtkmodules.vtkIOXdmf3 import vtkXdmf3Reader


def assert_shows(xdmf: pathlib.Path, coordinates: list[np.ndarray], arrays: dict[str, np.ndarray]) -> None:
    for reader in (vtkXdmfReader(), vtkXdmf3Reader()):
        reader.SetFileName(str(xdmf.absolute()))
        reader.Update()
        grid = reader.GetOutputDataObject(0)
        for axis, expected in zip("XYZ", coordinates, strict=True):
            assert np.array_equal(vtk_to_numpy(getattr(grid, f"Get{axis}Coordinates")()), expected), axis
        points = grid.GetPointData()
        assert {points.GetArrayName(k) for k in range(points.GetNumberOfArrays())} == set(arrays)
        for name, expected in arrays.items():
            assert np.array_equal(vtk_to_numpy(points.GetArray(name)), expected.ravel()), name
