"""One simulation, step by step."""

import ctypes as c
import os
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ase
import numpy as np
from ase.calculators.singlepoint import SinglePointCalculator
from numpy.typing import ArrayLike, NDArray

from . import _library as lib
from ._request import ANY_DEVICE, Config, Path, Request
from .output import Results

Array = NDArray[np.float64]


@dataclass
class State:
    """The atoms at one step, in input order."""

    numbers: NDArray[np.intc]
    masses: Array
    positions: Array
    velocities: Array
    forces: Array
    cell: Array
    periodic: NDArray[np.bool_]
    potential_energy: float
    virial: Array
    layers: NDArray[np.intc] | None = None

    def to_atoms(self) -> ase.Atoms:
        atoms = ase.Atoms(
            self.numbers, self.positions, masses=self.masses, cell=self.cell, pbc=self.periodic
        )
        atoms.set_velocities(self.velocities / ase.units.fs)
        if self.layers is not None and self.layers.any():
            atoms.new_array("layer", self.layers)
        atoms.calc = SinglePointCalculator(atoms, energy=self.potential_energy, forces=self.forces)
        return atoms


def _value_of(result: lib.Result) -> Any:
    if result.text is not None:
        return lib.text_of(result.text)
    shape = result.shape[: result.rank]
    return np.reshape(result.values[: int(np.prod(shape))], shape)[()]


class Simulation:
    """Runs a config's stages as far as it is asked to. Use it in a `with`, or close it.

    `config` is a path or a dict. `atoms` replaces its lattice or file, and `settings` has keys as
    --set takes them. `output` is a path, True for the config's own, or False for no file. `layers`
    has a layer id for each of `atoms`, in place of their array "layer".
    """

    def __init__(
        self,
        config: Config,
        *,
        atoms: ase.Atoms | None = None,
        settings: Mapping[str, Any] | None = None,
        output: Path | bool = False,
        overwrite: bool = False,
        resume: bool = False,
        threads: int = 0,
        device: int | None = 0,
        layers: ArrayLike | None = None,
    ) -> None:
        flags = {"overwrite": overwrite, "resume": resume, "threads": threads}
        flags["device"] = ANY_DEVICE if device is None else device
        self._request = Request(config, atoms, settings, output, layers, **flags)
        self._handle = c.c_void_p()
        weakref.finalize(self, self._destroy, self._handle, self._request)
        options = c.byref(self._request.options)
        ids = self._request.layers
        try:
            self._request.call("md_simulation_create_layered", options, ids, c.byref(self._handle))
        except BaseException:
            if self._handle:  # made, though Ctrl-C came meanwhile
                self.close()
            raise

    @staticmethod
    def _destroy(handle: c.c_void_p, _callbacks: Request) -> None:
        lib.library().md_simulation_destroy(handle)

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Completes the output, with a checkpoint. The results can still be read."""
        self._request.call("md_simulation_close", self._handle)

    def advance(self, steps: int | None = None) -> None:
        """To the end, unless `steps` says otherwise. After Ctrl-C it can be called again."""
        most = 2**63 - 1 if steps is None else min(int(steps), 2**63 - 1)
        self._request.call("md_simulation_advance", self._handle, c.c_int64(most))

    def _report(self) -> lib.Report:
        report: lib.Report = lib.library().md_simulation_report(self._handle)
        return report

    @property
    def step(self) -> int:
        return int(self._report().step)

    @property
    def time(self) -> float:
        return float(self._report().time)

    @property
    def temperature(self) -> float:
        return float(self._report().temperature)

    @property
    def backend(self) -> str:
        return lib.text_of(self._report().backend)

    @property
    def hardware(self) -> str:
        """What the backend runs on, with the reason if "auto" took the CPU."""
        return lib.text_of(self._report().hardware)

    @property
    def output_path(self) -> str | None:
        path = self._report().output_path
        return None if path is None else os.fsdecode(path)

    @property
    def layers(self) -> NDArray[np.intc]:
        """The layer id of each atom."""
        ids = np.empty(self._report().atoms, np.intc)
        lib.library().md_simulation_layers(self._handle, ids.ctypes.data_as(c.c_void_p))
        return ids

    @property
    def results(self) -> Results:
        """Of the stages that have ended."""
        report = self._report()
        found: Results = {}
        for result in report.results[: report.result_count]:
            stage = found.setdefault(lib.text_of(result.stage), {})
            stage[lib.text_of(result.name)] = _value_of(result)
        return found

    def get(self) -> State:
        count = self._report().atoms
        numbers, masses = np.empty(count, np.intc), np.empty(count)
        positions, velocities, forces = np.empty((3, count, 3))
        arrays = (numbers, masses, positions, velocities, forces)
        state = lib.State(*(array.ctypes.data for array in arrays))
        lib.call("md_simulation_get", self._handle, c.byref(state))
        cell, virial = np.reshape(state.cell, (3, 3)), np.reshape(state.virial, (3, 3))
        periodic = np.array(state.periodic)
        return State(*arrays, cell, periodic, state.potential_energy, virial, self.layers)

    def get_sites(self) -> tuple[Array, Array]:
        """Each atom's potential energy and 3 x 3 virial. `output.fields` must name both."""
        count = self._report().atoms
        sites = np.empty(count), np.empty((count, 3, 3))
        pointers = (array.ctypes.data_as(c.c_void_p) for array in sites)
        lib.call("md_simulation_get_sites", self._handle, *pointers)
        return sites

    def set(
        self,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        cell: ArrayLike | None = None,
    ) -> None:
        """Replaces what is given, and evaluates the forces there."""
        count = self._report().atoms
        pointers = []
        for given, rows in ((cell, 3), (positions, count), (velocities, count)):
            array = None if given is None else np.ascontiguousarray(given, float)
            if array is not None and array.shape != (rows, 3):
                raise lib.InputError(f"an array must have the shape ({rows}, 3), not {array.shape}")
            pointers.append(None if array is None else array.ctypes.data_as(c.c_void_p))
        lib.call("md_simulation_set", self._handle, *pointers)
