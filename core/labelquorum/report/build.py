"""The report's data from an analysis."""

from collections.abc import Sequence

import msgspec
import numpy as np

from labelquorum.answers.protocol import UNKNOWN_LABEL
from labelquorum.pipeline.analysis import Analysis
from labelquorum.pipeline.final import is_single_vote
from labelquorum.report.checks import gold_checks, model_scores, reviews
from labelquorum.report.coaching import coached
from labelquorum.report.headline import answered
from labelquorum.report.model import Annotator, ControlReport, Counts, Report, graded
from labelquorum.report.omissions import notices, omissions
from labelquorum.report.people import annotators
from labelquorum.report.tasks import has_gold
from labelquorum.report.trend import last_votes, trend
from labelquorum.report.verdict import findings
from labelquorum.report.wording import encodable
from labelquorum.stats.describe import describe
from labelquorum.stats.evidence import Classes
from labelquorum.stats.intervals import ROUNDING


def build_report(analysis: Analysis) -> Report:
    settings = analysis.pipeline.settings
    controls = _controls(analysis)
    people = coached(annotators(analysis), controls)
    counts = _counts(analysis, people)
    left_out = omissions(analysis)
    return Report(
        title=encodable(analysis.source.title),
        project=analysis.source.project,
        verdict=findings(graded(controls), counts, people, settings),
        notices=tuple(encodable(notice) for notice in notices(analysis, counts, people, left_out)),
        counts=counts,
        controls=controls,
        annotators=people,
        reviews=reviews(analysis),
        not_independent=sum(person.not_independent for person in people),
        left_out=tuple(omission for omission in left_out if omission.reason != UNKNOWN_LABEL),
        unknown_labels=next((omission for omission in left_out if omission.reason == UNKNOWN_LABEL), None),
        not_merged={control.name: control.tag for control in analysis.pipeline.form.not_merged},
        settings=settings,
    )


def _controls(analysis: Analysis) -> dict[str, ControlReport]:
    settings, controls = analysis.pipeline.settings, {}
    gold = gold_checks(analysis)
    hours = last_votes(analysis.summaries)
    for name, items, evidence in answered(analysis.pipeline, analysis.summaries, analysis.fit):
        kind = analysis.pipeline.form.questions[name].kind
        reading = kind.reading(analysis.fit[name])
        figures = describe(
            evidence,
            target_accuracy=settings.target_accuracy,
            blind_share=settings.blind_share,
            half_blind_share=settings.half_blind_share,
        )
        verdicts = {task: found for task, merged in analysis.merged.items() if (found := merged.questions.get(name))}
        agreements = {task: verdict.agreement for task, verdict in verdicts.items() if verdict.agreement is not None}
        tenths = (10 * np.fromiter(agreements.values(), np.float64) + ROUNDING).astype(np.int64)
        controls[name] = ControlReport(
            **msgspec.structs.asdict(figures),
            kind=kind.name,
            method=kind.methods[reading.name] if reading else kind.method,
            read_as=reading.name if reading else None,
            absent=_absent(evidence.classes),
            tasks=len(verdicts),
            mean_score=sum(verdict.score for verdict in verdicts.values()) / len(verdicts) if verdicts else None,
            ties=sum(verdict.tie for verdict in verdicts.values()),
            differ_from_majority=sum(verdict.differs_from_majority for verdict in verdicts.values()),
            distribution=tuple(np.bincount(tenths, minlength=11).tolist()),
            trend=trend(agreements, hours),
            gold=gold.get(name) if verdicts else None,
            models=model_scores(analysis, name, items) if verdicts else {},
        )
    return controls


def _absent(classes: Classes | None) -> str | None:
    if classes is None or classes.absent is None or classes.group is not None:
        return None
    return classes.names[classes.absent]


def _counts(analysis: Analysis, people: Sequence[Annotator]) -> Counts:
    merged = analysis.merged
    single = sum(map(is_single_vote, merged.values()))
    return Counts(
        tasks=len(analysis.summaries),
        annotators=sum(person.votes > 0 for person in people),
        votes=sum(person.votes for person in people),
        no_vote=len(analysis.summaries) - len(merged),
        single_vote=single,
        compared=len(merged) - single,
        need_review=sum(map(analysis.needs_review, analysis.summaries)),
        ties=sum(task.verdict.tie for task in merged.values()),
        differ_from_majority=sum(task.verdict.differs_from_majority for task in merged.values()),
        with_gold=sum(map(has_gold, analysis.summaries)),
    )
