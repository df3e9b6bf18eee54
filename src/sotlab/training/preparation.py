"""What is done with a run's data before training: it is fingerprinted, checked and prepared."""

from sotlab.data.video_data import VideoDataModule
from sotlab.datasets.integrity import fingerprints, refuse_benchmark_videos
from sotlab.training.scorer import Scorers


def fingerprint_data(data: VideoDataModule, scorers: Scorers) -> dict[str, str | None]:
    given, benchmark = data.sampler.data, scorers.benchmark.data.benchmark
    videos = {"train": given.tracks, "val": data.held_out.targets, "benchmark": benchmark.targets}
    return {**fingerprints(given.cache_dir, **videos), **data.sampler.fingerprints}


def prepare_data(data: VideoDataModule, scorers: Scorers) -> None:
    """Make the slow checks on the first rank, and then let all ranks prepare the sampler."""

    def check() -> None:
        for scorer in scorers:
            scorer.data.prepare_data()
        refuse_benchmark_videos(data.learnt_from, scorers.benchmark.data.benchmark)

    data.ranks.run_on_rank_zero(check)
    data.sampler.prepare()
