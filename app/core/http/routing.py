"""Finds the route of a request before the router does, for the guards and the metrics."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute, Mount, compile_path

from app.core.access.roles import Role, roles_of


class Route(NamedTuple):
    template: str
    roles: frozenset[Role]


Match = tuple[Route, Mapping[str, str]]  # with the parameters in the path


class RouteTable:
    """As in the router, the first route that matches wins."""

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._patterns: dict[str, list[tuple[re.Pattern[str], Route]]] = defaultdict(list)
        self._plain: dict[tuple[str, str], Match | None] = {}
        for each in iter_route_contexts(routes):
            folder = each.original_route if isinstance(each.original_route, Mount) else None
            pattern, template, parameters = compile_path(f"{each.path}{'/{path:path}' * bool(folder)}")
            route = Route(template, roles_of(folder.app if folder else each.endpoint))
            for method in each.methods or ("GET", "HEAD"):
                self._patterns[method].append((pattern, route))
                if not parameters:
                    self._plain[method, template] = self.find(method, template)

    def find(self, method: str, path: str) -> Match | None:
        if found := self._plain.get((method, path)):
            return found
        for pattern, route in self._patterns.get(method, ()):
            if matched := pattern.match(path):
                return route, matched.groupdict()
        return None

    def roles_of(self, method: str, template: str) -> frozenset[Role]:
        return next(route.roles for _, route in self._patterns[method] if route.template == template)
