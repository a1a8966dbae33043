"""What a record, a fitted model and a model that is trained here have in common."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from evenhand.decisions.deployed import Deployed
from evenhand.decisions.fitted import GIVEN_SCORE
from evenhand.decisions.recorded import Recorded
from evenhand.model.people import People
from evenhand.model.subject import Better, ValueScale
from evenhand.plugins.context import Learner, Scorer
from evenhand.plugins.kinds import Policy

IN_SAMPLE = (
    "The mitigation is tuned on rows that the model may have been trained on. If it overfits "
    "them, set `clone: true`, so that the tuning can use clones that have not seen them."
)


class Unmitigated(NamedTuple):
    """A decision before any mitigation, whatever its source. By default, a model trained here."""

    policy: Policy
    scorer: Scorer
    columns: tuple[str, ...]
    learner: Callable[[People], Learner]
    """From the training people, what a mitigation is given."""
    has_score: bool = True
    predicts: bool = True
    sign: int = 1
    score_column: str | None = GIVEN_SCORE
    scale: ValueScale = "chance"
    better: Better | None = "higher"
    notes: tuple[str, ...] = ()


def of_record(recorded: Recorded, people: People) -> Unmitigated:
    decision, given = recorded.decision, recorded.sign * recorded.values(people)
    return Unmitigated(
        recorded,
        recorded.values,
        (recorded.column,),
        recorded.learner,
        has_score=bool(decision.score),
        predicts=not ((given < 0) | (given > 1)).any(),
        sign=recorded.sign,
        score_column=decision.score,
        scale="amount" if decision.amount else "chance",
        better=decision.better if decision.amount else "higher",
        notes=recorded.notes,
    )


def of_deployed(deployed: Deployed, seed: int) -> Unmitigated:
    model, is_amount = deployed.model, deployed.is_amount
    in_sample = deployed.decision.mitigation and not (model.unseen or model.clone)
    return Unmitigated(
        deployed,
        deployed.values,
        tuple(deployed.examples),
        partial(deployed.learner, seed=seed),
        has_score=not is_amount,
        predicts=deployed.gives_probabilities,
        sign=deployed.sign,
        score_column=GIVEN_SCORE if deployed.gives_probabilities else None,
        scale="amount" if is_amount else "chance",
        better=deployed.better if is_amount else "higher",
        notes=(IN_SAMPLE,) if in_sample else (),
    )
