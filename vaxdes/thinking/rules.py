"""`rules`: persuasion by latitudes of acceptance and rejection, with no language model."""

from vaxdes.core.luck import Draws
from vaxdes.scenario.rules import Rules
from vaxdes.scenario.vocabulary import OPPOSE_BELOW, SUPPORT_ABOVE
from vaxdes.society.story import Story
from vaxdes.thinking.question import Line, Participant, Scene

_FULL_GAP = 0.5  # talk from someone closer in position than this says less that is new


class Persuasion:
    """Trust plays no part here: it enters once, in the opinion update."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def impact(
        self, hearer: Participant, story: Story, position: float, first_hand: bool, draws: Draws
    ) -> tuple[float, str]:
        """The impact on a hearer of a position voiced about a story, and the reason."""
        rules, gap = self.rules, position - hearer.opinion
        direction = 1 if gap > 0 else -1
        if first_hand and gap * position <= 0:
            return 0, "[templated] It said nothing that I did not already think."
        if abs(gap) > rules.rejection:
            chance, direction = rules.backfire, -direction
            reason = "[templated] It was so far from my view that I dug in."
        elif abs(gap) <= rules.acceptance:
            news = abs(position) if first_hand else min(1.0, abs(gap) / _FULL_GAP)
            chance = news * (rules.story_sway if first_hand else rules.talk_sway)
            reason = "[templated] It was close enough to my view to sway me."
        else:
            return 0, "[templated] It was too far from my view to take in."
        chance *= 1 - rules.firmness * hearer.opinion**2
        if direction == story.side:
            chance *= 1 - hearer.guard
        if draws.uniform(0) >= chance:
            return 0, "[templated] It did not move me."
        return direction * (2 if draws.uniform(1) < rules.strong else 1), reason

    def reflection(
        self, scene: Scene, seat: int, position: float, draws: Draws
    ) -> tuple[float, str]:
        """The impact of a conversation. A messenger tells a story first-hand."""
        first_hand = scene.present[0].persona is None
        return self.impact(scene.present[seat], scene.story, position, first_hand, draws)

    def line(self, scene: Scene, seat: int, turn: int, draws: Draws) -> Line:
        """A templated message, which only marks where the speaker stands."""
        me = scene.present[seat]
        if me.role:
            text = "[templated] I am here to answer your questions about the vaccine."
        elif turn == 0 and (me.belief or 0) < 0.5:
            text = "[templated] Have you heard this story? I doubt it."
        elif turn == 0:
            text = "[templated] Have you heard this story? I believe it."
        elif me.position > SUPPORT_ABOVE:
            text = "[templated] I think the vaccine is worth having."
        elif me.position < OPPOSE_BELOW:
            text = "[templated] I am wary of the vaccine."
        else:
            text = "[templated] I am not sure. What is the evidence?"
        return Line(seat, text, draws.uniform(0) < self.rules.early_end)
