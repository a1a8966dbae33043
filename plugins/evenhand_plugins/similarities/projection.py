"""Project the directions that predict a protected column out of the standardised features.

Once every group has the same mean, no linear model tells the groups apart. So the directions to
remove are the differences between the groups' means, and of those only the ones that stand out
from sampling noise: with many groups, noise alone would span every direction.
"""

import numpy as np
import pandas as pd

from evenhand import UNKNOWN, Encoder, Floats, Groups, Metric, People, StudyError, level_points
from evenhand.kit import Ints, distinct_rows, is_nominal, listing

MOST_LEVELS = 24
"""The commonest levels of a column get a direction each. The others only match or mismatch."""
NEGLIGIBLE = 1e-9


def blind_metric(people: People, spread: float) -> Metric:
    columns = sorted(people.features)
    if not columns:
        raise StudyError("it has no columns to compare people on. List data.features")
    common = {
        name: sorted(_commonest(people.frame[name]))
        for name in columns
        if is_nominal(people.frame[name])
    }
    encoder = Encoder.fit(_common_only(people.frame[columns], common))

    def encoded(frame: pd.DataFrame) -> Floats:
        return encoder.dense(_common_only(frame, common))

    first, kind = distinct_rows((people.frame[name] for name in columns), len(people))
    x, share = encoded(people.frame[columns].iloc[first]), people.weight / people.weight.sum()
    mass = np.bincount(kind, share)
    x -= (mean := mass @ x)
    covariance = x.T @ (x * mass[:, None])
    attributes = (groups for groups in people.groups.values() if len(groups.columns) == 1)
    directions = np.hstack(
        [_mean_gaps(x, covariance, kind, share, groups) for groups in attributes]
    )
    blind = np.eye(len(mean)) - directions @ np.linalg.pinv(directions)
    variances, axes = np.linalg.eigh(blind @ covariance @ blind)
    if variances.max() < NEGLIGIBLE:
        raise StudyError(f"every direction of {listing(columns)} predicts a protected column")
    unit = spread / np.sqrt(2 * variances.sum())
    # Directions in which the training people do not vary tell new people nothing either.
    axes = axes[:, variances > NEGLIGIBLE] * unit

    def points(people: People) -> Floats:
        frame = people.frame[columns]
        first, kind = distinct_rows((frame[name] for name in columns), len(frame))
        frame = frame.iloc[first]
        rare = [
            level_points(frame[name]) * ~frame[name].isin(levels).to_numpy() * unit
            for name, levels in common.items()
        ]
        return np.column_stack([(encoded(frame) - mean) @ axes, *rare])[kind]

    caps = (*[np.inf] * axes.shape[1], *[float(unit)] * len(common))
    return Metric(points, 2, tuple(people.features), caps)


def _commonest(column: "pd.Series[str]") -> list[str]:
    counts = column.value_counts()
    ranked = sorted((-count, str(level)) for level, count in counts.items() if count)
    return [level for _, level in ranked[:MOST_LEVELS]]


def _common_only(frame: pd.DataFrame, common: dict[str, list[str]]) -> pd.DataFrame:
    return frame.assign(**{name: frame[name].cat.set_categories(k) for name, k in common.items()})


def _mean_gaps(x: Floats, covariance: Floats, kind: Ints, share: Floats, groups: Groups) -> Floats:
    """The differences of means whose canonical correlation with the groups is beyond chance.

    By chance alone, √n times the largest is about √features + √(groups − 1).
    """
    variances, axes = np.linalg.eigh(covariance)
    axes, deviations = axes[:, variances > NEGLIGIBLE], np.sqrt(variances[variances > NEGLIGIBLE])
    known = np.where(groups.codes == UNKNOWN, 0, share)
    centre = np.bincount(kind, known) @ x / known.sum()
    own = (np.bincount(kind, share * (groups.codes == code)) for code in range(len(groups.labels)))
    gaps = np.array([(m @ x - m.sum() * centre) / np.sqrt(m.sum()) for m in own if m.any()])
    left, correlations, _ = np.linalg.svd((gaps @ axes / deviations).T, full_matrices=False)
    chance = (np.sqrt(len(deviations)) + np.sqrt(len(gaps) - 1) + 1.5) * np.sqrt(share @ share)
    return np.asarray(axes * deviations @ left[:, correlations > chance])
