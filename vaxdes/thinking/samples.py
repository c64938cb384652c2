"""An example of each prompt, as it would be sent."""

from typing import Any

from vaxdes.scenario.events import Outreach
from vaxdes.scenario.scenario import Scenario
from vaxdes.society.society import Society
from vaxdes.society.story import Story, stories_of
from vaxdes.thinking.judgment import React, Reflect
from vaxdes.thinking.language_model import Prompter
from vaxdes.thinking.question import Line, Occasion, Participant, Question, Scene, messenger
from vaxdes.thinking.speech import Advise, Script, Speak, Summarize

_OCCASION = Occasion("sample", 0, 0.0)
_LINES = (Line(0, "(the first message)"), Line(1, "(the reply)"))


def sample_prompts(scenario: Scenario, society: Society) -> dict[str, tuple[dict[str, str], ...]]:
    """The messages of each question that this arm asks, for its first story and first people."""
    prompter, stories = Prompter(scenario), stories_of(scenario.events)
    if not stories:
        return {}
    story = next(iter(stories.values()))
    teller = _participant(society, 0, story)._replace(belief=0.5)
    hearer = _participant(society, min(1, society.people.size - 1), story)
    talk = Scene(story, (teller, hearer), lines=_LINES)
    questions: list[Question[Any]] = [React(_OCCASION, Scene(story, (hearer,)))]
    if scenario.model.whole_conversations:
        questions.append(Script(_OCCASION, talk._replace(lines=()), scenario.conversation.rounds))
    else:
        questions += [Speak(_OCCASION, talk, turn=2), Summarize(_OCCASION, talk)]
        for event in [event for event in scenario.events if isinstance(event, Outreach)][:1]:
            visit = Scene(stories[event.name], (messenger(event.messenger, event.stance), hearer))
            questions.append(Advise(_OCCASION, visit))
    questions.append(Reflect(_OCCASION, talk, seat=1))
    return {question.name: prompter.messages(question) for question in questions}


def _participant(society: Society, person: int, story: Story) -> Participant:
    persona = society.people.persona(person)
    opinion = persona.initial_opinion
    return Participant(person, persona, opinion, opinion, persona.trust[story.source])
