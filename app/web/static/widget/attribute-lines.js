// An item's attributes as a card shows them, with prices in their currency.

const PRICE = /(^|[\W_])price$/i;

/** Null if `currency` is no code such as EUR. Without one, a price still gets its two decimals. */
export function moneyFormat(locale, currency) {
  if (!currency) return new Intl.NumberFormat(locale, { minimumFractionDigits: 2, maximumFractionDigits: 6, trailingZeroDisplay: "stripIfInteger" });
  return /^[a-z]{3}$/i.test(currency) ? new Intl.NumberFormat(locale, { style: "currency", currency }) : null;
}

/** An item's own attribute `currency` comes before the list's. */
export function attributeLines(attributes, say, wording, listCurrency) {
  const isPrice = ([name, value]) => PRICE.test(name) && typeof value === "number";
  const entries = Object.entries(attributes ?? {});
  const own = entries.some(isPrice) && entries.find(([name, value]) => /^currency$/i.test(name) && value && moneyFormat(say.locale, value));
  const currency = own ? own[1] : listCurrency;
  const isWorded = (name) => wording?.[`attribute.${name}`] !== undefined;
  return entries.filter((entry) => entry !== own || isWorded(entry[0])).map(([name, given]) => {
    const value = typeof given === "boolean" ? say(given ? "yes" : "no") : given;
    const price = typeof given === "number" ? moneyFormat(say.locale, currency).format(given) : value;
    if (isWorded(name)) return say(`attribute.${name}`, { name, value, price });
    if (!isPrice([name, given])) return say("attribute", { name, value });
    return currency && name.toLowerCase() === "price" ? price : say("attribute", { name, value: price });
  });
}
