# Generated from docs/openapi.json by `make clients`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, TypeAlias, TypedDict

from typing_extensions import NotRequired


class About(TypedDict):
    heading: str
    """
    In English, such as "Because you viewed Dune".
    """
    item: NotRequired[str]
    """
    The one that a `because` row is like.
    """
    title: NotRequired[str | None]
    type: NotRequired[str]
    """
    Of the event on it. Absent for a rating or a pick.
    """
    by: NotRequired[str]
    value: NotRequired[bool | int | float | str]
    """
    That of a `segment` row.
    """


class Answer(TypedDict):
    item: str | int
    rating: float | None
    """
    Null means "don't know it".
    """


class Attribute(TypedDict):
    name: str
    kinds: list[Literal["number", "time", "text", "boolean", "empty list"]]
    """
    Those of its values.
    """


class AttributeSummary(TypedDict):
    name: str
    type: str
    example: str


class AttributeValues(TypedDict):
    values: list[bool | int | float | str]
    """
    The commonest first.
    """
    more: bool
    """
    Whether others match, or were too rare to be searched.
    """


class Attributes(TypedDict):
    attributes: list[Attribute]
    """
    The commonest first.
    """
    more: bool


class AudienceMember(TypedDict):
    user: str
    position: int
    """
    From 1. One who has been erased since leaves a gap.
    """
    score: float
    """
    The share of the user's attention that the items are expected to get.
    """


class AudiencePage(TypedDict):
    users: list[AudienceMember]
    next_offset: int | None
    """
    The `offset` of the next page; null on the last.
    """


class AudienceRequest(TypedDict):
    items: list[str | int]
    n: NotRequired[int]
    """
    How many users. Default: `200`.
    """
    exclude_events: NotRequired[list[str] | None]
    """
    The types by which a user has had an item: by default all but ignored ones.
    """


class Bar(TypedDict):
    low: float
    high: float
    count: int


class Boost(TypedDict):
    where: dict[str, Any]
    """
    Conditions on attributes, which must all hold.
    """
    factor: float
    """
    Below 1 it buries.
    """


class BoughtItem(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    score: float
    """
    Comparable only within one reply.
    """
    why: NotRequired[
        Literal[
            "similar",
            "next_in_series",
            "due_again",
            "bought_before",
            "seen_before",
            "interest",
            "complement",
            "alternative",
            "new",
            "popular",
            "trending",
            "pinned",
            "exact_match",
            "match",
            "partial_match",
        ]
    ]
    """
    The main reason. Questions have none. More may come.
    """
    attributes: NotRequired[dict[str, bool | int | float | str | list[str]]]
    """
    Those asked for that it has.
    """
    times_bought: int
    """
    How many of its purchases were not returned.
    """
    last_bought: str
    due_at: str | None
    """
    Null unless such dates held for other customers.
    """


class BuyAgainReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    model_version: int | None
    items: list[BoughtItem]


class Card(TypedDict):
    item: str
    title: NotRequired[str | None]
    subtitle: NotRequired[str | None]
    image_url: NotRequired[str | None]
    categories: NotRequired[list[str]]


class CategoryCount(TypedDict):
    name: str
    items: int
    """
    How many eligible items it has.
    """


class Check(TypedDict):
    name: str
    """
    Such as `item_ids` or `worker`. More may come.
    """
    status: Literal["ok", "warning", "problem"]
    detail: str
    """
    What was looked at, and what was found.
    """
    remedy: str | None
    """
    Null if the status is `ok`.
    """
    examples: list[str]
    """
    A few ids of items, or names of placements or feeds.
    """


class Checks(TypedDict):
    checks: list[Check]
    """
    All of them, always in the same order.
    """


class ComparedModel(TypedDict):
    name: str
    rmse: float
    """
    On held-out users.
    """


class Comparison(TypedDict):
    id: int
    started_at: str
    ended_at: str | None
    variants: list[dict[str, Any]]
    """
    As they were defined.
    """


class Confirmation(TypedDict):
    format: NotRequired[str | None]
    """
    shopify, woocommerce, magento, google, ga4, segment, snowplow, gorse or none. Found by default.
    """
    recipe: NotRequired[str | None]
    """
    The text of a recipe of your own, in place of a `format`.
    """
    scale: NotRequired[str | None]
    """
    MIN:MAX:STEP. Replaces the stored scale.
    """
    columns: NotRequired[str | None]
    """
    Fields in the file's order, such as `item,user,-,rating`, or by name or number, such as `user=buyer,rating=#4,timestamp=#5+#6,item=items[].item_id`.
    """
    set: NotRequired[list[str]]
    """
    A field and its value for all rows, such as `user=ann`. Default: `[]`.
    """
    decimal: NotRequired[Literal["point", "comma"] | None]
    """
    What marks decimals, as in 1,200.
    """
    separator: NotRequired[str | None]
    """
    comma, semicolon, tab, pipe, space, or the characters.
    """
    encoding: NotRequired[str]
    """
    Such as latin-1, cp1252 or utf-16. Default: `"utf-8"`.
    """
    header: NotRequired[bool | None]
    """
    Whether the first row names the columns.
    """
    sheet: NotRequired[str | None]
    """
    The name of a workbook's sheet.
    """
    date_order: NotRequired[Literal["day-first", "month-first"] | None]
    """
    How to read 01/02/2025.
    """
    time_unit: NotRequired[Literal["s", "ms", "us", "ns"] | None]
    """
    Of times that are numbers.
    """
    not_rated: NotRequired[list[str]]
    """
    Values that mean no rating. Their rows are left out. Default: `[]`.
    """
    rating_words: NotRequired[str | None]
    """
    Words and their ratings, such as `like=1,dislike=0`.
    """
    type: NotRequired[str | None]
    """
    The type of events that have none; `view` by default.
    """
    attributes: NotRequired[str | None]
    """
    Further columns of items or users to keep: `all`, or headings such as `price,stock`.
    """
    attribute_types: NotRequired[str | None]
    """
    Such as `stock=number,added=time`.
    """
    mirror: NotRequired[bool]
    """
    Hide the items that its source once brought and it lacks. Default: `false`.
    """
    source: NotRequired[str | int | None]
    """
    Where the items come from. By default all files are one.
    """
    force: NotRequired[bool]
    """
    Mirror the file even if it is empty, cut off or much smaller. Default: `false`.
    """
    restore_deleted: NotRequired[bool]
    """
    Bring back the deleted items that the file has. Default: `false`.
    """
    keep_rounded_ids: NotRequired[bool]
    """
    Take ids such as 9.78031E+12 as they are written. Default: `false`.
    """
    dry_run: NotRequired[bool]
    """
    Give the summary and store nothing. Default: `false`.
    """
    skip_bad_rows: NotRequired[bool]
    """
    Leave bad rows out instead of stopping at the first. Default: `false`.
    """


class DataSize(TypedDict):
    users: int
    """
    Those with a rating.
    """
    items: int
    """
    In the catalogue, hidden ones too.
    """
    ratings: int
    events: int
    """
    Of every type. Always exact.
    """
    exact: bool
    """
    If false, `users` and `ratings` are an earlier or a partial count.
    """


class DeletedEvents(TypedDict):
    deleted: int


class DroppedAnswer(TypedDict):
    item: str
    rating: float


class Estimate(TypedDict):
    users: int | None
    """
    In all variants, for four chances in five of a verdict.
    """
    users_without_cuped: int | None
    """
    If nobody's earlier spending were known.
    """
    days: int | None
    """
    Until so many have come, and their follow-up is over.
    """
    detail: str


class EstimateRequest(TypedDict):
    lift: NotRequired[float]
    """
    0.05 is 5% more than the first variant. Default: `0.05`.
    """
    shares: NotRequired[list[float] | None]
    """
    The variants' shares, in order. Without variants, two halves.
    """
    goal: NotRequired[str | None]
    measure: NotRequired[Literal["rate", "value"] | None]
    follow_up_days: NotRequired[int | None]


class Event(TypedDict):
    item: str
    type: str
    timestamp: str
    value: float | None
    id: str | None
    recommendation: str | None
    order: str | None


class EventCounts(TypedDict):
    added: int
    unchanged: int
    """
    Those that were stored already, or came twice.
    """


class EventDay(TypedDict):
    day: str
    """
    In UTC.
    """
    events: int
    types: dict[str, int]
    """
    The number of events of each type that has any.
    """


class EventDays(TypedDict):
    days: list[EventDay]
    """
    Oldest first, with no gaps. The last is that of the newest event up to `until` or today.
    """
    earlier: str | None
    """
    The day of the newest event before these, to pass as `until`.
    """


class EventFigures(TypedDict):
    count: int
    value: float
    """
    The sum of the events' values.
    """
    per_list: float | None
    """
    `count` / `lists`.
    """
    users: int
    """
    Those with at least one such event.
    """
    rate: float | None
    """
    Their share of the variant's users.
    """
    interval: list[float]
    """
    The 95% interval of `rate`, valid however often you look.
    """


class EventPage(TypedDict):
    events: list[Event]
    next_offset: int | None
    """
    Null on the last page.
    """


class EventSum(TypedDict):
    count: int
    value: float
    """
    The sum of the events' values.
    """
    per_list: float | None
    """
    `count` / `lists`.
    """


class EventType(TypedDict):
    type: str
    meaning: Literal["interest", "dislike", "ignored"]
    public: bool
    role: Literal["purchase", "return"] | None
    count: int
    """
    How many events of this type are stored.
    """


class EventTypeRequest(TypedDict):
    meaning: NotRequired[Literal["interest", "dislike", "ignored"]]
    """
    Default: `"interest"`.
    """
    public: NotRequired[bool]
    """
    Marks a type that visitors may report. Default: `false`.
    """
    role: NotRequired[Literal["purchase", "return"] | None]
    """
    If it is left out, it goes by the type's name.
    """


class EventTypes(TypedDict):
    event_types: list[EventType]


class EventWrite(TypedDict):
    user: NotRequired[str | int | None]
    """
    An account or a session. Required, except with a visitor's token.
    """
    item: str | int
    type: str
    """
    Your own word for what happened, such as `view` or `purchase`.
    """
    timestamp: NotRequired[str | None]
    """
    Now, by default.
    """
    value: NotRequired[float | None]
    """
    A quantity, a price or a duration.
    """
    id: NotRequired[str | int | None]
    """
    An event with a stored one's id, user, item and type is not added again.
    """
    recommendation: NotRequired[str | int | None]
    """
    The id of the list that led to it.
    """
    order: NotRequired[str | int | None]
    """
    The basket that it was part of. Otherwise, events at one time are a basket.
    """


class EventsRequest(TypedDict):
    events: list[EventWrite]


class ExportedActivity(TypedDict):
    user: str
    """
    Which of their ids it is stored under.
    """
    placement: str | None
    """
    Null if the placement has been deleted.
    """
    comparison: int
    type: str | None
    """
    Of an event that came through a list. Null for any list.
    """
    day: str
    """
    That of the latest such list.
    """


class ExportedAudience(TypedDict):
    job: str
    created_at: str | None
    items: list[str]
    """
    What they are expected to want.
    """
    position: int
    score: float


class ExportedDeletion(TypedDict):
    item: str
    timestamp: str
    """
    A rating with an earlier one is not stored.
    """
    deleted_at: str


class ExportedDontKnow(TypedDict):
    item: str
    timestamp: str


class ExportedEvent(TypedDict):
    item: str
    type: str
    timestamp: str
    value: float | None
    id: str | None
    recommendation: str | None
    order: str | None
    import_number: int | None
    """
    The import that added it, unless it was also sent.
    """


class ExportedImport(TypedDict):
    job: str
    created_at: str
    rows: list[dict[str, str]]
    """
    Their rows in the sample of its summary.
    """


class ExportedImpression(TypedDict):
    recommendation: str
    """
    The list's id.
    """
    timestamp: str
    placement: str
    visit: str
    items: list[str]


class ExportedList(TypedDict):
    recommendation: str
    """
    The list's id.
    """
    timestamp: str
    user: str
    """
    Which of their ids it is stored under.
    """
    placement: str | None
    """
    Null if the placement has been deleted.
    """
    comparison: int
    variant: str
    items: list[str]


class ExportedMerge(TypedDict):
    user: str
    merged_at: str | None
    """
    Null if an earlier release merged it.
    """
    last_used_at: str | None
    """
    To within an hour.
    """


class ExportedOutcome(TypedDict):
    count: int
    value: float


class ExportedResponse(TypedDict):
    recommendation: str
    """
    The list's id.
    """
    timestamp: str
    """
    The event's.
    """
    item: str | None
    """
    Null if the event has expired, and only its group is left.
    """
    group: str | None


class ExportedSearch(TypedDict):
    timestamp: str
    query: str
    found_part: bool
    """
    Whether it found items with some of its words.
    """


class ExportedToken(TypedDict):
    user: str
    """
    Which of their ids it is stored under.
    """
    expires_at: str
    last_event_day: str | None
    """
    The last day on which it sent events.
    """
    events_that_day: int


class FacetValue(TypedDict):
    value: bool | int | float | str
    count: int
    """
    How many of all the matches have it.
    """


class FeedRequest(TypedDict):
    format: NotRequired[str | None]
    """
    shopify, woocommerce, magento, google, ga4, segment, snowplow, gorse or none. Found by default.
    """
    recipe: NotRequired[str | None]
    """
    The text of a recipe of your own, in place of a `format`.
    """
    scale: NotRequired[str | None]
    """
    MIN:MAX:STEP. Replaces the stored scale.
    """
    columns: NotRequired[str | None]
    """
    Fields in the file's order, such as `item,user,-,rating`, or by name or number, such as `user=buyer,rating=#4,timestamp=#5+#6,item=items[].item_id`.
    """
    set: NotRequired[list[str]]
    """
    A field and its value for all rows, such as `user=ann`. Default: `[]`.
    """
    decimal: NotRequired[Literal["point", "comma"] | None]
    """
    What marks decimals, as in 1,200.
    """
    separator: NotRequired[str | None]
    """
    comma, semicolon, tab, pipe, space, or the characters.
    """
    encoding: NotRequired[str]
    """
    Such as latin-1, cp1252 or utf-16. Default: `"utf-8"`.
    """
    header: NotRequired[bool | None]
    """
    Whether the first row names the columns.
    """
    sheet: NotRequired[str | None]
    """
    The name of a workbook's sheet.
    """
    date_order: NotRequired[Literal["day-first", "month-first"] | None]
    """
    How to read 01/02/2025.
    """
    time_unit: NotRequired[Literal["s", "ms", "us", "ns"] | None]
    """
    Of times that are numbers.
    """
    not_rated: NotRequired[list[str]]
    """
    Values that mean no rating. Their rows are left out. Default: `[]`.
    """
    rating_words: NotRequired[str | None]
    """
    Words and their ratings, such as `like=1,dislike=0`.
    """
    type: NotRequired[str | None]
    """
    The type of events that have none; `view` by default.
    """
    attributes: NotRequired[str | None]
    """
    Further columns of items or users to keep: `all`, or headings such as `price,stock`.
    """
    attribute_types: NotRequired[str | None]
    """
    Such as `stock=number,added=time`.
    """
    mirror: NotRequired[bool]
    """
    Hide the items that its source once brought and it lacks. Default: `false`.
    """
    source: NotRequired[str | int | None]
    """
    Where the items come from. By default all files are one.
    """
    force: NotRequired[bool]
    """
    Mirror the file even if it is empty, cut off or much smaller. Default: `false`.
    """
    restore_deleted: NotRequired[bool]
    """
    Bring back the deleted items that the file has. Default: `false`.
    """
    keep_rounded_ids: NotRequired[bool]
    """
    Take ids such as 9.78031E+12 as they are written. Default: `false`.
    """
    dry_run: NotRequired[bool]
    """
    Give the summary and store nothing. Default: `false`.
    """
    skip_bad_rows: NotRequired[bool]
    """
    Leave bad rows out instead of stopping at the first. Default: `false`.
    """
    url: str
    every: NotRequired[str | int]
    """
    Such as 30m, 6h or 1d, or a number of seconds; up to 28d. Default: `"1h"`.
    """


class FilterFields(TypedDict):
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]


class FoundItem(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    score: float
    """
    Comparable only within one reply.
    """
    why: NotRequired[
        Literal[
            "similar",
            "next_in_series",
            "due_again",
            "bought_before",
            "seen_before",
            "interest",
            "complement",
            "alternative",
            "new",
            "popular",
            "trending",
            "pinned",
            "exact_match",
            "match",
            "partial_match",
        ]
    ]
    """
    The main reason. Questions have none. More may come.
    """
    attributes: NotRequired[dict[str, bool | int | float | str | list[str]]]
    """
    Those asked for that it has.
    """
    rating: float | None
    """
    This questionnaire's rating of it, if any.
    """


class FoundItems(TypedDict):
    items: list[FoundItem]
    corrected: str | None
    """
    What was searched for, if it is not what was typed.
    """


class FunnelStep(TypedDict):
    answers: int
    reached: int
    """
    Questionnaires with at least so many answers.
    """
    finished: int
    """
    Those that finished with exactly so many; at 50, with 50 or more.
    """
    dropped: int
    """
    Those that were dropped there.
    """
    open: int
    """
    Those that are still open there.
    """


class GivenAnswer(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    rating: float | None
    """
    Null means "don't know it".
    """
    asked: bool
    """
    False for a rating that was volunteered.
    """


class GivenPick(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    picked: bool


class Health(TypedDict):
    status: NotRequired[Literal["ok"]]


class Item(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    hidden: bool
    description: str | None
    attributes: dict[str, bool | int | float | str | list[str]]
    group: str | None
    series: str | None
    volume: float | None


class ItemChanges(TypedDict):
    title: NotRequired[str | None]
    subtitle: NotRequired[str | None]
    url: NotRequired[str | None]
    image_url: NotRequired[str | None]
    categories: NotRequired[list[str] | None]
    hidden: NotRequired[bool | None]
    description: NotRequired[str | None]
    attributes: NotRequired[dict[str, str | float | bool | list[str] | None] | None]
    group: NotRequired[str | int | None]
    series: NotRequired[str | int | None]
    volume: NotRequired[float | None]


class ItemFields(TypedDict):
    title: NotRequired[str | None]
    subtitle: NotRequired[str | None]
    url: NotRequired[str | None]
    image_url: NotRequired[str | None]
    categories: NotRequired[list[str]]
    hidden: NotRequired[bool]
    """
    A hidden item is never asked about or recommended. Default: `false`.
    """
    description: NotRequired[str | None]
    attributes: NotRequired[dict[str, str | float | bool | list[str] | None]]
    """
    Text, numbers, booleans and lists of text, to filter and rule by.
    """
    group: NotRequired[str | int | None]
    """
    Items with one group are one product: its sizes, colours or editions.
    """
    series: NotRequired[str | int | None]
    """
    The name of a series, which is offered in order.
    """
    volume: NotRequired[float | None]
    """
    The item's place in its series, such as 2.5.
    """


class ItemPage(TypedDict):
    items: list[Item]
    next_offset: int | None
    """
    The `offset` of the next page; null on the last.
    """
    corrected: NotRequired[str | None]
    """
    What was searched for, if it is not what was typed.
    """


class ItemPatch(TypedDict):
    title: NotRequired[str | None]
    subtitle: NotRequired[str | None]
    url: NotRequired[str | None]
    image_url: NotRequired[str | None]
    categories: NotRequired[list[str] | None]
    hidden: NotRequired[bool | None]
    description: NotRequired[str | None]
    attributes: NotRequired[dict[str, str | float | bool | list[str] | None] | None]
    group: NotRequired[str | int | None]
    series: NotRequired[str | int | None]
    volume: NotRequired[float | None]
    item: str | int


class ItemState(TypedDict):
    item: str
    title: str | None
    state: Literal["passing", "filtered", "blank", "hidden", "unknown"]
    """
    `blank` has no title or image to show. `hidden` may be deleted.
    """


class ItemWrite(TypedDict):
    title: NotRequired[str | None]
    subtitle: NotRequired[str | None]
    url: NotRequired[str | None]
    image_url: NotRequired[str | None]
    categories: NotRequired[list[str]]
    hidden: NotRequired[bool]
    """
    A hidden item is never asked about or recommended. Default: `false`.
    """
    description: NotRequired[str | None]
    attributes: NotRequired[dict[str, str | float | bool | list[str] | None]]
    """
    Text, numbers, booleans and lists of text, to filter and rule by.
    """
    group: NotRequired[str | int | None]
    """
    Items with one group are one product: its sizes, colours or editions.
    """
    series: NotRequired[str | int | None]
    """
    The name of a series, which is offered in order.
    """
    volume: NotRequired[float | None]
    """
    The item's place in its series, such as 2.5.
    """
    item: str | int


class ItemsRequest(TypedDict):
    items: list[ItemWrite]


class JobAudience(TypedDict):
    items: list[str]
    users: NotRequired[int | None]
    """
    How many were found. Null until it has succeeded.
    """
    considered: NotRequired[int | None]
    """
    How many stored users there were.
    """


class JobError(TypedDict):
    code: str
    detail: str
    flags: list[str]
    """
    The upload's options that `detail` advises, as `skip_bad_rows`.
    """
    headings: NotRequired[list[str]]
    """
    The file's columns. Absent unless they help to mend the error.
    """


class JobUpload(TypedDict):
    id: str
    """
    The same in all jobs for one uploaded file.
    """
    name: str
    dry_run: bool


class Judged(TypedDict):
    users: int
    mean: float | None
    """
    The share who reached the goal, or its capped value per user. Not adjusted.
    """


class Key(TypedDict):
    id: str
    name: str
    role: Literal["owner", "server", "marketer", "viewer"]
    created_at: str
    expires_at: str | None
    expired: bool
    last_used_at: str | None
    """
    To within a minute. Null if it was never used.
    """


class KeyHolder(TypedDict):
    name: str
    """
    Of the key, or of the setting that holds it.
    """
    role: Literal["owner", "server", "marketer", "viewer"]
    id: str | None
    """
    Null for a key in a setting.
    """


class KeyRequest(TypedDict):
    name: str
    """
    Who or what will use it. The log of changes shows it.
    """
    role: Literal["owner", "server", "marketer", "viewer"]
    days: NotRequired[int | None]
    """
    Until it expires. Without this it never does.
    """


class Keys(TypedDict):
    keys: list[Key]
    """
    Oldest first.
    """
    environment: list[str]
    """
    The settings of this server that hold further keys.
    """


class LearnedTrait(TypedDict):
    name: str
    """
    In lower case.
    """
    people: int
    """
    How many of the users whom training read have it.
    """
    learnable: bool
    """
    False if too few of them share any one value.
    """
    helped: bool
    """
    Whether it foretold held-out users' likes. Only then do lists use it.
    """
    gain: float
    """
    What it alone explains of those likes, where popularity explains 1.
    """


class LearnedType(TypedDict):
    type: str
    events: int
    worth: float
    """
    How well it foretells the next item, where 1 is usual.
    """


class LeftOut(TypedDict):
    reason: str
    """
    It goes on from "Left out", as `for having no user` does.
    """
    count: int


class LinkRequest(TypedDict):
    user: str | int


class ListEntry(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    score: float
    """
    Comparable only within one reply.
    """
    why: NotRequired[
        Literal[
            "similar",
            "next_in_series",
            "due_again",
            "bought_before",
            "seen_before",
            "interest",
            "complement",
            "alternative",
            "new",
            "popular",
            "trending",
            "pinned",
            "exact_match",
            "match",
            "partial_match",
        ]
    ]
    """
    The main reason. Questions have none. More may come.
    """
    attributes: NotRequired[dict[str, bool | int | float | str | list[str]]]
    """
    Those asked for that it has.
    """


class ListMetrics(TypedDict):
    users: int
    """
    How many held-out users it was measured on.
    """
    ndcg: float
    """
    nDCG@10, for the items that they went on to choose.
    """
    popular_ndcg: float
    """
    The same for a list of the most popular items. `one_view` and `similar` follow one item, and so may score below it.
    """


class ListedItem(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None


class MergeCounts(TypedDict):
    user: str
    """
    Who has it all now: `into`, or the user that it was merged into.
    """
    events: int
    ratings: int
    answers: int
    """
    "Don't know" answers.
    """
    picks: int
    traits: int
    questionnaires: int


MergeRequest = TypedDict(
    "MergeRequest",
    {
        "from": str | int,
        "into": str | int,
    },
)


class MissedQuery(TypedDict):
    query: str
    """
    In lower case.
    """
    searches: int
    users: int
    """
    Searches that named no user are not among them.
    """
    last_searched: str


class MissedSearches(TypedDict):
    queries: list[MissedQuery]
    """
    The commonest first.
    """


class ModelMetrics(TypedDict):
    lists: NotRequired[
        dict[Literal["ratings", "picks", "one_view", "several_views", "next", "similar"], ListMetrics] | None
    ]
    """
    For each kind of request that could be measured, by the code that serves it. Older versions lack it.
    """
    training_log_loss: NotRequired[float | None]
    """
    Per rating, at the last iteration.
    """
    held_out_users: NotRequired[int | None]
    """
    How many users the errors of predictions were measured on.
    """
    rmse: NotRequired[float | None]
    """
    The error of a prediction's `rating`.
    """
    bias_rmse: NotRequired[float | None]
    """
    The same for the mean plus an item's and a user's offset.
    """
    mae: NotRequired[float | None]
    """
    The error of a prediction's `median`.
    """
    log_loss: NotRequired[float | None]
    """
    The loss of a prediction's `probabilities`.
    """
    ndcg: NotRequired[float | None]
    """
    nDCG@10 of recommendations, for liked items.
    """
    most_liked_ndcg: NotRequired[float | None]
    """
    The same for a list of the most popular items.
    """
    next_users: NotRequired[int | None]
    """
    On how many users' next items the following were measured.
    """
    next_ndcg: NotRequired[float | None]
    """
    nDCG@10 of recommendations for the next items, repeats included.
    """
    next_hit_rate: NotRequired[float | None]
    """
    How often the first ten had one of them.
    """
    recent_popularity_ndcg: NotRequired[float | None]
    """
    The same for a list of the most popular items.
    """
    recent_popularity_hit_rate: NotRequired[float | None]
    """
    Its hit rate.
    """
    own_history_ndcg: NotRequired[float | None]
    """
    The same for a list of the user's own items.
    """
    own_history_hit_rate: NotRequired[float | None]
    """
    Its hit rate.
    """


class ModelReply(TypedDict):
    version: int
    active: bool
    model: str
    seed: int
    sizes: NotRequired[dict[str, int]]
    """
    Those that were asked for.
    """
    settings: dict[str, Any]
    metrics: ModelMetrics
    compared: NotRequired[list[ComparedModel]]
    """
    What `auto` tried, best first. It kept the first.
    """
    blend: NotRequired[dict[str, float]]
    """
    The weights in a recommendation's score.
    """
    users: int
    """
    How many users it was trained on.
    """
    items: int
    ratings: int
    events: NotRequired[int]
    """
    Those that show interest, at most 1,000 of each user.
    """
    event_types: NotRequired[list[LearnedType]]
    """
    The commonest first.
    """
    traits: NotRequired[list[LearnedTrait]]
    """
    The most helpful first.
    """
    ranker: NotRequired[Literal["fixed", "linear", "hidden-layer"] | None]
    """
    How much of the ranking was learned. An older version may have none.
    """
    size: int
    """
    In bytes, as stored.
    """
    created_at: str


class ModelsReply(TypedDict):
    models: list[ModelReply]


class NamedItem(TypedDict):
    item: str
    title: str | None


class NewKey(TypedDict):
    id: str
    name: str
    role: Literal["owner", "server", "marketer", "viewer"]
    created_at: str
    expires_at: str | None
    expired: bool
    last_used_at: str | None
    """
    To within a minute. Null if it was never used.
    """
    key: str
    """
    It is shown this once.
    """


class NewToken(TypedDict):
    token: str
    expires_at: str


class NextStep(TypedDict):
    code: Literal[
        "import_ratings", "import_items", "start_worker", "train", "retrain", "resume_schedule", "review_job"
    ]
    detail: str
    version: NotRequired[int | None]
    """
    With `review_job`, a stored version that only needs activating.
    """


class OutcomeFigures(TypedDict):
    count: int
    users: int
    """
    Those with at least one such event.
    """
    rate: float | None
    """
    `users` / `total_users`.
    """
    interval: list[float]
    """
    The 95% interval of `rate`, valid however often you look.
    """
    value: float
    """
    The sum of the events' values, with no cap.
    """
    value_per_user: float | None
    """
    `value` / `total_users`.
    """
    value_interval: list[float] | None
    """
    That of `value_per_user`. Null with no values.
    """


class Outcomes(TypedDict):
    started: int
    """
    The sum of `finished`, `dropped` and `open`.
    """
    finished: int
    linked: int
    """
    Started for a user, or linked to one later.
    """
    dropped: int
    """
    Unfinished, and deleted or left alone for an hour.
    """
    open: int
    """
    Unfinished, and started or answered within the last hour.
    """


class PatchCounts(TypedDict):
    updated: int
    unchanged: int
    unknown_items: list[str]
    """
    Not in the catalogue, and so passed over.
    """


class PatchRequest(TypedDict):
    items: list[ItemPatch]


class Pick(TypedDict):
    item: str | int
    picked: bool
    """
    Whether the person tapped this cover.
    """


class PinInput(TypedDict):
    item: str | int
    position: int
    """
    The first is 1.
    """


class PinOutput(TypedDict):
    item: str
    position: int
    """
    The first is 1.
    """


class Prediction(TypedDict):
    item: str
    rating: float
    """
    The mean of the predicted distribution.
    """
    median: float
    std: float
    probabilities: list[float]
    """
    One for each of `scale.values`.
    """
    known: bool
    """
    False if the model was never trained on the item, and went by its text.
    """


class ProfileEvent(TypedDict):
    item: str | int
    type: NotRequired[str]
    """
    Default: `"view"`.
    """
    timestamp: NotRequired[str | None]
    """
    By default just before the next event, or now.
    """
    value: NotRequired[float | None]
    order: NotRequired[str | int | None]
    """
    The basket that it was part of. Otherwise, events at one time are a basket.
    """


class Rating(TypedDict):
    item: str | int
    rating: float


class RatingWrite(TypedDict):
    user: str | int
    item: str | int
    rating: float | None
    """
    Null deletes the rating.
    """
    timestamp: NotRequired[str | None]
    """
    A stored rating that is newer stays, and so does a newer deletion. A stored time that is over a minute ahead blocks no write.
    """
    source: NotRequired[Literal["asked", "volunteered"] | None]
    """
    `asked` if it answers a question; `volunteered` by default.
    """


class RatingsRequest(TypedDict):
    ratings: list[RatingWrite]


class Readiness(TypedDict):
    status: NotRequired[Literal["ok"]]
    model_version: int | None


class Reason(TypedDict):
    item: str
    title: str | None
    type: NotRequired[str]
    """
    Of the newest event on it, if an event is the reason.
    """


class Recommendation(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    score: float
    """
    Comparable only within one reply.
    """
    why: NotRequired[
        Literal[
            "similar",
            "next_in_series",
            "due_again",
            "bought_before",
            "seen_before",
            "interest",
            "complement",
            "alternative",
            "new",
            "popular",
            "trending",
            "pinned",
            "exact_match",
            "match",
            "partial_match",
        ]
    ]
    """
    The main reason. Questions have none. More may come.
    """
    attributes: NotRequired[dict[str, bool | int | float | str | list[str]]]
    """
    Those asked for that it has.
    """
    rating: float | None
    """
    The predicted rating; null without a rating model.
    """
    because: list[Reason]
    """
    The liked or visited items that speak most for it. It never names a hidden or deleted item, and is empty where popularity decided.
    """
    interests: list[str]
    """
    Those of its categories that the person named, or clearly loves.
    """


class RecommendationsReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    model_version: int | None
    personal: bool
    """
    False if the profile has no like, pick, interest or event that the model can go by.
    """
    recommendations: list[Recommendation]


class RecommendationsRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """
    exclude_events: NotRequired[list[str] | None]
    """
    Types whose items are left out: by default all but ignored ones. [] allows repeats.
    """


class Reject(TypedDict):
    line: int
    reason: str


class RetrainRequest(TypedDict):
    model: NotRequired[Literal["dm", "dm-paper", "dm-continuous", "auto"] | None]
    """
    By default the active version's model and `sizes`, or `dm` if there is none.
    """
    seed: NotRequired[int]
    """
    Same data and seed, same model. Default: `0`.
    """
    activate: NotRequired[bool]
    """
    False stores the model without serving it. Default: `true`.
    """
    item_classes: NotRequired[int | None]
    """
    How many classes of items. By default the model chooses.
    """
    tastes: NotRequired[int | None]
    """
    How many classes of taste. By default the model chooses.
    """
    factors: NotRequired[int | None]
    """
    How many dimensions of continuous taste. By default the model chooses.
    """
    styles: NotRequired[int | None]
    """
    How many ways of using the scale. By default the model chooses.
    """
    restarts: NotRequired[int | None]
    """
    How many fits from different random starts. By default the model chooses.
    """


class Reversal(TypedDict):
    revision: NotRequired[int | None]
    """
    The placement's, as you last read it, or 0 if it was gone. Any other gets 409.
    """


class Rollout(TypedDict):
    variant: str
    revision: NotRequired[int | None]
    """
    As in a write of the placement.
    """


class RowError(TypedDict):
    status: int
    code: str
    detail: str


class RowRequest(TypedDict):
    item: NotRequired[str | int | None]
    items: NotRequired[list[str | int] | None]
    """
    A cart, in place of `item`.
    """
    placement: str
    n: NotRequired[int | None]


class ScaleReply(TypedDict):
    min: float
    max: float
    step: float | None
    values: list[float]
    """
    The ratings that `probabilities` refers to; at most 21.
    """


class ScaleRequest(TypedDict):
    min: float
    max: float
    step: float | None
    """
    Null for a slider.
    """
    values: NotRequired[list[float] | None]
    """
    Ignored, so that a scale that was read can be sent back.
    """


class ScaleSummary(TypedDict):
    min: float
    max: float
    step: float | None
    inferred: bool


class SearchReply(TypedDict):
    items: list[ListEntry]
    total: int
    """
    How many entries there are on all pages.
    """
    facets: dict[str, list[FacetValue]]
    """
    The commonest values first.
    """
    corrected: str | None
    """
    What was searched for, if it is not what was typed.
    """
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    model_version: int | None


class SearchRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """
    query: NotRequired[str]
    """
    What was typed. No character is special. Empty gives the ordinary list. Default: `""`.
    """
    facets: NotRequired[list[str] | None]
    """
    Attributes, or `categories`, whose values are counted among all matches.
    """
    values_each: NotRequired[int]
    """
    How many of a facet's commonest values. Default: `100`.
    """
    weights: NotRequired[dict[str, float] | None]
    """
    How much a word counts in `title` (1), `subtitle` (0.8), `categories` (0.7), `description` (0.5) or an attribute (0.7). At 0 it is not searched.
    """


class Segment(TypedDict):
    value: bool | int | float | str
    score: float
    """
    Above 1 if it draws the person more than its size would.
    """
    items: list[Recommendation]
    """
    Its best for the person.
    """


class SegmentCounts(TypedDict):
    added: int
    """
    Events.
    """
    unchanged: int
    """
    Events that were stored already, as when a message is sent again.
    """
    merged: int
    """
    Messages whose two ids are now one user.
    """
    erased: int
    ignored: int
    """
    Messages that Foretaste has no use for.
    """
    invalid: int
    """
    Messages that could not be read. The others are stored all the same.
    """
    problems: list[str]
    """
    What is wrong with the first few of those.
    """


class SegmentMessage(TypedDict):
    pass


class SegmentsReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    model_version: int | None
    segments: list[Segment]


class SegmentsRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    n: NotRequired[int]
    """
    How many segments. Default: `10`.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """
    exclude_events: NotRequired[list[str] | None]
    """
    Types whose items are left out: by default all but ignored ones. [] allows repeats.
    """
    by: str
    """
    An attribute, or `categories`.
    """
    items_each: NotRequired[int]
    """
    Default: `3`.
    """


class SimilarItemsReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    model_version: int
    known: bool
    """
    False if the model was never trained on the item, or on any of the cart.
    """
    items: list[ListEntry]


class SimilarItemsRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """
    exclude_events: NotRequired[list[str] | None]
    """
    Types whose items are left out: by default all but ignored ones. [] allows repeats.
    """
    item: NotRequired[str | int | None]
    items: NotRequired[list[str | int] | None]
    """
    A cart, in place of `item`.
    """
    relation: NotRequired[Literal["similar", "complements", "alternatives"]]
    """
    `complements` are other kinds that are bought with it; `alternatives` are its kind. Default: `"similar"`.
    """
    same: NotRequired[list[str] | None]
    """
    Attributes whose values must equal the item's, or those of any item of a cart. Lists need one member in common. If the item lacks the attribute, only others that lack it are listed.
    """


class Stage(TypedDict):
    stage: str
    """
    `interests`, `rating`, or a screen such as `grid 2`.
    """
    reached: NotRequired[int]
    finished: NotRequired[int]
    """
    Those that finished with it.
    """
    dropped: NotRequired[int]
    """
    Those that were dropped while it was pending.
    """
    open: NotRequired[int]
    """
    Those in which it is still pending.
    """


class StartRequest(TypedDict):
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    user: NotRequired[str | int | None]
    """
    Link it to this user at once. Needs the API key.
    """
    max_questions: NotRequired[int]
    """
    Default: `15`.
    """
    steps: NotRequired[list[Literal["interests", "grid", "rating"]]]
    """
    In their order. By default `rating`, or `grid` on a site that has items but no scale. `interests` is passed over if there are fewer than two categories, and `rating` if there is no scale, unless it is the only step.
    """
    max_screens: NotRequired[int]
    """
    Of a `grid` step. Default: `3`.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    traits: NotRequired[dict[str, Any]]
    """
    They steer the questions, and become the linked user's.
    """


class StartedQuestionnaire(TypedDict):
    id: str
    scale: ScaleReply | None
    """
    Null until a scale is set.
    """
    answers: list[GivenAnswer]
    """
    Oldest first.
    """
    questions: list[ListEntry]
    """
    The next question, or a whole screen of covers.
    """
    progress: float
    done: bool
    max_questions: int
    steps: list[Literal["interests", "grid", "rating"]]
    step: Literal["interests", "grid", "rating"] | None
    """
    The pending one; null when done.
    """
    interests: list[str]
    picks: list[GivenPick]
    """
    Oldest first.
    """
    ticks: list[ListedItem]
    """
    Covers tapped on a screen that is unanswered.
    """
    skipped: list[Literal["interests", "grid", "rating"]]
    """
    Steps that a `skip` ended, unless it answered a screen too.
    """
    screens: int
    """
    How many were answered.
    """
    max_screens: int
    unknown_categories: list[str]
    """
    Of its `categories` and `interests`, up to 20 that no listed item has.
    """
    model_version: int | None
    expires_at: str
    """
    When the token stops working.
    """
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    token: str
    """
    Opens this questionnaire alone. It cannot be read again.
    """


class StyleReply(TypedDict):
    share: float | None
    """
    Of users, where those who rate more count for more. Null if it was not measured.
    """
    probabilities: list[float]
    """
    Of each of the scale's `values`.
    """


class SynonymList(TypedDict):
    synonyms: list[list[str]]
    """
    Each word or phrase finds the others of its list. A phrase has up to eight words.
    """
    revision: NotRequired[int | None]
    """
    Rises with each change. A write that sends another than the stored one gets 409.
    """


class TasteReply(TypedDict):
    share: float | None
    """
    As a style's; also null where tastes are directions.
    """
    likes: list[NamedItem]
    """
    Well-known items that it likes more than others do.
    """
    dislikes: list[NamedItem]


class Tick(TypedDict):
    step: Literal["interests", "grid"]
    name: str
    """
    A category in `interests`, an item in `grid`.
    """
    ticked: bool


class TokenRequest(TypedDict):
    user: str | int
    days: NotRequired[int]
    """
    Default: `30`.
    """
    traits: NotRequired[dict[str, Any]]
    """
    Stored with the user. One that cannot be used is ignored.
    """


TraitsWrite: TypeAlias = dict[str, str | float | bool | list[str] | None]
"""
Text, numbers, true, false and lists of text, by name. Null is no value.
"""


class TrendingReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    since: str | None
    """
    The time of the oldest event that was counted.
    """
    until: str | None
    """
    The time from which ages were counted back.
    """
    items: list[ListEntry]


class TrendingRequest(TypedDict):
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    hours: NotRequired[float | None]
    """
    Count everyone in so many hours alike. By default, people fade with age.
    """
    types: NotRequired[list[str] | None]
    """
    Only events of these types. By default, all that mean `interest`. It may name returns, dislikes and ignored types. Returned purchases, and events dated over a day ahead, are left out.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """


class TypeCount(TypedDict):
    type: str
    count: int


class UserAnswer(TypedDict):
    item: str
    rating: None


class UserPick(TypedDict):
    item: str
    picked: bool


class UserRating(TypedDict):
    item: str
    rating: float
    timestamp: str | None
    source: Literal["asked", "volunteered"]
    """
    `asked` if it answers a question.
    """


class UserTraits(TypedDict):
    user: str
    traits: dict[str, bool | int | float | str | list[str]]


class VariantInput(TypedDict):
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    relation: NotRequired[Literal["similar", "complements", "alternatives"]]
    """
    `complements` are other kinds that are bought with it; `alternatives` are its kind. Default: `"similar"`.
    """
    same: NotRequired[list[str] | None]
    """
    Attributes whose values must equal the item's, or those of any item of a cart. Lists need one member in common. If the item lacks the attribute, only others that lack it are listed.
    """
    hours: NotRequired[float | None]
    """
    Count everyone in so many hours alike. By default, people fade with age.
    """
    types: NotRequired[list[str] | None]
    """
    Only events of these types. By default, all that mean `interest`. It may name returns, dislikes and ignored types. Returned purchases, and events dated over a day ahead, are left out.
    """
    weights: NotRequired[dict[str, float] | None]
    """
    How much a word counts in `title` (1), `subtitle` (0.8), `categories` (0.7), `description` (0.5) or an attribute (0.7). At 0 it is not searched.
    """
    kind: NotRequired[
        Literal[
            "recommendations",
            "similar-items",
            "trending",
            "buy-again",
            "recent",
            "because",
            "segment",
            "search",
            "none",
        ]
    ]
    """
    Default: `"recommendations"`.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    exclude_events: NotRequired[list[str] | None]
    """
    As for recommendations. `trending` and `recent` leave nothing out unless this is set.
    """
    model_version: NotRequired[int | None]
    """
    By default, the active one.
    """
    by: NotRequired[str | None]
    """
    An attribute, or `categories`.
    """
    rotation: NotRequired[float]
    """
    How far to mark down what the user was shown here and passed over. Default: `0`.
    """
    name: str
    share: float
    """
    Of the users. The shares add up to 1.
    """


class VariantOutput(TypedDict):
    candidates: NotRequired[list[str] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinOutput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety).
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top.
    """
    relation: NotRequired[Literal["similar", "complements", "alternatives"]]
    """
    `complements` are other kinds that are bought with it; `alternatives` are its kind.
    """
    same: NotRequired[list[str] | None]
    """
    Attributes whose values must equal the item's, or those of any item of a cart. Lists need one member in common. If the item lacks the attribute, only others that lack it are listed.
    """
    hours: NotRequired[float | None]
    """
    Count everyone in so many hours alike. By default, people fade with age.
    """
    types: NotRequired[list[str] | None]
    """
    Only events of these types. By default, all that mean `interest`. It may name returns, dislikes and ignored types. Returned purchases, and events dated over a day ahead, are left out.
    """
    weights: NotRequired[dict[str, float] | None]
    """
    How much a word counts in `title` (1), `subtitle` (0.8), `categories` (0.7), `description` (0.5) or an attribute (0.7). At 0 it is not searched.
    """
    kind: NotRequired[
        Literal[
            "recommendations",
            "similar-items",
            "trending",
            "buy-again",
            "recent",
            "because",
            "segment",
            "search",
            "none",
        ]
    ]
    n: NotRequired[int]
    exclude_events: NotRequired[list[str] | None]
    """
    As for recommendations. `trending` and `recent` leave nothing out unless this is set.
    """
    model_version: NotRequired[int | None]
    """
    By default, the active one.
    """
    by: NotRequired[str | None]
    """
    An attribute, or `categories`.
    """
    rotation: NotRequired[float]
    """
    How far to mark down what the user was shown here and passed over.
    """
    name: str
    share: float
    """
    Of the users. The shares add up to 1.
    """


class Verdict(TypedDict):
    outcome: Literal["better", "worse", "too_early"]
    detail: str
    difference: float | None
    """
    In the share of users who reached the goal, or in its value per user.
    """
    interval: list[float] | None
    more_users: int | None
    """
    About how many more the placement needs, if it is too early.
    """


class VisitorToken(TypedDict):
    token: str
    """
    It cannot be read again.
    """
    expires_at: str


class WriteCounts(TypedDict):
    added: NotRequired[int]
    updated: NotRequired[int]
    unchanged: NotRequired[int]
    deleted: NotRequired[int]
    stale: NotRequired[int]


class FieldError(TypedDict):
    field: str
    detail: str


class Problem(TypedDict):
    type: str
    title: str
    status: int
    code: str
    """
    Stable, so a program may test it.
    """
    detail: str
    """
    What went wrong and what to do, for a person.
    """
    errors: NotRequired[list[FieldError]]
    """
    The fields to blame, if any.
    """


class ActivatedModel(TypedDict):
    version: int
    active: bool
    model: str
    seed: int
    sizes: NotRequired[dict[str, int]]
    """
    Those that were asked for.
    """
    settings: dict[str, Any]
    metrics: ModelMetrics
    compared: NotRequired[list[ComparedModel]]
    """
    What `auto` tried, best first. It kept the first.
    """
    blend: NotRequired[dict[str, float]]
    """
    The weights in a recommendation's score.
    """
    users: int
    """
    How many users it was trained on.
    """
    items: int
    ratings: int
    events: NotRequired[int]
    """
    Those that show interest, at most 1,000 of each user.
    """
    event_types: NotRequired[list[LearnedType]]
    """
    The commonest first.
    """
    traits: NotRequired[list[LearnedTrait]]
    """
    The most helpful first.
    """
    ranker: NotRequired[Literal["fixed", "linear", "hidden-layer"] | None]
    """
    How much of the ranking was learned. An older version may have none.
    """
    size: int
    """
    In bytes, as stored.
    """
    created_at: str
    warnings: list[str]
    """
    If the schedule is paused, why, and how to resume it.
    """


class ActiveModel(TypedDict):
    version: int
    active: bool
    model: str
    seed: int
    sizes: NotRequired[dict[str, int]]
    """
    Those that were asked for.
    """
    settings: dict[str, Any]
    metrics: ModelMetrics
    compared: NotRequired[list[ComparedModel]]
    """
    What `auto` tried, best first. It kept the first.
    """
    blend: NotRequired[dict[str, float]]
    """
    The weights in a recommendation's score.
    """
    users: int
    """
    How many users it was trained on.
    """
    items: int
    ratings: int
    events: NotRequired[int]
    """
    Those that show interest, at most 1,000 of each user.
    """
    event_types: NotRequired[list[LearnedType]]
    """
    The commonest first.
    """
    traits: NotRequired[list[LearnedTrait]]
    """
    The most helpful first.
    """
    ranker: NotRequired[Literal["fixed", "linear", "hidden-layer"] | None]
    """
    How much of the ranking was learned. An older version may have none.
    """
    size: int
    """
    In bytes, as stored.
    """
    created_at: str
    age_seconds: int
    data_changed: bool
    """
    Whether anything that training reads has changed since.
    """


class AnswersRequest(TypedDict):
    answers: NotRequired[list[Answer]]
    picks: NotRequired[list[Pick]]
    """
    Naming an item of the pending screen answers it; its other items count as not picked.
    """
    interests: NotRequired[list[str] | None]
    """
    Replaces them, and ends their step.
    """
    skip: NotRequired[Literal["interests", "grid", "rating"] | None]
    """
    Ends this step.
    """
    resume: NotRequired[Literal["interests", "grid", "rating"] | None]
    """
    Opens this step again, and keeps what it holds.
    """
    ticks: NotRequired[list[Tick]]
    """
    Single taps. They count at once, and end no screen or step.
    """
    screen: NotRequired[int | None]
    """
    Answers this screen with its ticks, if it is the pending one. The first is 1.
    """


class BuyAgainRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """


class CategoriesReply(TypedDict):
    categories: list[CategoryCount]
    next_offset: int | None
    """
    The `offset` of the next page; null on the last.
    """


class Change(TypedDict):
    id: int
    at: str
    who: str
    """
    The name of a key or of the setting that holds it, or the account that ran a command. `Foretaste` for what the service did by itself.
    """
    via: Literal["api", "command", "worker"]
    """
    With `worker`, a job made the change, and `who` asked for that job.
    """
    key_id: str | None
    """
    Of the stored key that was used.
    """
    subject: Literal["placement", "synonyms", "event_type", "scale", "feed", "key", "version", "schedule"]
    name: str | None
    """
    Of the placement, type, feed, key or version.
    """
    action: Literal["created", "changed", "deleted"]
    before: dict[str, Any] | None
    """
    For synonyms, only the lists that went.
    """
    after: dict[str, Any] | None
    """
    For synonyms, only the lists that came.
    """


class ChangePage(TypedDict):
    changes: list[Change]
    """
    Newest first.
    """
    next_offset: int | None
    """
    The `offset` of the next page; null on the last.
    """


class CountRequest(TypedDict):
    public: NotRequired[bool]
    """
    Whether the list is a public placement's. Default: `false`.
    """
    filters: NotRequired[FilterFields]
    rule: NotRequired[dict[str, Any] | None]
    own_values: NotRequired[bool]
    """
    Whether `rule` ignores a group's hidden members, as burying and `at_most` do. Default: `false`.
    """
    items: NotRequired[list[str | int]]
    """
    Items to tell the state of, such as pins.
    """


class DayFigures(TypedDict):
    day: str
    """
    In UTC. An event counts on the day of its list.
    """
    lists: int
    users: int
    events: dict[str, EventSum]


class ExportedAnswer(TypedDict):
    item: str
    rating: float | None
    """
    Null means "don't know it".
    """
    asked: bool
    timestamp: str
    replaced: UserRating | None
    """
    Their earlier rating, which an undo would bring back.
    """


class ExportedMembership(TypedDict):
    placement: str | None
    """
    Null if the placement has been deleted.
    """
    comparison: int
    variant: str
    first_list: str
    mixed: bool
    """
    Whether they also got a list of another variant.
    """
    spent_before: float | None
    """
    In the year before the first list; null until counted.
    """
    outcomes: dict[str, ExportedOutcome]
    """
    By type of event.
    """


class ExportedPicks(TypedDict):
    questionnaire: str
    """
    It may have been deleted since.
    """
    timestamp: str
    picks: list[UserPick]
    interests: list[str]


class ExportedQuestionnaire(TypedDict):
    id: str
    created_at: str
    linked_at: str | None
    answered_at: str | None
    done_at: str | None
    expires_at: str
    """
    When its token stops working.
    """
    filters: dict[str, Any]
    """
    The filters and rules that it was started with.
    """
    traits: dict[str, bool | int | float | str | list[str]]
    steps: list[Literal["interests", "grid", "rating"]]
    skipped: list[Literal["interests", "grid", "rating"]]
    question: str | None
    """
    The item that they are to rate next.
    """
    answers: list[ExportedAnswer]
    interests: list[str]
    screens: list[list[str]]
    """
    The covers that were shown, an unanswered screen last.
    """
    picks: list[UserPick]
    ticks: list[str]
    """
    Covers tapped on the unanswered screen.
    """


class ImportRecord(TypedDict):
    number: int
    kind: Literal["ratings", "items", "events", "users"]
    name: str | None
    """
    The file's, or the feed's.
    """
    job: str | None
    """
    The id of its job, if it was one.
    """
    time: str
    finished: bool
    counts: WriteCounts
    hidden: int
    shown_again: int
    undoable: bool
    undone_at: str | None


class ItemCounts(TypedDict):
    listed: int
    """
    How many items a list without filters could hold.
    """
    passing: int
    """
    How many of those pass `filters`.
    """
    matching: int
    """
    How many of those match `rule`.
    """
    items: list[ItemState]


class LinkedQuestionnaire(TypedDict):
    id: str
    scale: ScaleReply | None
    """
    Null until a scale is set.
    """
    answers: list[GivenAnswer]
    """
    Oldest first.
    """
    questions: list[ListEntry]
    """
    The next question, or a whole screen of covers.
    """
    progress: float
    done: bool
    max_questions: int
    steps: list[Literal["interests", "grid", "rating"]]
    step: Literal["interests", "grid", "rating"] | None
    """
    The pending one; null when done.
    """
    interests: list[str]
    picks: list[GivenPick]
    """
    Oldest first.
    """
    ticks: list[ListedItem]
    """
    Covers tapped on a screen that is unanswered.
    """
    skipped: list[Literal["interests", "grid", "rating"]]
    """
    Steps that a `skip` ended, unless it answered a screen too.
    """
    screens: int
    """
    How many were answered.
    """
    max_screens: int
    unknown_categories: list[str]
    """
    Of its `categories` and `interests`, up to 20 that no listed item has.
    """
    model_version: int | None
    expires_at: str
    """
    When the token stops working.
    """
    off_scale: list[DroppedAnswer]
    """
    Answers that were dropped, because the scale was narrowed after they were given.
    """


class ListRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    item: NotRequired[str | int | None]
    items: NotRequired[list[str | int] | None]
    """
    A cart, in place of `item`.
    """
    query: NotRequired[str]
    """
    What was typed. No character is special. Empty gives the ordinary list. Default: `""`.
    """
    facets: NotRequired[list[str] | None]
    """
    Attributes, or `categories`, whose values are counted among all matches.
    """
    values_each: NotRequired[int]
    """
    How many of a facet's commonest values. Default: `100`.
    """
    n: NotRequired[int | None]
    """
    By default, the placement's.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """
    boost: NotRequired[list[Boost] | None]
    """
    Added to the placement's.
    """
    exclude_products: NotRequired[list[str | int] | None]
    """
    None of these items, nor any of their groups, such as what the page shows.
    """
    visit: NotRequired[str | int | None]
    """
    Any name. Rotation marks down only what other visits showed. By default, each request without an `offset` begins a visit.
    """


class ModelDetails(TypedDict):
    version: int
    active: bool
    model: str
    seed: int
    sizes: NotRequired[dict[str, int]]
    """
    Those that were asked for.
    """
    settings: dict[str, Any]
    metrics: ModelMetrics
    compared: NotRequired[list[ComparedModel]]
    """
    What `auto` tried, best first. It kept the first.
    """
    blend: NotRequired[dict[str, float]]
    """
    The weights in a recommendation's score.
    """
    users: int
    """
    How many users it was trained on.
    """
    items: int
    ratings: int
    events: NotRequired[int]
    """
    Those that show interest, at most 1,000 of each user.
    """
    event_types: NotRequired[list[LearnedType]]
    """
    The commonest first.
    """
    traits: NotRequired[list[LearnedTrait]]
    """
    The most helpful first.
    """
    ranker: NotRequired[Literal["fixed", "linear", "hidden-layer"] | None]
    """
    How much of the ranking was learned. An older version may have none.
    """
    size: int
    """
    In bytes, as stored.
    """
    created_at: str
    scale: ScaleReply | None
    """
    The one that it was trained on; null without ratings.
    """
    history: list[float]
    """
    The training log loss after each iteration.
    """
    styles: list[StyleReply]
    """
    Ways of using the scale, the commonest first.
    """
    tastes: list[TasteReply]
    """
    Look-alikes are merged, and deleted items left out.
    """


class OnboardingCounts(TypedDict):
    started: int
    """
    The sum of `finished`, `dropped` and `open`.
    """
    finished: int
    linked: int
    """
    Started for a user, or linked to one later.
    """
    dropped: int
    """
    Unfinished, and deleted or left alone for an hour.
    """
    open: int
    """
    Unfinished, and started or answered within the last hour.
    """
    unanswered: int
    """
    Those without an answer, as when a page was only loaded.
    """
    answered: Outcomes
    """
    The same counts, of those with at least one answer.
    """
    asked: int
    """
    Answers to questions, as against ratings that were volunteered.
    """
    dont_know: int
    dont_know_share: float | None
    """
    Of `asked`; null if that is 0.
    """


class OnboardingDay(TypedDict):
    started: int
    """
    The sum of `finished`, `dropped` and `open`.
    """
    finished: int
    linked: int
    """
    Started for a user, or linked to one later.
    """
    dropped: int
    """
    Unfinished, and deleted or left alone for an hour.
    """
    open: int
    """
    Unfinished, and started or answered within the last hour.
    """
    unanswered: int
    """
    Those without an answer, as when a page was only loaded.
    """
    answered: Outcomes
    """
    The same counts, of those with at least one answer.
    """
    asked: int
    """
    Answers to questions, as against ratings that were volunteered.
    """
    dont_know: int
    dont_know_share: float | None
    """
    Of `asked`; null if that is 0.
    """
    day: str
    """
    In UTC. A questionnaire counts on the day when it was started.
    """


class PageRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    item: NotRequired[str | int | None]
    items: NotRequired[list[str | int] | None]
    """
    A cart, in place of `item`.
    """
    query: NotRequired[str]
    """
    What was typed. No character is special. Empty gives the ordinary list. Default: `""`.
    """
    facets: NotRequired[list[str] | None]
    """
    Attributes, or `categories`, whose values are counted among all matches.
    """
    values_each: NotRequired[int]
    """
    How many of a facet's commonest values. Default: `100`.
    """
    n: NotRequired[int | None]
    """
    By default, the placement's.
    """
    offset: NotRequired[int]
    """
    How many to skip. Default: `0`.
    """
    boost: NotRequired[list[Boost] | None]
    """
    Added to the placement's.
    """
    exclude_products: NotRequired[list[str | int] | None]
    """
    None of these items, nor any of their groups, such as what the page shows.
    """
    visit: NotRequired[str | int | None]
    """
    Any name. Rotation marks down only what other visits showed. By default, each request without an `offset` begins a visit.
    """
    placements: list[str | RowRequest]


class PlacedItem(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    group: str | None
    score: float
    """
    Comparable only within one reply.
    """
    why: NotRequired[
        Literal[
            "similar",
            "next_in_series",
            "due_again",
            "bought_before",
            "seen_before",
            "interest",
            "complement",
            "alternative",
            "new",
            "popular",
            "trending",
            "pinned",
            "exact_match",
            "match",
            "partial_match",
        ]
    ]
    """
    The main reason. Questions have none. More may come.
    """
    attributes: NotRequired[dict[str, bool | int | float | str | list[str]]]
    """
    Those asked for that it has.
    """
    rating: NotRequired[float | None]
    because: NotRequired[list[Reason]]
    interests: NotRequired[list[str]]
    times_bought: NotRequired[int]
    last_bought: NotRequired[str]
    due_at: NotRequired[str | None]


class PlacementInput(TypedDict):
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinInput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety). Default: `0`.
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen. Default: `true`.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top. Default: `true`.
    """
    relation: NotRequired[Literal["similar", "complements", "alternatives"]]
    """
    `complements` are other kinds that are bought with it; `alternatives` are its kind. Default: `"similar"`.
    """
    same: NotRequired[list[str] | None]
    """
    Attributes whose values must equal the item's, or those of any item of a cart. Lists need one member in common. If the item lacks the attribute, only others that lack it are listed.
    """
    hours: NotRequired[float | None]
    """
    Count everyone in so many hours alike. By default, people fade with age.
    """
    types: NotRequired[list[str] | None]
    """
    Only events of these types. By default, all that mean `interest`. It may name returns, dislikes and ignored types. Returned purchases, and events dated over a day ahead, are left out.
    """
    weights: NotRequired[dict[str, float] | None]
    """
    How much a word counts in `title` (1), `subtitle` (0.8), `categories` (0.7), `description` (0.5) or an attribute (0.7). At 0 it is not searched.
    """
    kind: NotRequired[
        Literal[
            "recommendations",
            "similar-items",
            "trending",
            "buy-again",
            "recent",
            "because",
            "segment",
            "search",
            "none",
        ]
    ]
    """
    Default: `"recommendations"`.
    """
    n: NotRequired[int]
    """
    Default: `10`.
    """
    exclude_events: NotRequired[list[str] | None]
    """
    As for recommendations. `trending` and `recent` leave nothing out unless this is set.
    """
    model_version: NotRequired[int | None]
    """
    By default, the active one.
    """
    by: NotRequired[str | None]
    """
    An attribute, or `categories`.
    """
    rotation: NotRequired[float]
    """
    How far to mark down what the user was shown here and passed over. Default: `0`.
    """
    name: NotRequired[str | None]
    """
    Optional in a write, where the path gives it.
    """
    public: NotRequired[bool]
    """
    Whether a visitor's token opens it. Default: `false`.
    """
    goal: NotRequired[str]
    """
    The type of event by which variants are judged. Default: `"click"`.
    """
    measure: NotRequired[Literal["rate", "value"]]
    """
    Whether the verdict compares shares of users, or value per user. Default: `"rate"`.
    """
    follow_up_days: NotRequired[int]
    """
    How long after a person's first list their events count. 0 is all so far. Changing it counts everyone again. If some of the comparison's records have expired, it starts a new comparison instead. Default: `7`.
    """
    currency: NotRequired[str | None]
    """
    That of the events' values, for the verdict's sentences.
    """
    variants: NotRequired[list[VariantInput]]
    """
    The others are compared with the first.
    """
    revision: NotRequired[int | None]
    """
    Rises with each change. A write that sends another than the stored one gets 409, so 0 writes only a new placement.
    """


class PlacementOutput(TypedDict):
    candidates: NotRequired[list[str] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    boost: NotRequired[list[Boost] | None]
    """
    Multiplies the scores of the items that match. In a large catalogue, each boost adds its 2,000 most popular items to those that are scored.
    """
    pin: NotRequired[list[PinOutput] | None]
    """
    Puts eligible items in these places. In a shorter list, a pinned item comes last. It counts toward `at_most`, but is not moved by it.
    """
    at_most: NotRequired[dict[str, int] | None]
    """
    How many of any 10 entries in a row may share a value. An item without the attribute is not limited.
    """
    variety: NotRequired[float]
    """
    Marks down an item much like one above it. An exact likeness divides its score by exp(6 * variety).
    """
    attributes: NotRequired[list[str] | None]
    """
    Which attributes each entry shows.
    """
    grouped: NotRequired[bool]
    """
    Whether only one item of a group is listed. Among equals, it is the one that the person had last, or else the most chosen.
    """
    in_order: NotRequired[bool]
    """
    Whether recommendations have only the next volume of a series. A volume below 1, such as a prequel, opens a series only if no other can. Volume 2.5 comes between 2 and 3. With several series under way, their next volumes take every other place from the top.
    """
    relation: NotRequired[Literal["similar", "complements", "alternatives"]]
    """
    `complements` are other kinds that are bought with it; `alternatives` are its kind.
    """
    same: NotRequired[list[str] | None]
    """
    Attributes whose values must equal the item's, or those of any item of a cart. Lists need one member in common. If the item lacks the attribute, only others that lack it are listed.
    """
    hours: NotRequired[float | None]
    """
    Count everyone in so many hours alike. By default, people fade with age.
    """
    types: NotRequired[list[str] | None]
    """
    Only events of these types. By default, all that mean `interest`. It may name returns, dislikes and ignored types. Returned purchases, and events dated over a day ahead, are left out.
    """
    weights: NotRequired[dict[str, float] | None]
    """
    How much a word counts in `title` (1), `subtitle` (0.8), `categories` (0.7), `description` (0.5) or an attribute (0.7). At 0 it is not searched.
    """
    kind: NotRequired[
        Literal[
            "recommendations",
            "similar-items",
            "trending",
            "buy-again",
            "recent",
            "because",
            "segment",
            "search",
            "none",
        ]
    ]
    n: NotRequired[int]
    exclude_events: NotRequired[list[str] | None]
    """
    As for recommendations. `trending` and `recent` leave nothing out unless this is set.
    """
    model_version: NotRequired[int | None]
    """
    By default, the active one.
    """
    by: NotRequired[str | None]
    """
    An attribute, or `categories`.
    """
    rotation: NotRequired[float]
    """
    How far to mark down what the user was shown here and passed over.
    """
    name: NotRequired[str | None]
    """
    Optional in a write, where the path gives it.
    """
    public: NotRequired[bool]
    """
    Whether a visitor's token opens it.
    """
    goal: NotRequired[str]
    """
    The type of event by which variants are judged.
    """
    measure: NotRequired[Literal["rate", "value"]]
    """
    Whether the verdict compares shares of users, or value per user.
    """
    follow_up_days: NotRequired[int]
    """
    How long after a person's first list their events count. 0 is all so far. Changing it counts everyone again. If some of the comparison's records have expired, it starts a new comparison instead.
    """
    currency: NotRequired[str | None]
    """
    That of the events' values, for the verdict's sentences.
    """
    variants: NotRequired[list[VariantOutput]]
    """
    The others are compared with the first.
    """
    revision: NotRequired[int | None]
    """
    Rises with each change. A write that sends another than the stored one gets 409, so 0 writes only a new placement.
    """


class PlacementList(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    variant: str
    kind: Literal[
        "recommendations",
        "similar-items",
        "trending",
        "buy-again",
        "recent",
        "because",
        "segment",
        "search",
        "none",
    ]
    model_version: int | None
    items: list[PlacedItem]
    total: NotRequired[int]
    """
    How many entries there are on all pages.
    """
    facets: NotRequired[dict[str, list[FacetValue]]]
    """
    The commonest values first.
    """
    corrected: NotRequired[str | None]
    """
    What was searched for, if it is not what was typed.
    """
    about: NotRequired[About | None]
    """
    For `because`, `segment`, `recent` and `buy-again`. Null if there are no items. A `because` row is never about an item that is hidden, disliked or named in the request. A second such row on a page takes the person's next item.
    """
    recommendation: str
    """
    This list's id. Name it in the events that it leads to.
    """


class Placements(TypedDict):
    placements: list[PlacementOutput]


class PredictionsReply(TypedDict):
    model_version: int
    scale: ScaleReply
    unknown_items: list[str]
    """
    Rated in the profile, but unknown to the model.
    """
    predictions: list[Prediction]


class PredictionsRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    items: list[str | int]


class Preview(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    variant: str
    kind: Literal[
        "recommendations",
        "similar-items",
        "trending",
        "buy-again",
        "recent",
        "because",
        "segment",
        "search",
        "none",
    ]
    model_version: int | None
    items: list[PlacedItem]
    total: NotRequired[int]
    """
    How many entries there are on all pages.
    """
    facets: NotRequired[dict[str, list[FacetValue]]]
    """
    The commonest values first.
    """
    corrected: NotRequired[str | None]
    """
    What was searched for, if it is not what was typed.
    """
    about: NotRequired[About | None]
    """
    For `because`, `segment`, `recent` and `buy-again`. Null if there are no items. A `because` row is never about an item that is hidden, disliked or named in the request. A second such row on a page takes the person's next item.
    """


class PreviewRequest(TypedDict):
    placement: PlacementInput
    variant: NotRequired[str | None]
    """
    By default, the first.
    """
    request: NotRequired[ListRequest]


class QuestionnaireState(TypedDict):
    id: str
    scale: ScaleReply | None
    """
    Null until a scale is set.
    """
    answers: list[GivenAnswer]
    """
    Oldest first.
    """
    questions: list[ListEntry]
    """
    The next question, or a whole screen of covers.
    """
    progress: float
    done: bool
    max_questions: int
    steps: list[Literal["interests", "grid", "rating"]]
    step: Literal["interests", "grid", "rating"] | None
    """
    The pending one; null when done.
    """
    interests: list[str]
    picks: list[GivenPick]
    """
    Oldest first.
    """
    ticks: list[ListedItem]
    """
    Covers tapped on a screen that is unanswered.
    """
    skipped: list[Literal["interests", "grid", "rating"]]
    """
    Steps that a `skip` ended, unless it answered a screen too.
    """
    screens: int
    """
    How many were answered.
    """
    max_screens: int
    unknown_categories: list[str]
    """
    Of its `categories` and `interests`, up to 20 that no listed item has.
    """
    model_version: int | None
    expires_at: str
    """
    When the token stops working.
    """


class QuestionsReply(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    model_version: int | None
    scale: ScaleReply | None
    questions: list[ListEntry]


class QuestionsRequest(TypedDict):
    user: NotRequired[str | int | None]
    """
    Start from what is stored of this user.
    """
    ratings: NotRequired[list[Rating]]
    """
    These win over stored ratings.
    """
    answers: NotRequired[list[Answer]]
    """
    Replies to questions. These win over `ratings`, unless null. A null never removes a rating.
    """
    picks: NotRequired[list[Pick]]
    """
    Covers that were shown. They are no ratings.
    """
    interests: NotRequired[list[str]]
    """
    Categories that the person says they like.
    """
    events: NotRequired[list[ProfileEvent]]
    """
    Oldest first, after the stored ones. The newest 1,000 steer. One that is dated over a day ahead counts as the oldest.
    """
    traits: NotRequired[dict[str, Any]]
    """
    These win over stored traits. One that cannot be used is ignored.
    """
    at: NotRequired[str | None]
    """
    The moment that the list is for: by default the newest event's, or now if earlier.
    """
    candidates: NotRequired[list[str | int] | None]
    """
    Only these items.
    """
    exclude: NotRequired[list[str | int] | None]
    """
    None of these items.
    """
    categories: NotRequired[list[str] | None]
    """
    Only items in any of these.
    """
    where: NotRequired[dict[str, Any] | None]
    n: NotRequired[int]
    """
    Default: `1`.
    """
    strategy: NotRequired[Literal["bayesian", "bayesian-plain", "prediction-error", "popular", "random"]]
    """
    Default: `"bayesian"`.
    """
    format: NotRequired[Literal["rating", "grid"]]
    """
    A grid is `n` covers that are chosen jointly. It takes no `strategy`. Default: `"rating"`.
    """


class Summary(TypedDict):
    kind: Literal["ratings", "items", "events", "users"]
    name: str
    dry_run: NotRequired[bool]
    format: NotRequired[str]
    recipe: NotRequired[str | None]
    """
    The `format` that was found or given, or `own`.
    """
    number: NotRequired[int | None]
    """
    The import's, by which it can be undone.
    """
    assumptions: NotRequired[list[str]]
    columns: NotRequired[dict[str, str]]
    attributes: NotRequired[list[AttributeSummary]]
    ignored_columns: NotRequired[list[str]]
    headings: NotRequired[list[str]]
    column_numbers: NotRequired[dict[str, list[int]]]
    sample: NotRequired[list[dict[str, str]]]
    cards: NotRequired[list[Card]]
    """
    The first items that visitors will see.
    """
    read: NotRequired[int]
    """
    `rows`, `skipped` and those `left_out` together.
    """
    rows: int
    in_catalog: NotRequired[int | None]
    """
    How many events are of a described item.
    """
    visible: NotRequired[int | None]
    """
    How many of the items the file does not hide.
    """
    users: NotRequired[int | None]
    items: NotRequired[int]
    scale: NotRequired[ScaleSummary | None]
    histogram: NotRequired[list[Bar]]
    types: NotRequired[list[TypeCount]]
    counts: NotRequired[WriteCounts]
    deleted_earlier: NotRequired[int]
    """
    How many of the stale items stay deleted.
    """
    hidden: NotRequired[int]
    """
    Items that mirroring hid, as the file lacks them.
    """
    shown_again: NotRequired[int]
    """
    Items that mirroring had hidden, and that are back.
    """
    held_back: NotRequired[str | None]
    """
    In a dry run: why a mirror must be confirmed.
    """
    left_out: NotRequired[list[LeftOut]]
    not_rated: NotRequired[int]
    no_user: NotRequired[int]
    skipped: NotRequired[int]
    rejects: NotRequired[list[Reject]]


class User(TypedDict):
    user: str
    ratings: list[UserRating]
    answers: list[UserAnswer]
    """
    The user's stored "don't know" answers.
    """
    picks: list[UserPick]
    """
    The covers that linked questionnaires showed.
    """
    interests: list[str]
    traits: dict[str, bool | int | float | str | list[str]]
    events: list[Event]
    """
    The newest 1,000, oldest first.
    """
    merged_into: str | None
    """
    The user whose data this is, if the id was merged.
    """


class UserExport(TypedDict):
    user: str
    merged_into: str | None
    """
    The user whose data this is, if the id was merged.
    """
    exported_at: str
    merged_ids: list[ExportedMerge]
    """
    The other ids that stand for this person.
    """
    traits: dict[str, bool | int | float | str | list[str]]
    ratings: list[UserRating]
    deleted_ratings: list[ExportedDeletion]
    """
    Kept for a week, to keep late writes out.
    """
    dont_knows: list[ExportedDontKnow]
    """
    "Don't know" answers, of items rated since too.
    """
    picks: list[ExportedPicks]
    events: list[ExportedEvent]
    """
    All of them, oldest first.
    """
    questionnaires: list[ExportedQuestionnaire]
    tokens: list[ExportedToken]
    """
    Their visitor's tokens, without the secrets.
    """
    lists: list[ExportedList]
    """
    What placements served them, oldest first.
    """
    impressions: list[ExportedImpression]
    """
    What rotation counts as shown.
    """
    responses: list[ExportedResponse]
    """
    Their events that were credited to a named list.
    """
    missed_searches: list[ExportedSearch]
    """
    No other search is stored.
    """
    experiments: list[ExportedMembership]
    """
    The comparisons that they are counted in.
    """
    last_activity: list[ExportedActivity]
    """
    By which reports count them once.
    """
    audiences: list[ExportedAudience]
    imports: list[ExportedImport]
    """
    The jobs that name them.
    """


class VariantFigures(TypedDict):
    name: str
    share: float
    holdout: bool
    lists: int
    empty_lists: int | None
    """
    Those with no item. Null if the comparison has no outcomes.
    """
    users: int
    """
    Within `days`.
    """
    total_users: int
    """
    In the whole comparison. One whose row of a page failed counts too.
    """
    waiting: int
    """
    Of those, how many are not judged yet, as their follow-up is not over.
    """
    cut_short: int
    """
    How many are never judged: the comparison ended in their follow-up.
    """
    mixed: int
    """
    How many also got another variant's list, as before they signed in.
    """
    judged: Judged
    anonymous_lists: int
    """
    Those that named no user. They are in no `rate`.
    """
    dropped: int
    """
    Lists that were served but not recorded. That happens if a server's buffer is full or has waited an hour, if a token has had 10,000 lists that day, or while the variant's model version is loading.
    """
    outcomes: dict[str, OutcomeFigures]
    """
    All events of all its users in their follow-up, through a list or not, whatever `days` says. Returns are taken off purchases.
    """
    events: dict[str, EventFigures]
    """
    Only what came through the list, before returns. This is attribution, and not effect.
    """
    days: list[DayFigures]
    verdict: Verdict | None
    """
    Null for the first variant, and for one with no share.
    """


class ImportPage(TypedDict):
    imports: list[ImportRecord]
    next_offset: int | None
    """
    The `offset` of the next page; null on the last.
    """


class JobReply(TypedDict):
    id: str
    kind: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    scheduled: bool
    """
    Whether the schedule queued it.
    """
    progress: float
    """
    From 0 to 1.
    """
    model_version: NotRequired[int | None]
    """
    The version that the job stored.
    """
    activated: NotRequired[bool]
    """
    Whether the job made that version the active one.
    """
    reason: NotRequired[str | None]
    """
    Why it did or did not, or why it was cancelled.
    """
    upload: NotRequired[JobUpload | None]
    """
    The file that an import is for.
    """
    summary: NotRequired[Summary | None]
    """
    What an import understood and did.
    """
    audience: NotRequired[JobAudience | None]
    """
    What an audience is for, and its size.
    """
    error: JobError | None
    created_at: str
    started_at: str | None
    finished_at: str | None


class Onboarding(TypedDict):
    stages: list[Stage]
    """
    Of all time, for questionnaires with steps other than `rating`.
    """
    total: OnboardingCounts
    """
    Of all time.
    """
    days: list[OnboardingDay]
    """
    Oldest first, with no gaps.
    """
    funnel: list[FunnelStep]
    """
    Of all time, from 0 answers up, with no gaps.
    """


class PageRow(TypedDict):
    warnings: NotRequired[list[str]]
    """
    Such as a misspelt attribute, category or type.
    """
    variant: str
    kind: Literal[
        "recommendations",
        "similar-items",
        "trending",
        "buy-again",
        "recent",
        "because",
        "segment",
        "search",
        "none",
    ]
    model_version: int | None
    items: list[PlacedItem]
    total: NotRequired[int]
    """
    How many entries there are on all pages.
    """
    facets: NotRequired[dict[str, list[FacetValue]]]
    """
    The commonest values first.
    """
    corrected: NotRequired[str | None]
    """
    What was searched for, if it is not what was typed.
    """
    about: NotRequired[About | None]
    """
    For `because`, `segment`, `recent` and `buy-again`. Null if there are no items. A `because` row is never about an item that is hidden, disliked or named in the request. A second such row on a page takes the person's next item.
    """
    recommendation: str
    """
    This list's id. Name it in the events that it leads to.
    """
    placement: str
    error: NotRequired[RowError]
    """
    Why it could not be made, as a request for it alone is told.
    """


class Report(TypedDict):
    placement: str
    comparison: int
    goal: str
    measure: Literal["rate", "value"]
    judged_by: Literal["outcomes", "events"]
    follow_up_days: int | None
    """
    Null if the comparison began before outcomes were kept.
    """
    approximate: bool
    """
    Whether the verdicts' intervals are, as with no follow-up.
    """
    cap: float | None
    """
    A user's value counts for the verdict up to this. Null is no cap.
    """
    earlier_cap: float | None
    """
    The same for their earlier spending, which CUPED takes.
    """
    currency: str | None
    method: str
    """
    How the comparison is judged, in a few sentences.
    """
    variants: list[VariantFigures]
    split_is_off: bool
    """
    Whether users are spread so unlike the shares that something is wrong.
    """
    dropped: int
    up_to_date: bool
    """
    False while lists or events wait to be summed.
    """
    comparisons: list[Comparison]
    """
    The newest 100, newest first.
    """


class RetrainUnderWay(TypedDict):
    job: JobReply
    may_go_live: bool
    """
    False if its model will only be stored.
    """
    reason: str | None
    """
    Why it will only be stored.
    """


class ScheduleReply(TypedDict):
    status: Literal["off", "paused", "training", "idle", "waiting", "due"]
    """
    `off`: no worker is running, or all have `FORETASTE_RETRAIN_EVERY=off`. `training`: a retrain is under way. `idle`: see `idle_reason`. `waiting`: there is new data, and `next_at` is ahead. `due`: it has come.
    """
    idle_reason: Literal["no_ratings", "too_little_data", "up_to_date", "declined"] | None
    """
    Null unless `idle`. `up_to_date`: the active version was trained on the present data. `declined`: it was not, but the model of that data was refused, rolled back or left inactive. `too_little_data`: a first model waits for 1,000 ratings and events.
    """
    every_seconds: int | None
    """
    The shortest of the running workers' intervals.
    """
    workers: int
    """
    How many are running. Their settings count, and not the server's.
    """
    paused: bool
    """
    This can be true while the schedule is `off`.
    """
    pause_reason: str | None
    next_at: str | None
    """
    Null unless `waiting` or `due`.
    """
    last_job: JobReply | None
    """
    The latest retrain that the schedule queued.
    """


class Feed(TypedDict):
    name: str
    url: str
    """
    With `***` for its credentials. Sent back like this, it keeps them.
    """
    every: str
    options: dict[str, Any]
    status: Literal["waiting", "succeeded", "failed", "held_back"]
    """
    Of the last run that has ended.
    """
    last_job: JobReply | None
    """
    That run. If it was held back, confirm it as an upload.
    """
    running_job: JobReply | None
    succeeded_at: str | None
    next_at: str


class Feeds(TypedDict):
    feeds: list[Feed]


class JobPage(TypedDict):
    jobs: list[JobReply]
    next_offset: int | None
    """
    The `offset` of the next page; null on the last.
    """


class Overview(TypedDict):
    data: DataSize
    can_train: bool
    """
    Whether there is a rating, or an event that means interest.
    """
    scale: ScaleReply | None
    model: ActiveModel | None
    schedule: ScheduleReply
    retrains: list[RetrainUnderWay]
    """
    Those that are queued or running, oldest first.
    """
    workers: int
    """
    How many gave a sign of life in the last 30 seconds.
    """
    next_steps: list[NextStep]
    """
    The most pressing first; empty if all is well.
    """


class PageReply(TypedDict):
    rows: list[PageRow]
    """
    In the order of `placements`.
    """
