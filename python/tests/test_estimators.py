"""The estimators beside the command, and their errors."""

import io
import json
import multiprocessing
import signal
import threading
import time
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import microsvm
from microsvm import AnomalyDetector, Classifier, Regressor


def assert_same_bytes(model, command, words):
    command(f"train {words} -o theirs.svm")
    command("export theirs.svm --to bin -o theirs.bin")
    model.export("ours.bin", to="bin")
    assert Path("ours.bin").read_bytes() == Path("theirs.bin").read_bytes()


def test_a_table_gives_the_commands_bytes(plants, command):
    X, y = plants
    groups = [f"p{7 - row % 6}" for row in range(len(X))]
    X.assign(label=y, subject=groups).to_csv("d.csv", index=False)
    model = Classifier(budget="1KiB", random_state=3).fit(X, y, groups)
    assert_same_bytes(model, command, "d.csv --budget 1KiB --seed 3")

    model.save("ours.svm")
    assert command("predict ours.svm d.csv").split()[1:] == list(model.predict(X))
    theirs, ours = (
        json.loads(command("evaluate ours.svm d.csv --json")),
        model.evaluate(X, y, groups),
    )
    assert "accuracy" in ours and ours.items() <= theirs.items()
    assert list(microsvm.load("theirs.svm").predict(X)) == list(model.predict(X))


def test_the_other_tasks_give_the_commands_bytes(plants, command):
    X = plants[0].dropna()
    y = (2 * X["height"] + X["leaves"]).round(3)
    X.assign(target=y).to_csv("d.csv", index=False)
    assert_same_bytes(Regressor(C=5).fit(X, y), command, "d.csv --task regress --cost 5")
    X.to_csv("d.csv", index=False)
    detector = AnomalyDetector().fit(X)
    assert_same_bytes(detector, command, "d.csv --task anomaly --keep soil")
    mixed, truth = pd.concat([X[:9], X[:9].assign(leaves=90)]), [1] * 9 + [-1] * 9
    assert list(detector.predict(mixed)[9:]) == truth[9:]
    assert detector.evaluate(mixed, truth)["detection_rate"] == 1


def test_takes_give_the_commands_bytes(gestures, command):
    takes, labels = gestures
    # A model keeps a hash of its inputs' names, and these are the ones that an array gets.
    frames = [pd.DataFrame(take.T, columns=["x1", "x2"]) for take in takes]
    log = [own.assign(label=labels[at], recording=f"r{at}") for at, own in enumerate(frames)]
    pd.concat(log).to_csv("d.csv", index=False)
    for X in (takes, frames):
        model = Classifier(budget="2KiB").fit(X, labels)
        assert_same_bytes(model, command, "d.csv --takes --budget 2KiB")
    assert list(model.predict([own[["x2", "x1"]] for own in frames])) == list(labels)
    cube = np.array([take[:, :40] for take in takes])
    assert Classifier(features="statistics").fit(cube, labels).score(cube, labels) == 1


def test_windows_give_the_commands_bytes_features_and_answers(watch, command, root):
    X, y, groups = watch
    Path("d.csv").symlink_to(root / "examples/data/watch_example/train.csv")
    model = Classifier(window=128, hop=32, rate=50, features="statistics", C=10, gamma=0.01)
    flags = "--window 128 --hop 32 --rate 50 --features statistics --cost 10 --gamma 0.01"
    assert_same_bytes(model.fit(X, y, groups), command, f"d.csv {flags}")

    windows = pd.DataFrame(model.predict_windows(X))
    assert command("predict theirs.svm d.csv").splitlines()[1:] == list(windows["prediction"])
    assert windows.iloc[1, 1:].tolist() == [0, 32, 160]
    commonest = windows.groupby("recording")["prediction"].agg(lambda own: own.mode()[0])
    assert list(model.predict(X)) == list(commonest)
    ours = pd.DataFrame(model.device_features(X))
    theirs = pd.read_csv(io.StringIO(command("features theirs.svm d.csv")))
    assert (ours == theirs[ours.columns]).all(axis=None)
    assert model.emulate(X[:2])["mismatches"] == 0
    with pytest.raises(microsvm.DataError, match="recording 1 is shorter"):
        model.predict([X[0], X[1][:100]])
    with pytest.raises(microsvm.DataError, match="as a list"):
        model.predict(X[0])


def test_categories_and_columns_are_matched_by_name(plants):
    X, y = plants
    model = Classifier().fit(X.astype({"soil": "category"}), y)
    assert model.inspect()["levels"] == {"soil": ["clay", "loam", "sand"]}
    sandy = X["soil"] == "sand"
    assert list(model.predict(X[sandy])) == list(model.predict(X)[sandy])
    assert model.unfamiliar(X.assign(soil="peat")).all() and model.unfamiliar(X).mean() < 0.2
    with pytest.raises(microsvm.DataError, match="same order"):
        model.predict(X[["leaves", "height", "soil"]])


def test_labels_keep_their_type(plants):
    X, y = plants
    for labels in (y == "rose", y.map({"rose": 10, "fern": 9, "moss": -1})):
        model = Classifier(C=10, gamma=0.3).fit(X, labels)
        assert model.predict(X).dtype == labels.dtype and model.score(X, labels) > 0.9
    model.save("m.svm")
    assert list(microsvm.load("m.svm").classes_) == [-1, 9, 10]


def test_the_report_is_a_page_in_a_frame(plants):
    X, y = plants
    y = y.replace("rose", '"><script>')
    model = Classifier().fit(X, y)
    report = model.report(X, y)
    frame = report._repr_html_()
    assert (
        frame.count("<") == 2 and unescape(frame.split('srcdoc="')[1].split('"')[0]) == report.html
    )
    assert "<script>" not in report.html and "The search for settings" in report.html
    report.save("r.html")
    model.report().save("r.html")
    model.save("m.svm")
    with pytest.raises(microsvm.DataError, match="needs X and y"):
        microsvm.load("m.svm").report()


def test_errors_have_types_and_name_keywords(plants):
    X, y = plants
    for settings, error, words in [
        ({"C": -1}, microsvm.SettingError, "^C -1 is out of range"),
        ({"budget": "4 apples"}, microsvm.SettingError, "'budget': give bytes"),
        ({"max_instructions": 900}, microsvm.SettingError, "not provided: core$"),
        ({"budget": 10}, microsvm.BudgetError, "budget"),
        ({"class_weight": {"oak": 2}}, microsvm.DataError, "oak"),
    ]:
        with pytest.raises(error, match=words):
            Classifier(**settings).fit(X, y)
    model = Classifier(C=1, gamma=0.5).fit(X.dropna(), y[X["height"].notna()])
    with pytest.raises(microsvm.DataError, match="`height` in row .* is NaN"):
        model.predict(X)
    with pytest.raises(FileNotFoundError, match="absent.svm"):
        microsvm.load("absent.svm")
    Path("notes.txt").write_text("my own notes, which are not a model")
    with pytest.raises(microsvm.ModelError):
        microsvm.load("notes.txt")
    with pytest.raises(microsvm.OutputError, match="or force to replace"):
        model.save("notes.txt")
    model.save("notes.txt", force=True)
    assert isinstance(microsvm.load("notes.txt"), Classifier)


def noise(rows):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 20)), random.integers(2, size=rows)


def test_advice_is_a_warning():
    with pytest.warns(microsvm.Advice, match="guessing"):
        Classifier().fit(*noise(200))


def test_ctrl_c_stops_one_long_solve_while_other_threads_run():
    # This would take minutes, and the timer's thread needs the GIL to send its signal.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    start, model = time.monotonic(), Classifier(C=1e4, gamma=0.01)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*noise(30_000))
    assert time.monotonic() - start < 10 and not hasattr(model, "classes_")


def test_progress_is_told_and_can_stop_the_work(plants, capsys):
    def stop(stage, done):
        raise TimeoutError(stage, done)

    with pytest.raises(TimeoutError) as stopped:
        Classifier(progress=stop).fit(*noise(30_000))
    assert stopped.value.args[0] == "searching" and 0 <= stopped.value.args[1] < 1
    Classifier(progress=True).fit(*plants)
    assert "%" in capsys.readouterr().err


def fit_and_score(X, y):
    return Classifier().fit(X, y).score(X, y)


def test_a_forked_child_can_train(plants):
    expected = fit_and_score(*plants)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_and_score, plants).get(timeout=60) == expected


def test_events_and_adapting_give_the_commands_results(watch, command, root):
    X, y, groups = watch
    Path("d.csv").symlink_to(root / "examples/data/watch_example/train.csv")
    settings = {"window": 128, "hop": 32, "rate": 50, "adaptable": True}
    model = microsvm.Classifier(kernel="linear", C=0.1, **settings).fit(X, y, groups)
    model.save("m.svm")
    listed = json.loads(command("predict m.svm d.csv --events --json"))["events"]
    events = pd.DataFrame(model.events(X))
    assert (y.to_numpy()[events["recording"]] == events["prediction"]).sum() >= 45
    columns = ["prediction", "start", "end"]
    assert events[columns].values.tolist() == pd.DataFrame(listed)[columns].values.tolist()
    assert model.evaluate(X, y, events=True)["events"] == len(events)
    flipped = [rows.assign(ax=-rows["ax"]) for rows in X]
    assert "`ax` is flipped" in model.evaluate(flipped, y)["advice"][0]
    with pytest.raises(microsvm.DataError, match="transpose"):
        model.predict([rows.to_numpy() for rows in X])
    with pytest.raises(microsvm.DataError, match="is a path"):
        model.predict("d.csv")

    command("adapt m.svm d.csv -o new.svm")
    model.adapt(X, y).save("own.svm")
    assert Path("own.svm").read_bytes() == Path("new.svm").read_bytes()
    turned = [-X[0]]
    assert model.adapt(turned, ["new"]).predict(turned)[0] == "new"
    assert "new" not in model.classes_

    detector = microsvm.AnomalyDetector(gamma=0.01, **settings).fit(X[1:])
    violent = [5 * X[0]]
    assert detector.predict(violent)[0] == -1 and len(detector.why(violent)[0]) == 3
    assert detector.adapt(violent).predict(violent)[0] == 1
