"""Tables in which people have several rows."""

import numpy as np
import pandas as pd


def applications(n_people=300, most_rows=5, seed=0, *, fewest_rows=1):
    """Fair decisions. Only `independent` varies among a person's rows."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "applicant_id": [f"P{i:04}" for i in range(n_people)],
            "sex": rng.choice(["F", "M"], n_people),
            "identical": (rng.random(n_people) < 0.4) * 1,
            "y": (rng.random(n_people) < 0.5) * 1,
            **{name: rng.normal(size=n_people).round(4) for name in ("a", "b", "c")},
        }
    )
    rows = people.loc[people.index.repeat(rng.integers(fewest_rows, most_rows + 1, n_people))]
    rows = rows.assign(independent=(rng.random(len(rows)) < 0.4) * 1)
    return rows.sample(frac=1, random_state=seed, ignore_index=True)
