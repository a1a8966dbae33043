# The ACSIncome study of Lin, Clark and Ravindranath: the Adult question, asked of the 2018 American
# Community Survey. US Census Bureau data, compiled by Ding, Hardt, Miller and Schmidt (2021).
seed: 7

about:
  purpose: >-
    Who earns over $50,000 a year (PINCP), in a US survey of 2018. The study tries a model that
    predicts this (baseline), and four methods of making it fairer. AGEP is age, SCHL schooling, MAR
    marital status, COW the kind of employer, and WKHP weekly hours.

data:
  path: data/acs_income.parquet
  outcome: {column: PINCP, favorable: 1}  # 1 is an income above $50,000
  protected:
    SEX: {labels: {1: Male, 2: Female}, reference: Male}
  # Age, schooling, marital status, class of worker, hours. The models see sex, as in the paper.
  features: [SEX, AGEP, SCHL, MAR, COW, WKHP]
  categorical: [SCHL, MAR, COW]
  labels:
    MAR: {1: Married, 2: Widowed, 3: Divorced, 4: Separated, 5: Never married}
    COW:
      1: Private company
      2: Non-profit
      3: Local government
      4: State government
      5: Federal government
      6: Self-employed, not incorporated
      7: Self-employed, incorporated
      8: Unpaid, in a family business
  holdout: 0.3

causal:
  # Earliest first: no column is caused by one in a later tier. The outcome comes last by itself.
  tiers: [[AGEP, SEX], [SCHL, MAR], [COW, WKHP]]
  # Accepted reasons for a gap. Every other mediator is a proxy.
  explaining: [SCHL, COW, WKHP]
  discovery: {use: pc, alpha: 0.01}
  estimator: {use: robust}

decisions:
  baseline: {model: {use: logistic}}
  reweighing: {model: {use: logistic}, mitigation: {use: reweighing}}
  reject-option: {model: {use: logistic}, mitigation: {use: reject-option}}
  optimized-preprocessing: {model: {use: logistic}, mitigation: {use: optimized-preprocessing}}
  adversarial: {model: {use: logistic}, mitigation: {use: adversarial}}

gates:
  four_fifths: {subject: reject-option, measure: impact_ratio, min: 0.8}
