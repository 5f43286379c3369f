"""Whether the catalogue's visible items have what a card shows."""

import sqlalchemy as sa

from app.admin.advice import NO_TITLES
from app.catalog.tables import items
from app.checks.privacy import showable
from app.checks.samples import ITEMS, Samples
from app.checks.schemas import Finding
from app.checks.wording import listed, part
from app.placements.wording import counted

# Each field's word, and the share of items that may lack it.
_FIELDS = {"title": ("title", 0.01), "image_url": ("image", 0.05), "url": ("link", 0.05)}


def check_item_details(samples: Samples) -> Finding:
    if not (records := samples.visible):
        return _nothing_visible(samples)
    has_cards = any(each.public for each in samples.placements)
    lacks, unused, faulty, examples = (list[str]() for _ in range(4))
    for field, (word, tolerated) in _FIELDS.items():
        lacking = [each.item for each in records if not getattr(each, field)]
        if len(lacking) == len(records) and field != "title" and not has_cards:
            unused.append(word)  # the site draws its own cards
        elif lacking:
            lacks.append(
                f"{part(len(lacking), len(records))} {'has' if len(lacking) == 1 else 'have'} no {word}"
            )
            if len(lacking) > tolerated * len(records):
                examples = [*examples, *lacking] if faulty else lacking
                faulty.append(f"`{field}`")
            elif not faulty:
                examples += lacking
    if len(records) < ITEMS:
        looked_at = f"Of the catalogue's {counted(len(records), 'visible item')}"
    else:
        looked_at = f"Of the {ITEMS:,} visible items that changed last"
    had = [f"{'an' if word == 'image' else 'a'} {word}" for word, _ in _FIELDS.values() if word not in unused]
    detail = f"{looked_at}, {listed(lacks) if lacks else f'each has {listed(had)}'}."
    if unused:
        detail += f" None has any {listed(unused, 'or')}, which is fine while your site draws its own cards."
    remedy = (
        f"Import the items again with {listed(faulty)}, or hide those that are not on offer."
        if faulty
        else None
    )
    return Finding("warning" if faulty else "ok", detail, remedy, examples)


def _nothing_visible(samples: Samples) -> Finding:
    if samples.has_catalogue:
        remedy = "Import the items with `hidden` false, or see whether a feed or a mirrored file hid them."
        return Finding("problem", "Every item of the catalogue is hidden.", remedy)
    first = sa.select(items.c.id).where(~items.c.deleted, ~items.c.hidden).limit(5)
    if bare := samples.connection.scalars(first).all():
        return Finding("warning", NO_TITLES.finding, NO_TITLES.remedy, showable(samples.connection, bare))
    return Finding("warning", "The catalogue has no items yet.", NO_TITLES.remedy)
