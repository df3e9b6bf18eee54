"""Fits a recipe's batch and rates to the GPUs that it runs on."""

import math
from dataclasses import replace

from sotlab.config.checkpoints import merged
from sotlab.config.datasets import data_settings
from sotlab.config.job import Job
from sotlab.config.resuming import record_to_continue
from sotlab.core.progress import console


def with_batch_for(job: Job, gpus: int) -> Job:
    """Enlarge a batch that the user did not give. An interrupted run keeps its own."""
    data = data_settings(job, "min_gpu_batch")
    if "data.batch_size" in job.given:
        job.usage.mark_idle("data.min_gpu_batch", "data.batch_size")
        return job
    size = gpus * max(math.ceil(data.batch_size / gpus), data.min_gpu_batch) if gpus else 0
    earlier = record_to_continue(job).get("identity", {})
    if "data.min_gpu_batch" in earlier:  # Otherwise its batch was given, and now is not.
        size = earlier["data.batch_size"]
    if size in (0, data.batch_size):
        return job
    # The square root is the cautious rule. The linear one needs a warm-up, which not all have.
    factor, optimizer = math.sqrt(size / data.batch_size), job.config["optimizer"]
    rates = {
        key: factor * optimizer[key]
        for key in ("lr", "backbone_lr")
        if isinstance(optimizer.get(key), float | int) and f"optimizer.{key}" not in job.given
    }
    changes = [f"data.batch_size={size}", *(f"optimizer.{k}={v:.3g}" for k, v in rates.items())]
    console.notice(f"To keep the GPUs busy: {' '.join(changes)}. Values that you give are kept.")
    config = merged(job.config, {"data": {"batch_size": size}, "optimizer": rates})
    return replace(job, config=config)
