"""Loads a model folder: detector.onnx, recognizer.onnx and calibration.json."""

from pathlib import Path

import numpy as np
import onnxruntime

from shelfread.errors import ShelfreadError

EMBEDDED = Path(__file__).with_name("embedded")


class Network:
    """An ONNX network that runs on the calling thread. Threads share out whole tiles and batches, which scales best."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every input shape it has seen
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(),
                options,
                providers=["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # slower than its two parts
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ShelfreadError(f"{path}: cannot load this network: {getattr(error, 'strerror', error)}") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {"image": batch})
