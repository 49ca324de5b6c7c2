"""Checks that Reprobot can work on a repository, and says how to mend what it cannot do. It writes nothing."""

from collections.abc import Iterator

from bot.checkup import Check
from bot.errors import ReprobotError
from bot.github.account import Account
from bot.github.doctor import access, reads, webhook
from bot.github.faults import AccessLost, GitHubFault, RateLimited
from bot.github.survey import require_name_and_credentials
from bot.settings import Settings


def check_credentials(settings: Settings) -> Check:
    if not settings.has_credentials:
        told = "None are set, so `serve` is a dry run. `reprobot setup` creates a GitHub App."
        return Check("credentials", "note", told)
    try:
        account = Account(settings)
        login = account.login
        if account.is_app and not account.as_app().get("/app/installations"):
            told = f"Signed in as {login}, but the App is not installed anywhere. Install it on GitHub."
            return Check("credentials", "failed", told)
    except ReprobotError as error:
        names = "REPROBOT_GITHUB_URL, and REPROBOT_APP_ID with REPROBOT_PRIVATE_KEY or REPROBOT_GITHUB_TOKEN"
        return Check("credentials", "failed", f"{error} Check {names}.")
    return Check("credentials", "ok", f"Signed in as {login}.")


def check_repository(settings: Settings, full_name: str) -> Iterator[Check]:
    """Stops at a fault that would make every later check fail too."""
    require_name_and_credentials(settings, full_name)
    yield (credentials := check_credentials(settings))
    if credentials.status != "ok":
        return
    account = Account(settings)
    try:
        reader = account.repository(full_name)
        yield access.repository(reader)
        if account.is_app:
            app = account.as_app().get("/app")
            installation = account.as_app().get(f"{reader.path}/installation")
            yield access.of_app(app, installation)
            yield access.transfers(installation)
            yield access.owners(account, app, reader, settings)
            yield from webhook.of_app(account.as_app(), installation, settings)
        else:
            yield access.of_token(reader, account.login)
            yield from webhook.of_repository(reader, settings)
        yield from reads.check(reader, settings)
    except AccessLost as fault:
        yield Check("repository", "failed", f"{fault} {access.how_to_reach(account)}")
    except GitHubFault as fault:
        when = f"after {fault.until:%H:%M} UTC" if isinstance(fault, RateLimited) else "later"
        mend = f"The other checks were not made. Try again {when}."
        yield Check("repository", "failed", f"{str(fault).rstrip('.')}. {mend}")
