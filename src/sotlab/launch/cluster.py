"""What torchrun, Slurm or the user's own variables say about the processes of a job."""

import os
from typing import NamedTuple

from sotlab.core.errors import counted, require


class Start(NamedTuple):
    """How this process was started."""

    ranks: range
    """The ranks that this process runs: one, or all of its machine's."""
    rendezvous: str | None
    """Where the ranks meet. None if no other process has to be met."""


def find_start(devices: int, nodes: int) -> Start:
    """Find how this process was started: as one for each rank, or one for each machine."""
    world, started = devices * nodes, processes_started()
    require(
        started in (1, nodes, world),
        f"{started} processes were started for a job of {counted(world, 'rank')}. Set "
        "trainer.devices and trainer.num_nodes to what was asked of Slurm or torchrun.",
    )
    if started > 1:
        if "LOCAL_RANK" in os.environ:
            process, rendezvous = int(os.environ["RANK"]), "env://"
        else:
            process, rendezvous = int(os.environ["SLURM_PROCID"]), _first_slurm_machine()
        each = world // started
        return Start(range(process * each, (process + 1) * each), rendezvous)
    if nodes == 1:
        return Start(range(devices), None)
    node = os.environ.get("NODE_RANK", "")
    require(
        node in map(str, range(nodes)) and {"MASTER_ADDR", "MASTER_PORT"} <= os.environ.keys(),
        f"trainer.num_nodes={nodes} needs the command on each machine. Start it with srun or "
        f"torchrun, or set MASTER_ADDR, MASTER_PORT and NODE_RANK (0 to {nodes - 1}) on each.",
    )
    return Start(range(int(node) * devices, (int(node) + 1) * devices), "env://")


def processes_started() -> int:
    if {"LOCAL_RANK", "RANK", "WORLD_SIZE"} <= os.environ.keys():
        return int(os.environ["WORLD_SIZE"])
    if "SLURM_PTY_PORT" in os.environ:  # In a shell from srun --pty, one command is typed.
        return 1
    # SLURM_NTASKS would also be set in a batch script that never calls srun.
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))


def _first_slurm_machine() -> str:
    """Return the first machine's address, at Lightning's port, which differs between jobs."""
    from lightning.fabric.plugins.environments.slurm import SLURMEnvironment

    machines = os.environ.get("SLURM_STEP_NODELIST") or os.environ["SLURM_NODELIST"]
    host = os.environ.get("MASTER_ADDR") or SLURMEnvironment.resolve_root_node_address(machines)
    port = os.environ.get("MASTER_PORT") or 15_000 + int(os.environ["SLURM_JOB_ID"]) % 10_000
    return f"tcp://{host}:{port}"
