"""Files from the Hugging Face hub."""

from pathlib import Path

from newsecho.core.errors import ModelError


def hub_file(repository: str, filename: str) -> Path:
    """The hub's file, from the local cache when it is there. A local folder may stand for a repository."""
    if (Path(repository) / filename).is_file():
        return Path(repository) / filename

    import huggingface_hub
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, filename)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, filename))
    except Exception as error:  # The client lets its HTTP library's errors through beside its own.
        cause = "the hub cannot be reached" if isinstance(error, LocalEntryNotFoundError) else error
        raise ModelError(
            f"Cannot fetch {filename} of {repository} from huggingface.co: {cause}. "
            "It is needed once. Go online, or give --model a local fastText .bin or .vec file."
        ) from error


def hub_listing(repository: str) -> set[str]:
    """The names of the files in a repository, or in a local folder."""
    if (folder := Path(repository)).is_dir():
        return {file.relative_to(folder).as_posix() for file in folder.rglob("*")}

    import huggingface_hub

    try:
        return set(huggingface_hub.list_repo_files(repository))
    except Exception as error:
        raise ModelError(f"{repository} is not a folder, and huggingface.co did not list it: {error}") from error
