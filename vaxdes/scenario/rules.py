"""Settings of the `rules` persuasion model."""

from typing import Self

from pydantic import Field, model_validator

from vaxdes.core.settings import Settings, Share


class Rules(Settings):
    """Chances that a message moves its hearer. Most messages do not."""

    acceptance: float = Field(1.3, ge=0, le=2)
    """A position within this distance of the hearer's opinion can draw them toward it."""
    rejection: float = Field(1.6, ge=0, le=2)
    """A position beyond this distance can push them away."""
    talk_sway: Share = 0.4
    """The chance that a conversation draws an undecided person."""
    story_sway: Share = 0.45
    """The chance that a story heard first-hand draws an undecided person."""
    backfire: Share = 0.15
    """The chance that a rejected position pushes an undecided person away."""
    strong: Share = 0.25
    """The share of impacts that are 2 and not 1."""
    firmness: Share = 0.7
    """How much rarer impacts are at an opinion of -1 or +1."""
    early_end: Share = 0.15
    """The chance that a reply ends the conversation."""

    @model_validator(mode="after")
    def _latitudes_in_order(self) -> Self:
        if self.acceptance > self.rejection:
            raise ValueError("acceptance cannot be larger than rejection")
        return self
