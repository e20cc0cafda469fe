"""Holds the reference backend's thermostats and barostat to a second implementation, in numpy.

All backends share the code in src/integrate, so comparing them cannot show a fault in it. The
integrator here follows the equations in docs/dynamics.md, and takes only forces from md-run.
"""

import os
import sys

import ase.build
import numpy as np
import pytest
from conftest import BIN, BOLTZMANN

if "MD_SANITIZED" in os.environ or not (BIN / "../lib/libmdrun.so").exists():
    pytest.skip("no shared library that Python can load", allow_module_level=True)
sys.path.insert(0, str(BIN / "../python"))
import mdrun

AMU = 1.66053906660e-27 / 1.602176634e-19 * 1e10  # eV fs^2 / angstrom^2
GPA = 1 / 160.2176634  # eV / angstrom^3
THICKNESS = 3.35

STEPS, DT, SEED = 60, 0.5, 11
TEMPERATURE, COUPLING_TIME, BAROSTAT_TIME = 300, 10, 100
KT = BOLTZMANN * TEMPERATURE
LANGEVIN_STREAM, BAROSTAT_STREAM = 7, 10  # stored runs resume with these, so they cannot change


def normals(stream, step, index):
    """Four deviates: Philox4x32-10 of Salmon et al. (SC11), then Box and Muller's transform."""
    words, key = (index, stream, step, 0), (SEED, 0)
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * words[0], 2**32)
        high1, low1 = divmod(0xCD9E8D57 * words[2], 2**32)
        words = (high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0)
        key = ((key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32)
    uniform = (np.array(words) + 0.5) / 2**32
    return (np.sqrt(-2 * np.log(uniform[::2])) * np.exp(2j * np.pi * uniform[1::2])).view(float)


def ornstein_uhlenbeck(velocity, mass, friction, noise):
    """The exact solution of Langevin's equation with no force, over one step."""
    decay = np.exp(-friction * DT)
    return decay * velocity + np.sqrt((1 - decay**2) * KT / mass) * noise


class NoseHooverChain:
    """Martyna, Klein and Tuckerman's chain of three, in a symmetric splitting of one step."""

    def __init__(self, masses):
        self.masses, self.dof = masses, 3 * len(masses) - 3
        self.inertia = KT * COUPLING_TIME**2 * np.array([self.dof, 1, 1])
        self.rate = np.zeros(4)  # the fourth stays 0, and ends the chain

    def kick(self, link, velocities):
        if link == 0:
            force = np.sum(self.masses * velocities**2) - self.dof * KT
        else:
            force = self.inertia[link - 1] * self.rate[link - 1] ** 2 - KT
        damping = np.exp(-self.rate[link + 1] * DT / 4)
        self.rate[link] = (
            self.rate[link] * damping + DT / 2 * force / self.inertia[link]
        ) * damping

    def apply(self, velocities, step):
        for link in (2, 1, 0):
            self.kick(link, velocities)
        velocities = velocities * np.exp(-self.rate[0] * DT)
        for link in (0, 1, 2):
            self.kick(link, velocities)
        return velocities


class Langevin:
    def __init__(self, masses):
        self.masses = masses

    def apply(self, velocities, step):
        noise = np.array([normals(LANGEVIN_STREAM, step, i)[:3] for i in range(len(velocities))])
        velocities = ornstein_uhlenbeck(velocities, self.masses, 1 / COUPLING_TIME, noise)
        return velocities - np.sum(self.masses * velocities, axis=0) / self.masses.sum()


class Barostat:
    """Martyna, Tobias and Klein's equations for x and y, with a Langevin bath on each."""

    def __init__(self, atoms, stress):
        frequency = 2 * np.pi / BAROSTAT_TIME
        self.mass, self.friction = 60 * len(atoms) / frequency**2, frequency / 3
        self.stress, self.rate = GPA * np.array(stress), np.zeros(2)

    def advance(self, pressure_volume, cell, step):
        force = pressure_volume[:2] + self.stress * cell[0, 0] * cell[1, 1] * THICKNESS + KT
        kick, noise = DT / 2 * force / self.mass, normals(BAROSTAT_STREAM, step, 0)[:2]
        self.rate = ornstein_uhlenbeck(self.rate + kick, self.mass, self.friction, noise) + kick


def integrate(atoms, thermostat, barostat):
    """Returns the last positions, velocities and cell."""
    atoms = atoms.copy()
    atoms.calc = mdrun.Tersoff(backend="reference")
    masses, velocities = AMU * atoms.get_masses()[:, None], atoms.get_velocities() * ase.units.fs
    thermostat = thermostat(masses)
    for step in range(1, STEPS + 1):
        stretch = np.exp(DT * np.append(barostat.rate, 0)) if barostat else np.ones(3)
        velocities += DT / 2 * atoms.get_forces() / masses
        atoms.positions = (atoms.positions + DT * velocities) * stretch
        atoms.cell = atoms.cell.array * stretch
        velocities = velocities / stretch + DT / 2 * atoms.get_forces() / masses
        if barostat:
            virial = -atoms.get_stress()[:3] * atoms.get_volume()
            barostat.advance(virial + np.sum(masses * velocities**2, axis=0), atoms.cell, step)
        velocities = thermostat.apply(velocities, step)
    return atoms.positions, velocities, atoms.cell.array


def hot_sheet():
    """48 displaced atoms of unequal masses, at about 900 K and with no net momentum."""
    random = np.random.default_rng(1)
    atoms = ase.build.make_supercell(
        ase.build.graphene(a=2.49, vacuum=10), [[4, 0, 0], [3, 6, 0], [0, 0, 1]]
    )
    atoms.positions += random.normal(0, 0.02, (len(atoms), 3))
    atoms.set_masses(random.choice([12.0, 13.0], len(atoms)))
    momenta = random.normal(0, 1, (len(atoms), 3))
    atoms.set_momenta(momenta - momenta.mean(axis=0))
    return atoms


@pytest.mark.parametrize("stress", [None, (8, -2)], ids=["nvt", "npt"])
@pytest.mark.parametrize(
    ("name", "thermostat"), [("nose-hoover", NoseHooverChain), ("langevin", Langevin)]
)
def test_the_trajectory_is_that_of_the_equations(name, thermostat, stress):
    atoms = hot_sheet()
    stage = {"ensemble": "nvt", "thermostat": name, "steps": STEPS}
    stage |= {"temperature": TEMPERATURE, "coupling_time": COUPLING_TIME}
    if stress:
        stage |= {"ensemble": "npt", "barostat_time": BAROSTAT_TIME}
        stage["stress"] = {"xx": stress[0], "yy": stress[1]}
    config = {"engine": {"backend": "reference"}, "timestep": DT, "seed": SEED, "stages": [stage]}
    with mdrun.Simulation(config, atoms=atoms) as simulation:
        simulation.advance()
        found = simulation.get()

    positions, velocities, cell = integrate(atoms, thermostat, stress and Barostat(atoms, stress))
    # md-run expands the exponential of a step's strain e to second order. That leaves e^3 / 6 a
    # step, or 1e-9 angstrom over this run. At a fixed cell there is only rounding.
    tolerance = 1e-8 if stress else 1e-12
    assert found.positions == pytest.approx(positions, abs=tolerance)
    assert found.velocities == pytest.approx(velocities, abs=tolerance / 10)
    assert found.cell == pytest.approx(cell, abs=tolerance)
