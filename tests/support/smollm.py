"""The test model: SmolLM2, fetched as safetensors and converted to a Q8_0 GGUF under .models/.

python -m tests.support.smollm [135M|360M]   prints the file's path
"""

import json
import sys
from pathlib import Path

from filelock import FileLock

MODELS = Path(__file__).resolve().parents[2] / ".models"
SIZES = ("135M", "360M")


def gguf_path(size="135M"):
    path = MODELS / f"SmolLM2-{size}-Instruct-Q8_0.gguf"
    MODELS.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            from huggingface_hub import snapshot_download

            wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
            source = snapshot_download(f"HuggingFaceTB/SmolLM2-{size}-Instruct", allow_patterns=wanted)
            draft = path.with_suffix(".draft")
            convert(Path(source), draft)
            draft.replace(path)
    return path


def convert(source, target):
    import gguf

    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, source, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_bfloat16(source / "model.safetensors"):
        if heads := rotated.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs; transformers rotates a head's two halves.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, source, config):
    from gguf import TokenType

    tokenizer = json.loads((source / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in control else TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_text())["chat_template"])


def read_bfloat16(path):
    import numpy as np
    from safetensors import deserialize

    for name, tensor in sorted(deserialize(path.read_bytes())):
        widened = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        yield name, widened.view(np.float32).reshape(tensor["shape"])


if __name__ == "__main__":
    size = sys.argv[1] if len(sys.argv) > 1 else "135M"
    if size not in SIZES:
        sys.exit(f"The size is one of {', '.join(SIZES)}.")
    print(gguf_path(size))
