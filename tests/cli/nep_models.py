"""Seeded random NEP models of every kind of file, and a small structure for them.

Run as a program, this stores the installed calorine's answers for the models that it is given by
name. Not every version of calorine reads every kind, so each answer records its version.
"""

import json
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import ase
import numpy as np

ANSWERS = Path(__file__).resolve().parents[2] / "data/reference/nep/random_models.json"


@dataclass
class Model:
    kind: str = "nep4"
    elements: str = "N H C"
    zbl: str = ""
    cutoff: str = "4.6 3.7 200 200"
    n_max: tuple = (3, 4)
    basis_size: tuple = (5, 2)
    l_max: tuple = (4, 2, 1)
    neurons: int = 5

    def header(self):
        def line(key, values):
            return " ".join([key, *map(str, values)])

        return [
            f"{self.kind} {len(self.elements.split())} {self.elements}",
            *([f"zbl {self.zbl}"] if self.zbl else []),
            f"cutoff {self.cutoff}",
            line("n_max", self.n_max),
            line("basis_size", self.basis_size),
            line("l_max", self.l_max),
            f"ANN {self.neurons} 0",
        ]

    def numbers(self, seed):
        """The sizes keep the neurons out of saturation, so that every descriptor counts."""
        draw = np.random.RandomState(seed).uniform
        types = len(self.elements.split())
        radial, angular = (n + 1 for n in self.n_max)
        descriptors = radial + angular * (self.l_max[0] + np.count_nonzero(self.l_max[1:]))
        parts = []
        for _ in range(1 if self.kind.startswith("nep3") else types):
            parts.append(draw(-1, 1, self.neurons * descriptors) / descriptors**0.5)
            parts.append(draw(-1, 1, self.neurons))
            parts.append(draw(-2, 2, self.neurons) / self.neurons**0.5)
            parts.append(draw(-1, 1, int(self.kind.startswith("nep5"))))
        parts.append(draw(1, 2, 1))
        for functions, last in zip((radial, angular), self.basis_size, strict=True):
            parts.append(draw(-1, 1, functions * (last + 1) * types**2) / (last + 1) ** 0.5)
        parts.append(draw(0.5, 1.5, descriptors))
        for _ in range(types * (types + 1) // 2 * (self.zbl == "0 0")):
            parts += [draw(0.5, 1, 1), draw(1.5, 2.5, 1), draw([0.1, 0.5] * 4, [0.4, 3] * 4)]
        return np.concatenate(parts)

    def text(self, seed):
        return "\n".join(self.header() + [f"{x:.5g}" for x in self.numbers(seed)]) + "\n"


MANY = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca"

MODELS = {
    "nep4": Model(),
    "nep3": Model("nep3"),
    "nep5": Model("nep5"),
    "nep3-zbl": Model("nep3_zbl", zbl="0.8 1.9"),
    "nep5-zbl": Model("nep5_zbl", zbl="0.8 1.9"),
    "zbl-by-pair": Model("nep4_zbl", zbl="0 0"),
    "zbl-factor": Model("nep4_zbl", zbl="1 1.7 0.9"),
    "zbl-past-the-angular-cutoff": Model("nep4_zbl", zbl="1 3.5", cutoff="4 2.5 200 200"),
    "cutoffs-by-type": Model(cutoff="5 3.9 3.1 2.2 4.4 4.4 200 200"),
    "cutoff-factors": Model("nep4_zbl", zbl="1 1.7", cutoff="4.8 3.7 200 200 2.5 2 0.9"),
    "cutoff-factors-unused": Model(cutoff="4.6 3.7 200 200 0 0 0"),
    "cutoff-without-hints": Model(cutoff="4.6 3.7"),
    "smallest": Model(n_max=(0, 0), basis_size=(0, 0), l_max=(1, 0, 0), neurons=1),
    "l2-five-body": Model(l_max=(2, 0, 1), n_max=(1, 6)),
    "l3-four-body": Model(l_max=(3, 2, 0), basis_size=(16, 11), neurons=17),
    "l5": Model(l_max=(5, 0, 0), n_max=(7, 2)),
    "l8": Model(l_max=(8, 2, 1), n_max=(2, 8), neurons=33),
    "unused-elements": Model("nep4_zbl", MANY, "0.8 1.9"),
}


def text_of(name):
    return MODELS[name].text(zlib.crc32(name.encode()))


def structure(symbols="CHNCCHNCNCHC"):
    """A jittered grid, in a triclinic cell that is thinner than the cutoffs."""
    count = len(symbols)
    grid = np.indices((2, 2, count // 4)).reshape(3, -1).T
    jitter = np.random.RandomState(1).uniform(-0.25, 0.25, grid.shape)
    cell = [[3.6, 0, 0], [0.7, 3.9, 0], [-0.5, 0.9, 0.45 * count]]
    scaled = (grid + jitter) / [2, 2, count // 4]
    return ase.Atoms(symbols, scaled_positions=scaled, cell=cell, pbc=True)


def store_answers(names):
    import calorine.calculators

    answers = json.loads(ANSWERS.read_text()) if ANSWERS.exists() else {}
    for name in names:
        with tempfile.NamedTemporaryFile("w") as file:
            print(text_of(name), end="", file=file, flush=True)
            atoms = structure()
            atoms.calc = calorine.calculators.CPUNEP(file.name)
            answers[name] = {
                "calorine": calorine.__version__,
                "energy": round(atoms.get_potential_energy(), 11),
                "forces": atoms.get_forces().round(11).tolist(),
                "stress": atoms.get_stress().round(13).tolist(),
            }
    lines = [f"{json.dumps(name)}: {json.dumps(answers[name])}" for name in sorted(answers)]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    store_answers(sys.argv[1:])
