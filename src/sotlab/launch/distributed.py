"""Starts the ranks of a job that has several, and connects them."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial

import torch
from torch import distributed

from sotlab.core.errors import SotlabError
from sotlab.core.progress import console
from sotlab.core.ranks import Ranks
from sotlab.core.signals import dying_at_once
from sotlab.launch.hardware import Hardware, prepare_process
from sotlab.launch.processes import run_processes

Work = Callable[[Hardware], None]

_PATIENCE = timedelta(days=14)


def start_ranks(hardware: Hardware, work: Work, ranks: range, rendezvous: str) -> None:
    threads, hardware = (
        torch.get_num_threads(),
        replace(hardware, cores=hardware.cores // len(ranks)),
    )
    if len(ranks) == 1:
        _as_rank(hardware, work, rendezvous, threads, ranks[0])
        return
    if "OMP_NUM_THREADS" not in os.environ:
        threads = max(threads // len(ranks), 1)
    run_processes(partial(_as_rank, hardware, work, rendezvous, threads), ranks)


def _as_rank(hardware: Hardware, work: Work, rendezvous: str, threads: int, rank: int) -> None:
    prepare_process()
    torch.set_num_threads(threads)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # It is also the share of the cores.
    console.quiet = rank > 0
    hardware = replace(hardware, ranks=Ranks(rank, len(hardware.devices) * hardware.nodes))
    ranks = replace(hardware.ranks, channel=_connect(hardware, rendezvous))
    work(replace(hardware, ranks=ranks))
    ranks.gather(None)  # No rank leaves while the first is still writing.
    distributed.destroy_process_group()


def _connect(hardware: Hardware, rendezvous: str) -> object:
    """Connect the ranks before any work, so that none is late. Lightning's DDP reuses the group."""
    on_gpu = hardware.device.type == "cuda"
    if on_gpu:
        torch.cuda.set_device(hardware.device)
    try:
        with dying_at_once():
            distributed.init_process_group(
                "nccl" if on_gpu else "gloo",
                init_method=rendezvous,
                rank=hardware.ranks.number,
                world_size=hardware.ranks.count,
                device_id=hardware.device if on_gpu else None,
            )
    except distributed.DistError as error:
        raise SotlabError(
            f"The ranks did not meet: {str(error).splitlines()[0]} Check that every machine runs "
            "the command, and can reach MASTER_ADDR at MASTER_PORT."
        ) from error
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)
