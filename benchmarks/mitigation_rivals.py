"""The rivals of the mitigations, called on plain arrays.

OxonFair and TensorFlow are no part of Evenhand's environment. Each runs in the Python that a
variable names, with this file as its script: so nothing here imports Evenhand.
"""

import contextlib
import io
import logging
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

PYTHONS = {"oxonfair": "OXONFAIR_PYTHON", "aif360_adversarial": "TENSORFLOW_PYTHON"}
GROUPS = {"unprivileged_groups": [{"group": 0}], "privileged_groups": [{"group": 1}]}


def elsewhere(rival, **arrays):
    """Run a rival in its own Python: its answer and seconds, or None if none is named."""
    if not (python := os.environ.get(PYTHONS[rival.__name__])):
        return None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "arrays.npz")
        np.savez(file, **arrays)
        done = subprocess.run([python, "-P", __file__, rival.__name__, file], capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        with np.load(file) as answer:
            return answer["answer"], float(answer["seconds"])


def absent(rival):
    return f"{rival.__name__} skipped: set {PYTHONS[rival.__name__]} to a Python that has it"


@contextlib.contextmanager
def silence():
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)


def dataset(outcome, privileged, weight=None, features=None):
    from aif360.datasets import BinaryLabelDataset

    table = pd.DataFrame(features, index=range(len(outcome))).assign(
        group=privileged * 1.0, outcome=outcome, weight=1.0 if weight is None else weight
    )
    return BinaryLabelDataset(
        df=table,
        label_names=["outcome"],
        protected_attribute_names=["group"],
        instance_weights_name="weight",
    )


@silence()
def aif360_reject_option(scores, outcome, privileged, weight=None, **options):
    """The cuts of the unprivileged and the privileged, and then the threshold between them."""
    from aif360.algorithms.postprocessing import RejectOptionClassification

    truth = dataset(outcome, privileged, weight)
    scored = truth.copy()
    scored.scores = scores[:, None]
    fitted = RejectOptionClassification(**GROUPS, **options).fit(truth, scored)
    return fitted.classification_threshold + fitted.ROC_margin * np.array([-1, 1, 0])


@silence()
def total_variation(moves):
    """Optimized preprocessing's objective: the distance between the shares before and after."""
    states = np.append(moves.origin, moves.target)
    return np.abs(np.bincount(states, np.append(moves.share, -moves.share))).sum() / 2


def aif360_optimized_preprocessing(table, distortion, limits, bound):
    """The least total variation. `table` holds `group`, `outcome` and the features, in bins."""
    from aif360.algorithms.preprocessing.optim_preproc_helpers.opt_tools import OptTools

    features = [name for name in table if name not in ("group", "outcome")]
    tools = OptTools(table, list(table))
    tools.set_features(D=["group"], X=features, Y=["outcome"])
    tools.set_distortion(distortion, clist=list(limits))
    tools.optimize(epsilon=bound, dlist=list(limits.values()), verbose=False)
    return tools.optimum


def aif360_adversarial(features, outcome, privileged, new_features, new_privileged, seed):
    import tensorflow.compat.v1 as tf
    from aif360.algorithms.inprocessing import AdversarialDebiasing

    tf.disable_eager_execution()
    start = time.perf_counter()
    network = AdversarialDebiasing(**GROUPS, scope_name="rival", sess=tf.Session(), seed=int(seed))
    network.fit(dataset(outcome, privileged, features=features))
    new = dataset(np.zeros(len(new_features)), new_privileged, features=new_features)
    return network.predict(new).labels.ravel(), time.perf_counter() - start


def oxonfair(scores, outcome, group, new_scores, new_group, least):
    """Its decisions on the new people, asked for a disparate impact of `least`."""
    from oxonfair import DataDict, FairPredictor, group_metrics

    def people(scores, outcome, group):
        return DataDict(outcome, np.column_stack([1 - scores, scores]), group)

    start, fair = time.perf_counter(), FairPredictor(None, people(scores, outcome, group))
    fair.fit(group_metrics.accuracy, group_metrics.disparate_impact, float(least))
    decisions = fair.predict(people(new_scores, 0 * new_scores, new_group))
    return np.array(decisions, dtype=float), time.perf_counter() - start


if __name__ == "__main__":
    _, name, file = sys.argv
    answer, seconds = globals()[name](**np.load(file))
    np.savez(file, answer=answer, seconds=seconds)
