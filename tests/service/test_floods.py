from tests.support import samples


def test_a_flood_leaves_half_of_the_hours_writes_to_others_and_is_served_later(github, bot, repo, advance):
    bot.limit(writes_per_minute=1000, writes_per_hour=64)
    flood = [repo.open_issue(*samples.install_report(), by="fuzzer") for _ in range(24)]
    bot.settle()
    assert len(github.writes) == 32 and not flood[-1].labels

    other = repo.open_issue(*samples.install_report(), by="nina")
    flood[-1].comment("/label wontfix", "tia")
    bot.settle()
    assert other.bot_comments and "wontfix" in flood[-1].labels

    for _ in range(2):
        advance(3700)
        bot.settle()
    assert all(issue.bot_comments for issue in flood)
