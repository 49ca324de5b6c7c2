"""Repositories, issues and their Plans."""

from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from bot import clock
from bot.store import fingerprints, restriction
from bot.store.columns import AnyText
from bot.store.dashboard import listings
from bot.store.tables import GITHUB, DeliveryRow, IssueRow, LoadRow, RepositoryRow
from bot.triage.facts import RunRecord
from bot.triage.plan import Plan

_SAME_CRASH_LIMIT = 5
_HAS_FAILED = IssueRow.verdict.in_(("reproduced", "fixed"))
# Built once, since a sweep runs these for every issue.
_DELETE_LOADS = (
    delete(LoadRow).filter_by(issue_id=bindparam("id")).execution_options(synchronize_session="fetch")
)
_EXISTING = select(IssueRow.number).where(
    IssueRow.repository_id == bindparam("repository"),
    IssueRow.number.in_(bindparam("numbers", expanding=True)),
)


def repository_by_id(session: Session, github_id: int, source: str = GITHUB) -> RepositoryRow | None:
    return session.scalar(select(RepositoryRow).filter_by(source=source, github_id=github_id))


def repository_by_name(session: Session, full_name: str) -> RepositoryRow | None:
    """A name can pass from one repository to another: the one that we can still reach, or met last, has it."""
    named = select(RepositoryRow).where(
        func.lower(RepositoryRow.full_name, type_=AnyText) == full_name.lower()
    )
    return session.scalar(named.order_by(RepositoryRow.active.desc(), RepositoryRow.id.desc()).limit(1))


def by_number(session: Session, repository_id: int, number: int) -> IssueRow | None:
    return session.scalar(select(IssueRow).filter_by(repository_id=repository_id, number=number))


def by_name(session: Session, full_name: str, number: int) -> IssueRow | None:
    repository = repository_by_name(session, full_name)
    return by_number(session, repository.id, number) if repository and 0 <= number < 2**63 else None


def by_numbers(session: Session, repository_id: int, numbers: list[int]) -> list[IssueRow]:
    """In the order of `numbers`."""
    if not numbers:
        return []
    named = select(IssueRow).filter_by(repository_id=repository_id).where(IssueRow.number.in_(numbers))
    return sorted(session.scalars(named), key=lambda issue: numbers.index(issue.number))


def is_the_services(issue: IssueRow) -> bool:
    """Whether a service looks after it. A sweep then only reports what that found."""
    return issue.adopted and issue.repository.caught_up_at is not None


def addresses(session: Session, repository_id: int) -> Iterable[tuple[int, str]]:
    """The number and address of each issue, read a few at a time."""
    columns = select(IssueRow.number, IssueRow.url)
    return session.execute(columns.filter_by(repository_id=repository_id).execution_options(yield_per=100))


def unrestricted_texts(session: Session, repository_id: int) -> Iterable[tuple[int, str, str]]:
    """The id, title and body of each, read a few at a time."""
    columns = select(IssueRow.id, IssueRow.title, IssueRow.body).filter_by(repository_id=repository_id)
    return session.execute(columns.where(IssueRow.restricted_at.is_(None)).execution_options(yield_per=100))


def original_of(session: Session, repository_id: int, number: int) -> int | None:
    """The issue that this one is marked or closed as a duplicate of."""
    original = IssueRow.plan["duplicate_of"].as_integer()
    return session.scalar(
        select(original).where(IssueRow.repository_id == repository_id, IssueRow.number == number)
    )


def by_ids(session: Session, issue_ids: Sequence[int]) -> dict[int, IssueRow]:
    return {issue.id: issue for issue in session.scalars(select(IssueRow).where(IssueRow.id.in_(issue_ids)))}


def existing_numbers(session: Session, repository_id: int, numbers: list[int]) -> list[int]:
    """Those of `numbers` that are still stored, in their order."""
    found = (
        set(session.scalars(_EXISTING, {"repository": repository_id, "numbers": numbers})) if numbers else ()
    )
    return [number for number in numbers if number in found]


def locked(session: Session, issue_id: int) -> IssueRow | None:
    """The issue, which no other transaction can change until this one ends."""
    return session.get(IssueRow, issue_id, with_for_update={"of": IssueRow})


def watched(session: Session) -> Sequence[int]:
    """The ids of the reproduced and the fixed issues that Reprobot looks after, closed ones too."""
    return session.scalars(select(IssueRow.id).filter_by(adopted=True).where(_HAS_FAILED)).all()


def with_a_failure(session: Session) -> Sequence[IssueRow]:
    return session.scalars(select(IssueRow).where(_HAS_FAILED).order_by(IssueRow.id)).all()


def open_pulls_naming(session: Session, issue: IssueRow) -> Sequence[IssueRow]:
    """Those whose text holds the issue's number, for whatever reason."""
    pulls = select(IssueRow).filter_by(repository_id=issue.repository_id, is_pull_request=True, open=True)
    digits = str(issue.number)
    return session.scalars(
        pulls.where(IssueRow.body.contains(digits) | IssueRow.title.contains(digits))
    ).all()


def with_any_signature(session: Session, runtime: str) -> Sequence[IssueRow]:
    crashed = select(IssueRow).filter_by(runtime=runtime).where(IssueRow.signature.is_not(None))
    return session.scalars(crashed.order_by(IssueRow.id)).all()


def choose_for_config_fault(session: Session, issue: IssueRow) -> bool:
    """Makes this the issue on which a broken config is reported, unless another already is."""
    unsaid = update(RepositoryRow).filter_by(id=issue.repository_id, config_fault_issue_id=None)
    return bool(session.scalar(unsaid.values(config_fault_issue_id=issue.id).returning(RepositoryRow.id)))


def forget(session: Session, issue: IssueRow) -> None:
    """For an issue that is no longer there. Its text goes too, as whoever deleted it meant."""
    session.execute(update(DeliveryRow).filter_by(issue_id=issue.id).values(state="done"))
    fingerprints.count_out(session, issue)
    listings.remove(session, issue)
    session.delete(issue)
    session.flush()


def save_plan(
    session: Session, issue: IssueRow, plan: Plan, standing: RunRecord | None, *, pending: bool
) -> None:
    verdict = standing.verdict if standing else None
    failure = verdict.newest_failure if verdict else None
    restriction.follow(session, issue, plan)
    issue.plan, issue.plan_pending = plan.to_json(), pending
    issue.triaged_at = issue.triaged_at or clock.now()
    issue.verdict = verdict.verdict if verdict else None
    issue.verdict_key = standing.request.key if standing else None
    issue.signature = failure.signature if failure else None
    listings.save(session, issue, plan, verdict)

    planned = {action.value.lower() for action in plan.actions if action.kind == "assign" and pending}
    actual = {login.lower() for login in issue.assignees}
    session.execute(_DELETE_LOADS, {"id": issue.id})
    session.add_all(
        LoadRow(
            issue_id=issue.id, repository_id=issue.repository_id, login=login, planned=login not in actual
        )
        for login in (planned | actual if issue.open else ())
    )


def load_of(session: Session, issue: IssueRow, login: str, *, planned_only: bool) -> int:
    """How many other open issues someone has in this issue's repository."""
    count = (
        select(func.count())
        .select_from(LoadRow)
        .filter_by(repository_id=issue.repository_id, login=login.lower())
        .where(LoadRow.issue_id != issue.id)
    )
    return session.scalar(count.where(LoadRow.planned) if planned_only else count) or 0


def earlier_with_signature(
    session: Session, issue: IssueRow, signature: str, *, with_security: bool = False
) -> tuple[int, ...]:
    """Security reports are left out by default, since these numbers are said in public."""
    same = select(IssueRow.number).filter_by(repository_id=issue.repository_id, signature=signature)
    # Not sorted in SQL: SQLite would then walk all the repository's issues by number.
    numbers = sorted(session.scalars(same if with_security else same.filter_by(security=False)))
    return tuple(number for number in numbers if number < issue.number)[:_SAME_CRASH_LIMIT]


def later_with_signature(session: Session, issue: IssueRow, signature: str) -> list[IssueRow]:
    same = select(IssueRow).filter_by(repository_id=issue.repository_id, signature=signature, open=True)
    return list(session.scalars(same.where(IssueRow.number > issue.number).limit(_SAME_CRASH_LIMIT)))


def numbers(session: Session, repository_id: int) -> set[int]:
    return set(session.scalars(select(IssueRow.number).filter_by(repository_id=repository_id)))
