"""Search that ignores punctuation, finds exact titles and can leave ids out."""

import re
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

_ITEMS_AT_ONCE = 5_000


def upgrade() -> None:
    op.add_column("items", sa.Column("search_id", sa.Text, nullable=False, server_default=""))
    op.add_column("items", sa.Column("search_title", ID))
    _index_items(op.get_bind())
    op.create_index("ix_items_search_title", "items", ["search_title"])


def _index_items(connection: sa.Connection) -> None:
    read = sa.text("SELECT id, title, subtitle FROM items WHERE id > :after ORDER BY id LIMIT :most")
    write = sa.text(
        "UPDATE items SET search_text = :text, search_id = :by_id, search_title = :title WHERE id = :item"
    )
    after = ""
    while rows := connection.execute(read, {"after": after, "most": _ITEMS_AT_ONCE}).all():
        columns = [
            {
                "item": item,
                "text": _words(title or item) + _words(subtitle or ""),
                "by_id": _words(item) if title else "",
                "title": _title_key(title or "") or None,
            }
            for item, title, subtitle in rows
        ]
        connection.execute(write, columns)
        after = rows[-1].id


# These are the rules of `app.catalog.search` at this revision. A migration must not change when they do.
def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)[:4_000].casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _without_punctuation(text: str, filler: str) -> str:
    return "".join(filler if unicodedata.category(each).startswith(("P", "Sk")) else each for each in text)


def _words(text: str) -> str:
    folded = _fold(text)
    split, joined = _without_punctuation(folded.replace("&", " and "), " "), _without_punctuation(folded, "")
    return " ".join(["", *dict.fromkeys(f"{folded} {split} {joined}".split())])


def _title_key(title: str) -> str:
    name = _fold(title)[:400].strip()
    while name.endswith(")") and (bracket := name.rfind("(")) > 0:
        name = name[:bracket].rstrip()
    name = re.sub(r"(?s)\A(.*), (the|an?)\Z", r"\2\1", name).replace("&", "and")
    return "".join(each for each in name if unicodedata.category(each)[0] in "LNM")[:200]
