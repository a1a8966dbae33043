"""The nuisance models that estimators of effects share: propensities and cross-fitted regressions.

The learner is an additive model, then boosted trees on its residuals. A study needs hundreds of
small fits, so they run as compiled loops over merged, binned rows.
"""
