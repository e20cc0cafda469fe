"""Molecular dynamics of graphene and related materials, over the C library.

Units are angstrom, fs, eV, amu, K and GPa, except within ASE's objects, which have ASE's.
"""

from ._library import Error, InputError
from .calculator import NEP, Calculator, Tersoff
from .output import Output
from .runs import run
from .simulation import Simulation, State

__all__ = [
    "NEP",
    "Calculator",
    "Error",
    "InputError",
    "Output",
    "Simulation",
    "State",
    "Tersoff",
    "run",
]
