"""Fetch an encoder's weights, and store its graph."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from callbench.analysis.learning.plus.encoder import WEIGHTS
from callbench.analysis.learning.plus.graph import build
from callbench.analysis.learning.settings import DEFAULT_ENCODER
from callbench.core.errors import InputError
from callbench.core.files import replacing


def convert(name: str, out: Path) -> None:
    path = _weights(name)
    digest = hashlib.sha256()
    try:
        with safe_open(path, "numpy") as file:
            prefix = "model." if "model.encoder.conv1.weight" in file.offset_keys() else ""

            def weight(key: str) -> NDArray[np.float32]:
                tensor = np.asarray(file.get_tensor(f"{prefix}encoder.{key}"), np.float32)
                digest.update(tensor.tobytes())
                return tensor

            model = build(weight)
    except (SafetensorError, TypeError):
        raise InputError(
            f"{path}: not a whole Whisper model in 16- or 32-bit floats; "
            f"give --encoder one such as {DEFAULT_ENCODER}."
        ) from None
    model.doc_string = digest.hexdigest()[:32]
    with replacing(out, durable=True) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _weights(name: str) -> Path:
    folder = Path(name)
    if (folder / WEIGHTS).is_file():
        return folder / WEIGHTS
    if folder.exists() or folder.is_absolute() or name.startswith("."):
        raise InputError(
            f"{name}: not a folder that holds the encoder's {WEIGHTS}; name one with --encoder."
        )
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, WEIGHTS))
    except Exception as error:  # The client passes on the errors of whichever transport it uses.
        raise InputError(
            f"cannot get the encoder {name} from the Hugging Face hub ({type(error).__name__}); "
            f"check the name and the connection, or copy that model's {WEIGHTS} into a folder "
            "and give --encoder FOLDER."
        ) from error
