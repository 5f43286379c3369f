"""Items' cells as shops and databases write them, changed in place into what is to be stored."""

from app.imports.ids import MISSING, NONE_AT_ALL
from app.imports.reading import TextTable
from app.imports.rejects import GOOD_CELLS

TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", ""), False
)
DELETES = f"coalesce(lower(deleted), '') IN {tuple(word for word, is_true in TRUTH.items() if is_true)}"
# How databases write an empty cell. A film may be called NULL.
_NULLS = {"title": r"'\N'"} | dict.fromkeys(
    ("subtitle", "url", "image_url", "categories", "description", "attributes"), r"'\N', 'NULL'"
)
_FIRST_IN_ARRAY = r"""
    CASE WHEN image_url IN ('[]', '{}') THEN NULL
    WHEN regexp_matches(image_url, '(?is)^[\[{].*https?:')
        THEN regexp_extract(replace(image_url, '\/', '/'), '(?i)https?:[^\s"''}\]]*')
    ELSE image_url END
"""
# A link may hold commas itself, so only the start of another link ends it.
_FIRST_IMAGE = rf"regexp_replace({_FIRST_IN_ARRAY}, '(?is)^(\S.*?)[\s,;|]+https?://.*', '\1')"


def tidy_cells(table: TextTable) -> None:
    if table.layout.selection.keeps_empty_text:  # an export means what it says
        return
    for field in _NULLS.keys() & table.layout.columns:
        table.scratch.execute(f"UPDATE cells SET {field} = NULL WHERE {field} IN ({_NULLS[field]})")
    for field in sorted({"group", "series", "volume"} & table.layout.columns.keys()):
        # Or all items that have none would become one product.
        marks = "('-')" if field == "volume" else NONE_AT_ALL
        none = f'"{field}" IN {MISSING} OR "{field}" IN {marks}'
        if example := table.one(f'SELECT min("{field}") FROM cells WHERE {none}')[0]:
            table.scratch.execute(f'UPDATE cells SET "{field}" = NULL WHERE {none}')
            table.assumptions.append(f"The {field} {example!r} was taken for none.")
    if "image_url" in table.layout.columns:
        update = (
            f"UPDATE cells SET image_url = {_FIRST_IMAGE} WHERE image_url IS DISTINCT FROM {_FIRST_IMAGE}"
        )
        if table.one(update)[0]:
            table.assumptions.append("Where a cell lists images, the first was taken.")


def fill_repeated_items(table: TextTable) -> bool:
    """Give each empty cell the last value that its item has in a good row. Tells whether any item repeats.

    A shop writes a row for each size or colour, and the title only in the first.
    """
    repeated = f"SELECT item FROM {GOOD_CELLS} GROUP BY item HAVING count(*) > 1"
    (example,) = table.one(f"SELECT min(item) FROM ({repeated})")
    if example is None:
        return False
    for field in table.layout.columns.keys() - {"item", "deleted"}:
        table.scratch.execute(f"""
            UPDATE cells SET "{field}" = given.value FROM (
                SELECT item, arg_max("{field}", line) AS value FROM {GOOD_CELLS}
                WHERE "{field}" <> '' AND item IN ({repeated}) GROUP BY item
            ) AS given
            WHERE cells.item = given.item AND coalesce("{field}", '') = ''
                AND line NOT IN (SELECT line FROM rejects)
        """)
    if "deleted" in table.layout.columns:  # a deletion is final, so a later row does not undo it
        table.scratch.execute(f"""
            UPDATE cells SET deleted = 'true'
            WHERE item IN (SELECT item FROM {GOOD_CELLS} WHERE {DELETES})
                AND line NOT IN (SELECT line FROM rejects)
        """)
    table.assumptions.append(
        f"Some items, such as {example[:40]}, have several rows. "
        "Each field is from the last row that fills it."
    )
    return True
