"""Getting a GGUF onto the disk."""

from pathlib import Path

import click

from enzyme.errors import EnzymeError
from enzyme.models.chat.choice import DEFAULT_MODEL, GgufFile

DEFAULT_MODEL_SIZE = "2.7 GB"


def fetch(file: GgufFile, *, named: bool, may_ask: bool) -> Path:
    """The file's path. A model that the user did not name is downloaded only with consent."""
    if file.path.is_file():
        return file.path
    if file.repository is None:
        raise EnzymeError(f"There is no model at {file.path}: check the path given as --model.")
    question = f"Download the default model, {file.path.stem} ({DEFAULT_MODEL_SIZE}), to {file.path.parent}?"
    if not named and not (may_ask and click.confirm(question, err=True)):
        raise EnzymeError(
            f"No model is set and the default is not downloaded: pass --model {DEFAULT_MODEL} to fetch it "
            f"({DEFAULT_MODEL_SIZE}), --model FILE.gguf, or --base-url for an endpoint."
        )

    import httpx2
    from huggingface_hub import hf_hub_download

    folder = file.path.parents[file.file_in_repository.count("/")]
    try:
        return Path(hf_hub_download(file.repository, file.file_in_repository, local_dir=folder))
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EnzymeError(
            f"Could not download {file.file_in_repository} from {file.repository} ({cause}): "
            "check the name and the connection, or pass --model FILE.gguf."
        ) from None
