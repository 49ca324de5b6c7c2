from tests.support.chaos import run_chaos


def test_nothing_is_lost_doubled_or_left_stuck(tmp_path, database_url):
    workers = 0 if database_url.startswith("sqlite") else 2
    done = run_chaos(tmp_path, database_url, count=36, workers=workers, kills=2, seed=7)
    assert done["scripts"] == 2 and done["faults"]["late"]
