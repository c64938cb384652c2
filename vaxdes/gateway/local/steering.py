"""What the small published models need beyond a prompt, to answer usably."""

from typing import Any

from vaxdes.core.luck import key_of
from vaxdes.gateway.calls import Request
from vaxdes.gateway.local.weights import PUBLISHED

_MOST_CHARACTERS = 1000  # llama.cpp refuses long repetitions in a grammar


def steering(name: str, request: Request) -> dict[str, Any]:
    """Extra fields for a request's body. A user's own file gets only a seed, and others nothing."""
    if name.lower().partition("/")[0] != "local":
        return {}
    seed = {"seed": key_of(request.sample) % 2**31}
    if name.lower() not in PUBLISHED:
        return seed
    if request.schema:
        # Sampling alone flips many of a small model's signs.
        return {"temperature": 0} if request.tier == "reflection" else seed
    # They ramble until they are cut off. So: one paragraph, which ends with the sentence that
    # is under way once about a quarter of the allowed length is used.
    characters = min(request.max_tokens, _MOST_CHARACTERS)
    text = rf'[^\n]{{1,{characters}}} ([^\n.!?]* [.!?] "\""?)?'
    if "in quotes" in request.messages[-1]["content"]:
        # Outside the quotes they put the listener's name and line, or narration.
        text = rf'["] [^\n"]{{1,{characters}}} ([^\n.!?"]* [.!?])? (["] " [END]"?)?'
    return seed | {"grammar": f"root ::= {text}"}
