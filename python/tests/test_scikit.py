"""The estimators among scikit-learn's tools, and conversion from its own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing, svm
from sklearn.datasets import load_diabetes, load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import microsvm
from microsvm import AnomalyDetector, Classifier, Regressor, from_sklearn

# docs/python.md gives the reasons.
EXCEPTIONS = {"check_sample_weight_equivalence_on_dense_data"}


@pytest.mark.parametrize(
    "estimator",
    [Classifier(), Classifier(probability=True), Regressor(), AnomalyDetector()],
    ids=repr,
)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"}
    assert len(results) > 40
    assert set(failed) == EXCEPTIONS, failed


def test_pipelines_searches_and_pickles(plants):
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(PCA(3), Classifier())
    assert cross_val_score(pipeline, X, y).mean() > 0.9
    search = GridSearchCV(pipeline, {"classifier__C": [1e-3, 10.0], "classifier__gamma": [0.1]})
    assert search.fit(X, y).best_params_["classifier__C"] == 10

    X, y = plants
    model = Classifier(probability=True).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.predict_proba(X) == model.predict_proba(X)).all()


def test_takes_of_any_length_are_cross_validated(gestures):
    assert cross_val_score(Classifier(features="statistics"), *gestures, cv=3).mean() > 0.9


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "steps",
    [
        [preprocessing.StandardScaler(), svm.SVC()],
        [preprocessing.MinMaxScaler(), svm.NuSVC(kernel="poly", degree=2, coef0=1)],
        [preprocessing.RobustScaler(), preprocessing.MaxAbsScaler(), svm.SVC(kernel="linear")],
        [preprocessing.StandardScaler(with_mean=False), svm.LinearSVC()],
        [svm.SVC(kernel="sigmoid", gamma=0.01, C=10)],
    ],
)
def test_a_converted_classifier_agrees(steps, classes):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X[-50 * classes :], y[-50 * classes :]
    theirs = make_pipeline(*steps).fit(X, y)
    for ours in (from_sklearn(theirs), from_sklearn(theirs, X)):
        assert (ours.predict(X) == theirs.predict(X)).mean() > 0.99
        assert list(ours.feature_names_in_) == list(X.columns)
        if classes == 2:
            assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=0.02)
    assert ours.inspect()["precision"] == "fixed"


@pytest.mark.parametrize("last", [svm.SVR(C=50), svm.NuSVR(), svm.LinearSVR(), svm.OneClassSVM()])
def test_a_converted_score_agrees(last):
    X, y = load_diabetes(return_X_y=True)
    theirs = make_pipeline(preprocessing.StandardScaler(), last).fit(X, y)
    method = "decision_function" if isinstance(last, svm.OneClassSVM) else "predict"
    expected = getattr(theirs, method)(X)
    assert getattr(from_sklearn(theirs, X), method)(X) == pytest.approx(
        expected, abs=0.01 * expected.std()
    )


def test_a_conversion_keeps_a_budget():
    X, y = load_iris(return_X_y=True)
    small = from_sklearn(GridSearchCV(svm.SVC(), {"C": [1, 3]}).fit(X, y), X, y, budget=400)
    assert small.inspect()["device_bytes"] <= 400 and small.score(X, y) > 0.9


def test_what_cannot_be_converted_is_named():
    X, y = load_iris(return_X_y=True)
    for estimator, words in [
        (make_pipeline(PCA(2), svm.SVC()), "PCA"),
        (svm.SVC(kernel=lambda a, b: a @ b.T), "kernel"),
        (svm.SVC(break_ties=True), "break_ties"),
        (make_pipeline(preprocessing.MinMaxScaler(clip=True), svm.SVC()), "clip"),
    ]:
        with pytest.raises(microsvm.ModelError, match=words):
            from_sklearn(estimator.fit(X, y))
    frame = pd.DataFrame(X, columns=list("abcd"))
    with pytest.raises(microsvm.DataError, match="columns"):
        from_sklearn(svm.SVC().fit(frame, y), frame[list("badc")])
    with pytest.raises(microsvm.DataError):
        from_sklearn(svm.SVC().fit(X, y), np.ones((9, 2)))
