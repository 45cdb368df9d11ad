"""Settings of the thesis's manifold and regression trackers. A model remembers those that it was trained with."""

from dataclasses import dataclass

from humotion_ros.settings.definition import setting

_MANIFOLD, _REGRESSION = "manifold_tracker", "regression_tracker"


@dataclass(frozen=True)
class ManifoldSettings:
    particles: int = setting(400, _MANIFOLD, "More find a new activity sooner, and cost more.", within=(20, 20000))
    combine: str = setting(
        "svm",
        _REGRESSION,
        "How the activities' Gaussian processes are weighted: by an SVM's recent votes, or by predictive variance.",
        choices=("svm", "variance"),
    )
    embedding: str = setting(
        "eigenmaps",
        "",
        "In training a manifold model: how each activity's poses are laid out in two dimensions.",
        choices=("eigenmaps", "isomap", "lle"),
    )
    mapping: str = setting(
        "kernel",
        "",
        "In training a manifold model: kernel regression, or a relevance vector machine.",
        choices=("kernel", "rvm"),
    )
    use_motion: bool = setting(
        True, "", "In training a manifold or regression model: observe movement too. False for the thesis's pose alone."
    )
