"""Fits tree ensembles to one table and prints a JSON object.

Usage: trees.py small|missing TRAIN TEST FOLDER

`small` leaves emlearn's C for the best ensemble within 4 KiB in FOLDER/model.c, and some test rows
in FOLDER/rows.h. `missing` leaves the table there with a tenth of its cells removed.
"""

import copy
import ctypes
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import KFold, cross_val_score, train_test_split

from peers import Split, load

BUDGET = 4096
EMULATED_ROWS = 100
# Gives C for an ensemble of about so many leaves.
Family = Callable[[Split, int], str]


def generate(estimator: object, name: str) -> str:
    model = emlearn.convert(estimator, method="inline", dtype="int16_t")
    return str(model.save(name=name, include_proba=False))


def forest(trees: int, train: Split, leaves: int) -> str:
    model = RandomForestClassifier(
        trees,
        max_leaf_nodes=max(2, leaves // trees),
        max_features=0.5 if trees > 1 else None,
        bootstrap=trees > 1,
        random_state=0,
    )
    return generate(model.fit(*train), "model")


def boosted(leaves_a_tree: int, train: Split, leaves: int) -> str:
    """emlearn has no boosting, so each class's trees go through it as a regression forest."""
    classes = len(set(train[1]))
    rounds = max(1, leaves // leaves_a_tree // (1 if classes == 2 else classes))
    model = GradientBoostingClassifier(
        learning_rate=0.3,
        n_estimators=rounds,
        max_leaf_nodes=leaves_a_tree,
        max_depth=None,
        min_samples_leaf=10,
        init="zero",
        random_state=0,
    ).fit(*train)
    parts, scores = [], ["0"] if classes == 2 else []
    for output, trees in enumerate(model.estimators_.T):
        mean = RandomForestRegressor()
        mean.estimators_ = copy.deepcopy(list(trees))
        parts.append(generate(mean, f"score{output}"))
        scores.append(f"score{output}_predict(row, length)")
    choose = f"""int32_t model_predict(const int16_t *row, int32_t length) {{
        float scores[] = {{{", ".join(scores)}}};
        int32_t best = 0;
        for (int32_t class = 1; class < {classes}; class++)
            if (scores[class] > scores[best]) best = class;
        return best;
    }}"""
    return "\n".join([*parts, choose])


def flash(source: str) -> int:
    """Bytes of its code and constants on a Cortex-M4F."""
    flags = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-Os", "-w", "-c", "-x", "c", "-"]
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/model.o"
        subprocess.run(
            ["arm-none-eabi-gcc", *flags, "-o", built], input=source.encode(), check=True
        )
        return int(subprocess.check_output(["arm-none-eabi-size", built]).split()[6])


def within_budget(family: Family, train: Split, leaves: int) -> tuple[str, int] | None:
    """The family's largest member that fits, from so many leaves down, and its leaves."""
    while leaves >= 16:
        source = family(train, leaves)
        size = flash(source)
        if size <= BUDGET:
            return source, leaves
        leaves = leaves * BUDGET // size * 97 // 100
    return None


def answers(source: str, rows: Split) -> Any:  # noqa: ANN401
    """The classes that this C gives, compiled for the host."""
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/model.so"
        command = ["cc", "-w", "-shared", "-fPIC", "-x", "c", "-", "-o", built]
        subprocess.run(command, input=source.encode(), check=True)
        predict = ctypes.CDLL(built).model_predict
        return np.array([predict(row.tobytes(), len(row)) for row in rows[0]])


def accuracy(source: str, rows: Split) -> float:
    return float(100 * np.mean(answers(source, rows) == rows[1]))


def small(train: Split, test: Split, folder: Path) -> dict[str, Any]:
    """The family is chosen on a quarter of the training rows. emlearn takes 16-bit features."""
    steps = 16_000 / np.maximum(np.abs(train[0]).max(axis=0), 1)
    train, test = (
        (np.clip(np.round(x * steps), -32_767, 32_767).astype(np.int16) & ~1, y)
        for x, y in (train, test)
    )
    x, held_x, y, held_y = train_test_split(*train, random_state=0, stratify=train[1])
    families: dict[str, Family] = {f"forest of {n}": partial(forest, n) for n in (1, 5, 15)}
    families |= {f"boosted, {n} leaves": partial(boosted, n) for n in (4, 16)}
    tried = []
    for name, family in families.items():
        if found := within_budget(family, (x, y), 600):
            tried.append((accuracy(found[0], (held_x, held_y)), name, found[1]))
    _, name, leaves = max(tried)
    found = within_budget(families[name], train, leaves)
    assert found is not None
    source, rows = found[0], test[0][:: max(1, len(test[0]) // EMULATED_ROWS)][:EMULATED_ROWS]
    (folder / "model.c").write_text(source)
    listed = ",\n".join("{" + ", ".join(map(str, row)) + "}" for row in rows)
    (folder / "rows.h").write_text(f"static const int16_t rows[][{rows.shape[1]}] = {{{listed}}};")
    return {
        "kind": name,
        "small": accuracy(source, test),
        "flash": flash(source),
        "classes": answers(source, (rows, None)).tolist(),
    }


def large(train: Split, test: Split) -> float:
    """The better of a random forest and gradient boosting, by cross-validation."""
    models = [
        RandomForestClassifier(100, random_state=0, n_jobs=-1),
        HistGradientBoostingClassifier(l2_regularization=1, random_state=0),
    ]
    folds = KFold(3, shuffle=True, random_state=0)
    chosen = max(models, key=lambda own: cross_val_score(own, *train, cv=folds).mean())
    return float(100 * chosen.fit(*train).score(*test))


def missing(paths: list[str], splits: tuple[Split, Split], folder: Path) -> float:
    """Gradient boosting's test accuracy, with the same cells removed as from the files."""
    random = np.random.default_rng(0)
    for path, (x, _), name in zip(paths, splits, ("train.csv", "test.csv"), strict=True):
        header, *lines = Path(path).read_text().splitlines()
        gaps = random.random(x.shape) < 0.1
        x[gaps] = np.nan
        cells = np.array([line.split(",") for line in lines])
        cells[:, :-1][gaps] = ""
        (folder / name).write_text("\n".join([header, *map(",".join, cells)]) + "\n")
    model = HistGradientBoostingClassifier(random_state=0)
    return float(100 * model.fit(*splits[0]).score(*splits[1]))


def main() -> None:
    mode, train, test, folder = sys.argv[1:]
    splits = load(train, test, regression=False)
    if mode == "missing":
        result = {"boosting": missing([train, test], splits, Path(folder))}
    else:
        result = small(*splits, Path(folder)) | {"large": large(*splits)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
