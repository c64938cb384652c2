"""How to reach one model. It lives in core because scenarios and the gateway both read it."""

from pydantic import Field

from vaxdes.core.settings import Settings


class Endpoint(Settings):
    """A model, its limits and its budget."""

    name: str = "rules"
    """`rules`, `local`, `local/PATH.gguf`, `openai/NAME`, `anthropic/NAME` or `ollama/NAME`."""
    base_url: str | None = None
    """The server's address, if it is not the provider's own."""
    concurrency: int = Field(16, ge=1, le=4096)
    """The most calls in flight at once."""
    temperature: float | None = Field(None, ge=0, le=2)
    """Sent only if set."""
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)
    max_calls: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0)
    batch: bool = False
    """Pool calls into the provider's batch jobs, at half price."""
