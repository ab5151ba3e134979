"""The e-nose's files: readings in; models and reports out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sk_dss import enose
from sk_dss.config.sources import DateOrder, Reference
from sk_dss.enose import Exploration, Measurements, NoseModel, Validation
from sk_dss.enose.classifier import Method
from sk_dss.enose.model import review
from sk_dss.enose.readings import MAX_FEATURES, ROLES
from sk_dss.enose.validation import HoldOut
from sk_dss.findings import DataError, Finding
from sk_dss.forests import MAX_MODEL_BYTES
from sk_dss.intake import about, limits
from sk_dss.lab.file_format import FileFormat
from sk_dss.progress import Progress
from sk_dss.reports import enose as pages
from sk_dss.reports.files import write_atomically
from sk_dss.reports.tables import as_text

EXAMPLE = {  # samples of each stage, drift
    "training.csv": (20, 0.0),
    "new.csv": (2, 0.0),
    "drifted.csv": (4, 0.6),
    "calibration.csv": (5, 0.6),
}
_NAMED = ("label", "sample", "batch")


def read_measurements(
    paths: Sequence[Path],
    *,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    cycle: tuple[float, float] | None = None,
    sheet: Reference | None = None,
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
) -> Measurements:
    """The features in tables or libsvm files. Several files without a batch column are a batch each.

    ``columns`` and ``ignore`` are as in ``enose.measurements``. ``cycle`` is the seconds of flush and of measurement,
    for raw readings without a phase column. The other arguments are those of ``read_table``, and are needed only where
    a file is ambiguous.
    """
    file_format = FileFormat(sheet, decimal, date_order, encoding, delimiter, header_row)
    columns = {role: str(header) for role, header in (columns or {}).items()}
    timing = enose.Timing(*cycle) if cycle else None
    text = [name for role in _NAMED for name in ([columns[role]] if role in columns else ROLES[role])]
    parts: list[Measurements] = []
    for path in map(Path, dict.fromkeys(paths)):
        table = None if _is_libsvm(path) else file_format.read(path, text)
        frame, findings = (table.frame, table.findings) if table else (_read_libsvm(path), ())
        with about(str(path)):
            part = enose.measurements(frame, columns=columns, ignore=ignore, timing=timing)
            if parts and (odd := set(part.features) ^ set(parts[0].features)):
                raise DataError(f"its features differ from those of {paths[0]}: {', '.join(sorted(odd)[:5])}")
        if len(paths) > 1 and "batch" not in part.context:
            part = replace(part, context=part.context.assign(batch=str(path)))
        if len(paths) > 1:
            part = replace(part, origins=f"{path}, " + part.origins)
        parts.append(replace(part, findings=findings + part.findings))
    return enose.joined(parts)


def _is_libsvm(path: Path) -> bool:
    """Loggers also call their delimited text .dat; libsvm's first line is a class and then index:value."""
    with path.open("rb") as file:
        fields = file.readline(200).split()
    return path.suffix.lower() in (".dat", ".libsvm", ".svm") and len(fields) > 1 and fields[1].count(b":") == 1


def _read_libsvm(path: Path) -> pd.DataFrame:
    from sklearn.datasets import load_svmlight_file

    with about(str(path)):
        limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes")
        try:
            features, labels = load_svmlight_file(str(path), zero_based=True)
        except (ValueError, OverflowError) as error:
            raise DataError(f"is not in libsvm's format: {error}") from None
        rows, highest_number = features.shape[0], features.shape[1] - 1  # most files number their features from 1
        limits.check(highest_number, MAX_FEATURES, "features")
        limits.check_shape(rows, highest_number)
    frame = pd.DataFrame(features.toarray()).add_prefix("feature_").assign(label=labels)
    return frame if 0 in features.indices else frame.drop(columns="feature_0")


def load_model(path: Path) -> NoseModel:
    """A model that ``train`` or ``recalibrate`` wrote."""
    with about(str(path)):
        limits.check(Path(path).stat().st_size, MAX_MODEL_BYTES, "bytes")
        return NoseModel.from_bytes(Path(path).read_bytes())


def explore_samples(
    data: Measurements, report: Path, clusters: int | None = None, seed: int = 0, progress: Progress = iter
) -> Exploration:
    """Map and cluster the samples, and write the page."""
    found = enose.explore(data, clusters, seed=seed, progress=progress)
    pages.write_exploration_page(report, found, data.origins)
    return found


def train_model(
    data: Measurements,
    model_path: Path,
    report: Path,
    *,
    method: Method,
    hold_out: HoldOut | None,
    trees: int,
    seed: int,
    progress: Progress = iter,
) -> Validation:
    """Train and validate as ``enose.train`` does, and write the model and the page."""
    _refuse_to_replace_data(model_path)
    model, validation = enose.train(data, method, hold_out=hold_out, trees=trees, seed=seed, progress=progress)
    write_atomically(model_path, model.to_bytes())
    pages.write_training_page(report, model, validation, data.origins)
    return validation


def classify_samples(data: Measurements, model_path: Path) -> tuple[pd.DataFrame, list[Finding]]:
    """Each sample's context and class, and what to know about them."""
    model = load_model(model_path)
    result = enose.classify(model, data.features)
    return data.context.join(result), [*data.findings, *review(data, result), *enose.drift(model, data.features)]


def recalibrate_model(data: Measurements, model_path: Path, output: Path) -> tuple[Finding, ...]:
    """Write the model as adapted to these labelled samples."""
    _refuse_to_replace_data(output)
    model, findings = enose.recalibrate(load_model(model_path), data)
    write_atomically(output, model.to_bytes())
    return findings


def _refuse_to_replace_data(path: Path) -> None:
    if path.exists() and path.stat().st_size:
        try:
            load_model(path)
        except DataError:
            raise DataError(f"{path} exists and is not an e-nose model; choose another name") from None


def write_example(folder: Path) -> list[Path]:
    """Simulated raw readings: to train on, to classify, and from drifted sensors with samples to recalibrate on."""
    contents = {
        folder / name: as_text(enose.simulate_readings(samples, drift=drift, seed=seed), "csv").encode()
        for seed, (name, (samples, drift)) in enumerate(EXAMPLE.items())
    }
    if taken := [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]:
        raise DataError(f"{taken[0]} exists already; choose another folder")
    for path, content in contents.items():
        write_atomically(path, content)
    return list(contents)
