"""What the library is asked to run, and the calls that may take long."""

import contextlib
import ctypes as c
import os
import threading
import warnings
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

import ase
import numpy as np
from numpy.typing import ArrayLike

from . import _library as lib
from ._config import group_text, value_text

ANY_DEVICE = -1  # MD_ANY_DEVICE

Path = str | os.PathLike[str]
Config = Path | Mapping[str, Any]


def _layer_ids(layers: ArrayLike, atoms: ase.Atoms | None) -> c.c_void_p:
    ids = np.array(layers, np.intc)
    if atoms is None or ids.shape != (len(atoms),) or (ids != layers).any():
        raise lib.InputError("the layer ids must be one whole number for each of the given atoms")
    return ids.ctypes.data_as(c.c_void_p)


def _call_for(outcome: Future[int], function: str, *arguments: Any) -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(lib.call(function, *arguments))
        except BaseException as error:
            outcome.set_exception(error)


class Request:
    """An md_options, with all that it points to."""

    def __init__(
        self,
        config: Config,
        atoms: ase.Atoms | None,
        settings: Mapping[str, Any] | None,
        output: Path | bool,
        layers: ArrayLike | None = None,
        **flags: int,
    ) -> None:
        warned: list[str] = []
        stops: list[bool] = []
        self.warnings, self._stops = warned, stops
        overrides = [f"{k}={value_text(v)}".encode() for k, v in (settings or {}).items()]
        self.options = lib.Options(
            overrides=(c.c_char_p * len(overrides))(*overrides),
            override_count=len(overrides),
            output_path=None if isinstance(output, bool) else os.fsencode(output),
            no_output=output is False,
            warn=lib.Warn(lambda message, _: warned.append(lib.text_of(message))),
            should_stop=lib.ShouldStop(lambda _: bool(stops)),
            **flags,
        )
        if isinstance(config, Mapping):
            self.options.config_text = group_text(config).encode()
        else:
            self.options.config_path = os.fsencode(config)
        if atoms is not None:
            self._take(atoms)
            layers = atoms.arrays.get("layer") if layers is None else layers
        self.layers = None if layers is None else _layer_ids(layers, atoms)

    def _take(self, atoms: ase.Atoms) -> None:
        fixed = np.zeros(len(atoms), bool)
        for constraint in atoms.constraints:
            from ase.constraints import FixAtoms  # not at the top: it loads SciPy, which is slow

            if not isinstance(constraint, FixAtoms):
                raise lib.InputError(f"only FixAtoms is supported, not {type(constraint).__name__}")
            fixed[constraint.index] = True
        self._arrays = [
            np.array(atoms.numbers, np.intc),
            np.array(atoms.positions, float, order="C"),
            np.array(atoms.get_velocities() * ase.units.fs, float, order="C"),
            np.array(atoms.get_masses(), float),
            fixed,
        ]
        pointers = [array.ctypes.data for array in self._arrays]
        cell, periodic = tuple(atoms.cell.array.flat), tuple(atoms.pbc)
        self.options.atoms = c.pointer(lib.Atoms(len(atoms), *pointers, cell, periodic))

    def call(self, function: str, *arguments: Any) -> None:
        """Calls from another thread, so that this one hears Ctrl-C and can ask for a stop."""
        self._stops.clear()
        outcome: Future[int] = Future()
        thread = threading.Thread(target=_call_for, args=(outcome, function, *arguments))
        try:
            thread.start()
            outcome.result()
        finally:
            # The caller may free the arguments next, so no Ctrl-C may leave the call running.
            self._stops.append(True)
            while not (outcome.cancel() or outcome.done()):
                with contextlib.suppress(KeyboardInterrupt):
                    outcome.exception()
            if not outcome.cancelled():
                thread.join()
            while self.warnings:
                warnings.warn(self.warnings.pop(0), stacklevel=3)
