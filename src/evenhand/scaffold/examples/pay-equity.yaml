# A pay review of 534 US workers in 1985: do women earn less than men who are like them, and what
# would it cost to close the gap? US Census Bureau data, in the sample of Berndt (1991).
about:
  purpose: >-
    The pay of US workers in 1985. Wages, and so costs, are in dollars an hour.

data:
  path: data/cps1985.csv
  outcome: {column: wage, better: higher, log: true}  # dollars an hour; gaps are in percent
  protected:
    gender: {reference: male}
  # Accepted reasons for a difference in pay. Take one out to see how much it explains.
  controls: [education, experience, occupation, sector, union]
  by: [sector]

decisions: {}

gates:
  everyone_counted: {subject: outcome, measure: people_left_out, max: 0}
  # This employer would fail a gate that allows like people a gap of 5%. Uncomment it to see.
  # equal_pay: {subject: outcome, measure: adjusted_gap, min: -0.05, max: 0.05}
