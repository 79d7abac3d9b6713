"""A hub on the loopback interface, and models to put on it."""

import hashlib
import http.server
import json

import numpy as np

GGUF_FILE = 'repository = "some/one"\nmodel = "a.gguf"\nlicence = "Zlib"'
SAFETENSORS = 'repository = "some/one"\nconvert = true'
WEIGHT = np.arange(64, dtype=np.float32).reshape(2, 32)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self.server.requests.append((self.command, name))
        body = self.server.files.get(name)
        if "/tree/" in self.path and self.server.files:
            body = json.dumps([{"type": "file", "path": n, "size": 1, "oid": "0"} for n in self.server.files])
            body = body.encode()
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.send_response(404 if body is None else 206 if start else 200)
        body = body or b""
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(self.server.claimed_size or len(body) - start))
        if start:
            self.server.starts.append(start)
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        return body[start:]

    def do_GET(self):
        self.wfile.write(self.server.in_transit(self.do_HEAD()))

    def log_message(self, *_):
        pass


def small_smolvlm():
    """Enough of one to convert, but not to run."""
    data = (WEIGHT.view(np.uint32) >> 16).astype("<u2").tobytes()
    entry = {"dtype": "BF16", "shape": WEIGHT.shape, "data_offsets": [0, len(data)]}
    header = json.dumps(
        {"lm_head.weight": entry, "model.connector.modality_projection.proj.weight": entry}
    ).encode()
    sizes = dict.fromkeys(("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"), 2)
    text = dict.fromkeys(("vocab_size", "max_position_embeddings", "num_key_value_heads", "head_dim"), 2)
    documents = {
        "config.json": {
            "model_type": "idefics3",
            "scale_factor": 4,
            "text_config": sizes | text | {"rms_norm_eps": 1e-5, "rope_theta": 1e5},
            "vision_config": sizes | {"image_size": 32, "patch_size": 16, "layer_norm_eps": 1e-6},
        },
        "preprocessor_config.json": {"image_mean": [0.5] * 3, "image_std": [0.5] * 3},
        "tokenizer.json": {
            "added_tokens": [{"id": 1, "content": "<s>"}],
            "model": {"vocab": {"a": 0}, "merges": [["a", "a"]]},
        },
        "tokenizer_config.json": dict.fromkeys(
            ("bos_token", "eos_token", "unk_token", "chat_template"), "<s>"
        ),
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {"model.safetensors": len(header).to_bytes(8, "little") + header + data}
