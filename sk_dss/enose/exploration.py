"""A first look at measurements, without training: maps in two dimensions, and clusters."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.enose.fingerprint import Matrix
from sk_dss.enose.medoids import describe_clusters, pam
from sk_dss.enose.readings import Measurements, as_measurements
from sk_dss.findings import DataError, Finding
from sk_dss.progress import Progress

MAX_POINTS = 3000  # the distances between all pairs are held in memory
MAX_CLUSTERS = 50
COUNTS_TRIED = range(2, 9)


@dataclass(frozen=True)
class Exploration:
    """Maps and clusters of standardised features.

    ``points`` has each row's context, ``pca_1``, ``pca_2``, ``tsne_1``, ``tsne_2``, ``cluster`` and ``silhouette``.
    ``explained`` is the share of variance on each PCA axis. With labels, ``against_labels`` counts clusters (rows)
    against them, and ``agreement`` is the adjusted Rand index: 0 by chance, 1 when they are the same.
    """

    points: pd.DataFrame
    explained: tuple[float, ...]
    clusters: pd.DataFrame
    against_labels: pd.DataFrame | None
    agreement: float | None
    findings: tuple[Finding, ...]


def explore(
    data: Measurements | pd.DataFrame, clusters: int | None = None, *, seed: int = 0, progress: Progress = iter
) -> Exploration:
    """PCA and t-SNE maps, and k-medoids clusters by Euclidean distance over all the standardised features.

    ``data`` is measurements, or a table with the usual headers; the features may have any units. Rows with a missing
    feature are left out. Of more than 3,000 rows a random 3,000 are used, and the same ``seed`` gives the same result.
    ``progress`` wraps the list of steps, as ``tqdm`` does.

    ``clusters`` is their number. By default there are as many as labels; without labels, the number from 2 to 8 with
    the best mean silhouette. Returns each row's place on the maps, which has no unit, and its cluster.

    Source: "Application of Machine Learning Methods for an Analysis of E-Nose Multidimensional Signals in Wastewater
    Treatment". The choice of the number of clusters is a product default.
    """
    from scipy.spatial.distance import pdist, squareform
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.metrics import adjusted_rand_score
    from sklearn.preprocessing import scale

    data = as_measurements(data).usable(labelled=False)
    findings = data.findings
    if (total := len(data.features)) > MAX_POINTS:
        data = data.take(np.sort(np.random.default_rng(seed).choice(total, MAX_POINTS, replace=False)))
        findings += (Finding("points_sampled", {"shown": MAX_POINTS, "rows": total}, "info"),)
    labels = data.context.get("label")
    standard = scale(data.features.to_numpy(float))
    distances = squareform(pdist(standard))

    counts = _counts(standard, clusters, 0 if labels is None else labels.nunique())
    tsne = TSNE(perplexity=min(30, (len(standard) - 1) / 3), max_iter=500, random_state=seed)
    steps = [*(partial(_clusters, distances, count) for count in counts), partial(tsne.fit_transform, standard)]
    *trials, tsne_map = (step() for step in progress(steps))
    medoids, members, silhouettes = max(trials, key=lambda trial: trial[2].mean())

    pca = PCA(2, random_state=seed).fit(standard)
    points = data.context.assign(cluster=members + 1, silhouette=silhouettes)
    points[["pca_1", "pca_2"]] = pca.transform(standard)
    points[["tsne_1", "tsne_2"]] = tsne_map.astype(float)
    table = describe_clusters(distances, medoids, members)
    table["silhouette"] = points.groupby("cluster")["silhouette"].mean().to_numpy()

    against_labels = agreement = None
    if labels is not None and len(known := points[labels.notna()]):
        against_labels = pd.crosstab(known["cluster"].to_numpy(), known["label"].to_numpy())[known["label"].unique()]
        agreement = adjusted_rand_score(known["label"], known["cluster"])
    return Exploration(points, tuple(pca.explained_variance_ratio_), table, against_labels, agreement, findings)


def ellipse(points: Matrix) -> Matrix:
    """The outline that holds 95 % of a normal distribution with the mean and covariance of three or more points."""
    radius = np.sqrt(-2 * np.log(1 - 0.95))  # the root of chi-squared with two degrees of freedom
    variances, axes = np.linalg.eigh(np.cov(points.T))
    angles = np.linspace(0, 2 * np.pi, 73)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(points.mean(axis=0) + radius * circle * np.sqrt(variances.clip(0)) @ axes.T)


def _clusters(distances: Matrix, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Matrix]:
    """The medoids, each row's cluster, and its silhouette."""
    from sklearn.metrics import silhouette_samples

    medoids = pam(distances, count)
    members = distances[:, medoids].argmin(axis=1)
    return medoids, members, silhouette_samples(distances, members, metric="precomputed")


def _counts(standard: Matrix, asked: int | None, labels: int) -> list[int]:
    """The numbers of clusters to try."""
    most = min(len(np.unique(standard, axis=0)) - 1, MAX_CLUSTERS)
    if most < 3 or standard.shape[1] < 2:
        raise DataError("exploring needs at least two features and four different rows")
    if asked is not None and not 2 <= asked <= most:
        raise DataError(f"these rows can form 2 to {most} clusters, not {asked}")
    if asked or 2 <= labels <= most:
        return [asked or labels]
    return [count for count in COUNTS_TRIED if count <= most]
