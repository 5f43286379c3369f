"""Which of a file's columns holds what: as chosen, as a recipe says, by their names, or else by their values."""

import re
import reprlib
from collections.abc import Container
from dataclasses import dataclass

from app.catalog.attributes import CATEGORIES, MAX_ATTRIBUTES, check_name
from app.imports import guessing, recipes
from app.imports.formats import BadFile, Selection, Source, check_width, listed
from app.imports.guessing import Samples, bad_columns
from app.imports.kinds import EVENTS, INCIDENTAL, ITEMS, ONLY_IF_CHOSEN, Kind, is_export, plain_name
from app.imports.options import ImportOptions, split_option
from app.imports.recipes import Mapper, Section, starred

_NUMBER = re.compile(r"#?([0-9]{1,9})")
_OF_REJECTS = {"line", "reason", "unsplit_row"}
_PARTS = {"timestamp": "+", "value": "*"}  # a date and its time of day; a price and a quantity

Found = dict[str, list[int]]  # a field, and its columns counted from 0


@dataclass(frozen=True)
class Layout:
    selection: Selection
    columns: dict[str, str]  # a field, and its column as the user knows it
    found: Found
    attributes: dict[str, str]  # a column of the table `cells`, and the attribute that it holds
    constants: dict[str, str]  # of --set
    ignored: list[str]
    headings: list[str]  # every column's label, in the file's order
    samples: Samples
    other_kind: str | None  # advice, if the file may be of another kind
    recipe: str | None
    mapper: Mapper | None  # where the selected columns are not yet the fields


def candidates(kind: str, options: ImportOptions) -> dict[str, Section]:
    """The recipes that may be meant, by name."""
    if options.recipe or options.format in recipes.NAMES:
        name = "own" if options.recipe else str(options.format)
        recipe = recipes.parse_recipe(options.recipe) if options.recipe else recipes.built_in(name)
        if kind not in recipe:
            raise BadFile(
                f"That --format is for {' and '.join(recipe) or 'nothing'}, not for {kind}.", "format"
            )
        return {name: recipe[kind]}
    known = {name: recipes.built_in(name) for name in recipes.NAMES if options.format is None}
    return {name: recipe[kind] for name, recipe in known.items() if kind in recipe}


def find_layout(source: Source, kind: Kind, options: ImportOptions, notes: list[str]) -> Layout:
    parts, sections = split_option(options.columns), candidates(kind.name, options)
    asked = {piece for part in parts for piece in re.split("[+*]", part.partition("=")[2])}
    asked = {
        plain_name(each)
        for each in asked | {part.partition("=")[2] for part in parts}
        if not _NUMBER.fullmatch(each)
    }

    def known(cells: list[str]) -> int:
        return len(asked.intersection(map(plain_name, cells)) - {""}) + any(
            each.fits(cells) for each in sections.values()
        )

    names, rows = (
        (source.names, source.head)
        if source.names
        else guessing.split_head(source.head, kind, options, known, notes)
    )
    check_width(range(width := len(names) if names else guessing.width_of(rows)))
    labels = [name or f"column {number}" for number, name in enumerate(names or [""] * width, 1)]
    samples = [[row.cells[index] for row in rows if index < len(row.cells)] for index in range(width)]
    advice = None if options.rating_words or options.type else guessing.other_kind(kind, names, samples)
    try:
        constants = {
            _field(kind, name, "--set"): value
            for name, _, value in (each.partition("=") for each in options.set)
        }
        if not all(constants.values()):
            raise BadFile("Write --set FIELD=VALUE, such as user=ann.", "set")
        chosen, paths = _chosen(kind, parts, names or [], width)
        chosen |= {field: [] for field in constants}
        # Whoever names the item's column has said how to read the file.
        is_told = options.recipe or options.format
        shown = [*(names or []), *["<xml>"] * (source.format == "XML")]
        recipe = (
            next(iter(sections), None)
            if is_told
            else None
            if "item" in chosen
            else _detect(kind, options, shown)
        )
        found = dict(chosen)
        if recipe is None:
            if not parts and not constants:
                guessing.check_kind(kind, names, samples)
            found = _find_columns(kind, chosen | {field: [] for field in paths}, parts, names, samples, notes)
        mapper = (
            _mapper(kind, sections[recipe] if recipe else Section(), labels, found, paths)
            if recipe or paths
            else None
        )
        found = mapper.sources if mapper else found
        further = _attribute_columns(found, names, samples, options, mapper, notes) if kind is ITEMS else {}
        _check_enough(
            {*found, *constants}, kind, source, labels, has_attributes=bool(further) or options.mirror
        )
        if kind is EVENTS and recipe is None and not _in_order(parts):
            guessing.check_event_columns(labels, samples, found, {*chosen, *paths}, options.type)
    except BadFile as error:
        error.headings = labels
        error.advise(advice)
        raise
    notes += [advice] if advice and not parts and not recipe else []
    attributes = {f"attribute_{index}": name for index, name in further.items()}
    if mapper:
        for key, index in zip(attributes, further, strict=True):
            mapper.keep(key, index)
        selected = {f"c{index}": index for index in mapper.places}
    else:
        selected = {field: indexes[0] for field, indexes in found.items()} | dict(
            zip(attributes, further, strict=True)
        )
        selected |= {f"time_part_{index}": index for index in found.get("timestamp", [])[1:]}
        selected |= dict(zip(["quantity"], found.get("value", [])[1:], strict=False))
    used = set(selected.values())
    ignored = [
        label
        for at, label in enumerate(labels)
        if at not in used and ((names and names[at]) or any(samples[at]))
    ]
    if kind is ITEMS and (unread := {"group", "series"}.intersection(map(plain_name, ignored)) - {*found}):
        flags = ",".join(f"{field}={field}" for field in sorted(unread)) + ",volume=NAME" * (
            "series" in unread
        )
        notes.append(
            f"Groups and series are read only where asked for. To read them, give --columns {flags}."
        )
    columns = {
        field: paths.get(field) or ", ".join(labels[at] for at in found[field]) or "the recipe"
        for field in kind.tiers
        if field in found
    }
    if not mapper:
        columns |= {
            field: f" {mark} ".join(labels[at] for at in found[field])
            for field, mark in _PARTS.items()
            if field in found
        }
    selection = Selection(rows[0].line, width, selected, "deleted" in found, attributes)
    columns |= dict.fromkeys(constants, "--set")
    return Layout(
        selection, columns, found, attributes, constants, ignored, labels, samples, advice, recipe, mapper
    )


def _detect(kind: Kind, options: ImportOptions, names: list[str]) -> str | None:
    if is_export(kind, names):
        return None
    fitting = [name for name, section in candidates(kind.name, options).items() if section.fits(names)]
    for other in {"items", "events"} - {kind.name} if not fitting and not options.columns else ():
        for section in candidates(other, options).values():
            if section.fits(names):
                advice = f"Import it as {other}, or give --format none."
                raise BadFile(f"The file looks like {section.title}. {advice}", "format")
    return fitting[0] if len(fitting) == 1 else None


def _mapper(kind: Kind, section: Section, labels: list[str], found: Found, paths: dict[str, str]) -> Mapper:
    """What the user chose goes before what the recipe says."""
    fields = section.fields | {field: f"{{{path}}}" for field, path in paths.items()}
    for field, indexes in found.items():
        cells = [f"{{#{index + 1}}}" for index in indexes]
        if field == "value":
            cells, fields["quantity"] = cells[:1], "".join(cells[1:])
        fields[field] = " ".join(cells)
    hidden = {} if "hidden" in found else section.hidden
    mapper = Mapper(section.model_copy(update={"fields": fields, "hidden": hidden}), labels, kind.name)
    if lost := sorted(paths.keys() - mapper.sources.keys()):
        raise bad_columns(
            f"The file has no column {paths[lost[0]]!r}, nor such a path. It has {listed(labels)}."
        )
    return mapper


def _field(kind: Kind, name: str, flag: str) -> str:
    if meaning := kind.meaning(name):
        return meaning[0]
    quoting = ' If a heading has a comma, quote the whole part, as in "item=Title, long".' * (
        flag == "--columns"
    )
    raise BadFile(f"{flag} takes {', '.join(kind.tiers)}, not {reprlib.repr(name)}.{quoting}", flag[2:])


def _in_order(parts: list[str]) -> bool:
    """Whether --columns lists them in the file's order, which leaves nothing to find."""
    return bool(parts) and not any("=" in part for part in parts)


def _chosen(kind: Kind, parts: list[str], names: list[str], width: int) -> tuple[Found, dict[str, str]]:
    """What --columns gives each field: columns, of which `FIELD=-` has none, or a path into objects."""
    found: Found = {}
    paths: dict[str, str] = {}
    for position, part in enumerate(parts):
        if part in ("-", "_", ""):
            continue
        name, _, column = map(str.strip, part.partition("="))
        field, is_heading = _field(kind, name, "--columns"), column.casefold() in map(str.casefold, names)
        if names and re.search(r"\w(\.|\[\])", column) and plain_name(column) not in map(plain_name, names):
            paths[field] = column
            continue
        pieces = column.split(_PARTS[field]) if field in _PARTS and not is_heading else [column]
        pieces = [] if column == "-" and not is_heading else pieces
        indexes = [position] if _in_order(parts) else [_index_of(piece.strip(), names) for piece in pieces]
        if not indexes and field in kind.required:
            raise bad_columns(f"--columns must give the {field} a column.")
        if outside := [index for index in indexes if not 0 <= index < width]:
            raise bad_columns(f"--columns puts {field} in column {outside[0] + 1}, but the file has {width}.")
        taken = [index for each in (*found.values(), indexes) for index in each]
        if (
            field in found
            or (kind is not ITEMS and len(set(taken)) < len(taken))
            or (field == "value" and indexes[2:])
        ):
            raise bad_columns(f"--columns gives {field}, or its column, twice.")
        found[field] = indexes
    return found, paths


def _index_of(column: str, names: list[str], flag: str = "columns") -> int:
    number = _NUMBER.fullmatch(column) if flag == "columns" else None
    if number and (column.startswith("#") or names.count(column) != 1):
        return int(number[1]) - 1
    for same in (str, str.casefold, plain_name):
        if len(matches := [index for index, name in enumerate(names) if same(name) == same(column)]) == 1:
            return matches[0]
    known = f"It has {listed(names)}" if names else "It has no header"
    raise BadFile(f"--{flag}: the file has no single column {reprlib.repr(column)}. {known}.", flag)


def _find_columns(
    kind: Kind, chosen: Found, parts: list[str], names: list[str] | None, samples: Samples, notes: list[str]
) -> Found:
    # A field that is to have no column holds a place outside the file, so that none is looked for.
    found = {field: indexes[0] if indexes else -1 for field, indexes in chosen.items()}
    clocks = chosen.get("timestamp", [])[1:]
    # A time of day in a column of its own belongs to the date before it, unless --columns says otherwise.
    spoken_for = range(len(parts)) if _in_order(parts) else found.values()
    rests = guessing.rests_of_times(samples, spoken_for) if kind is not ITEMS else {}
    taken = {f"part_{index}": index for indexes in chosen.values() for index in indexes[1:]}
    if not _in_order(parts):
        if names:
            unusable = {*taken.values()}.union(*rests.values())
            if not is_export(kind, names):
                unusable |= {index for index, name in enumerate(names) if plain_name(name) in ONLY_IF_CHOSEN}
            usable = ["" if index in unusable else name for index, name in enumerate(names)]
            found |= _named_columns(usable, kind, found, notes)
            # As in `properties.product_id`, where objects were flattened.
            ends = [name.rpartition(".")[2] for name in usable]
            found |= _named_columns(
                [end * (kind.fields_of([end]) == ["item"]) for end in ends], kind, found, notes
            )
        found |= guessing.guess_columns(kind, names, samples, found | taken, notes)
    columns = {
        field: [*chosen.get(field, [found[field]])] for field in kind.tiers if found.get(field, -1) >= 0
    }
    # A chosen time of day may itself go on in the next column, as with AM or PM.
    if (rest := rests.get(found.get("timestamp", -1))) and rest[: len(clocks)] == clocks:
        columns["timestamp"][1:] = rest
    return columns


def _named_columns(names: list[str], kind: Kind, given: dict[str, int], notes: list[str]) -> dict[str, int]:
    ranked: dict[str, list[tuple[int, int]]] = {}
    for index, name in enumerate(names):
        if (meaning := kind.meaning(name)) and meaning[0] not in given and index not in given.values():
            ranked.setdefault(meaning[0], []).append((meaning[1], index))
    for field, ((tier, index), (other_tier, other), *_) in (
        (f, sorted(r)) for f, r in ranked.items() if r[1:]
    ):
        first, second = reprlib.repr(names[index]), reprlib.repr(names[other])
        flag = f"--columns {field}={other + 1}"
        if other_tier == tier and field not in INCIDENTAL and (field in kind.required or tier == 0):
            raise bad_columns(
                f"Both {first} and {second} may hold the {field}. Give --columns {field}={index + 1} or {flag}."
            )
        notes.append(f"The {field} is from {first}; {flag} takes {second} instead.")
    return {field: min(each)[1] for field, each in ranked.items()}


def _check_enough(
    fields: set[str], kind: Kind, source: Source, labels: list[str], *, has_attributes: bool
) -> None:
    if missing := next((field for field in kind.required if field not in fields), None):
        may_be_unsplit = len(labels) < len(kind.required) and not source.names
        others = ", or --separator" * may_be_unsplit + ", or --set user=ID if all are one's" * (
            missing == "user"
        )
        raise bad_columns(
            f"No column is known to hold the {missing}. Read as {source.format}, the file has {listed(labels)}. "
            f"Give --columns, such as {missing}=NAME or {missing}=NUMBER{others}.",
            *["separator"] * may_be_unsplit,
        )
    if len(fields) == 1 and not has_attributes:
        raise bad_columns(
            f"Beside item, the file needs one of {', '.join(list(kind.tiers)[1:])}. "
            f"It has {listed(labels)}. Give --columns, such as title=NAME, or --attributes all.",
            "attributes",
        )


def _attribute_columns(
    found: Found,
    names: list[str] | None,
    samples: Samples,
    options: ImportOptions,
    mapper: Mapper | None,
    notes: list[str],
) -> dict[int, str]:
    """Each attribute's column and name. One that is only called `attributes`, and has no objects, leaves `found`."""
    cells = [cell for index in found.get("attributes", ()) for cell in samples[index] if cell]
    if cells and not mapper and not any(cell.startswith("{") for cell in cells):
        del found["attributes"]
    wanted, section = (
        list(filter(None, split_option(options.attributes))),
        mapper.section if mapper else Section(),
    )
    if not names:
        if wanted or options.types:
            raise BadFile(
                "An attribute is named by its heading, and the file has no header. Give --header.",
                "attributes",
            )
        return {}
    # An author or a brand is worth filtering by, also where it serves as the subtitle. So is what a recipe weighs.
    spent = ("item", "title", "description", "image_url", "url") if mapper else ITEMS.tiers
    taken = {
        at
        for field in spent
        for at in found.get(field, [])[:1]
        if field != "subtitle" or plain_name(names[at]) == field
    }
    taken |= {at for at in found.get("categories", ()) if plain_name(names[at]) == CATEGORIES}
    titles = [next(filter(None, (starred(each, name) for each in section.columns)), name) for name in names]
    is_all = [name.casefold() for name in wanted] == ["all"]
    own = _OF_REJECTS if _OF_REJECTS.issubset(names) else set()
    indexes = [at for at, name in enumerate(names) if is_all and name and name not in own and at not in taken]
    indexes += [
        at for at, name in enumerate(names) if any(starred(each, name) for each in section.attributes)
    ]
    named = [_index_of(name, titles, "attributes") for name in wanted if not is_all]
    named += [_index_of(name, titles, "attribute_types") for name in options.types]
    kept: dict[int, str] = {}
    for index in dict.fromkeys(indexes + named):
        if problem := _name_problem(titles[index], kept.values()):
            message = f"Column {index + 1}, {reprlib.repr(names[index])}, cannot be an attribute: {problem}."
            if index in named:
                raise BadFile(message, "attributes")
            notes.append(message)
        else:
            kept[index] = titles[index]
    if len(kept) > MAX_ATTRIBUTES:
        limit = f"An item has at most {MAX_ATTRIBUTES} attributes, and the file would give it {len(kept):,}."
        raise BadFile(f"{limit} Name the columns to keep in --attributes.", "attributes")
    return kept


def _name_problem(name: str, earlier: Container[str]) -> str | None:
    if name in earlier:
        return "an earlier column has its heading"
    if name == CATEGORIES:
        return "that is the name of a field"
    try:
        check_name(name)
    except ValueError as error:
        return str(error)
    return None
