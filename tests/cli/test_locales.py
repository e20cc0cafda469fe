"""The library in a program whose locale has a decimal comma, and a dotless i."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BIN, DATA
from resuming import assert_same, contents

if "MD_SANITIZED" in os.environ or not (BIN / "../lib/libmdrun.so").exists():
    pytest.skip("no shared library that Python can load", allow_module_level=True)

CONFIG = """
structure = { file = "in.xyz"; };
potential = { tersoff = "si.tersoff"; };
timestep = 0.25;
velocities = { temperature = 300.5; };
stages = ( { ensemble = "nvt"; temperature = 300.5; steps = 5; } );
engine = { backend = "cpu"; };
"""

HOST = """
import ctypes, locale, sys
from pathlib import Path
import mdrun
from mdrun import _library as lib

libc = ctypes.CDLL(None)
libc.newlocale.restype = libc.uselocale.restype = ctypes.c_void_p
if sys.argv[1] == "setlocale":
    locale.setlocale(locale.LC_ALL, "comma")
if sys.argv[1] == "uselocale":
    libc.uselocale(ctypes.c_void_p(libc.newlocale(0x1FBF, b"comma", None)))
before = libc.uselocale(None)

config = Path("../run.cfg")
mdrun.run(config, output="a.h5md", settings={"output.structure": "a.xyz"})
longer = {"output.structure": "a.data", "stages.[0].steps": 9}
mdrun.run(config, output="a.h5md", settings=longer, resume=True)
mdrun.run(config, output="s.h5md", settings={"sweep": {"key": "timestep", "values": [0.5, 0.75]}})
try:
    mdrun.run(config, settings={"timestep": -0.5})
except mdrun.InputError as error:
    print(error)

# The package calls from a thread of its own, and this call is from the thread that has the locale.
points = []
warn = lib.Warn(lambda *_: points.append(locale.localeconv()["decimal_point"]))
unused = b'potential.pairs=({ elements = ["Ar", "Ar"]; zbl = { inner = 1.5; outer = 2.5; }; })'
options = lib.Options(config_path=b"../run.cfg", warn=warn, override_count=1)
options.overrides = (ctypes.c_char_p * 1)(unused)
needs = (ctypes.c_char_p * 16)()
lib.call("md_check", ctypes.byref(options), needs)
assert b"inner = 1.5;" in needs[0]
assert points == ["," if sys.argv[1] == "setlocale" else "."]
assert libc.uselocale(None) == before
print(locale.localeconv()["decimal_point"])
"""


def run_host(how):
    Path(how).mkdir()
    environment = os.environ | {"LOCPATH": os.getcwd(), "PYTHONPATH": str(BIN / "../python")}
    command = [sys.executable, "-c", HOST, how]
    return subprocess.check_output(command, cwd=how, env=environment, text=True).splitlines()


@pytest.mark.skipif(
    not Path("/usr/share/i18n/locales/tr_TR").exists(), reason="the package locales is missing"
)
def test_the_hosts_locale_changes_no_number_and_is_left_as_it_was():
    subprocess.run(["localedef", "-f", "ISO-8859-9", "-i", "tr_TR", "./comma"], check=True)
    shutil.copy(DATA / "potentials/Si_tersoff_1988.tersoff", "si.tersoff")
    Path("in.xyz").write_text('2\nLATTICE="5.5 0 0 0 5.5 0 0 0 5.5"\nSI 0 0 0\nSI 1.4 1.3 1.35\n')
    Path("run.cfg").write_text(CONFIG)
    message, point = run_host("plain")
    assert message.endswith("not -0.5")
    assert point == "."
    for how in ("setlocale", "uselocale"):
        assert run_host(how) == [message, ","]
        for name in ("a.xyz", "a.data"):
            assert Path(how, name).read_bytes() == Path("plain", name).read_bytes()
        for name in ("a.h5md", "s.h5md", "s.1.h5md"):
            assert_same(contents(f"{how}/{name}"), contents(f"plain/{name}"))
