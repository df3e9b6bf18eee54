"""How many samples a second one loader process makes, for any training command.

OMP_NUM_THREADS=1 python benchmarks/loaders.py experiment=siamfc_gpu data=vid data.root=DIR
"""

import sys
from statistics import median

from sotlab.config.job import Job
from sotlab.speed.training_timings import loading

if __name__ == "__main__":
    job = Job.of_command(["trainer=cpu", *sys.argv[1:]])
    seconds, batch = median(loading(job, steps=200)), job.config["data"]["batch_size"]
    print(f"{1 / seconds:,.0f} samples a second, in {1 / seconds / batch:,.0f} batches of {batch}.")
