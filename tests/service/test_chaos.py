from tests.support.chaos import run_chaos


def test_no_acknowledged_delivery_is_lost_and_no_comment_is_doubled(tmp_path, database_url):
    workers = 0 if database_url.startswith("sqlite") else 3
    done = run_chaos(tmp_path, database_url, count=90, workers=workers, kills=2, seed=7)
    assert (done["deliveries"], done["kills"]) == (90, 2)
