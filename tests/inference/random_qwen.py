"""A Qwen3-VL with random weights, small enough to write and run in a moment. It says nothing sensible."""

import contextlib

import gguf
import numpy as np

WIDTH, HEAD, LAYERS, VISION_WIDTH, PATCH = 64, 32, 2, 16, 16
CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]
TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def write_qwen(folder):
    """Returns a preset file that is the built-in qwen3-vl-4b but for its weights."""
    with _writer(folder / "model.gguf", "qwen3vl") as (writer, add):
        _language_model(writer, add)
    with _writer(folder / "projector.gguf", "clip") as (writer, add):
        _projector(writer, add)
    preset = folder / "random-qwen.toml"
    preset.write_text(
        'format = 1\nbase = "qwen3-vl-4b"\nfiles = { model = "model.gguf", projector = "projector.gguf" }'
    )
    return preset


@contextlib.contextmanager
def _writer(path, architecture):
    chance = np.random.default_rng(0)

    def add(name, *shape, bias=False):
        spread = np.prod(shape[1:]) ** -0.5
        weight = chance.normal(0, spread, shape) if len(shape) > 1 else np.full(shape, 1.5)
        writer.add_tensor(name if "weight" in name else f"{name}.weight", weight.astype(np.float32))
        if bias:
            writer.add_tensor(f"{name}.bias", np.zeros(shape[0], np.float32))

    with contextlib.closing(gguf.GGUFWriter(path, architecture)) as writer:
        yield writer, add
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


def _language_model(writer, add):
    writer.add_context_length(8192)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(WIDTH // HEAD)
    writer.add_head_count_kv(1)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_freq_base(10_000)
    writer.add_rope_dimension_sections([6, 5, 5, 0])
    writer.add_num_deepstack_layers(1)
    words = _vocabulary(writer)
    add("token_embd", words, WIDTH)
    add("output_norm", WIDTH)
    add("output", words, WIDTH)
    for layer in range(LAYERS):
        for name in ("attn_q", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            add(f"blk.{layer}.{name}", WIDTH, WIDTH)
        for name in ("k", "v"):
            add(f"blk.{layer}.attn_{name}", HEAD, WIDTH)
        for name, size in (("attn", WIDTH), ("ffn", WIDTH), ("attn_q", HEAD), ("attn_k", HEAD)):
            add(f"blk.{layer}.{name}_norm", size)


def _vocabulary(writer):
    """Each byte is a token, spelt as byte-level BPE spells it."""
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    plain = [*map(chr, shown), *(chr(256 + n) for n in range(256 - len(shown))), "zz"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(plain + CONTROL)
    writer.add_token_types([gguf.TokenType.NORMAL] * len(plain) + [gguf.TokenType.CONTROL] * len(CONTROL))
    writer.add_token_merges(["z z"])
    writer.add_bos_token_id(len(plain))
    writer.add_eos_token_id(len(plain) + CONTROL.index("<|im_end|>"))
    writer.add_add_bos_token(False)
    writer.add_chat_template(TEMPLATE)
    return len(plain + CONTROL)


def _projector(writer, add):
    width, merged = VISION_WIDTH, 4 * VISION_WIDTH
    writer.add_type(gguf.GGUFType.MMPROJ)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.QWEN3VL)
    writer.add_vision_projection_dim(WIDTH)
    writer.add_vision_image_size(8 * PATCH)
    writer.add_vision_patch_size(PATCH)
    writer.add_vision_spatial_merge_size(2)
    writer.add_vision_block_count(1)
    writer.add_vision_embedding_length(width)
    writer.add_vision_feed_forward_length(width)
    writer.add_vision_head_count(1)
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    add("v.patch_embd", width, 3, PATCH, PATCH, bias=True)
    add("v.patch_embd.weight.1", width, 3, PATCH, PATCH)
    # Builds of llama.cpp interpolate this table differently, which must not set two of them apart.
    writer.add_tensor("v.position_embd.weight", np.zeros((8 * 8, width), np.float32))
    for name, *shape in (
        ("v.blk.0.ln1", width),
        ("v.blk.0.attn_qkv", 3 * width, width),
        ("v.blk.0.attn_out", width, width),
        ("v.blk.0.ln2", width),
        ("v.blk.0.ffn_up", width, width),
        ("v.blk.0.ffn_down", width, width),
        ("v.deepstack.0.norm", merged),
        ("v.deepstack.0.fc1", merged, merged),
        ("v.deepstack.0.fc2", WIDTH, merged),
        ("v.post_ln", width),
        ("mm.0", merged, merged),
        ("mm.2", WIDTH, merged),
    ):
        add(name, *shape, bias=True)
