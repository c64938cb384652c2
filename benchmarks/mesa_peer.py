"""The usual way to build this: a Mesa model whose agents call the openai SDK, one at a time.

It is handed the conversations and prompts of a vaxdes run, so it does none of the work of choosing
or wording them, and it keeps no cache or log.
"""

import json
from collections import defaultdict

import mesa
from openai import OpenAI

from benchmarks.workload import Body, Timer, Trial, timed


class Person(mesa.Agent):
    def __init__(self, model: "Town") -> None:
        super().__init__(model)
        self.opinion = 0.0
        self.calls: dict[int, list[Body]] = defaultdict(list)  # by day

    def step(self) -> None:
        for body in self.calls.pop(self.model.day, ()):
            text = self.model.client.chat.completions.create(**body).choices[0].message.content
            if "response_format" in body:
                change = 0.1 * json.loads(text)["impact_intensity"] / 2 * 0.5
                self.opinion = max(-1.0, min(1.0, self.opinion + change))


class Town(mesa.Model):
    def __init__(self, base_url: str) -> None:
        super().__init__(seed=1)
        self.client = OpenAI(base_url=base_url, api_key="unused", max_retries=0)
        self.day = 0

    def step(self) -> None:
        self.agents.shuffle_do("step")
        self.day += 1


def serial_run(base_url: str, trial: Trial, calls: int) -> Timer:
    """Time the first so many calls of a trial."""
    town, bodies = Town(base_url), trial.bodies()
    town.client.chat.completions.create(**bodies[0])  # its first call imports much of the SDK
    people: dict[int, Person] = defaultdict(lambda: Person(town))
    rows = trial.tables["calls"].head(calls).select("time", "person").rows()
    for (time, person), body in zip(rows, bodies, strict=False):
        people[person].calls[int(time)].append(body)
    with town.client, timed() as timer:
        while town.day <= rows[-1][0]:
            town.step()
    return timer
