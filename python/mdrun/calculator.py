"""The Tersoff potential for ASE."""

import copy
import os
import warnings
from collections.abc import Sequence
from typing import Any

import ase
from ase.calculators.calculator import Calculator, all_changes
from ase.stress import full_3x3_to_voigt_6_stress

from ._request import Path
from .simulation import Simulation

_KEYS = ("potential", "inner_cutoff", "backend", "precision")


class Tersoff(Calculator):
    """Energy, forces and stress. As ASE has it, stress is over the volume of the whole cell."""

    implemented_properties = ["energy", "free_energy", "forces", "stress"]
    discard_results_on_any_change = True

    def __init__(
        self,
        potential: Path = "lindsay-broido-2010",
        *,
        inner_cutoff: float | None = None,
        backend: str = "auto",
        precision: str = "double",
    ) -> None:
        self._simulation: Simulation | None = None
        self._started_for: object = None
        super().__init__(  # type: ignore[no-untyped-call]
            potential=potential,
            inner_cutoff=inner_cutoff,
            backend=backend,
            precision=precision,
        )

    def __getstate__(self) -> dict[str, Any]:
        """A copy has parameters and results of its own, and starts its own simulation."""
        own = {name: copy.copy(vars(self)[name]) for name in ("parameters", "results")}
        return vars(self) | own | {"_simulation": None}

    def set(self, **kwargs: Any) -> Any:
        if isinstance(kwargs.get("potential"), os.PathLike):  # ASE stores the parameters as JSON
            kwargs["potential"] = os.fspath(kwargs["potential"])
        changed = super().set(**kwargs)  # type: ignore[no-untyped-call]
        for key in sorted(changed.keys() - _KEYS):
            warnings.warn(f"Tersoff ignores {key!r}: it takes {', '.join(_KEYS)}", stacklevel=2)
        return changed

    def reset(self) -> None:
        """Also makes the next calculation read the potential's file again."""
        super().reset()  # type: ignore[no-untyped-call]
        self._simulation = None

    def _start(self, atoms: ase.Atoms) -> Simulation:
        keys: Any = self.parameters
        config = {
            "potential": {"tersoff": keys.potential, "inner_cutoff": keys.inner_cutoff},
            "engine": {"backend": keys.backend, "precision": keys.precision},
            "stages": [{"steps": 0}],
        }
        bare = ase.Atoms(atoms.numbers, atoms.positions, cell=atoms.cell, pbc=atoms.pbc)
        return Simulation(config, atoms=bare)

    def calculate(
        self,
        atoms: ase.Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = tuple(all_changes),
    ) -> None:
        super().calculate(atoms, properties, system_changes)  # type: ignore[no-untyped-call]
        if self.atoms is None:
            raise ValueError("the calculator has no atoms")
        self.results = {}  # a failure must not leave the old results with the new atoms
        simulation, self._simulation = self._simulation, None  # not to be reused after a failure

        # ASE's callers may pass any system_changes, so they do not decide on a new simulation.
        wanted = (
            self.atoms.numbers.tobytes(),
            self.atoms.pbc.tobytes(),
            copy.copy(self.parameters),
        )
        if simulation is None or wanted != self._started_for:
            self._started_for = wanted
            simulation = self._start(self.atoms)
        else:
            simulation.set(positions=self.atoms.positions, cell=self.atoms.cell.array)
        state, self._simulation = simulation.get(), simulation
        energy = state.potential_energy
        self.results = {"energy": energy, "free_energy": energy, "forces": state.forces}
        if self.atoms.cell.rank == 3:
            stress = -state.virial / self.atoms.get_volume()
            self.results["stress"] = full_3x3_to_voigt_6_stress(stress)
