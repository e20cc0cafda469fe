"""The Tersoff potential for ASE."""

from collections.abc import Sequence
from typing import Any

import ase
from ase.calculators.calculator import Calculator, all_changes
from ase.stress import full_3x3_to_voigt_6_stress

from ._request import Path
from .simulation import Simulation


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
        super().__init__(  # type: ignore[no-untyped-call]
            potential=str(potential),
            inner_cutoff=inner_cutoff,
            backend=backend,
            precision=precision,
        )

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
        assert self.atoms is not None
        simulation, self._simulation = self._simulation, None  # not to be reused after a failure
        if simulation is None or {"numbers", "pbc"} & set(system_changes):
            simulation = self._start(self.atoms)
        else:
            simulation.set(positions=self.atoms.positions, cell=self.atoms.cell.array)
        state, self._simulation = simulation.get(), simulation
        energy = state.potential_energy
        self.results = {"energy": energy, "free_energy": energy, "forces": state.forces}
        if self.atoms.cell.rank == 3:
            stress = -state.virial / self.atoms.get_volume()
            self.results["stress"] = full_3x3_to_voigt_6_stress(stress)
