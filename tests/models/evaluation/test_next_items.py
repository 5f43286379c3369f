from models.data.dataset import Descriptions
from models.evaluation.next_items import NextItemPlan, next_items
from tests.models.visitors import NOW, columns, walks


def test_evaluation_compares_on_the_same_users_and_can_leave_repeats_out():
    rows = walks(400)
    rows += [(user, item, kind, time + 1, value) for user, item, kind, time, value in rows]
    events, _, (items, types) = columns(rows)

    def figures(**plan):
        found = next_items(
            events, types, Descriptions(items), None, NextItemPlan(**plan), NOW, lambda _: None
        )
        return {row["model"]: row for row in found}

    found = figures()
    assert (
        found["foretaste"]["ndcg"] > found["own-history"]["ndcg"] > 0.4 > found["recent-popularity"]["ndcg"]
    )
    found = figures(repeats=False, test_users=20)
    assert (list(found), found["foretaste"]["users"]) == (["foretaste", "recent-popularity"], 20)
    assert found["recent-popularity"]["ndcg_diff_high"] < 0
