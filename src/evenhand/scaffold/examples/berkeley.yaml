# Berkeley's graduate admissions of 1973: women were admitted less often than men. Is that how they
# were treated, or where they applied? Counts from Bickel, Hammel and O'Connell (1975).
about:
  purpose: >-
    Admissions to six graduate departments at Berkeley in 1973. Each applicant chose a department,
    and the departments admit very different shares of their applicants.

data:
  path: data/berkeley.csv
  outcome: {column: admit, favorable: Admitted}
  protected:
    gender: {reference: Male}
  count: count  # each row stands for this many applicants

causal:
  # Earliest first. The outcome comes last by itself.
  tiers: [[gender], [department]]
  # Accepted reasons for a gap. Empty the list to count the choice of department as a proxy.
  explaining: [department]

decisions: {}

gates:
  # Within departments, women are not admitted less often by more than five points.
  no_direct_penalty: {subject: outcome, measure: total_direct_effect, min: -0.05}
