"""Writes the small invented files that the guides use. Run it as `python docs/sample_data.py FOLDER`.

`products_export.csv` and `orders_export.csv` are a grocer's, in the form of Shopify's exports. The orders end
yesterday. `books.csv` and `ratings.csv` are a book site's.
"""

import argparse
import csv
import random
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

BRANDS = ("Acme", "Best", "Corner")
# The two things of an aisle are bought together.
AISLES = {
    "Baking": ("cake mix", "frosting"),
    "Italian": ("pasta", "pesto"),
    "Coffee": ("coffee", "filter papers"),
    "Tea": ("green tea", "honey"),
}
SOLD_OUT = "Best frosting"
# A title has one word of each of its genre's two lists.
GENRES = {
    "Crime": ("Silent Missing Guilty Last Crooked", "Witness Alibi Verdict Detective"),
    "Fantasy": ("Enchanted Fallen Silver Sleeping Hollow", "Dragon Crown Wizard Kingdom"),
    "Romance": ("Summer Secret Stolen Second Tender", "Kiss Wedding Promise Letter"),
    "Science fiction": ("Distant Frozen Red Endless Electric", "Planet Orbit Signal Colony"),
}


def handle(title):
    return title.lower().replace(" ", "-")


def sku(title):
    return handle(title).upper()


def price(title):
    return f"{2.5 + len(title) % 6:.2f}"


def products():
    stock = "Variant Inventory Tracker", "Variant Inventory Qty"
    yield "Handle", "Title", "Vendor", "Type", "Variant SKU", "Variant Price", *stock, "Status"
    for aisle, things in AISLES.items():
        for thing, brand in product(things, BRANDS):
            title = f"{brand} {thing}"
            left = 0 if title == SOLD_OUT else 12
            yield handle(title), title, brand, aisle, sku(title), price(title), "shopify", left, "active"


def baskets(rng):
    """(days ago, customer, titles). A customer keeps to one brand and two aisles."""
    for number in range(200):
        brand, aisles = rng.choice(BRANDS), rng.sample(sorted(AISLES), 2)
        for days in rng.sample(range(1, 180), rng.randint(2, 5)):
            yield days, f"customer-{number}", [f"{brand} {thing}" for thing in AISLES[rng.choice(aisles)]]
    for days in range(30, 181, 30):  # Ann's monthly coffee is due today
        yield days, "ann", ["Acme coffee"]
    yield 1, "ann", ["Acme pasta"]


def orders(rng):
    line = "Lineitem quantity", "Lineitem price", "Lineitem name", "Lineitem sku"
    yield "Name", "Email", "Financial Status", "Created at", *line
    for number, (days, customer, titles) in enumerate(sorted(baskets(rng), reverse=True), 1001):
        time = f"{datetime.now(UTC) - timedelta(days):%Y-%m-%d %H:%M:%S %z}"
        status = "refunded" if number % 100 == 0 and customer != "ann" else "paid"
        for title in titles:
            yield f"#{number}", f"{customer}@example.com", status, time, 1, price(title), title, sku(title)


def books():
    yield "item", "title", "categories"
    for genre, (adjectives, nouns) in GENRES.items():
        for words in product(adjectives.split(), nouns.split()):
            yield handle(" ".join(words)), " ".join(("The", *words)), genre


def ratings(rng):
    """A reader loves one genre, and rates a few other books low."""
    yield "user", "item", "rating"
    _, *shelf = books()
    for number in range(200):
        loved = rng.choice(sorted(GENRES))
        for item, _, genre in shelf:
            if rng.random() < (0.5 if genre == loved else 0.12):
                yield f"reader-{number}", item, rng.randint(4, 5) if genre == loved else rng.randint(1, 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    files = {
        "products_export.csv": products(),
        "orders_export.csv": orders(random.Random(0)),
        "books.csv": books(),
        "ratings.csv": ratings(random.Random(0)),
    }
    if taken := [name for name in files if (folder / name).exists()]:
        parser.error(f"{folder / taken[0]} exists already. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        print(folder / name)


if __name__ == "__main__":
    main()
