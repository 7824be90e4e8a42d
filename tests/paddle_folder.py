"""Lays out the PP-OCR networks in the rapidocr package as their makers publish them."""

import importlib.util
import shutil
from pathlib import Path

import onnxruntime
import yaml


def packaged_models():
    spec = importlib.util.find_spec("rapidocr")
    return spec and Path(spec.origin).with_name("models")


def write_folder(folder):
    metadata = onnxruntime.InferenceSession(packaged_models() / "PP-OCRv6_rec_small.onnx").get_modelmeta()
    settings = {
        "det": (
            {"NormalizeImage": {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}},
            {"name": "DBPostProcess", "thresh": 0.2, "box_thresh": 0.45, "unclip_ratio": 1.4},
        ),
        "rec": (
            {"RecResizeImg": {"image_shape": [3, 48, 320]}},
            {"name": "CTCLabelDecode", "character_dict": metadata.custom_metadata_map["character"].splitlines()},
        ),
    }
    for part, (step, after) in settings.items():
        (home := folder / f"PP-OCRv6_small_{part}_onnx").mkdir(parents=True)
        shutil.copyfile(packaged_models() / f"PP-OCRv6_{part}_small.onnx", home / "inference.onnx")
        config = {"PreProcess": {"transform_ops": [{"ToCHWImage": None}, step]}, "PostProcess": after}
        (home / "inference.yml").write_text(yaml.safe_dump(config, allow_unicode=True), "utf-8")
    return folder
