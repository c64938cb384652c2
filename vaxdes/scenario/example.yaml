# A rumor breaks. Do visits by family doctors win support back?
#
#   vaxdes check scenario.yaml                  what will happen, and the prompts
#   vaxdes run scenario.yaml --out run          one run of the baseline
#   vaxdes compare scenario.yaml --out study    each arm against it: open study/report.html

name: Fertility rumor
topic: the new booster vaccine
days: 30
seed: 1

population: {size: 500}                        # or {file: people.csv}
network: {kind: small_world, mean_degree: 8}   # or {file: ties.csv}

events:
  - name: fertility
    kind: rumor
    day: 2
    reach: 0.05     # the share who hear it first-hand
    stance: -0.8    # from -1, against, to +1, for. A language model reads the text instead
    text: A post claims that the booster harms fertility.

arms:               # each is the scenario above, the arm "baseline", with changes
  doctors:
    events:
      - name: visits
        kind: outreach
        day: 10
        reach: 0.1
        text: A family doctor offers to answer questions about the booster.
  debunk:
    events:
      - name: correction
        kind: debunk
        rumor: fertility
        day: 4
        reach: 0.3
        text: Scientists explain that the booster does not affect fertility.

model:
  name: rules       # no language model. Or local, openai/NAME, anthropic/NAME, ollama/NAME
