"""Picks the reader for a label source."""

from __future__ import annotations

import os

from ..errors import MissingDataError
from .dataset import Collector
from .image_list import read_list


def read_source(path: str, collector: Collector) -> None:
    if not os.path.exists(path):
        raise MissingDataError(f"does not exist (looked for {os.path.abspath(path)}); check the path", path)
    read_list(path, collector)
