"""The public names and signatures of the Python package in release 0.1.0. Never edit it."""


class Error(RuntimeError): ...


class InputError(Error, ValueError): ...


class Output:
    results = sweep = thermo = property()

    def __init__(self, path): ...
    def open(self): ...
    def __len__(self): ...
    def __iter__(self): ...
    def __getitem__(self, index): ...


class Simulation:
    step = time = temperature = backend = output_path = results = property()

    def __init__(
        self,
        config,
        *,
        atoms=None,
        settings=None,
        output=False,
        overwrite=False,
        resume=False,
        threads=0,
        device=0,
    ): ...
    def __enter__(self): ...
    def __exit__(self, *_): ...
    def close(self): ...
    def advance(self, steps=None): ...
    def get(self): ...
    def set(self, positions=None, velocities=None, cell=None): ...


class State:
    def __init__(
        self,
        numbers,
        masses,
        positions,
        velocities,
        forces,
        cell,
        periodic,
        potential_energy,
        virial,
    ): ...
    def to_atoms(self): ...


class Tersoff:
    implemented_properties = ["energy", "free_energy", "forces", "stress"]

    def __init__(
        self,
        potential="lindsay-broido-2010",
        *,
        inner_cutoff=None,
        backend="auto",
        precision="double",
    ): ...
    def calculate(
        self,
        atoms=None,
        properties=("energy",),
        system_changes=(
            "positions",
            "numbers",
            "cell",
            "pbc",
            "initial_charges",
            "initial_magmoms",
        ),
    ): ...


def run(
    config,
    *,
    atoms=None,
    settings=None,
    output=None,
    overwrite=False,
    resume=False,
    threads=0,
    device=None,
): ...
