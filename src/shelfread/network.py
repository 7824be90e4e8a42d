"""ONNX Runtime sessions."""

from pathlib import Path

import numpy as np
import onnxruntime

from shelfread.errors import ShelfreadError
from shelfread.options import Device

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
GPU_BATCH_SCALE = 16

onnxruntime.disable_telemetry_events()  # where the variable in the package's root does not reach, as on Windows


class Network:
    """By default it runs on the calling thread: threads share out whole tiles and batches, which scales best."""

    def __init__(self, path: Path, device: Device = Device.CPU, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it keeps a plan for every input shape it has seen
        options.log_severity_level = 3
        try:
            model = path.read_bytes()
            # The CUDA provider has no 8-bit convolutions, so such a network is quicker where it is.
            wants_gpu = device is Device.CUDA or (device is Device.AUTO and b"QuantizeLinear" not in model)
            gpu = [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})] * (
                wants_gpu and CUDA in onnxruntime.get_available_providers()
            )
            self._session = onnxruntime.InferenceSession(
                model,
                options,
                providers=[*gpu, CPU],
                disabled_optimizers=["SkipLayerNormFusion"],  # slower than its two parts
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ShelfreadError(f"{path}: cannot load this network: {getattr(error, 'strerror', error)}") from error
        on_gpu = CUDA in self._session.get_providers()
        if device is Device.CUDA and not on_gpu:
            raise ShelfreadError(
                "no CUDA device can be used: it needs an NVIDIA GPU, and onnxruntime-gpu in place of onnxruntime"
            )
        self._session.disable_fallback()
        self._input = self._session.get_inputs()[0].name
        self.batch_scale = GPU_BATCH_SCALE if on_gpu else 1
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {self._input: batch})
