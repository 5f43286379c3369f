"""The kinds of caller. Each route names those that it lets in, and one that names none is closed."""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Literal, TypeVar

Endpoint = TypeVar("Endpoint")
KeyRole = Literal["owner", "server", "marketer", "viewer"]  # what a stored key can have

_DECLARED = "foretaste_roles"


class Role(StrEnum):
    OWNER = auto()  # may use every route that is not closed
    SERVER = auto()
    MARKETER = auto()
    VIEWER = auto()
    METRICS = auto()  # FORETASTE_METRICS_KEY
    QUESTIONNAIRE = auto()  # the token of the questionnaire that the path names
    VISITOR = auto()  # a visitor's token, if the placement that the path names is public
    KEYLESS = auto()  # a browser with nothing to show, if the owner has made questionnaires public
    ANYONE = auto()


# Nothing that these two can reach may tell them about a real person.
STAFF = Role.MARKETER, Role.VIEWER


def allow(first: Role, *others: Role) -> Callable[[Endpoint], Endpoint]:
    """Declare who may call an endpoint, besides an owner."""

    def declare(endpoint: Endpoint) -> Endpoint:
        setattr(endpoint, _DECLARED, frozenset({Role.OWNER, first, *others}))
        return endpoint

    return declare


def roles_of(endpoint: object) -> frozenset[Role]:
    return getattr(endpoint, _DECLARED, frozenset())
