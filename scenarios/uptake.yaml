# A mandate, a payment or easier access. The prices are examples.
#   vaxdes compare scenarios/uptake.yaml
name: Mandate, payment or access
question: Which gets more people vaccinated, at what price, and what does it do to opinion?
topic: the new booster vaccine
days: 45
population: {size: 400}
conversation: {chances_per_day: 0.3}  # everyone hears these first-hand, so talk adds little
outcome: {metric: uptake, worthwhile: 0.01}
uptake: {already: 0.3}
real_population: 250000

events: []

arms:
  mandate:
    events:
      - name: mandate
        kind: mandate
        day: 3
        enforced_day: 14
        cost: {fixed: 400}
        text: In eleven days, proof of the booster will be needed to go to work.
  payment:
    events:
      - name: payment
        kind: incentive
        day: 3
        amount: 25
        text: Everyone who gets the booster receives 25 dollars.
  access:
    events:
      - name: access
        kind: access
        day: 3
        cost: {fixed: 1200}
        text: The booster can now be had from any family doctor, with no appointment.

expect:
  - {arm: payment, effect: positive}
  - {arm: mandate, metric: mean_opinion, effect: negative}
