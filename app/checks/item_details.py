"""Whether the catalogue's visible items have what a card shows."""

import sqlalchemy as sa

from app.admin.advice import NO_TITLES
from app.catalog.tables import items
from app.checks.samples import ITEMS, Samples
from app.checks.schemas import Finding
from app.checks.wording import listed, part
from app.placements.wording import counted

# Each field's word, and the share of items that may lack it.
_FIELDS = {"title": ("a", "title", 0.01), "image_url": ("an", "image", 0.05), "url": ("a", "link", 0.05)}


def check_item_details(samples: Samples) -> Finding:
    if not (records := samples.visible):
        return _nothing_visible(samples)
    has_cards = any(each.public for each in samples.placements)
    lacks, unused, faulty, examples = (list[str]() for _ in range(4))
    for field, (article, word, tolerated) in _FIELDS.items():
        lacking = [each.item for each in records if not getattr(each, field)]
        if len(lacking) == len(records) and field != "title" and not has_cards:
            unused.append(f"{word}s")  # the site draws its own cards
        elif lacking:
            some = f"{part(len(lacking), len(records))} {'has' if len(lacking) == 1 else 'have'} no {word}"
            lacks.append(f"none has {article} {word}" if len(lacking) == len(records) else some)
            if len(lacking) > tolerated * len(records):
                examples = [*examples, *lacking] if faulty else lacking
                faulty.append(f"`{field}`")
            elif not faulty:
                examples += lacking
    if len(records) < ITEMS:
        looked_at = f"Of the catalogue's {counted(len(records), 'visible item')}"
    else:
        looked_at = f"Of the {ITEMS:,} visible items that changed last"
    had = [f"{article} {word}" for article, word, _ in _FIELDS.values() if f"{word}s" not in unused]
    detail = f"{looked_at}, {listed(lacks) if lacks else f'each has {listed(had)}'}."
    if unused:
        detail += f" They have no {listed(unused, 'or')}, which is fine while your site draws its own cards."
    remedy = (
        f"Import the items again with {listed(faulty)}, or hide those that are not on offer."
        if faulty
        else None
    )
    return Finding("warning" if faulty else "ok", detail, remedy, examples)


def _nothing_visible(samples: Samples) -> Finding:
    if samples.catalogue:
        remedy = "Import the items with `hidden` false, or see whether a feed or a mirrored file hid them."
        return Finding("problem", "Every item of the catalogue is hidden.", remedy)
    # With no catalogue to compare them with, the ids may be people's, from swapped columns. So none is shown.
    if samples.connection.scalar(sa.select(sa.exists().where(~items.c.deleted, ~items.c.hidden))):
        return Finding("warning", NO_TITLES.finding, NO_TITLES.remedy)
    return Finding("warning", "The catalogue has no items yet.", NO_TITLES.remedy)
