"""md-run's potentials for ASE."""

import copy
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import ase
import numpy as np
from ase.calculators import calculator
from ase.stress import full_3x3_to_voigt_6_stress

from ._library import InputError
from ._request import Path
from .simulation import Simulation

_PER_ATOM = ("energies", "stresses")


def _plain(value: Any) -> Any:
    """A copy that ASE can compare, and store as JSON."""
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class Calculator(calculator.Calculator):
    """Energy, forces and stress, for any `potential` group of a config, given as a dict.

    As ASE has it, stress is over the volume of the whole cell. The array "layer" of the atoms gives
    their layer ids. Without it, each bonded cluster is a layer.
    """

    implemented_properties = ["energy", "free_energy", "forces", "stress", *_PER_ATOM]
    discard_results_on_any_change = True
    _KEYS: tuple[str, ...] = ("potential", "backend", "precision")

    # In angstrom. Atoms that go further between two calculations are another structure, whose
    # layers and sides of the walls are found anew.
    _LARGEST_MOVE = 0.5

    def __init__(
        self,
        potential: Mapping[str, Any] | None = None,
        *,
        backend: str = "auto",
        precision: str = "double",
    ) -> None:
        self._initialise(potential=potential, backend=backend, precision=precision)

    def _initialise(self, **parameters: Any) -> None:
        self._simulation: Simulation | None = None
        self._started_for: object = None
        self._points = np.empty((0, 3))
        super().__init__(**parameters)  # type: ignore[no-untyped-call]

    def __getstate__(self) -> dict[str, Any]:
        """A copy has parameters and results of its own, and starts its own simulation."""
        own = {"parameters": copy.deepcopy(self.parameters), "results": copy.copy(self.results)}
        return vars(self) | own | {"_simulation": None}

    def set(self, **kwargs: Any) -> Any:
        changed = super().set(**_plain(kwargs))  # type: ignore[no-untyped-call]
        for key in sorted(changed.keys() - self._KEYS):
            message = f"{type(self).__name__} ignores {key!r}: it takes {', '.join(self._KEYS)}"
            warnings.warn(message, stacklevel=2)
        return changed

    def reset(self) -> None:
        """Also makes the next calculation read the potential's file again."""
        super().reset()  # type: ignore[no-untyped-call]
        self._simulation = None

    def _potential(self) -> Mapping[str, Any] | None:
        potential = self.parameters["potential"]
        if not isinstance(potential, Mapping | None):
            example = {"airebo": "stuart-2000"}
            raise InputError(f"the potential must be a dict such as {example}, not {potential!r}")
        return potential

    def _layers(self, atoms: ase.Atoms) -> Any:
        return atoms.arrays.get("layer")

    def check_state(self, atoms: ase.Atoms, tol: float = 1e-15) -> Any:
        changes = super().check_state(atoms, tol)  # type: ignore[no-untyped-call]
        same = self.atoms is None or np.array_equal(self._layers(atoms), self._layers(self.atoms))
        return changes if same else [*changes, "layer"]

    def _start(self, atoms: ase.Atoms) -> Simulation:
        config = {
            "potential": self._potential(),
            "engine": {key: self.parameters[key] for key in ("backend", "precision")},
            "stages": [{"steps": 0}],
            "output": {"fields": ["energy", "virial"]},
        }
        bare = ase.Atoms(atoms.numbers, atoms.positions, cell=atoms.cell, pbc=atoms.pbc)
        return Simulation(config, atoms=bare, layers=self._layers(atoms))

    def _simulation_of(self, atoms: ase.Atoms) -> Simulation:
        """ASE's callers may pass any system_changes, so those do not decide on a new simulation."""
        simulation, self._simulation = self._simulation, None  # not to be reused after a failure
        wanted = _plain([atoms.numbers, atoms.pbc, self._layers(atoms), self.parameters])
        before, self._points = self._points, np.vstack([atoms.positions, atoms.cell.array])
        if (
            simulation is None
            or wanted != self._started_for
            or np.abs(self._points - before).max() > self._LARGEST_MOVE
        ):
            self._started_for = wanted
            return self._start(atoms)
        simulation.set(positions=atoms.positions, cell=atoms.cell.array)
        return simulation

    def calculate(
        self,
        atoms: ase.Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = tuple(calculator.all_changes),
    ) -> None:
        super().calculate(atoms, properties, system_changes)  # type: ignore[no-untyped-call]
        if self.atoms is None:
            raise ValueError("the calculator has no atoms")
        self.results = {}  # a failure must not leave the old results with the new atoms
        simulation = self._simulation_of(self.atoms)
        state = simulation.get()
        energy, virials = state.potential_energy, {"stress": state.virial}
        results = {"energy": energy, "free_energy": energy, "forces": state.forces}
        if any(name in _PER_ATOM for name in properties):
            results["energies"], virials["stresses"] = simulation.get_sites()
        if self.atoms.cell.rank == 3:
            for name, virial in virials.items():
                results[name] = full_3x3_to_voigt_6_stress(-virial / self.atoms.get_volume())
        self.results, self._simulation = results, simulation


class Tersoff(Calculator):
    """The calculator for a Tersoff potential alone: a built-in name, or the path of a file."""

    _KEYS = ("potential", "inner_cutoff", "backend", "precision")
    _LARGEST_MOVE = np.inf

    def __init__(
        self,
        potential: Path = "lindsay-broido-2010",
        *,
        inner_cutoff: float | None = None,
        backend: str = "auto",
        precision: str = "double",
    ) -> None:
        self._initialise(
            potential=potential, inner_cutoff=inner_cutoff, backend=backend, precision=precision
        )

    def _potential(self) -> Mapping[str, Any]:
        keys = self.parameters
        return {"tersoff": keys["potential"], "inner_cutoff": keys["inner_cutoff"]}

    def _layers(self, atoms: ase.Atoms) -> None:
        """Tersoff alone takes no account of layers."""


class NEP(Calculator):
    """The calculator for a NEP model alone. Its first argument is that of calorine's CPUNEP."""

    _KEYS = ("model_filename", "backend", "precision")
    _LARGEST_MOVE = np.inf

    def __init__(
        self, model_filename: Path, *, backend: str = "auto", precision: str = "double"
    ) -> None:
        self._initialise(model_filename=model_filename, backend=backend, precision=precision)

    def _potential(self) -> Mapping[str, Any]:
        return {"nep": self.parameters["model_filename"]}

    def _layers(self, atoms: ase.Atoms) -> None:
        """NEP alone takes no account of layers."""
