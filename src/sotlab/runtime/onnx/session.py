"""An ONNX graph that ONNX Runtime runs on the CPU, with as many threads as PyTorch has."""

import os
from typing import Any, Self

import onnxruntime
import torch
from torch import Tensor

from sotlab.core.errors import SotlabError


class Session:
    def __init__(self, graph: bytes) -> None:
        self._graph, self._sessions = graph, dict[int, Any]()
        self._open()

    def _open(self) -> Any:
        """Return this process's session. One from before a fork has lost its threads."""
        if session := self._sessions.get(os.getpid()):
            return session
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.log_severity_level = 4  # Its errors are raised as well.
        # Between calls, its idle threads would take the cores from everything else.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            session = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its error types share no base.
            raise SotlabError(f"ONNX Runtime cannot load the export: {error}") from error
        return self._sessions.setdefault(os.getpid(), session)

    def __call__(self, **inputs: Tensor) -> list[Tensor]:
        arrays = {name: one.contiguous().numpy() for name, one in inputs.items()}
        try:
            return list(map(torch.from_numpy, self._open().run(None, arrays)))
        except Exception as error:
            raise RuntimeError(error) from error  # A network in PyTorch raises the same.

    def each(self, **batches: Tensor) -> list[Tensor]:
        """Run a graph that takes one sample on each sample of a batch."""
        if (count := len(next(iter(batches.values())))) == 1:
            return self(**batches)
        samples = ({name: one[at, None] for name, one in batches.items()} for at in range(count))
        return list(map(torch.cat, zip(*(self(**one) for one in samples), strict=True)))

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        """Pickle the graph, so that a tracker can be sent to another process."""
        return type(self), (self._graph,)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return this object, since its runtime cannot be copied and never changes."""
        return self
