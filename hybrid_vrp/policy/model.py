"""A trained model and its file: safetensors with JSON metadata. Nothing is ever unpickled."""

import datetime
import json
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath, write_atomically
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.history import Day, History
from hybrid_vrp.plan import giant_tour, split_tour
from hybrid_vrp.policy.features import FEATURES, PLAIN_FEATURES, PLAIN_SCALING, SCALING
from hybrid_vrp.policy.network import NetworkConfig, Policy
from hybrid_vrp.problem import Problem
from hybrid_vrp.settings import CostSettings

FORMAT_VERSION = 1
METADATA_KEY = "hybrid_vrp"
SHIPPED = "default.safetensors"


@dataclass(frozen=True, eq=False)
class Model:
    """A policy, the settings that turn its probabilities into costs, and its history.

    Attributes
    ----------
    trained_until
        The last day that the weights or the settings have seen; None if they saw no real day.
    report
        How the training went, in words.
    """

    policy: Policy = field(repr=False)
    settings: CostSettings = field(default_factory=CostSettings)
    history: History = field(default_factory=History)
    trained_until: datetime.date | None = None
    report: str = field(default="", repr=False)

    @classmethod
    def of(cls, source: "Model | StrPath | None") -> "Model":
        """The model itself, the one in a file, or for None the one that ships in the package."""
        if isinstance(source, Model):
            return source
        return cls.load(str(files(__package__) / SHIPPED) if source is None else source)

    @classmethod
    def load(cls, path: StrPath) -> "Model":
        tensors, header = read_tensors(path, "model")
        try:
            policy = Policy.untrained(NetworkConfig(**header["network"]))
            if header["features"] != json.loads(json.dumps(_inputs(policy)["features"])):
                raise InputError("its network reads other features than this release makes")
            policy.load_state_dict(with_prefix(tensors, "policy."))
            if not all(weights.isfinite().all() for weights in policy.parameters()):
                raise InputError("its weights are not all numbers")
            until = header["trained_until"]
            return cls(
                policy,
                CostSettings(**header["settings"]),
                _unpack_history(header["days"], with_prefix(tensors, "history.")),
                until and datetime.date.fromisoformat(until),
                header["report"],
            )
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = str(error).splitlines()[0].rstrip(".:")
            raise InputError(f"{path}: the model file cannot be used ({cause}).") from error

    def save(self, path: StrPath) -> None:
        """Write one file that is enough to solve. It holds the history's ids and places."""
        days, history = _pack_history(self.history)
        header = {
            "network": asdict(self.policy.config),
            **_inputs(self.policy),
            "settings": asdict(self.settings),
            "trained_until": self.trained_until and self.trained_until.isoformat(),
            "report": self.report,
            "days": days,
        }
        write_tensors(path, "model", self.policy.state_dict(prefix="policy.") | history, header)


def _inputs(policy: Policy) -> dict[str, Any]:
    if policy.config.blind:
        return {"features": PLAIN_FEATURES, "scaling": PLAIN_SCALING}
    return {"features": FEATURES, "scaling": SCALING}


def write_tensors(
    path: StrPath, kind: str, tensors: dict[str, Tensor], header: dict[str, Any]
) -> None:
    header = {"kind": kind, "format": FORMAT_VERSION, **header}
    metadata = {METADATA_KEY: json.dumps(header, default=lambda number: number.item())}
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(on_cpu, metadata))


def read_tensors(path: StrPath, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such {kind} file.")
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            header = json.loads((file.metadata() or {})[METADATA_KEY])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        found, version = header["kind"], int(header["format"])
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: this is not a whole hybrid-vrp {kind} file.") from error
    if found != kind:
        raise InputError(f"{path}: this is a {found} file, not a {kind} file.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the file has format {version}, but this release reads up to "
            f"{FORMAT_VERSION}; upgrade hybrid-vrp."
        )
    return tensors, header


def with_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}


def _pack_history(history: History) -> tuple[list[dict[str, Any]], dict[str, Tensor]]:
    """Each day's text for the header, and all days' numbers end to end."""
    days, columns = [], []
    for day in history.days:
        problem, tour = day.problem, giant_tour(day.routes)
        days.append(
            {
                "date": day.date.isoformat(),
                "ids": problem.ids,
                "zones": problem.zones,
                "geographic": bool(problem.geographic),
                **_pack_fleet(problem.fleet),
                "vehicles": day.vehicles,
                "num_visits": len(tour),
            }
        )
        columns.append((problem.coordinates, problem.demands, tour))
    names = ("history.coordinates", "history.demands", "history.visits")
    joined = map(np.concatenate, zip(*columns, strict=True))
    return days, dict(zip(names, map(torch.from_numpy, joined), strict=False))


def _pack_fleet(fleet: Fleet) -> dict[str, Any]:
    """What the vehicles held, which is all that later days ask of a past fleet."""
    named = {vehicle.name: fleet.vehicle(vehicle.name).capacity for vehicle in fleet.named}
    return {"capacity": fleet.capacity} | ({"fleet": named} if named else {})


def _unpack_fleet(day: dict[str, Any]) -> Fleet:
    if "fleet" in day:
        return Fleet.of(Vehicle(name, capacity) for name, capacity in day["fleet"].items())
    return Fleet(day["capacity"])


def _unpack_history(days: list[dict[str, Any]], tensors: dict[str, Tensor]) -> History:
    nodes = pairwise(np.cumsum([0, *(len(day["ids"]) for day in days)]))
    visits = pairwise(np.cumsum([0, *(day["num_visits"] for day in days)]))
    return History(
        Day(
            Problem(
                tensors["coordinates"][slice(*rows)].numpy(),
                tensors["demands"][slice(*rows)].numpy(),
                _unpack_fleet(day),
                ids=day["ids"],
                geographic=day["geographic"],
                zones=day["zones"],
                date=datetime.date.fromisoformat(day["date"]),
            ),
            split_tour(tensors["visits"][slice(*tour)].tolist()),
            day["vehicles"] and tuple(day["vehicles"]),
        )
        for day, rows, tour in zip(days, nodes, visits, strict=True)
    )
