"""What the small published models need beyond a prompt, to answer usably."""

from typing import Any

from vaxdes.gateway.calls import Request
from vaxdes.gateway.local.weights import PUBLISHED

_MOST_CHARACTERS = 1000  # llama.cpp refuses long repetitions in a grammar


def steering(name: str, request: Request) -> dict[str, Any]:
    """Extra fields for a request's body. Any other model, a user's own file included, gets none."""
    if name.lower() not in PUBLISHED:
        return {}
    if request.schema:
        # Sampling alone flips many of a small model's signs.
        return {"temperature": 0} if request.tier == "reflection" else {}
    # They ramble until they are cut off. So: one paragraph, which ends with the sentence that
    # is under way once about a quarter of the allowed length is used.
    characters = min(request.max_tokens, _MOST_CHARACTERS)
    return {"grammar": rf'root ::= [^\n]{{1,{characters}}} ([^\n.!?]* [.!?] "\""?)?'}
