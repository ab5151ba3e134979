"""The base of every settings model, and loading TOML with errors that name the file and the key."""

import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from sk_dss.findings import ConfigError

Language = Literal["en", "de", "fr", "es"]
"""The languages of pages and mail. Each but English has its translations in ``sk_dss/reports/locales/``."""
LANGUAGES: tuple[str, ...] = get_args(Language)


class Model(BaseModel):
    """Frozen settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in keys and key not in cls.model_fields:
                    raise ValueError(unknown("key", key, keys))
        return data


M = TypeVar("M", bound=BaseModel)


def nearest(name: str, known: list[str]) -> str | None:
    """The one of the ``known`` names that is most like ``name``; None if there are none."""
    spellings = {each.casefold(): each for each in known}
    found = get_close_matches(name.casefold(), spellings, n=1, cutoff=0)
    return spellings[found[0]] if found else None


def unknown(kind: str, name: str, known: list[str]) -> str:
    """The message for a name that is not among the ``known`` ones, with the nearest."""
    similar = nearest(name, known)
    return f"unknown {kind} '{name}'" + ("" if similar is None else f"; the nearest is '{similar}'")


def listed(names: Iterable[str]) -> list[str]:
    """Several names or one, as a list."""
    return [names] if isinstance(names, str) else list(names)


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(unknown("time zone", name, sorted(available_timezones()))) from None
    return name


TimeZone = Annotated[str, AfterValidator(_known_zone)]


def validate(model: type[M], data: object, where: object) -> M:
    """``data`` as a ``model``, or a ConfigError with a line for each wrong key, starting with ``where``."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults: dict[str, list[str]] = {}  # a key that may be of several types has one for each
        for fault in error.errors():
            path = [part for part in fault["loc"] if not _is_union_tag(part)]
            key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in path)
            faults.setdefault(key, []).append(fault["msg"].removeprefix("Value error, "))
        lines = (": ".join(filter(None, [str(where), key, _either(texts)])) for key, texts in faults.items())
        raise ConfigError("\n".join(lines)) from None


def _either(texts: list[str]) -> str:
    """Such as "Input should be a valid string, or a valid integer"."""
    return ", or ".join([texts[0], *(text.removeprefix("Input should be ") for text in texts[1:])])


def _is_union_tag(part: str | int) -> bool:
    """Whether a part of an error's path names a union's member, such as ``<FileSource>`` or ``str``."""
    return bool(re.fullmatch(r"<\w+>|str|(constrained-)?(int|float)|tuple\[.*]", str(part)))


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of a TOML file."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: save this file as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise ConfigError(f"{path}: {error}") from None


def load(model: type[M], path: Path) -> M:
    """A TOML file as a ``model``."""
    return validate(model, read_toml(path), path)


def shipped(folder: str) -> Path:
    """Where the installed ``plants``, ``kpi_rules``, ``scheduler`` or ``migrations`` folder is."""
    return Path(str(files(f"sk_dss.{folder}")))


def load_rules(model: type[M], name: str, workspace: Path | None) -> dict[str, M]:
    """The top-level tables of ``kpi_rules/<name>.toml``, by name; the workspace's add to or replace those shipped."""
    paths = [shipped("kpi_rules") / f"{name}.toml"]
    if workspace is not None and (own := workspace / "kpi_rules" / f"{name}.toml").exists():
        paths.append(own)
    return {key: validate(model, table, f"{path}: {key}") for path in paths for key, table in read_toml(path).items()}
