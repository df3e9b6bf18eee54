"""task=dashboard: save a W&B workspace and a report for a project, or for one of its sweeps."""

from sotlab.config.job import Job
from sotlab.core.errors import require
from sotlab.core.progress import console
from sotlab.core.settings import checked
from sotlab.training.wandb_run import import_wandb


@checked
def dashboard(job: Job, sweep_id: str | int | None) -> None:
    settings = {key: job.take(f"wandb.{key}") for key in ("mode", "entity", "project", "group")}
    require(
        settings["mode"] in (None, "online"),
        f"wandb.mode={settings['mode']} leaves task=dashboard nothing to do. Remove it.",
    )
    job.refuse_unread()

    import_wandb()
    from sotlab.sweeps.dashboard import save_dashboard  # It must follow W&B's import.

    console.print(*save_dashboard(settings, settings["group"], sweep_id), sep="\n")
