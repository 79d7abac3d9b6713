"""Likelihoods by llama.cpp's own helper, which works out every position itself and keeps nothing.

Arguments: the model, the projector, a BGR picture as .npy, the whole prompt, then one-token options.
"""

import ctypes
import json
import sys

import llama_cpp
import numpy as np
from llama_cpp import mtmd_cpp

from agentd.inference.worker.native import has_amx

model_file, projector_file, picture_file, prompt, *options = sys.argv[1:]
loading = llama_cpp.llama_model_default_params()
loading.use_extra_bufts = not has_amx()  # `Llama` has no argument for it
llama_cpp.llama_cpp.llama_model_default_params = lambda: loading
llama = llama_cpp.Llama(model_file, n_ctx=4096, n_threads=1, n_threads_batch=1, verbose=False)
settings = mtmd_cpp.mtmd_context_params_default()
settings.warmup, settings.n_threads = False, 1
projector = mtmd_cpp.mtmd_init_from_file(projector_file.encode(), llama.model, settings)
rgb = np.ascontiguousarray(np.load(picture_file)[:, :, ::-1])
bitmap = mtmd_cpp.mtmd_bitmap_init(*rgb.shape[1::-1], rgb.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8)))
written = prompt.encode().replace(b"PICTURE", mtmd_cpp.mtmd_default_marker())
text = mtmd_cpp.mtmd_input_text(text=written, text_len=len(written), add_special=True, parse_special=True)
chunks, end = mtmd_cpp.mtmd_input_chunks_init(), llama_cpp.llama_pos()
bitmaps = (mtmd_cpp.mtmd_bitmap_p_ctypes * 1)(bitmap)
assert not mtmd_cpp.mtmd_tokenize(projector, chunks, ctypes.pointer(text), bitmaps, 1)
assert not mtmd_cpp.mtmd_helper_eval_chunks(projector, llama.ctx, chunks, 0, 0, 512, True, ctypes.byref(end))
logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(llama.ctx, -1), (llama.n_vocab(),))
logs = logits - np.logaddexp.reduce(logits)
scores = [float(logs[llama.tokenize(option.encode(), add_bos=False)[0]]) for option in options]
print(json.dumps({"tokens": mtmd_cpp.mtmd_helper_get_n_tokens(chunks), "end": end.value, "scores": scores}))
