"""A whole config at once, with its replicas and sweep."""

import ctypes as c
import os
from collections.abc import Mapping
from typing import Any

import ase

from . import _library as lib
from ._request import ANY_DEVICE, Config, Path, Request
from .output import Output
from .simulation import Simulation


def _run_jobs(request: Request, campaign: c.c_void_p, jobs: int, every_device: bool) -> None:
    failures: list[str] = []

    def watch(pointer: Any, _: int) -> None:
        news = pointer.contents
        for message, kept in ((news.warning, request.warnings), (news.failure, failures)):
            if message:
                kept.append(f"job {news.job}: {lib.text_of(message)}")

    statuses, place = (c.c_int * jobs)(), lib.Placement(0, 1, 0, 1, every_device)
    request.call("md_campaign_run", campaign, c.byref(place), lib.JobWatcher(watch), statuses)
    try:
        lib.call("md_campaign_pool", campaign, statuses)
    except lib.Error as error:
        failures.append(str(error))
    if failures:
        raise lib.Error("\n".join(failures))


def run(
    config: Config,
    *,
    atoms: ase.Atoms | None = None,
    settings: Mapping[str, Any] | None = None,
    output: Path | None = None,
    overwrite: bool = False,
    resume: bool = False,
    threads: int = 0,
    device: int | None = None,
) -> Output:
    """As md-run does, with the arguments of Simulation. Ctrl-C leaves a checkpoint."""
    flags: dict[str, Any] = {"overwrite": overwrite, "resume": resume, "threads": threads}
    flags |= {"device": ANY_DEVICE if device is None else device, "output": output or True}
    request, campaign = Request(config, atoms, settings, **flags), c.c_void_p()
    try:
        options = c.byref(request.options)
        request.call("md_campaign_create_layered", options, request.layers, c.byref(campaign))
        report = lib.library().md_campaign_describe(campaign)
        if report.output_path:
            _run_jobs(request, campaign, report.jobs, device is None)
            return Output(os.fsdecode(report.output_path))
    finally:
        lib.library().md_campaign_destroy(campaign)
    with Simulation(config, atoms=atoms, settings=settings, **flags) as simulation:
        simulation.advance()
    return Output(str(simulation.output_path))
