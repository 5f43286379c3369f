"""What the shortlist costs in quality, on the ratings in FORETASTE_DATABASE_URL, or its events as likes.

.venv/bin/python benchmarks/shortlist.py [--sizes 10000,1000] [--profiles 800]

About 400 users are held out, and give 5 and then 10 ratings each. For each size of shortlist, their top 10
and next question are compared with those that come of scoring the whole catalogue exactly.
"""

import argparse
from contextlib import closing
from unittest.mock import patch

import numpy as np
from stored import load_ratings

from app.core.database import Database
from app.core.settings import Settings
from models.compute.arrays import no_progress
from models.data.profile import Profile
from models.ranking import candidates
from models.data.options import TrainingOptions
from models.training.ratings import Trial, plan_folds, trials
from models.training.measuring import ndcg
from models.training.trainer import fit_parts
from models.version.recommender import Recommender


def answers(model: Recommender, trial: Trial) -> tuple[list[str], str, float]:
    """The top 10, the next question, and the list's nDCG."""
    everything, at = np.ones(len(model.items), dtype=np.bool_), model.items.at
    profile = Profile(dict(zip(at(trial.given.items), trial.given.values.tolist(), strict=True)))
    top, liked = (
        model.recommend(profile, everything, 10).items,
        at(trial.items[model.rating_model.scale.liked(trial.values)]),
    )
    question = model.questions(profile, everything, 1, "bayesian").items[0]
    return top, question, ndcg(np.isin(top, liked), len(liked))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", default=str(candidates.TIER_SIZE))
    parser.add_argument("--profiles", type=int, default=800)
    options = parser.parse_args()
    sizes = [int(size) for size in options.sizes.split(",")]
    with closing(Database(Settings().database_url)) as database:
        ratings = load_ratings(database)
    held_out = plan_folds(ratings, seed=0)[0]
    model = fit_parts(ratings.of_users(~held_out), [(TrainingOptions(), 1.0)], no_progress)
    cases = [each for each in trials(ratings, held_out, seed=0) if ratings.scale.liked(each.values).any()]
    cases = cases[: options.profiles]
    whole = ratings.item_count
    with patch.object(candidates, "TIER_SIZE", whole):
        exact = [answers(model, case) for case in cases]
    print(f"All {whole:,} items, {len(cases)} profiles: nDCG@10 {np.mean([each[2] for each in exact]):.4f}")
    for size in sizes:
        with patch.object(candidates, "TIER_SIZE", size):
            pairs = [(answers(model, case), expected) for case, expected in zip(cases, exact, strict=True)]
        quality = np.mean([found[2] for found, _ in pairs])
        entries = np.mean([np.isin(found[0], expected[0]) for found, expected in pairs])
        questions = np.mean([found[1] == expected[1] for found, expected in pairs])
        print(f"{size:,}: nDCG@10 {quality:.4f}; the same: {entries:.2%} entries, {questions:.2%} questions")


if __name__ == "__main__":
    main()
