# The Adult study of Lin, Clark and Ravindranath: is there a gap between women and men in who earns
# over $50,000, which paths carry it, and what do four mitigations do to it?
seed: 7

about:
  purpose: >-
    Who earns over $50,000, in US census records of 1994; a model that predicts it, with four
    methods of making it fairer; and two made-up lenders.

data:
  path: data/adult.csv.gz
  outcome: {column: income, favorable: ">50K"}
  protected:
    sex: {reference: Male}
  # The models see sex, as they do in the paper.
  features: [sex, age, education, marital-status, workclass, hours-per-week]
  fill: {workclass: Unknown}  # mostly people with no job: keep them, as a level
  holdout: 0.3

causal:
  # Earliest first: no column is caused by one in a later tier. The outcome comes last by itself.
  tiers: [[age, sex], [education, marital-status], [workclass, hours-per-week]]
  # Accepted reasons for a gap. Every other mediator is a proxy.
  explaining: [education, workclass, hours-per-week]
  discovery: {use: pc, alpha: 0.01}
  estimator: {use: robust}

decisions:
  baseline: {model: {use: logistic}}
  reweighing: {model: {use: logistic}, mitigation: {use: reweighing}}
  reject-option: {model: {use: logistic}, mitigation: {use: reject-option}}
  optimized-preprocessing: {model: {use: logistic}, mitigation: {use: optimized-preprocessing}}
  adversarial: {model: {use: logistic}, mitigation: {use: adversarial}}
  # Two lenders. Each makes an offer with a chance that is individually fair under `merit`.
  bank:
    model: {use: logistic}
    features: [education, hours-per-week]
    randomized: true
    similarity: merit
    mitigation: {use: lipschitz}
  credit-union:
    model: {use: logistic}
    features: [education, hours-per-week, workclass]
    randomized: true
    similarity: merit
    mitigation: {use: lipschitz}

similarities:
  # An hour a week may move the chance by one point, and a different education by twenty.
  merit: {use: weighted, weights: {hours-per-week: 0.01, education: 0.2}}

# After Dwork and Ilvento: the chance of some offer is unfair, until the lenders share a lottery.
systems:
  any-lender: {any_of: [bank, credit-union]}
  shared-lottery: {any_of: [bank, credit-union], coins: shared}

gates:
  four_fifths: {subject: reject-option, measure: impact_ratio, min: 0.8}
  alike_treated_alike: {subject: shared-lottery, measure: max_excess, max: 0}
