# Two fair advertisers share one slot unfairly, until a fair rule runs the auction.
#
# A family insurer outbids an employer. Each treats alike the people who are alike for its purpose.
# But the insurer takes the slot from married people, so two equally qualified people no longer have
# the same chance of seeing the job. Income stands in for the response to either ad.
seed: 7

about:
  purpose: >-
    Do equally qualified people see a job advert equally often? It competes with an insurance advert
    for one slot, today under the rule “auction”. Both are made up. The people are from US census
    records (Married-civ-spouse means married), and high income stands in for interest in an advert.

data:
  path: data/adult.csv.gz
  outcome: {column: income, favorable: ">50K"}
  protected:
    sex: {reference: Male}

similarities:
  # How far a year of age, an hour a week or a mismatch may move the chance.
  household: {use: weighted, weights: {age: 0.01, marital-status: 0.4}}
  merit: {use: weighted, weights: {hours-per-week: 0.01, education: 0.3}}

decisions:
  insurance:
    model: {use: logistic}
    features: [age, marital-status]
    randomized: true
    similarity: household
    mitigation: {use: lipschitz}
  job:
    model: {use: logistic}
    features: [education, hours-per-week]
    randomized: true
    similarity: merit
    mitigation: {use: lipschitz}

systems:
  # Today: the higher bid wins whenever both want the slot. See the subject auction/job.
  auction: {compete: [insurance, job], rule: priority}
  # The paper's remedy is fair, but leaves many slots empty.
  lottery: {compete: [insurance, job], rule: randomize-then-classify}
  # Capping each chance is fair too, and fills more.
  capped: {compete: [insurance, job], rule: cap, caps: optimal}

gates:
  fair_job_ad: {subject: capped/job, measure: max_excess, max: 0}
  fair_insurance_ad: {subject: capped/insurance, measure: max_excess, max: 0}
