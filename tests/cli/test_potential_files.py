"""Tersoff files with unit tags and labels, and files of other kinds. Energies are from LAMMPS."""

from pathlib import Path

import pytest
from conftest import DOUBLE, energies, from_file, md_run, refusal

SILICON = """\
8
Lattice="5.43 0 0 0 5.43 0 0 0 5.43" Properties=species:S:1:pos:R:3 pbc="T T T"
Si -0.0134 0.0199 -0.0356
Si 1.3430 1.3165 1.4028
Si -0.0011 2.6854 2.7009
Si 1.3486 4.1005 4.0087
Si 2.6735 -0.0151 2.8163
Si 4.1107 1.3530 4.1010
Si 2.7973 2.7057 -0.0147
Si 4.1210 4.0923 1.3844
"""
GRAPHENE = """\
16
Lattice="4.9841 0 0 0 8.6328 0 0 0 20" Properties=species:S:1:pos:R:3 pbc="T T F"
C 0.0117 -0.0082 10.0086
C 1.2579 0.7074 9.9984
C 1.2543 2.1548 10.0201
C 0.0748 2.9013 10.0022
C -0.0674 4.3319 9.9221
C 1.1897 5.0700 10.0282
C 1.2400 6.4062 9.9851
C -0.0271 7.2195 10.0903
C 2.5008 -0.0312 9.9532
C 3.7359 0.7123 9.9539
C 3.7428 2.1122 10.0445
C 2.5346 2.9210 9.9810
C 2.5127 4.3111 9.9844
C 3.7245 4.9838 9.9422
C 3.7699 6.4670 10.0087
C 2.5321 7.1247 9.9686
"""
C = "3.0 1.0 0.0 3.8049e4 4.3484 -0.93 0.72751 1.5724e-7 2.2119 430.00 1.95 0.15 3.4879 1393.6"
SI_B = "3.0 1.0 1.3258 4.8381 2.0417 0.0 22.956 0.33675 1.3258 95.373 3.0 0.2 3.2394 3264.7"
SI_C = "3.0 1.0 0.0 1.0039e5 16.217 -0.59825 0.78734 1.1e-6 1.7322 471.18 2.85 0.15 2.4799 1830.8"
C_IN_KCAL = C.replace("430.00", "9916.036070").replace("1393.6", "32137.181086")
MOD = "1 2.4 -0.36 1 1 1.35 121 3 0.3 3.23 3280 0.94 0.2 730000 1e6 1 26"


def entry(name, numbers):
    return f"{name} {name} {name} {numbers}\n"


TWO_SETS = entry("Si(B)", SI_B) + entry("Si(C)", SI_C)


def config(text, atoms=GRAPHENE, keys="", name="p.tersoff"):
    Path("a.xyz").write_text(atoms)
    Path(name).write_text(text)
    return from_file("a.xyz", f'potential = {{ tersoff = "{name}"; {keys} }};')


def energy(*arguments):
    assert md_run(config(*arguments), *DOUBLE, "--overwrite").stderr == ""
    return energies()[0]


@pytest.mark.parametrize(
    "text",
    [
        "# UNITS: real\n" + entry("C", C_IN_KCAL),
        "# DATE: 2010-05-27 UNITS: real CONTRIBUTOR: nobody\n" + entry("C", C_IN_KCAL),
        "\n#units:\u00a0Real\n" + entry("C", C_IN_KCAL),
        entry("C", C_IN_KCAL + " # UNITS: real"),
        "# UNITS: metal\n# made from a file with UNITS: real\n" + entry("C", C),
        "# units: angstrom and eV\n" + entry("C", C),
        entry("C", C.replace("e4", "d4").replace("e-7", "D-07")),
        entry("C", C).replace(" ", "\u00a0"),
        entry("C_2", C),
        entry("C(old)", SI_B) + entry("C", C) + TWO_SETS,
    ],
)
def test_each_spelling_of_carbon_gives_one_energy(text):
    assert energy(text) == pytest.approx(-125.98247, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        (entry("Si(B)", SI_B), "", -36.71615),
        (TWO_SETS, 'labels = ["Si(B)"];', -36.71615),
        (TWO_SETS, 'labels = "Si(C)";', -36.69695),
        (entry("Si", SI_B) + entry("Si2", SI_C), "", -36.71615),
        (entry("Si", SI_B) + entry("Si2", SI_C), 'labels = ["Ge1", "Si2"];', -36.69695),
    ],
)
def test_a_labelled_set_is_used(text, keys, expected):
    assert energy(text, SILICON, keys) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        (TWO_SETS, "", '"Si(B)", "Si(C)". Choose one, as in potential.labels = ["Si(B)"]'),
        (TWO_SETS, 'labels = ["Si(D)"];', 'for Si the file has "Si(B)", "Si(C)"'),
        (TWO_SETS, 'labels = ["Si(B)", "Si(C)"];', "give one for Si"),
        (TWO_SETS, 'labels = ["(B)"];', "a label begins with a chemical symbol"),
        (entry("silicon", SI_B), "", '"silicon"'),
        ("# UNITS: cgs\n" + entry("Si", SI_B), "", "p.tersoff:1: the tag 'UNITS: cgs'"),
        ("# Si\n# UNITS: real\n" + entry("Si", SI_B), "", "p.tersoff:2: this comment speaks of"),
    ],
)
def test_a_doubtful_file_or_choice_is_refused(text, keys, expected):
    assert expected in refusal(config(text, SILICON, keys))


def test_a_label_is_stored_and_must_stay_for_a_resume():
    chosen = config(TWO_SETS, SILICON, 'labels = ["Si(C)", "C1"];').replace("= 0", "= 2")
    assert 'labels = ["Si(C)", "C1"];' in md_run(chosen, "--check").stdout
    md_run(chosen)
    md_run(chosen.replace("= 2", "= 4"), "--resume")
    assert (
        "is not as it was"
        in md_run(chosen.replace("(C)", "(B)").replace("= 2", "= 6"), "--resume", status=2).stderr
    )


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (entry("Si", MOD), "tersoff/mod,"),
        (entry("Si", MOD + "\n-0.006"), "tersoff/mod/c,"),
        (entry("C", C + " 6 6 0.95 14"), "tersoff/zbl,"),
        (entry("C", C + "\n  6 6 0.95 14") + entry("Si", SI_B + "\n14 14 0.95 14"), "tersoff/zbl,"),
        (entry("Si", "2.2 2.1 1.8 21 1.2 -0.33\n7 0.6 4 0 0"), "Stillinger-Weber"),
        ("tersoff_1989 1 C\n1393.6 430 3.49 2.21 1.6e-7 0.73 38049 4.35 -0.93 1.8 2.1", "GPUMD's"),
        ("nep4 1 C\ncutoff 7 4\nn_max 8 8\n", "NEP"),
        ("# carbon\n1.7 rcmin_CC\n1.3 rcmin_CH\n", "AIREBO"),
        ("one\ntwo\nthree\n1 Cu\n500 0.01 500 0.01 4.9\n29 63.5 3.6 fcc\n", "EAM"),
    ],
)
def test_another_kind_of_file_is_named_from_its_text(text, kind):
    assert kind in refusal(config(text, name="potential.txt"))


def test_a_gao_weber_file_is_named_by_its_ending():
    assert "Gao-Weber" in refusal(config(entry("C", C), name="C.gw"))
