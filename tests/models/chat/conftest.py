import gguf
import numpy as np
import pytest

from enzyme.models import http

# Like Qwen's templates, it renders tools, and gives only the latest turn's replies an empty thought.
TEMPLATE = """
{%- set latest = namespace(user=0) %}
{%- for message in messages %}{% if message.role == "user" %}{% set latest.user = loop.index %}{% endif %}{% endfor %}
{%- for message in messages %}
{{- "<|im_start|>" ~ message.role ~ "\\n" }}
{%- if loop.first and tools %}{{ "Call these in <tool_call> tags: " ~ tools | tojson ~ "\\n" }}{% endif %}
{%- if message.role == "assistant" and loop.index > latest.user %}{{ "<think></think>" }}{% endif %}
{{- message.content }}
{%- for call in message.tool_calls %}{{ "<tool_call>" ~ call.function | tojson ~ "</tool_call>" }}{% endfor %}
{{- "<|im_end|>\\n" }}
{%- endfor %}
{{- "<|im_start|>assistant\\n<think></think>" }}"""
CONTROL = ["<|im_start|>", "<|im_end|>", "@@odd@@"]
USER_DEFINED = ["<think>", "</think>", "<tool_call>", "</tool_call>"]


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture(scope="session")
def hybrid_gguf(tmp_path_factory):
    """The default model's architecture, Qwen3.5, which has recurrent layers."""
    return tiny_gguf(tmp_path_factory.mktemp("models") / "hybrid.gguf", is_hybrid=True)


@pytest.fixture(scope="session")
def plain_gguf(tmp_path_factory):
    return tiny_gguf(tmp_path_factory.mktemp("models") / "plain.gguf", is_hybrid=False)


def tiny_gguf(path, *, is_hybrid):
    """Two layers, random weights and a token per byte."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = [*map(chr, printable), *map(chr, range(256, 512 - len(printable))), "zz"]
    kinds = [gguf.TokenType.NORMAL] * len(tokens) + [gguf.TokenType.CONTROL] * 3 + [gguf.TokenType.USER_DEFINED] * 4
    tokens += CONTROL + USER_DEFINED

    writer = gguf.GGUFWriter(path, "qwen35" if is_hybrid else "llama")
    settings = {
        "context_length": 4096,
        "embedding_length": 64,
        "block_count": 2,
        "feed_forward_length": 64,
        "head_count": 1,
        "head_count_kv": 1,
        "layer_norm_rms_eps": 1e-6,
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "qwen2",
        "token_list": tokens,
        "token_types": kinds,
        "token_merges": ["z z"],
        "eos_token_id": tokens.index("<|im_end|>"),
        "add_bos_token": False,
        "chat_template": TEMPLATE,
    }
    if is_hybrid:
        settings |= {"rope_dimension_count": 16, "rope_dimension_sections": [3, 3, 2, 0], "full_attention_interval": 2}
        settings |= {"ssm_conv_kernel": 4, "ssm_inner_size": 32, "ssm_state_size": 32}
        settings |= {"ssm_time_step_rank": 1, "ssm_group_count": 1}
    for name, value in settings.items():
        getattr(writer, f"add_{name}")(value)

    square, norm = (64, 64), (64,)
    common = {
        "attn_norm": norm,
        "post_attention_norm" if is_hybrid else "ffn_norm": norm,
        "ffn_gate": square,
        "ffn_up": square,
        "ffn_down": square,
    }
    recurrent = {"attn_qkv": (96, 64), "attn_gate": (32, 64), "ssm_conv1d": (96, 4), "ssm_beta": (1, 64)}
    recurrent |= {"ssm_alpha": (1, 64), "ssm_norm": (32,), "ssm_out": (64, 32)}
    attention = {"attn_q": (128, 64), "attn_k": square, "attn_v": square, "attn_output": square}
    attention |= {"attn_q_norm": norm, "attn_k_norm": norm}
    shapes = {"token_embd": (len(tokens), 64), "output": (len(tokens), 64), "output_norm": norm}
    plain = dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), square)
    for layer, own in enumerate((recurrent, attention) if is_hybrid else (plain, plain)):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in (common | own).items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", random.normal(len(shape) == 1, 0.3, shape).astype(np.float32))
    if is_hybrid:
        writer.add_tensor("blk.0.ssm_dt.bias", np.zeros(1, np.float32))
        writer.add_tensor("blk.0.ssm_a", np.full(1, -0.01, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
