"""Which column holds what: as the user chose, as a recipe says, by its name, or else by its values."""

import difflib
import re
import reprlib

from app.catalog.attributes import CATEGORIES, MAX_ATTRIBUTES, check_name
from app.imports import guessing, header, misreads, recipes
from app.imports.formats import BadFile, Selection, Source, check_width, listed
from app.imports.formats.delimited import unescape_formulas
from app.imports.guessing import bad_columns
from app.imports.kinds import EVENTS, INCIDENTAL, ITEMS, ONLY_IF_CHOSEN, USERS, Kind, is_export, plain_name
from app.imports.options import ImportOptions, split_option
from app.imports.recipes import Section, starred
from app.imports.recipes.mapper import Mapper

_NUMBER = re.compile(r"#?([0-9]{1,9})")
_OF_REJECTS = {"line", "reason", "unsplit_row"}
_JOINS = {"timestamp": "+", "value": "*"}  # a date and its time of day; a price and a quantity


def candidates(kind: str, options: ImportOptions) -> dict[str, Section]:
    """The recipes that may be meant, by name."""
    if options.format in (None, "none") and not options.recipe:
        known = {name: recipes.built_in(name) for name in recipes.NAMES if options.format is None}
        return {name: recipe[kind] for name, recipe in known.items() if kind in recipe}
    name = "own" if options.recipe else str(options.format)
    recipe = recipes.parse_recipe(options.recipe or recipes.recipe_text(name))
    if kind not in recipe:
        raise BadFile(f"That --format is for {' and '.join(recipe) or 'nothing'}, not for {kind}.", "format")
    named = "|".join(re.findall(r"\{([^{}#]+)\}", str([*recipe[kind].fields.values()])))  # finds the header
    return {name: recipe[kind].model_copy(update={"detect": recipe[kind].detect or [named or "#"]})}


class Layout:
    """Maps a file's columns, counted from 0, to fields. Its assumptions are noted in the source."""

    def __init__(self, source: Source, kind: Kind, options: ImportOptions) -> None:
        self._source, self._kind, self._options, self._notes = source, kind, options, source.assumptions
        self._parts, self._sections = split_option(options.columns), candidates(kind.name, options)
        self._in_order = bool(self._parts) and not any("=" in part for part in self._parts)
        names, rows = source.names, source.head
        if names is None:
            names, rows = header.split_head(rows, kind, options, self._count_known, self._notes)
        check_width(range(width := len(names) if names else header.width_of(rows)))
        self._names = names or []
        self.headings = [name or f"column {number}" for number, name in enumerate(names or [""] * width, 1)]
        self.samples = [[row.cells[at] for row in rows if at < len(row.cells)] for at in range(width)]
        is_sure = options.rating_words or options.type
        self.other_kind = None if is_sure else misreads.other_kind(kind, names, self.samples)  # as advice
        self.found: dict[str, list[int]] = {}  # a field, and its columns
        self.constants: dict[str, str] = {}  # of --set
        self._paths: dict[str, str] = {}
        self.recipe: str | None = None
        self.mapper: Mapper | None = None  # where the selected columns are not yet the fields
        try:
            self._find_fields()
            further = self._find_attributes() if kind in (ITEMS, USERS) else {}
            self._check_enough(needs_more=not further and not options.mirror)
        except BadFile as error:
            error.headings = self.headings
            error.advise(self.other_kind)
            raise
        self.attributes = {f"attribute_{at}": name for at, name in further.items()}  # by column of `cells`
        selected = self._select(dict(zip(self.attributes, further, strict=True)))
        self.selection = Selection(rows[0].line, width, selected, "deleted" in self.found, self.attributes)
        unread = sorted(set(range(width)) - set(selected.values()))
        self.ignored = [self.headings[at] for at in unread if (names and names[at]) or any(self.samples[at])]
        fields = (field for field in kind.tiers if field in self.found | self.constants)
        self.columns = {field: self._label(field) for field in fields}  # as the user knows them
        if self.other_kind and not self._parts and not self.recipe:
            self._notes.append(self.other_kind)
        unasked = {"group", "series"} & set(map(plain_name, self.ignored)) - set(self.found)
        if kind is ITEMS and unasked:
            flags = [f"{field}={field}" for field in sorted(unasked)]
            flags += ["volume=NAME"] if "series" in unasked else []
            advice = f"To read them, give --columns {','.join(flags)}."
            self._notes.append(f"Groups and series are read only where asked for. {advice}")

    def _count_known(self, cells: list[str]) -> int:
        """How many of a row's cells are headings that --columns names, and one more if a recipe fits it."""
        asked = [part.partition("=")[2].strip() for part in self._parts]
        asked += [piece.strip() for column in asked for piece in re.split("[+*]", column)]
        wanted = {plain_name(column) for column in asked if not _NUMBER.fullmatch(column)} - {""}
        return len(wanted & set(map(plain_name, cells))) + any(s.fits(cells) for s in self._sections.values())

    def _find_fields(self) -> None:
        self._read_choices()
        kind, chosen = self._kind, {*self.found, *self._paths}
        if self._options.recipe or self._options.format:
            self.recipe = next(iter(self._sections), None)
        elif not (self._in_order or is_export(kind, self._names) or (kind is ITEMS and "item" in self.found)):
            self.recipe = self._detect()  # a catalogue with other ids is no longer the platform's
        if self.recipe is None:
            if not self._parts and not self.constants:
                misreads.check_kind(
                    kind, self._names, self.samples, may_be_translated=not self._options.format
                )
            self._find_unchosen()
        if self.recipe or self._paths:
            self._fit_recipe(self._sections[self.recipe] if self.recipe else Section())
        if kind is EVENTS and not self._in_order:
            self._check_enough(needs_more=False)
            chosen |= set(self.found) if self.recipe else set()
            misreads.check_event_columns(self.headings, self.samples, self.found, chosen, self._options.type)

    def _read_choices(self) -> None:
        """--columns gives a field columns, none (`-`) or a path into objects. --set gives it a value."""
        found, kind = self.found, self._kind
        for position, part in enumerate(self._parts):
            if part in ("-", "_", ""):
                continue
            name, _, column = map(str.strip, part.partition("="))
            field = self._field(name, "columns")
            if re.search(r"\w(\.|\[\])", column) and plain_name(column) not in map(plain_name, self.headings):
                self._paths[field] = column
                continue
            pieces = [column]
            if column.casefold() not in map(str.casefold, self._names):
                pieces = [] if column == "-" else column.split(_JOINS.get(field, "\0"))
            indexes = [position] if self._in_order else [_index_of(p.strip(), self._names) for p in pieces]
            if not indexes and field in kind.required:
                raise bad_columns(f"--columns must give the {field} a column.")
            if outside := [index + 1 for index in indexes if not 0 <= index < len(self.headings)]:
                has = f"the file has {len(self.headings)}"
                raise bad_columns(f"--columns puts {field} in column {outside[0]}, but {has}.")
            taken = [index for each in (*found.values(), indexes) for index in each]
            is_shared = kind is not ITEMS and len(set(taken)) < len(taken)
            if field in found or is_shared or (field == "value" and len(indexes) > 2):
                raise bad_columns(f"--columns gives {field}, or its column, twice.")
            found[field] = indexes
        for name, _, value in (each.partition("=") for each in self._options.set):
            if not value:
                raise BadFile("Write --set FIELD=VALUE, such as user=ann.", "set")
            self.constants[self._field(name, "set")] = value
        found |= {field: [] for field in self.constants}

    def _field(self, name: str, flag: str) -> str:
        if meaning := self._kind.meaning(name):
            return meaning[0]
        known = f"--{flag} takes {', '.join(self._kind.tiers)}, not {reprlib.repr(name)}."
        quoting = ' If a heading has a comma, quote the whole part, as in "item=Title, long".'
        raise BadFile(known + quoting if flag == "columns" else known, flag)

    def _detect(self) -> str | None:
        names = self._names + ["<xml>"] * (self._source.format == "XML")
        fitting = [name for name, section in self._sections.items() if section.fits(names)]
        if not fitting and not self._parts:
            for other in {"items", "events"} - {self._kind.name}:
                sections = candidates(other, self._options).values()
                for section in (each for each in sections if each.fits(names)):
                    advice = f"Import it as {other}, or give --format none."
                    raise BadFile(f"The file looks like {section.title}. {advice}", "format")
        return fitting[0] if len(fitting) == 1 else None

    def _fit_recipe(self, section: Section) -> None:
        """What the user chose goes before what the recipe says."""
        fields = section.fields | {field: f"{{{path}}}" for field, path in self._paths.items()}
        for field, indexes in self.found.items():
            cells = [f"{{#{index + 1}}}" for index in indexes]
            if field == "value":
                cells, fields["quantity"] = cells[:1], "".join(cells[1:])
            fields[field] = " ".join(cells)
        mapper = Mapper(section.model_copy(update={"fields": fields}), self.headings, self._kind.name)
        # What it has no column for goes by the usual headings, but for an event's id or value.
        wanted = set(self._kind.tiers) - ONLY_IF_CHOSEN - {"attributes", "id", "value", "order"}
        given = dict.fromkeys({*self._kind.tiers} - wanted | {*mapper.sources, *self.found}, -1)
        free = ["" if at in mapper.places else name for at, name in enumerate(self._names) if self.recipe]
        fields |= {field: f"{{#{index + 1}}}" for field, index in self._named(free, given).items()}
        self.mapper = Mapper(section.model_copy(update={"fields": fields}), self.headings, self._kind.name)
        self.found = self.mapper.sources
        if self.recipe == "own":
            self._check_own_recipe(self.mapper.absent)
        for lost in (path for field, path in self._paths.items() if field not in self.found):
            raise bad_columns(f"The file has no column or path {lost!r}. It has {listed(self.headings)}.")

    def _check_own_recipe(self, absent: list[str]) -> None:
        """A file may lack columns that a platform's recipe names. Others that it lacks may be slips."""
        usual = "".join(map(recipes.recipe_text, recipes.NAMES))
        for heading in dict.fromkeys(each for each in absent if each not in usual):
            for like in difflib.get_close_matches(heading, self.headings, 1, 0.8):
                raise BadFile(f"The recipe names a column {heading!r}, and the file has {like!r}.", "format")
            self._notes.append(f"The file has no column {heading[:80]!r}, so its rule was not used.")
        if self.found.get("item") == [] and "item" not in self.constants:
            raise BadFile(
                'The recipe gives every row the same item. Write a column as "{Heading}".', "format"
            )

    def _find_unchosen(self) -> None:
        chosen, kind, names = self.found, self._kind, self._names
        # A field that is to have no column holds a place outside the file, so that none is looked for.
        found = {field: next(iter(chosen.get(field, ())), -1) for field in (*chosen, *self._paths)}
        taken = {f"part_{index}": index for indexes in chosen.values() for index in indexes[1:]}
        # A time of day in a column of its own belongs to the date before it, unless --columns says otherwise.
        spoken_for = range(len(self._parts)) if self._in_order else found.values()
        rests = guessing.split_times(self.samples, spoken_for) if kind is not ITEMS else {}
        if not self._in_order:
            unusable = set(taken.values()).union(*rests.values())
            if not is_export(kind, names):
                unusable |= {index for index, name in enumerate(names) if plain_name(name) in ONLY_IF_CHOSEN}
            usable = ["" if index in unusable else name for index, name in enumerate(names)]
            found |= self._named(usable, found)
            ends = (name.rpartition(".")[2] for name in usable)  # as of `properties.product_id`
            found |= self._named([end if kind.fields_of([end]) == ["item"] else "" for end in ends], found)
            found |= guessing.guess_columns(kind, names or None, self.samples, found | taken, self._notes)
        fields = (field for field in kind.tiers if found.get(field, -1) >= 0)
        self.found = {field: chosen.get(field, [found[field]]) for field in fields}
        # A chosen time of day may itself go on in the next column, as with AM or PM.
        clocks, rest = chosen.get("timestamp", [])[1:], rests.get(found.get("timestamp", -1))
        if rest and rest[: len(clocks)] == clocks:
            self.found["timestamp"][1:] = rest

    def _named(self, names: list[str], given: dict[str, int]) -> dict[str, int]:
        ranked: dict[str, list[tuple[int, int]]] = {}
        for index, name in enumerate(names):
            meaning = self._kind.meaning(name)
            if meaning and meaning[0] not in given and index not in given.values():
                ranked.setdefault(meaning[0], []).append((meaning[1], index))
        for field in (field for field, each in ranked.items() if len(each) > 1):
            (tier, index), (other_tier, other), *_ = sorted(ranked[field])
            first, second = reprlib.repr(names[index]), reprlib.repr(names[other])
            flag = f"--columns {field}={other + 1}"
            if other_tier == tier and field not in INCIDENTAL and (field in self._kind.required or tier == 0):
                advice = f"Give --columns {field}={index + 1} or {flag}."
                raise bad_columns(f"Both {first} and {second} may hold the {field}. {advice}")
            self._notes.append(f"The {field} is from {first}; {flag} takes {second} instead.")
        return {field: min(each)[1] for field, each in ranked.items()}

    def _find_attributes(self) -> dict[int, str]:
        """Map the further columns that are kept as attributes or traits to their names."""
        found, names, options = self.found, self._names, self._options
        cells = [cell for index in found.get("attributes", ()) for cell in self.samples[index] if cell]
        if cells and not self.mapper and not any(cell.startswith("{") for cell in cells):
            del found["attributes"]  # it is only called so
        wanted = [name for name in split_option(options.attributes) if name]
        if not wanted and self._kind is USERS:
            wanted = ["all"]
        if (wanted or options.types) and not names:
            why = "An attribute is named by its heading, and the file has no header."
            raise BadFile(f"{why} Give --header.", "attributes")
        section = self.mapper.section if self.mapper else Section()
        titles = [unescape_formulas(section.title_of(name)) for name in names]
        indexes = [at for at, name in enumerate(names) if any(starred(p, name) for p in section.attributes)]
        if [name.casefold() for name in wanted] == ["all"]:
            # A brand is worth filtering by, also where it is the subtitle. So is what a recipe makes more of.
            shared = {"subtitle"} | ({"categories", "hidden", "group", "options"} if self.recipe else set())
            firsts = ((field, own[0]) for field, own in found.items() if own)
            taken = {at for field, at in firsts if field not in shared or plain_name(names[at]) == field}
            own = {"", *_OF_REJECTS} if _OF_REJECTS.issubset(names) else {""}
            indexes = [at for at, name in enumerate(names) if name not in own and at not in taken] + indexes
            wanted = []
        named = [_index_of(name, titles, "attributes") for name in (*wanted, *options.types)]
        kept: dict[int, str] = {}
        for index in dict.fromkeys(indexes + named):
            try:
                if titles[index] in (*[CATEGORIES] * (self._kind is ITEMS), *kept.values()):
                    raise ValueError("a field or an earlier column has that name")
                kept[index] = check_name(titles[index])
            except ValueError as error:
                message = f"Column {index + 1}, {names[index][:40]!r}, cannot be an attribute: {error}."
                if index in named:
                    raise BadFile(message, "attributes") from None
                self._notes.append(message)
        if len(kept) > MAX_ATTRIBUTES:
            limit = f"An import keeps at most {MAX_ATTRIBUTES} further columns; the file has {len(kept):,}."
            raise BadFile(f"{limit} Name the columns to keep in --attributes.", "attributes")
        return kept

    def _check_enough(self, *, needs_more: bool) -> None:
        kind, fields, has = self._kind, {*self.found, *self.constants}, listed(self.headings)
        if missing := next((field for field in kind.required if field not in fields), None):
            may_be_unsplit = len(self.headings) < len(kind.required) and not self._source.names
            ways = [f"--columns, such as {missing}=NAME or {missing}=NUMBER"]
            ways += ["--separator"] if may_be_unsplit else []
            ways += ["--set user=ID for one person's"] if missing == "user" else []
            ways += ["--format none"] if self.recipe else []
            read = f"Read as {self._source.format}, the file has {has}."
            detail = f"No column is known to hold the {missing}. {read} Give {', or '.join(ways)}."
            raise bad_columns(detail, *["separator"] * may_be_unsplit)
        if len(fields) == 1 and needs_more and kind is USERS:
            raise bad_columns(
                f"Beside the user, the file needs a column for each trait. It has {has}.", "separator"
            )
        if len(fields) == 1 and needs_more:
            needs = f"Beside item, the file needs one of {', '.join(list(kind.tiers)[1:])}. It has {has}."
            advice = "Give --columns, such as title=NAME, or --attributes all."
            raise bad_columns(f"{needs} {advice}", "attributes")

    def _select(self, attributes: dict[str, int]) -> dict[str, int]:
        if self.mapper:
            for key, index in attributes.items():
                self.mapper.keep(key, index)
            return {f"c{index}": index for index in self.mapper.places}
        selected = {field: indexes[0] for field, indexes in self.found.items()} | attributes
        selected |= {f"time_part_{index}": index for index in self.found.get("timestamp", [])[1:]}
        return selected | dict(zip(["quantity"], self.found.get("value", [])[1:], strict=False))

    def _label(self, field: str) -> str:
        join = ", " if self.recipe else f" {_JOINS.get(field)} "
        columns = self._paths.get(field) or join.join(self.headings[at] for at in self.found.get(field, ()))
        return "--set" if field in self.constants else columns or "the recipe"


def _index_of(column: str, names: list[str], flag: str = "columns") -> int:
    number = _NUMBER.fullmatch(column) if flag == "columns" else None
    if number and (column.startswith("#") or names.count(column) != 1):
        return int(number[1]) - 1
    for same in (str, str.casefold, plain_name):
        if len(matches := [index for index, name in enumerate(names) if same(name) == same(column)]) == 1:
            return matches[0]
    known = f"It has {listed(names)}" if names else "It has no header"
    raise BadFile(f"--{flag}: the file has no single column {reprlib.repr(column)}. {known}.", flag)
