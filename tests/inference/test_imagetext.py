"""The image-text model's files and networks, on a small SigLIP with random weights."""

import json
import threading

import numpy as np
import pytest
from structlog.testing import capture_logs
from typer.testing import CliRunner

from agentd.cli.models import app
from agentd.grounding.sight.sight import Sight, load
from agentd.inference.imagetext import files, towers
from agentd.inference.imagetext.vocabulary import Vocabulary
from agentd.inference.model import CallCancelledError

WIDTH, HEADS = 128, 2
TOKENS = ["<pad>", "<eos>", "<unk>", "Gem", "em", "ge", "gem", "\u2581", "g", "e", "m"]
RANDOM = np.random.default_rng(0)
PICTURE = RANDOM.integers(0, 256, (224, 224, 3), np.uint8)


def _shapes():
    def linear(name, outputs=WIDTH, inputs=WIDTH):
        return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}

    def norm(name):
        return {f"{name}.weight": (WIDTH,), f"{name}.bias": (WIDTH,)}

    def mlp(name):
        return linear(f"{name}.fc1", 2 * WIDTH) | linear(f"{name}.fc2", WIDTH, 2 * WIDTH)

    layer = norm("layer_norm1") | norm("layer_norm2") | mlp("mlp")
    for part in ("q", "k", "v", "out"):
        layer |= linear(f"self_attn.{part}_proj")
    encoder = {f"encoder.layers.0.{name}": shape for name, shape in layer.items()}
    text = encoder | norm("final_layer_norm") | linear("head")
    text |= {
        "embeddings.position_embedding.weight": (8, WIDTH),
        "embeddings.token_embedding.weight": (len(TOKENS), WIDTH),
    }
    vision = encoder | norm("post_layernorm") | norm("head.layernorm") | mlp("head.mlp")
    vision |= linear("head.attention.out_proj") | {
        "head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "head.attention.in_proj_bias": (3 * WIDTH,),
        "embeddings.position_embedding.weight": (196, WIDTH),
        "embeddings.patch_embedding.weight": (WIDTH, 3, 16, 16),
        "embeddings.patch_embedding.bias": (WIDTH,),
    }
    return {f"text_model.{n}": s for n, s in text.items()} | {
        f"vision_model.{n}": s for n, s in vision.items()
    }


W = {
    name: (RANDOM.normal(size=shape) / 10 + ("norm" in name and name.endswith("weight"))).astype(np.float32)
    for name, shape in _shapes().items()
}


def linear(x, name):
    return x @ W[f"{name}.weight"].T + W[f"{name}.bias"]


def norm(x, name):
    return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True) * W[f"{name}.weight"] + W[
        f"{name}.bias"
    ]


def with_mlp(x, norm_name, name):
    h = linear(norm(x, norm_name), f"{name}.fc1")
    return x + linear(h / 2 * (1 + np.tanh(0.7979 * (h + 0.044715 * h**3))), f"{name}.fc2")


def encoded(x, tower):
    layer = f"{tower}.encoder.layers.0"
    normed = norm(x, f"{layer}.layer_norm1")
    q, k, v = (linear(normed, f"{layer}.self_attn.{p}_proj").reshape(len(x), HEADS, 64) for p in "qkv")
    odds = np.exp(np.einsum("ihd,jhd->hij", q, k) / 8)
    heeded = np.einsum("hij,jhd->ihd", odds / odds.sum(-1, keepdims=True), v).reshape(x.shape)
    return with_mlp(x + linear(heeded, f"{layer}.self_attn.out_proj"), f"{layer}.layer_norm2", f"{layer}.mlp")


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture
def served(hub, monkeypatch, tmp_path):
    header, offset = {}, 0
    for name, tensor in W.items():
        header[name] = {
            "dtype": "F32",
            "shape": tensor.shape,
            "data_offsets": [offset, offset + tensor.nbytes],
        }
        offset += tensor.nbytes
    head = json.dumps(header).encode()
    hub.files = {
        "model.safetensors": len(head).to_bytes(8, "little")
        + head
        + b"".join(t.tobytes() for t in W.values()),
        "tokenizer.json": json.dumps({"model": {"vocab": {t: n for n, t in enumerate(TOKENS)}}}).encode(),
    }
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("AGENTD_CACHE", str(tmp_path))
    monkeypatch.delenv("AGENTD_SIGHT")
    return hub


@pytest.mark.parametrize("card", [False, True])
def test_the_networks_compute_what_siglip_does(served, monkeypatch, card):
    monkeypatch.setattr(towers, "has_card", lambda: card)
    model, vision = load(), "vision_model"
    x = W["text_model.embeddings.token_embedding.weight"][[6, 1, 0, 0, 0, 0, 0, 0]]
    x = encoded(x + W["text_model.embeddings.position_embedding.weight"], "text_model")
    expected = linear(norm(x[-1], "text_model.final_layer_norm"), "text_model.head")
    assert cosine(model.words.embed("gem"), expected) > 0.995

    patches = (PICTURE[..., ::-1] / 127.5 - 1).reshape(14, 16, 14, 16, 3)
    x = np.einsum("ayxbc,ocyb->axo", patches, W[f"{vision}.embeddings.patch_embedding.weight"], optimize=True)
    x = x.reshape(196, -1) + W[f"{vision}.embeddings.patch_embedding.bias"]
    x = norm(
        encoded(x + W[f"{vision}.embeddings.position_embedding.weight"], vision), f"{vision}.post_layernorm"
    )
    weight, bias = (W[f"{vision}.head.attention.in_proj_{part}"][-WIDTH:] for part in ("weight", "bias"))
    x = linear(x[14 + 2] @ weight.T + bias, f"{vision}.head.attention.out_proj")
    expected = with_mlp(x, f"{vision}.head.layernorm", f"{vision}.head.mlp")
    assert cosine(model.pictures.embed(model.pictures.look(PICTURE)[1, 2]), expected) > 0.995


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Gem", "gem <eos> <pad> <pad>"),
        ("me  ge", "m e \u2581 <eos>"),
        ("eem", "e em <eos> <pad>"),
        ("\u732b", "<unk> <eos> <pad> <pad>"),
    ],
)
def test_a_text_becomes_a_fixed_number_of_tokens(text, tokens):
    assert [TOKENS[number] for number in Vocabulary(TOKENS).encode(text, 4)] == tokens.split()


def test_it_is_fetched_on_first_need_with_its_licence_and_only_once(served):
    sight = Sight()
    assert not served.requests
    with capture_logs() as logs:
        assert sight.is_ready()
    assert [event["licence"] for event in logs if "licence" in event] == ["Apache-2.0"]
    served.requests.clear()
    assert Sight().is_ready() and not served.requests


def test_without_the_hub_it_says_so_once(served):
    served.files, sight = {}, Sight()
    with capture_logs() as logs:
        assert [sight.fitting("the gem", [PICTURE]) for _ in range(2)] == [None, None]
    assert [event["log_level"] for event in logs] == ["warning"]


def test_pull_repairs_it_and_remove_deletes_it(served, monkeypatch):
    monkeypatch.setattr("agentd.inference.hub.fetch", lambda *_, **__: [])  # the embedder
    files.provide().pictures.write_bytes(b"damaged")
    assert not Sight().is_ready()
    assert "is here" in CliRunner().invoke(app, ["pull", "siglip"]).stdout
    assert Sight().is_ready()
    assert "Removed 'siglip'" in CliRunner().invoke(app, ["remove", "SigLIP"]).stdout
    assert not files.is_here()


def test_a_stop_does_not_wait_for_a_download(monkeypatch):
    monkeypatch.delenv("AGENTD_SIGHT")
    arrived = threading.Event()
    sight = Sight(lambda: (sight.close(), arrived.wait()))
    with pytest.raises(CallCancelledError):
        sight.is_ready()
    arrived.set()
