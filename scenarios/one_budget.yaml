# Prebunking, debunking or doctors, each with the same money. The prices are examples.
#   vaxdes compare scenarios/one_budget.yaml
name: One budget, three answers
question: With the same money, is it better to warn people, to rebut the rumor or to send doctors?
topic: the new booster vaccine
days: 21
population: {size: 400}
outcome: {metric: support_rate, worthwhile: 0.005}
real_population: 250000
subgroups: [opinion, age]

events:
  - name: fertility
    kind: rumor
    day: 5
    reach: 0.15
    text: A post claims that the booster harms fertility.

arms:
  prebunk:
    events:
      - name: warning
        kind: prebunk
        rumor: fertility
        day: 1
        reach: 1
        cost: {fixed: 150, per_contact: 3, budget: 450}
        text: Scientists warn of posts that frighten people about fertility with made-up cases.
  debunk:
    events:
      - name: rebuttal
        kind: debunk
        rumor: fertility
        when: {heard: fertility, above: 0.2, delay: 1}
        reach: 1
        cost: {fixed: 150, per_contact: 3, budget: 450}
        text: Large studies find that vaccinated couples conceive as often as others do.
  doctors:
    events:
      - name: visits
        kind: outreach
        day: 7
        reach: 1
        capacity: 5
        audience: {where: {opinion: {min: -0.2, max: 0.2}}}
        cost: {per_contact: 15, budget: 450}
        text: A family doctor offers to answer questions about the booster.
