# The pipeline, the same for every study. What it does is set in params.yaml.
#
# `resolve` gives each stage a spec: the settings it reads and a fingerprint of the code behind it.
# So a stage reruns when its own settings, code or inputs change, and only then.
#
# A killed DVC can leave half of dvc.lock ("validation failed", "is invalid") or of .dvc/tmp/rwlock
# ("corrupted"). Delete that file and run again: the stages that had finished come from the cache.
stages:
  resolve:
    cmd: evenhand stage resolve
    always_changed: true
    params:
      - params.yaml:
    deps:
      - ${data.path}
    outs:
      - .evenhand/specs:
          cache: false

  prepare:
    cmd: evenhand stage prepare
    deps:
      - .evenhand/specs/prepare.json
      - ${data.path}
    outs:
      - .evenhand/people.pkl

  discover:
    cmd: evenhand stage discover
    deps:
      - .evenhand/specs/discover.json
      - .evenhand/people.pkl
    outs:
      - .evenhand/graphs.pkl

  decide:
    foreach: ${decisions}
    do:
      cmd: evenhand stage decide -- ${key}
      deps:
        - .evenhand/specs/decide-${key}.json
        - .evenhand/people.pkl
      outs:
        - .evenhand/decisions/${key}.pkl
        - .evenhand/policies/${key}.pkl

  compose:
    cmd: evenhand stage compose
    deps:
      - .evenhand/specs/compose.json
      - .evenhand/people.pkl
      - .evenhand/decisions
      - .evenhand/policies
    outs:
      - .evenhand/systems.pkl

  measure:
    cmd: evenhand stage measure
    deps:
      - .evenhand/specs/measure.json
      - .evenhand/people.pkl
      - .evenhand/graphs.pkl
      - .evenhand/decisions
      - .evenhand/systems.pkl
    outs:
      - .evenhand/measured.pkl

  report:
    cmd: evenhand stage report
    deps:
      - .evenhand/specs/report.json
      - .evenhand/measured.pkl
    outs:
      - results/report.html
      - results/measures.csv
      - results/summary.txt
      - results/gates.json
      - results/provenance.json
      - results/graphs
      - results/plots
    metrics:
      - results/metrics.json

  gate:
    cmd: evenhand stage gate
    deps:
      - .evenhand/specs/report.json
      - results/gates.json
      - results/summary.txt

plots:
  - Accuracy against fairness:
      template: scatter
      x: {results/plots/tradeoff.json: disparate_impact}
      y: {results/plots/tradeoff.json: accuracy}
  - Gap between groups:
      template: bar_horizontal
      x: {results/plots/gaps.json: parity_difference}
      y: {results/plots/gaps.json: comparison}
  - Path effects:
      template: bar_horizontal
      x: {results/plots/effects.json: estimate}
      y: {results/plots/effects.json: effect}
