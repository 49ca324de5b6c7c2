"""A sentence-embedding model in ONNX form, from a folder or by name from the model hub."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bot.errors import InputError

_TOKENS = 256
_SETTING = "REPROBOT_EMBEDDING_MODEL"


class Embedder:
    """Safe to share between threads."""

    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            tokenizer = Tokenizer.from_file(str(_model_file(name, "tokenizer.json")))
            tokenizer.truncation, tokenizer.padding = Truncation(max_length=_TOKENS), None
            self._tokenizer = tokenizer.compile()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # its idle threads spin, and take cores from the runs
            self._model = onnxruntime.InferenceSession(_model_file(name, "onnx/model.onnx"), options)
        except ImportError:
            raise InputError(
                f"{_SETTING} needs an extra. In Reprobot's clone: pip install '.[embeddings]'"
            ) from None
        except Exception as error:  # each of the three libraries has errors of its own
            raise InputError(
                f"{_SETTING}: cannot load {name!r}. It should be a folder or a model on the hub, with "
                f"tokenizer.json and onnx/model.onnx. {str(error).partition(chr(10))[0]}"
            ) from None
        self.name = name

    def embed(self, text: str) -> NDArray[np.float32]:
        """The mean of its tokens' vectors, at unit length."""
        tokens = np.array(
            [self._tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64
        )
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        vectors = self._model.run(None, {one.name: inputs[one.name] for one in self._model.get_inputs()})[0]
        mean = vectors[0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


@cache
def load_embedder(name: str) -> Embedder:
    return Embedder(name)


def _model_file(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if (folder := Path(name).expanduser()).is_dir():
        return folder / file
    # A newer revision would not fit the stored embeddings, so the one that is here stays.
    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
