"""Reading the database's URL, and showing it without its secrets."""

import re

import sqlalchemy as sa

from app.core.errors import BadSettings

URL_FORMS = "FORETASTE_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"

# The user and the password end where SQLAlchemy ends them.
_POSTGRES_URL = re.compile(r"(postgres(?:ql)?(?:\+\w+)?://(?:[^:/]*(?::[^@]*)?@)?)([^/?]*)(.*)")


def parse_url(text: str) -> sa.URL:
    text, hosts = _take_libpq_hosts(text)
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise BadSettings(f"{URL_FORMS}.") from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        if "@" in f"{hosts}{url.host}{url.database}":
            raise BadSettings(f"{URL_FORMS}; write an @ in the password as %40.")
        if hosts:
            url = url.set(query={**_as_options(hosts), **url.query})
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise BadSettings(f"{URL_FORMS}.")
    if url.database in (None, "", ":memory:"):
        raise BadSettings(f"{URL_FORMS}; a database in memory cannot be shared with the worker.")
    return url.set(drivername="sqlite")


def without_secrets(url: sa.URL) -> str:
    # A password may also be given among the options.
    places = {name: value for name, value in url.query.items() if name in ("host", "port")}
    return url.set(query=places).render_as_string(hide_password=True)


def _take_libpq_hosts(text: str) -> tuple[str, str]:
    """Split off a list of hosts or a socket's folder, which SQLAlchemy understands only as options."""
    if found := _POSTGRES_URL.fullmatch(text):
        before, hosts, after = found.groups()
        if "," in hosts or hosts.startswith("%"):
            return before + after, hosts
    return text, ""


def _as_options(hosts: str) -> dict[str, str]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        options = {name: str(value) for name, value in conninfo_to_dict(f"postgresql://{hosts}").items()}
    except (ProgrammingError, UnicodeError):
        raise BadSettings(f"{URL_FORMS}; one of its hosts is not valid.") from None
    if "," in hosts:
        options["target_session_attrs"] = "read-write"  # or the first to answer may be a standby
    return options
