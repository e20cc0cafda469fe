"""A structure file that was typed or saved untidily gives the clean result, or names the cause."""

import re
from pathlib import Path

import pytest
from conftest import DATA, from_file, md_run, refusal

SAMPLES = {
    "structures/tube_momenta.xyz": [],
    "faults/real-units.data": [],
    "faults/sheet.dump": ['--set=structure.elements=["C"]'],
    "faults/CONTCAR": ["--set=potential.tersoff=kinaci-2012"],
}

HARMLESS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "padding": lambda text: "  " + text.replace(" ", "  ").replace("\n", " \n  ") + "\n\n",
    "no last line end": str.rstrip,
    "capitals": str.upper,
    "small letters": str.lower,
    "fortran": lambda text: re.sub(r"(\.\d+)(?=\s)", r"\1D+00", text),
    "plus signs": lambda text: re.sub(r" (\d+\.)", r" +\1", text),
}

REFUSED = {
    "decimal point": lambda text: re.sub(r"(\d)\.(\d\d\d)", r"\1,\2", text).encode(),
    "not ASCII": lambda text: re.sub(r"(?<= )-?(\d\.\d\d\d)", "\u2212\\1", text).encode(),
    "carriage return": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
}


def result(sample, text):
    Path("in").write_bytes(text.encode())
    said = md_run(
        from_file("in"), *SAMPLES[sample], "--overwrite", "--set=output.structure=out.xyz"
    )
    return said.stderr, Path("out.xyz").read_text()


@pytest.mark.parametrize("sample", SAMPLES)
def test_untidy_files_give_the_clean_result(sample):
    text = (DATA / sample).read_text()
    clean = result(sample, text)
    for name, change in HARMLESS.items():
        assert change(text) != text, name
        assert result(sample, change(text)) == clean, name


@pytest.mark.parametrize("cause", REFUSED)
@pytest.mark.parametrize("sample", SAMPLES)
def test_unreadable_files_name_the_cause(sample, cause):
    name = Path(sample).name
    Path(name).write_bytes(REFUSED[cause]((DATA / sample).read_text()))
    assert cause in refusal(from_file(name), *SAMPLES[sample])
