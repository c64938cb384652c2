format_version: 1
name: A stored comparison
topic: the new booster vaccine
days: 6
seed: 3
population: {size: 30}
network: {kind: small_world, mean_degree: 4}
real_population: 100000
outcome: {metric: support_rate, worthwhile: 0.01}
subgroups: [opinion]
uptake: {already: 0.2}
polls: {}
events:
  - {name: fertility, kind: rumor, day: 1, reach: 0.2, text: The booster harms fertility.}
arms:
  doctors:
    events:
      - name: visits
        kind: outreach
        when: {heard: fertility, above: 0.1, delay: 1}
        reach: 0.4
        cost: {fixed: 50, per_contact: 10}
        text: A family doctor offers to answer questions about the booster.
vary:
  slow: {set: {conversation.learning_rate: 0.05}}
