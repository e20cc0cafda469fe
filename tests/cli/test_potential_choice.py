"""The warnings that tell a user when the potential does not suit the run."""

import ase.build
import ase.io
import numpy as np
import pytest
from conftest import from_file, md_run, results, sheet

AIREBO = 'potential = { airebo = "stuart-2000"; %s };'
REBO = 'potential = { rebo = "brenner-2002"; %s };'
REFERENCE = ("--backend", "reference")
STEP = "{ steps = 1; }"


def warnings(config):
    return md_run(config, "--check").stderr


def graphene(size=6, vacuum=10):
    return ase.build.graphene(a=2.46, size=(size, size, 1), vacuum=vacuum)


def of_file(atoms, extra=""):
    ase.io.write("in.xyz", atoms)
    return from_file("in.xyz", extra, steps=1)


@pytest.mark.parametrize("missing", [[30], [30, 31]])
def test_the_default_potential_warns_of_a_files_vacancy(missing):
    atoms = graphene()
    del atoms[missing]
    atoms.rattle(0.05, seed=1)
    assert warnings(of_file(atoms)).count("has vacancies") == 1
    assert warnings(of_file(atoms, REBO % "")) == ""
    assert warnings(of_file(atoms, 'potential = { tersoff = "kinaci-2012"; };')) == ""


def test_the_edge_of_a_flake_is_no_vacancy():
    atoms = graphene(12)
    atoms.pbc = False
    apart = np.linalg.norm(atoms.positions - atoms.positions.mean(axis=0) - [0.4, 0.3, 0], axis=1)
    for radius in (7, 9, 11):
        assert warnings(of_file(atoms[apart < radius])) == ""
    assert warnings(sheet([4, 4], STEP, "vacancies = 0.001;")) == ""


PULL = '{ name = "s"; ensemble = "nvt"; temperature = 300; steps = %d; tension = { %s }; }'


def test_the_default_potential_warns_once_however_many_reasons_it_has():
    until_fracture = PULL % (10, "rate = 1e-5; stop_after_fracture = true;")
    assert warnings(sheet([4, 4], until_fracture)).count('airebo = "stuart-2000"') == 1
    config = sheet([4, 4], until_fracture, "vacancies = 0.05;")
    assert md_run(config).stderr.count("default Tersoff") == 1
    assert warnings(sheet([4, 4], PULL % (10, "rate = 1e-5;"))) == ""


def test_the_default_potential_warns_of_a_fracture_that_was_not_foreseen():
    config = sheet([3, 2], PULL % (12000, "rate = 2e-4;")) + "timestep = 0.25;"
    printed = md_run(config + "potential = { inner_cutoff = 2.0; };").stderr
    assert results("s")["fractured"] == 1
    assert printed.count("to fracture, which the default Tersoff") == 1


def parting_dimer(potential):
    ase.io.write("in.xyz", ase.Atoms("C2", [[0, 0, 0], [1.4, 0, 0]]))
    return f"""structure = {{ file = "in.xyz"; }}; {potential} timestep = 0.1;
        groups = ( {{ name = "a"; ids = [0]; }}, {{ name = "b"; ids = [1]; }} );
        stages = ( {{ steps = 800; groups = ( {{ name = "a"; fixed = true; }},
                                              {{ name = "b"; move = [0.01, 0.0, 0.0]; }} ); }} );"""


@pytest.mark.parametrize("potential", [REBO, AIREBO])
def test_the_jump_of_a_breaking_bond_is_not_blamed_on_the_timestep(potential):
    printed = md_run(parting_dimer(potential % "inner_cutoff = 2.0;"), *REFERENCE).stderr
    assert "the energy jumps whenever a bond breaks" in printed
    assert "timestep" not in printed


def test_a_stretched_bond_of_rebo_is_told_the_usual_inner_cutoff():
    config = parting_dimer(REBO % "").replace("0.01,", "0.005,")
    assert "set potential.inner_cutoff = 2\n" in md_run(config, *REFERENCE).stderr


def test_only_airebo_holds_a_stack_together():
    atoms = graphene(3)
    atoms += graphene(3)
    atoms.positions[18:, 2] += 3.4
    assert "REBO has no attraction" in warnings(of_file(atoms, REBO % ""))
    assert warnings(of_file(atoms, AIREBO % "")) == ""


def test_airebo_reaches_across_a_narrow_vacuum():
    narrow, wide = graphene(3, 3.5), graphene(3, 5)
    narrow.pbc = wide.pbc = True
    assert "attract their periodic images" in warnings(of_file(narrow, AIREBO % ""))
    assert warnings(of_file(narrow, REBO % "")) == ""
    assert warnings(of_file(wide, AIREBO % "")) == ""
