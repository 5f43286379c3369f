"""The spellings of units of measure. Each name has the list of all of its unit's."""

_UNITS = """
    in inch inches zoll, ft foot feet, yd yard yards, mm millimeter millimeters millimetre millimetres,
    cm centimeter centimeters centimetre centimetres, m meter meters metre metres,
    oz ounce ounces, lb lbs pound pounds, g gr gram grams gramm, kg kilo kilos kilogram kilograms kilogramm,
    mg milligram milligrams, l lt ltr liter liters litre litres,
    ml milliliter milliliters millilitre millilitres, gal gallon gallons, qt quart quarts, pt pint pints,
    v volt volts, w watt watts, amp amps ampere, hp horsepower, gb gigabyte gigabytes, tb terabyte terabytes,
    pk pack packs, pc pcs piece pieces, ct count, sq square, cu cubic, ga gauge, % percent
"""
UNITS = {name: names for names in map(str.split, _UNITS.split(",")) for name in names}
