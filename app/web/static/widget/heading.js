// The title above a list's cards.

const BY_KIND = { recent: "headingRecent", "buy-again": "headingBuyAgain" };

/** `given` is the tag's `heading`, or null without one. */
export function headingOf(given, { kind, about }, say) {
  const subject = about && subjectOf(about, say);
  // A variant of another kind may have no subject, and the site's sentence would have a hole.
  if (given !== null && (subject || !given.includes("{about}"))) return given.trim().replaceAll("{about}", () => subject);
  if (!about) return "";
  const key = keysOf(kind, about).find(say.has);
  return key ? say(key, { about: subject, english: about.heading }) : about.heading;
}

/** A number is more often a year or a size than a quantity, so it gets no separators. */
function subjectOf({ title, item, value }, say) {
  return typeof value === "boolean" ? say(value ? "yes" : "no") : String(value ?? (title || item) ?? "");
}

/** The most exact first. */
function keysOf(kind, { type, by }) {
  if (kind === "because") return type ? [`headingVisited.${type}`, "headingVisited"] : ["headingLiked"];
  if (kind === "segment") return by === "categories" ? ["headingCategory"] : [`headingSegment.${by}`, "headingSegment"];
  return [BY_KIND[kind]];
}
