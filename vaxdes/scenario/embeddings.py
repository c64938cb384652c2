"""The model that turns text into vectors."""

from typing import Self

from pydantic import model_validator

from vaxdes.core.endpoint import Endpoint

LOCAL = "local"
_FOR_TEXT = (
    *("temperature", "reasoning_effort", "reasoning_tokens"),
    *("context_tokens", "batch", "max_batch_jobs"),
)


class Embeddings(Endpoint):
    """A small model on this machine, or an embeddings endpoint with its deadline and limits."""

    name: str = LOCAL
    """`local` (all-MiniLM-L6-v2, from the `embeddings` extra), `openai/NAME`, `azure/DEPLOYMENT`
    or `ollama/NAME`."""

    @model_validator(mode="after")
    def _makes_embeddings(self) -> Self:
        if self.name == LOCAL and self.base_url:
            raise ValueError("with a base_url, name the model as openai/NAME")
        if self.name != LOCAL and not self.name.startswith(("openai/", "azure/", "ollama/")):
            raise ValueError("name must be local, openai/NAME, azure/DEPLOYMENT or ollama/NAME")
        for key in _FOR_TEXT:
            if getattr(self, key) != Endpoint.model_fields[key].default:
                raise ValueError(f"{key} is for models that write text, and not for embeddings")
        return self
