name: A stored study on a language model
topic: the new booster vaccine
days: 3
seed: 1
population:
  file: people.csv
  columns: {opinion: intent}
  codes:
    opinion: {1: 0.6, 2: 0.2, 3: -0.2, 4: -0.6}
  prompt: {region: Lives in the}
network: {file: ties.csv}
conversation: {rounds: 8, chances_per_day: 1, group_share: 0.3}
social: {feed: reddit_hot}
attention: {}
events:
  - {name: fertility, kind: rumor, day: 0, reach: 0.5, text: The booster harms fertility.}
  - name: post
    kind: rumor
    channel: social
    day: 1
    reach: 0.3
    text: "They are hiding what the booster does. #safety"
arms:
  helpline:
    events:
      - name: helpline
        kind: helpline
        day: 0
        knowledge: knowledge
        callers: {contacts_per_day: 0.4, emergency_share: 0.4, min_belief: 0.05}
        cost: {fixed: 500, per_contact: 0.5}
model: {name: openai/standin, base_url: "http://127.0.0.1:18765/v1"}
