"""`--history`: a model for one command, learned from an export."""

from pathlib import Path

from bot.cli._output import progress
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.github.records import issue_of
from bot.jobs.sweep.export import Export, read_export
from bot.learning.examples import LEAST_ISSUES
from bot.learning.model import Model
from bot.triage.facts import Repository
from bot.triage.history import PastIssue, learn

TOO_LITTLE = f"Fewer than {LEAST_ISSUES} issues have labels, so nothing is learned and the rules stand."


def past_issues_in(export: Export) -> list[PastIssue]:
    """An export does not say who added a label, so all count as people's."""
    return [PastIssue(issue_of(record.issue)) for record in export.records.values()]


def learn_from_export(path: Path, repository: Repository, config: Config, profile: Profile) -> Model | None:
    model = learn(past_issues_in(read_export(path, progress)), repository, config, profile)
    if model is None:
        progress(f"{path}: {TOO_LITTLE}")
    return model
