"""Whether the operator's credentials work."""

from bot.errors import ReprobotError
from bot.github.account import Account
from bot.settings import Settings


def check_credentials(settings: Settings) -> tuple[bool, str]:
    if not settings.has_credentials:
        return True, "None are set, so `serve` is a dry run. `reprobot setup` creates a GitHub App."
    try:
        account = Account(settings)
        login = account.login
        if account.is_app and not account.as_app().get("/app/installations"):
            return (
                False,
                f"Signed in as {login}, but the App is not installed anywhere. Install it on GitHub.",
            )
    except ReprobotError as error:
        return False, (
            f"{error} Check REPROBOT_GITHUB_URL, and REPROBOT_APP_ID with REPROBOT_PRIVATE_KEY"
            " or REPROBOT_GITHUB_TOKEN."
        )
    return True, f"Signed in as {login}."
