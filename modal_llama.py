"""Qwen3.5-9B behind llama-server on a Modal L4. `modal deploy modal_llama.py` prints the URL; see docs/models.md."""

import subprocess

import modal

IMAGE = "ghcr.io/ggml-org/llama.cpp:server-cuda-b11151"
REPOSITORY = "unsloth/Qwen3.5-9B-GGUF"
MODEL_FILE = "Qwen3.5-9B-Q4_K_M.gguf"
MODEL_NAME = "qwen3.5-9b"
CACHE = "/models"
PORT = 8080
SLOTS = 4
WINDOW = 32768  # of each slot

app = modal.App("enzyme-llama")
image = modal.Image.from_registry(IMAGE, add_python="3.12").entrypoint([]).uv_pip_install("huggingface_hub>=2,<3")
models = modal.Volume.from_name("enzyme-llama-models", create_if_missing=True)


def server_command(
    model: str, *, binary: str = "/app/llama-server", host: str = "0.0.0.0", port: int = PORT
) -> list[str]:
    settings = {
        "--model": model,
        "--alias": MODEL_NAME,
        "--host": host,
        "--port": port,
        "--ctx-size": WINDOW * SLOTS,
        "--parallel": SLOTS,
        "--n-gpu-layers": 999,
    }
    return [binary, "--jinja", *(str(part) for setting in settings.items() for part in setting)]


@app.server(
    image=image,
    gpu="L4",
    port=PORT,
    volumes={CACHE: models},
    unauthenticated=False,
    target_concurrency=SLOTS,
    max_containers=1,
    scaledown_window=300,
    startup_timeout=900,  # the first start downloads 5.7 GB
)
class LlamaServer:
    @modal.enter()
    def start(self) -> None:
        from huggingface_hub import hf_hub_download

        model = hf_hub_download(REPOSITORY, MODEL_FILE, cache_dir=CACHE)
        models.commit()
        self.process = subprocess.Popen(server_command(model), cwd="/app")

    @modal.exit()
    def stop(self) -> None:
        self.process.terminate()
