"""Pickling a function together with the user's modules."""

import io
import sys
from types import ModuleType
from typing import Any

import cloudpickle

from coalval.running.user_modules import is_users, loaded


def _itself(item: Any) -> Any:
    return item


class Packer(cloudpickle.Pickler):
    """Packs the user's modules by value, those too that lazy imports bring in on the way."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._own: list[ModuleType] = []

    def _register(self) -> None:
        registered = cloudpickle.list_registry_pickle_by_value()
        for name, module in list(sys.modules.items()):
            if getattr(module, "__name__", None) == name not in registered and is_users(name):
                cloudpickle.register_pickle_by_value(module)
                self._own.append(module)

    def reducer_override(self, item: Any) -> Any:
        count, found = len(sys.modules), loaded(item)
        if len(sys.modules) != count:
            self._register()
        return super().reducer_override(item) if found is item else (_itself, (found,))

    def dump(self, item: Any) -> None:
        try:
            self._register()
            super().dump(item)
        finally:
            for module in self._own:
                cloudpickle.unregister_pickle_by_value(module)
