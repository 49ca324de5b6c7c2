import pytest

from bot.reports.gpus import short_gpu_name


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("T4", ["t4", "Tesla T4", "NVIDIA T4", "nvidia tesla-t4"]),
        ("RTX 3080 Ti", ["NVIDIA GeForce RTX 3080 Ti", "rtx3080ti", "3080Ti"]),
        ("GTX 1060", ["GeForce GTX 1060", "1060"]),
        ("GTX 960M", ["gtx960m"]),
        ("RTX A6000", ["NVIDIA RTX A6000"]),
        ("M1 PRO", ["Apple M1 Pro", "m1pro"]),
    ],
)
def test_a_cards_spellings_share_one_name(name, spellings):
    assert set(map(short_gpu_name, [name, *spellings])) == {name}
