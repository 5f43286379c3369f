"""Settings, read from `FORETASTE_*` environment variables."""

import re
from ipaddress import ip_network
from typing import Annotated, Any, Self

from pydantic import Field, ModelWrapValidatorHandler, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.core.errors import BadSettings, reason_of
from models.data.options import Language

MIN_KEY_LENGTH = 32

_DEFAULT_PORT = 8000
_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_DEFAULT_RETRAIN_SECONDS = 86_400
_BEYOND_SERVING = frozenset(
    {"database_url", "retrain_every", "event_days", "dask_scheduler", "text_model"}
)  # only a server reads the rest


def keys_in(setting: str | None) -> list[str]:
    """A setting holds several keys, separated by commas, while one replaces another."""
    return [] if setting is None else [key.strip(" ") for key in setting.split(",")]


def read_interval(text: str) -> int | None:
    """In seconds. It needs its unit, as a bare 24 could mean hours as well as seconds."""
    found = re.fullmatch(r"([1-9][0-9]{0,4}) ?([smhd])", text.strip())
    return int(found[1]) * _UNITS[found[2]] if found else None


def in_words(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)


def _split(value: str | tuple[str, ...]) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value
    return [part.strip() for part in parts if part.strip()]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FORETASTE_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: str = Field(default="sqlite:///foretaste.db", repr=False)
    host: str = "127.0.0.1"
    port: int = Field(default=_DEFAULT_PORT, ge=0, le=65535)
    keep_alive_seconds: int = Field(default=5, ge=1, le=86_400)
    admin_key: str | None = Field(default=None, repr=False)
    api_key: str | None = Field(default=None, repr=False)
    metrics_key: str | None = Field(default=None, repr=False)
    log_requests: bool | None = None
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    trusted_proxies: Annotated[tuple[str, ...], NoDecode] = ()
    public_questionnaires: bool = False
    public_attributes: Annotated[tuple[str, ...], NoDecode] = ()
    demo: bool = False
    text_model: str | None = None
    search_language: Language = "english"
    questionnaire_days: int = Field(default=30, ge=1, le=3650)
    new_item_share: float = Field(default=0.0, ge=0, le=0.5, allow_inf_nan=False)
    # In seconds, or None for `off`.
    retrain_every: int | None = Field(default=_DEFAULT_RETRAIN_SECONDS, validate_default=False)
    event_days: int | None = Field(default=None, ge=1, le=36_500)
    dask_scheduler: str | None = None
    # Each of these is a number a minute.
    address_rate_limit: int = Field(default=1200, ge=1, le=1_000_000_000)
    start_rate_limit: int = Field(default=120, ge=1, le=1_000_000_000)
    token_rate_limit: int = Field(default=300, ge=1, le=1_000_000_000)

    _serving_fault: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _defer_serving_faults(cls, values: dict[str, Any], validate: ModelWrapValidatorHandler[Self]) -> Self:
        """A bad setting that only a server reads stops no other command. `check_serving` reports it."""
        try:
            return validate(values)
        except ValidationError as error:
            faults = {
                str(fault["loc"][0]): reason_of(fault)
                for fault in error.errors()
                if fault["loc"][0] in cls.model_fields.keys() - _BEYOND_SERVING
            }
        settings = validate({name: value for name, value in values.items() if name not in faults})
        settings._serving_fault = " ".join(
            f"FORETASTE_{name.upper()}: {why}." for name, why in faults.items()
        )
        return settings

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: object) -> object:
        """A Kubernetes Service or a Docker link named `foretaste` sets this to `tcp://10.0.0.1:80`."""
        return _DEFAULT_PORT if str(value).startswith(("tcp://", "udp://", "sctp://")) else value

    @field_validator("search_language", mode="before")
    @classmethod
    def _in_lower_case(cls, value: object) -> str:
        return str(value).strip().lower()

    @field_validator("retrain_every", mode="before")
    @classmethod
    def _read_interval(cls, value: object) -> int | None:
        text = str(value).strip()
        if value is None or text.lower() == "off":
            return None
        if not text:
            return _DEFAULT_RETRAIN_SECONDS
        if (seconds := read_interval(text)) is None:
            raise ValueError(
                "give off, or a whole number from 1 to 99999 and s, m, h or d, such as 30m, 6h or 7d"
            )
        return seconds

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _read_origins(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        origins = [part.rstrip("/").lower() for part in _split(value)]
        for origin in origins:
            if not (origin.isascii() and re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]+", origin)):
                raise ValueError(f"{origin!r} is not an origin such as https://shop.example, in ASCII")
        # Browsers leave out a default port.
        return tuple(re.sub(r"^(http://.+):80$|^(https://.+):443$", r"\1\2", origin) for origin in origins)

    @field_validator("public_attributes", mode="before")
    @classmethod
    def _read_names(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        return tuple(_split(value))

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _read_proxies(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(str(ip_network(part)) for part in _split(value))
        except ValueError as error:
            raise ValueError(f"{error}; give addresses or networks, such as 10.0.0.0/8") from None

    @property
    def keys_by_name(self) -> dict[str, str | None]:
        return {
            "FORETASTE_ADMIN_KEY": self.admin_key,
            "FORETASTE_API_KEY": self.api_key,
            "FORETASTE_METRICS_KEY": self.metrics_key,
        }

    def check_serving(self) -> None:
        """Refuse settings that a server cannot read, or under which it would be unsafe."""
        if self._serving_fault:
            raise BadSettings(self._serving_fault)
        owners: dict[str, str] = {}
        for name, key in ((name, key) for name, own in self.keys_by_name.items() for key in keys_in(own)):
            if len(key) < MIN_KEY_LENGTH:
                raise BadSettings(
                    f"{name} must have at least {MIN_KEY_LENGTH} characters in each key. "
                    "Make one with `openssl rand -hex 32`."
                )
            if not (key.isascii() and key.isprintable()):
                raise BadSettings(f"{name} must be printable ASCII.")
            if owners.setdefault(key, name) != name:
                raise BadSettings(f"{owners[key]} and {name} must be different.")
