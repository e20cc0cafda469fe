"""Configs as people type and save them give the clean config's run, or a message with the cause."""

from pathlib import Path

import pytest
from conftest import md_run, refusal, results, sheet

CLEAN = """\
# A sheet on a substrate, under argon.
structure = { lattice = "graphene"; cells = [5, 3];
  gas = { element = "Ar"; count = 2; z = [4.0, 7.5]; }; };
potential = {
  pairs = ( { elements = ["C", "Ar"]; lj = { epsilon = 5e-3; sigma = 3.38; cutoff = 9.5; }; } );
  walls = ( { axis = "z"; position = -3.25; lj93 = { epsilon = 0.02; sigma = 3; cutoff = 9; }; } );
};
timestep = 0.5;
stages = ( { name = "warm up"; steps = 10; }, { steps = 5; } );
"""

HARMLESS = {
    "crlf": ("\n", "\r\n"),
    "byte order mark": ("# A", "\ufeff# A"),
    "blank lines": ("\n", "  \n\n\t"),
    "no-break spaces": (" = ", "\u00a0=\u202f"),
    "colons": (" = ", ": "),
    "no semicolons": (";", " "),
    "comment before =": ("timestep =", "timestep /* fs */ # or less\n ="),
    "fortran exponent": ("5e-3", "5.0D-03"),
    "signs and points": ("0.5", "+.50"),
    "real count": ("steps = 10", "steps = 1e1"),
    "last comma of an array": ("[5, 3]", "[5, 3,]"),
    "last comma of a list": ("} );", "}, # more to come\n);"),
    "symbols in capitals": ('"Ar"', '"AR"'),
    "included value": ("0.5", '\n@include "half \\"a\\" step"\nseed = 1'),
    "included items": ("[5, 3]", '[\n@include "cells"\n]'),
}

DOUBTFUL = {
    "lone carriage returns": ("\n", "\r", "lone carriage return"),
    "decimal comma": ("0.5", "0,5", "decimal point"),
    "unit": ("0.5", "0.5 fs", "takes no unit"),
    "long dash": ("-3.25", "\u22123.25", "long dash"),
    "curly quotes": ('"z"', "\u201cz\u201d", "curly quote"),
    "key in capitals": ("timestep", "TIMESTEP", "the nearest is 'timestep'"),
    "no value": ("0.5", "", "timestep: has no value"),
    "quoted number": ("0.5", '"0.5"', "must be a number"),
    "repeated key": ("timestep", "timestep = 1; timestep", "duplicate"),
    "strings that join into cobalt": ('"C", "Ar"', '"C" "O", "Ar"', "a comma is missing"),
    "zero byte": ("warm up", "warm\\x00up", "cannot hold"),
    "repeated name": ("warm up", "stage2", 'stages.[1]: two stages have the name "stage2"'),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_variant_reads_as_the_clean_config(case):
    Path('half "a" step').write_text("0.5")
    Path("cells").write_text("5,3")
    untidy = CLEAN.replace(*HARMLESS[case])
    assert untidy != CLEAN
    assert md_run(untidy, "--check").stdout == md_run(CLEAN, "--check").stdout


@pytest.mark.parametrize("case", DOUBTFUL)
def test_a_doubtful_variant_is_refused_with_its_cause(case):
    old, new, cause = DOUBTFUL[case]
    assert cause in refusal(CLEAN.replace(old, new))


def test_a_key_is_divided_where_libconfig_divides_it():
    assert "output.foo: unknown key" in refusal(CLEAN, "--set", "output/foo.thermo_every=5")
    assert "cannot be swept" in refusal(
        CLEAN + 'sweep = { key = "output. file"; values = ["a"]; };'
    )


def test_messages_keep_their_lines_after_an_override_and_in_a_sweep():
    bad = CLEAN.replace("steps = 5", "steps = -5")
    assert "run.cfg:9: stages.[1].steps" in refusal(bad, "--set", "stages.[0]={ steps = 1; }")
    swept = CLEAN + 'sweep = { key = "structure.cells"; values = ( [5, 3], [9, 3] ); };'
    assert "run.cfg:6: potential.walls" in refusal(swept.replace("-3.25", "0"))


def test_the_results_of_many_stages_are_all_stored_and_averaged():
    stages = ", ".join(70 * ['{ ensemble = "minimize"; steps = 1; }'])
    md_run(sheet([3, 2], stages) + "replicas = 2;")
    for stage in ("stage1", "stage35", "stage70"):
        averaged, second = results(stage), results(stage, "run.1.h5md")
        assert averaged["potential_energy_replicas"][1] == second["potential_energy"]
