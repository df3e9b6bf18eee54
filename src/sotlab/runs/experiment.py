"""What a stored run tried, apart from its seed and from what it was scored on."""

from typing import Any, NamedTuple, Self

from sotlab.core.settings import Settings, override_key
from sotlab.runs.identity import anywhere, flat_settings, is_incidental, recorded_identity


class Experiment(NamedTuple):
    identity: Settings
    """The same for all runs of an arm."""
    settings: Settings
    asked: tuple[str, ...]
    """The keys on its command line."""
    number: int
    """Its place in its sweep."""

    @classmethod
    def of(cls, record: dict[str, Any], config: Settings) -> Self:
        settings = flat_settings(config, record["choices"])
        # Runs from 0.1 recorded no identity, but their settings and fingerprints.
        identity = record.get("identity") or recorded_identity(settings, record["fingerprints"])
        # In 0.4, config.yaml also had settings that the run never read. Its identity lacks them.
        settings = {
            key: one for key, one in settings.items() if key in identity or is_incidental(key)
        }
        varying = ["seed"]
        if settings.get("data.max_videos"):  # A draw of some videos follows the seed.
            varying += ["the training videos", "the training frames"]
        identity = {
            key: value
            for key, value in anywhere(identity, record.get("swept", ())).items()
            if key not in varying and not key.startswith(("benchmark", "the benchmark"))
        }
        typed = {override_key(one): one.partition("=")[2] for one in record["overrides"]}
        if "${seed}" in (start := typed.get("checkpoint", "")):  # Each seed has its own start.
            identity["the checkpoint"] = settings["checkpoint"] = start.strip("'\"")
        if settings["task"] == "train":
            identity["weights"] = settings["weights"] = "best"
        return cls(identity, settings, tuple(typed), record.get("job_number", 0))

    def after(self, origin: Settings | None) -> "Experiment":
        """Join an evaluation to the training of its weights, whose arm it stays in.

        Only what the user changed for the evaluation sets it apart.
        """
        if origin is None:
            return self
        asked = tuple(
            f"{key}." for key in (*self.asked, "weights") if key not in ("task", "trained")
        )

        def joined(trained: Settings, own: Settings) -> Settings:
            return dict(trained) | {
                key: one
                for key, one in own.items()
                if f"{key}.".startswith(asked) or (key.startswith("tracker") and key in trained)
            }

        return Experiment(
            joined(origin["identity"], self.identity),
            joined(origin["settings"], self.settings),
            (*origin["asked"], *self.asked, "trained"),
            self.number,
        )
