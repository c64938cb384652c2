# A country's first nine months of vaccination, to be fitted to monthly surveys of it:
#
#   vaxdes calibrate scenarios/rollout.yaml --data willingness_and_vaccinated.csv --where Entity=France
#
# The columns are those of the Imperial College London and YouGov series at Our World in Data.
# One campaign stands for all the news. Supply, age bands and mandates are left out.
name: Vaccine rollout
topic: a COVID-19 vaccine
start_date: 2021-01-15
days: 273
outcome: {metric: uptake}
population: {size: 400, opinion: {deviation: 0.5}}
conversation: {chances_per_day: 0.1}
events:
  - {name: campaign, kind: media, reach: 0.3, stance: 0.8, repeat: {every: 21, fatigue: 0},
     text: Hospital admissions are falling fastest among people who are vaccinated.}
arms:
  pharmacies:
    events:
      - {name: pharmacies, kind: access, date: 2021-06-01,
         text: The vaccine can now be had at any pharmacy without an appointment.}

calibration:
  fit:
    population.opinion.mean: [-0.3, 0.6]
    events.campaign.reach: [0, 1]
    uptake.from_day: [0, 130]
    uptake.daily_rate: [0.001, 0.015]
    uptake.opinion_effect: [0, 3]
  columns:
    date: Day
    uptake: people_vaccinated_per_hundred
    oppose_rate: unwillingness_covid_vaccinate_this_week_pct_pop
  where: {Entity: Germany}
