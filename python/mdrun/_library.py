"""mdrun.h, for ctypes."""

import ctypes as c
import os
from functools import cache
from pathlib import Path
from typing import Any

OK, FAILED, BAD_INPUT, STOPPED = range(4)
_OMP_PAUSE_SOFT = 1


class Error(RuntimeError):
    """A run has failed."""


class InputError(Error, ValueError):
    """The input was refused."""


def _fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


Matrix = c.c_double * 9
Warn = c.CFUNCTYPE(None, c.c_char_p, c.c_void_p)
ShouldStop = c.CFUNCTYPE(c.c_bool, c.c_void_p)


class Message(c.Structure):
    _fields_ = _fields(message=c.c_char * 2048)


class Atoms(c.Structure):
    _fields_ = _fields(
        count=c.c_int64,
        **dict.fromkeys(("numbers", "positions", "velocities", "masses", "fixed"), c.c_void_p),
        cell=Matrix,
        periodic=c.c_bool * 3,
    )


class Options(c.Structure):
    _fields_ = _fields(
        config_path=c.c_char_p,
        config_text=c.c_char_p,
        atoms=c.POINTER(Atoms),
        overrides=c.POINTER(c.c_char_p),
        override_count=c.c_int,
        output_path=c.c_char_p,
        **dict.fromkeys(("no_output", "overwrite", "resume"), c.c_bool),
        **dict.fromkeys(("threads", "device", "job", "sharing"), c.c_int),
        warn=Warn,
        progress=c.c_void_p,
        should_stop=ShouldStop,
        context=c.c_void_p,
    )


class Result(c.Structure):
    _fields_ = _fields(
        **dict.fromkeys(("stage", "name", "unit"), c.c_char_p),
        rank=c.c_int,
        shape=c.c_size_t * 2,
        values=c.POINTER(c.c_double),
        text=c.c_char_p,
        headline=c.c_bool,
    )


class Report(c.Structure):
    _fields_ = _fields(
        **dict.fromkeys(("backend", "precision", "hardware", "kernel", "stage"), c.c_char_p),
        **dict.fromkeys(("output_path", "backup_path"), c.c_char_p),
        was_complete=c.c_bool,
        **dict.fromkeys(("atoms", "step", "frames", "total_steps"), c.c_int64),
        **dict.fromkeys(("time", "temperature", "kinetic_energy", "potential_energy"), c.c_double),
        **dict.fromkeys(("energy_change", "energy_drift"), c.c_double),
        **dict.fromkeys(("list_builds", "device_allocations"), c.c_int64),
        device_bytes=c.c_size_t,
        many_steps=c.c_bool,
        results=c.POINTER(Result),
        result_count=c.c_size_t,
    )


class State(c.Structure):
    _fields_ = _fields(
        **dict.fromkeys(("numbers", "masses", "positions", "velocities", "forces"), c.c_void_p),
        cell=Matrix,
        periodic=c.c_bool * 3,
        potential_energy=c.c_double,
        virial=Matrix,
    )


class CampaignReport(c.Structure):
    _fields_ = _fields(
        **dict.fromkeys(("replicas", "values", "jobs"), c.c_int),
        output_path=c.c_char_p,
        **dict.fromkeys(("pooled", "sweep"), c.c_void_p),
        **dict.fromkeys(("pooled_count", "sweep_count"), c.c_size_t),
    )


class Placement(c.Structure):
    _fields_ = _fields(
        **dict.fromkeys(("rank", "size", "node_rank", "node_size"), c.c_int), every_device=c.c_bool
    )


class JobNews(c.Structure):
    _fields_ = _fields(
        job=c.c_int, report=c.c_void_p, warning=c.c_char_p, failure=c.c_char_p, finished=c.c_bool
    )


JobWatcher = c.CFUNCTYPE(None, c.POINTER(JobNews), c.c_void_p)


@cache
def library() -> c.CDLL:
    """Loaded at its first use, so that reading and plotting need only h5py's HDF5."""
    loaded = c.CDLL(str(Path(__file__).with_name("libmdrun.so")))
    loaded.md_simulation_report.restype = Report
    loaded.md_simulation_layers.restype = c.c_int64
    loaded.md_campaign_describe.restype = CampaignReport
    # A forked child would wait for ever for OpenMP's threads, so they end before a fork.
    os.register_at_fork(before=lambda: loaded.omp_pause_resource_all(_OMP_PAUSE_SOFT))
    return loaded


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")


def call(function: str, *arguments: Any) -> int:
    """For a function whose last argument is an md_error. Returns OK or STOPPED."""
    error = Message()
    status: int = getattr(library(), function)(*arguments, c.byref(error))
    if status in (FAILED, BAD_INPUT):
        raise (InputError if status == BAD_INPUT else Error)(text_of(error.message))
    return status
