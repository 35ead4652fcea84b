"""`cargo xtask test` runs these on an installed wheel, with no Rust on the path."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def command():
    def run(words, status=0):
        program = Path(sys.executable).with_name("microsvm")
        done = subprocess.run(
            [program, *words.split()], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stderr

    return run


@pytest.fixture
def plants():
    """A table with a category and missing cells, and its labels."""
    random = np.random.default_rng(1)
    kind = random.integers(3, size=240)
    X = pd.DataFrame(
        {
            "height": (kind + random.normal(0, 0.3, 240)).round(3),
            "leaves": random.integers(5, 9, 240) + 3 * (kind == 1),
            "soil": np.array(["sand", "clay", "loam"])[(kind + (random.random(240) < 0.2)) % 3],
        }
    )
    X.loc[random.random(240) < 0.1, "height"] = np.nan
    return X, pd.Series(np.array(["rose", "fern", "moss"])[kind], name="label")


@pytest.fixture
def gestures():
    """Takes of two channels and of many lengths, and their labels."""
    random = np.random.default_rng(2)
    labels = np.array(["wave", "tap"] * 12)

    def take(label):
        time = np.linspace(0, 1, random.integers(40, 64))
        shape = np.sin(12 * time) if label == "wave" else np.exp(-80 * (time - 0.5) ** 2)
        return (np.array([shape, 1 - shape]) + random.normal(0, 0.05, (2, len(time)))).round(3)

    return [take(label) for label in labels], labels


@pytest.fixture
def watch(root):
    """The smartwatch's training recordings, their labels and their wearers."""
    log = pd.read_csv(root / "examples/data/watch_example/train.csv")
    recordings = [rows for _, rows in log.groupby("recording", sort=False)]
    channels = log.columns.drop(["label", "subject", "recording"])
    first = pd.DataFrame([rows.iloc[0] for rows in recordings])
    return [rows[channels] for rows in recordings], first["label"], first["subject"]
