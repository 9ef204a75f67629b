"""Converts a Llama-family model with SmolLM's tokenizer from Hugging Face to an 8-bit GGUF."""

from __future__ import annotations

import json
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

from questions import Json

FILES = ["config.json", "tokenizer*.json", "model.safetensors"]


def convert(model: str, target: Path) -> None:
    folder = Path(snapshot_download(model, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_text("utf-8"))
    partial = target.with_suffix(".part")
    writer = gguf.GGUFWriter(partial, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in sorted(safetensors.deserialize((folder / FILES[2]).read_bytes())):
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        weights = (halves.astype(np.uint32) << 16).view(np.float32)
        if count := heads.get(name.split(".")[-2]):
            weights = interleave(weights, count)
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "Q8_0"]
        own_name = names.get_name(name, try_suffixes=[".weight"]) or name
        writer.add_tensor(own_name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(target)


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head, where Transformers rotates its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
