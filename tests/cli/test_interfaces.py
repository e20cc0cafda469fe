"""The C header, its ctypes copy and the released interfaces agree. Nothing here loads libmdrun."""

import ctypes
import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BIN, ROOT

sys.path.insert(0, str(BIN / "../python"))
import mdrun
from mdrun import _library

HEADER = ROOT / "src/include/mdrun.h"
RELEASED = ROOT / "tests/released"
RELEASED_NAMES = {
    name: value
    for name, value in runpy.run_path(RELEASED / "interface.py").items()
    if not name.startswith("_")
}

C_NAMES = {
    "Message": "md_error",
    "Atoms": "md_atoms",
    "Options": "md_options",
    "Result": "md_result",
    "Report": "md_report",
    "State": "md_state",
    "CampaignReport": "md_campaign_report",
    "Placement": "md_placement",
    "JobNews": "md_job_news",
}

LAYOUT_PROGRAM = r"""
#include <stdio.h>
#define STRUCT(s) printf(#s " sizeof %zu\n", sizeof(s));
#define MEMBER(s, m) printf(#s " " #m " %zu %zu %d\n", offsetof(s, m), sizeof((s *)0)->m, \
                            _Generic(((s *)0)->m, double: 1, default: 0));
"""


def structs_in(header):
    """Each struct's name, with those of its members."""
    text = re.sub(r"/\*.*?\*/|\[\w+\]", "", header.read_text(), flags=re.S)
    for tag, body, name in re.findall(r"struct (\w*) ?\{(.*?)\} ?(\w*);", text, flags=re.S):
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.S)  # function pointers
        yield name or tag, re.findall(r"(\w+)[,;]", body)


def compiled_layout(header):
    """By struct: its size, and each member's offset, its size and whether it is a double."""
    calls = "".join(
        f"STRUCT({struct})" + "".join(f"MEMBER({struct}, {member})" for member in members)
        for struct, members in structs_in(header)
    )
    Path("layout.c").write_text(f"{LAYOUT_PROGRAM}int main(void) {{ {calls} }}\n")
    subprocess.run(["cc", "-include", header, "layout.c", "-o", "layout"], check=True)
    layout = {}
    for line in subprocess.check_output("./layout", text=True).splitlines():
        struct, member, *numbers = line.split()
        layout.setdefault(struct, {})[member] = tuple(map(int, numbers))
    return layout


def test_the_ctypes_structs_are_those_of_the_header():
    layout = compiled_layout(HEADER)
    structs = {
        struct.__name__: struct
        for struct in ctypes.Structure.__subclasses__()
        if struct.__module__ == _library.__name__
    }
    assert sorted(structs) == sorted(C_NAMES)
    for name, struct in structs.items():
        found = {"sizeof": (ctypes.sizeof(struct),)}
        for member, kind in struct._fields_:
            field = getattr(struct, member)
            found[member] = (field.offset, field.size, kind is ctypes.c_double)
        assert found == layout[C_NAMES[name]], name


def test_the_released_structs_keep_their_layout():
    released, today = compiled_layout(RELEASED / "mdrun.h"), compiled_layout(HEADER)
    assert len(released) == 10
    assert {name: today.get(name) for name in released} == released


def parameters_of(function):
    found = inspect.signature(function).parameters.values()
    return [parameter.replace(annotation=parameter.empty) for parameter in found]


def assert_takes_the_same_calls(today, released):
    """New parameters need defaults, and must not shift the old positional ones."""
    old, new = parameters_of(released), parameters_of(today)
    positional = [parameter for parameter in old if parameter.kind != parameter.KEYWORD_ONLY]
    assert new[: len(positional)] == positional, today
    assert [parameter for parameter in old if parameter not in new] == [], today
    assert all(parameter in old or parameter.default is not parameter.empty for parameter in new), (
        today
    )


@pytest.mark.parametrize("name", RELEASED_NAMES)
def test_a_released_python_name_keeps_its_signatures(name):
    assert name in mdrun.__all__
    released, today = RELEASED_NAMES[name], getattr(mdrun, name)
    if inspect.isfunction(released):
        assert_takes_the_same_calls(today, released)
        return
    assert {base.__name__ for base in released.__mro__} <= {base.__name__ for base in today.__mro__}
    for member, value in vars(released).items():
        if inspect.isfunction(value):
            assert_takes_the_same_calls(getattr(today, member), value)
        elif isinstance(value, property):
            assert inspect.isdatadescriptor(getattr(today, member))
        elif isinstance(value, list):
            assert set(value) <= set(getattr(today, member))
