from benchmarks.faults import fault_run


async def test_nothing_is_lost_or_doubled_through_failures_and_a_long_stop():
    result = await fault_run(events=200, seed=1, rounds=1, missed=30)
    assert result["deliveries acknowledged"] > result["events"] == 200
    assert result["events never delivered"] == 30
    for name in ("events lost", "duplicate items", "duplicate slack replies", "duplicate teams replies", "parked"):
        assert result[name] == 0, result
    assert result["missing slack replies"] == 0
    assert result["missing teams replies"] <= result["teams sends left unclear"] > 0
