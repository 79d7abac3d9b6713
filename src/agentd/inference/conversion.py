"""Converts a SmolVLM from safetensors to the two GGUF files that llama.cpp loads, with numpy alone."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

SOURCES = (
    "config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)
TEXT_TENSORS = ("model.text_model.", "lm_head.")
VISION_TENSORS = ("model.vision_model.", "model.connector.")
TEXT_TYPE = gguf.GGMLQuantizationType.Q8_0  # the projector stays F16: on a CPU, Q8_0 is no faster there
HEADER_LENGTH_BYTES = 8
MAX_HEADER_BYTES = 100_000_000

Tensor = NDArray[np.float32]


def convert(source: Path, model: Path, projector: Path) -> None:
    """Raises ValueError or KeyError when the source is damaged, or is another kind of model."""
    config = _json(source / "config.json")
    if config["model_type"] not in ("idefics3", "smolvlm"):
        raise ValueError(f"its type is {config['model_type']}, not SmolVLM")
    with _writer(model, "llama") as writer:
        _describe_text_model(writer, config["text_config"])
        _add_vocabulary(writer, source)
        _add_text_tensors(writer, source, config["text_config"])
    with _writer(projector, "clip") as writer:
        _describe_projector(writer, config, _json(source / "preprocessor_config.json"))
        _add_vision_tensors(writer, source, config["vision_config"])


@contextlib.contextmanager
def _writer(path: Path, architecture: str) -> Iterator[gguf.GGUFWriter]:
    """The file appears whole or not at all."""
    partial = path.with_suffix(".incomplete")
    writer = gguf.GGUFWriter(partial, architecture)
    try:
        with contextlib.closing(writer):
            yield writer
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _describe_text_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer, settings = _json(source / "tokenizer.json"), _json(source / "tokenizer_config.json")
    control = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | control
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_unk_token_id(ids[settings["unk_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def _add_text_tensors(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    rename = _renamer(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in tensors(source, TEXT_TENSORS):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = _pair_rotary_halves(tensor, config["head_dim"])
        name = rename(name.replace("text_model.", ""))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, TEXT_TYPE), raw_dtype=TEXT_TYPE)


def _pair_rotary_halves(weight: Tensor, head_size: int) -> Tensor:
    """Transformers rotates a head's first half against its second; llama.cpp rotates neighbours."""
    return weight.reshape(-1, 2, head_size // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def _describe_projector(writer: gguf.GGUFWriter, config: dict[str, Any], pixels: dict[str, Any]) -> None:
    vision = config["vision_config"]
    writer.add_type(gguf.GGUFType.MMPROJ)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    # The published size, 2048, has llama.cpp enlarge every image and cut it into up to 16 slices.
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(pixels["image_mean"])
    writer.add_vision_image_std(pixels["image_std"])


def _add_vision_tensors(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    rename = _renamer(gguf.MODEL_ARCH.MMPROJ, config["num_hidden_layers"])
    for name, tensor in tensors(source, VISION_TENSORS):
        exact = tensor.ndim == 1 or ".embeddings." in name
        writer.add_tensor(rename(name), tensor if exact else tensor.astype(np.float16))


def _renamer(architecture: gguf.MODEL_ARCH, layers: int) -> Callable[[str], str]:
    names = gguf.get_tensor_name_map(architecture, layers)

    def rename(name: str) -> str:
        if (renamed := names.get_name(name, try_suffixes=(".weight", ".bias"))) is None:
            raise ValueError(f"llama.cpp has no place for the tensor {name}")
        return renamed

    return rename


def tensors(source: Path, prefixes: tuple[str, ...]) -> Iterator[tuple[str, Tensor]]:
    with (source / "model.safetensors").open("rb") as file:
        length = int.from_bytes(file.read(HEADER_LENGTH_BYTES), "little")
        if length > MAX_HEADER_BYTES:
            raise ValueError("model.safetensors is not a safetensors file")
        for name, entry in json.loads(file.read(length)).items():
            if name.startswith(prefixes):
                start, end = entry["data_offsets"]
                file.seek(HEADER_LENGTH_BYTES + length + start)
                yield name, _floats(file.read(end - start), entry["dtype"]).reshape(entry["shape"])


def _floats(data: bytes, dtype: str) -> Tensor:
    if dtype == "BF16":  # the upper half of a float32
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, {"F16": "<f2", "F32": "<f4"}[dtype]).astype(np.float32, copy=False)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
