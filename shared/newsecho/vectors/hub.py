"""Files from the Hugging Face hub."""

from pathlib import Path

from newsecho.core.errors import ModelError

# The shipped weights and thresholds were fitted to the vectors of these commits.
_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


def pinned_revision(repository: str) -> str:
    """The commit to fetch of a built-in model's repository, and the main branch of any other."""
    return _REVISIONS.get(repository, "main")


def hub_file(repository: str, filename: str) -> Path:
    """The hub's file, from the local cache when it is there. A local folder may stand for a repository."""
    if (Path(repository) / filename).is_file():
        return Path(repository) / filename

    import huggingface_hub
    from huggingface_hub.errors import LocalEntryNotFoundError

    revision = pinned_revision(repository)
    try:
        if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, filename, revision=revision), str):
            return Path(cached)
        return Path(huggingface_hub.hf_hub_download(repository, filename, revision=revision))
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
        return set(huggingface_hub.list_repo_files(repository, revision=pinned_revision(repository)))
    except Exception as error:
        raise ModelError(f"{repository} is not a folder, and huggingface.co did not list it: {error}") from error
