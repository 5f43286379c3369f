// Every word that the widget shows or speaks. A host replaces any of them through `wording`.

const ENGLISH = {
  loading: "Loading…",
  unloaded: "The questionnaire could not be loaded. Try again, or reload the page.",
  progress: "Progress",
  interestsCounter: "Your interests",
  interests: "What are you into?",
  interestsHint: "Choose any that you like.",
  interestsNone: "Skip",
  interestsGiven: "Your interests: {names}",
  interestsSkipped: "No interests chosen",
  gridCounter: "Screen {number} of at most {max}",
  grid: "Tap the ones that you love",
  gridHint: "Leave the rest, whether or not you know them.",
  gridNone: "None of these",
  gridGiven: "Picked so far: {count}",
  skipGrid: "Skip the covers",
  gridSkipped: "Skipped the covers",
  skipRating: "Skip the ratings",
  finish: "Finish now",
  ratingSkipped: "Skipped the remaining questions",
  continue: "Continue",
  undoingStep: "Waiting to undo",
  counter: "Question {number} of at most {max}",
  prompt: "How would you rate it?",
  promptAgain: "Your rating: {rating}. Change it?",
  stars: "{rating} of {max} stars",
  number: "{rating} of {max}",
  like: "Like it",
  dislike: "Not for me",
  lowest: "Not for me",
  highest: "Love it",
  rate: "Rate",
  dontKnow: "Don't know it",
  undo: "Undo",
  undoing: "Waiting to undo {title}",
  rated: "{title}: {rating}",
  skipped: "Skipped {title}",
  next: "Next: {title}",
  search: "Search to rate or re-rate",
  searchGrid: "Search for a favourite",
  found: "Matches: {count}",
  notFound: "Nothing matches that.",
  given: "Your rating: {rating}",
  picked: "From your search",
  back: "Back to the questions",
  backToList: "Back to your list",
  listAtFirst: "Well liked by others",
  listAtFirstHint: "This list becomes yours as you answer.",
  list: "Your list so far",
  listHint: "It changes with every answer.",
  listEmpty: "There is nothing left to recommend.",
  fresh: "New",
  because: "Because you liked {titles}",
  becauseInterest: "For your interest in {names}",
  becauseVisited: "Because of your interest in {titles}",
  whyNextInSeries: "Next in the series",
  whyDueAgain: "Time to restock",
  whyBoughtBefore: "You bought this before",
  whyComplement: "Goes well with it",
  whyAlternative: "An alternative",
  attribute: "{name}: {value}",
  yes: "yes",
  no: "no",
  shelf: "Recommendations",
  headingLiked: "Because you liked {about}",
  headingVisited: "{english}", // the server's sentence, such as "Because you bought {about}"
  headingCategory: "Top picks in {about}",
  headingSegment: "{english}", // such as "Top picks: {about}"
  headingRecent: "{english}", // "Recently viewed"
  headingBuyAgain: "{english}", // "Buy again"
  earlier: "Show earlier items",
  later: "Show more items",
  searchLabel: "Search",
  searchResults: "Search results",
  searchCorrected: "Showing results for “{query}”.",
  searchPartial: "Nothing has all of “{query}”. These come closest.",
  searchNothing: "Nothing matches “{query}”.",
  searchMore: "Show more",
  searchAll: "See all {count} results",
  searchFailed: "The search did not work. Try again in a moment.",
  noReason: "",
  predicted: "Your likely rating: {rating}",
  done: "Your list is ready",
  doneHint: "Chosen from what you told us, best match first.",
  doneUnratedHint: "You rated nothing, so these are what others like most.",
  doneUnlikedHint: "Your answers gave too little to go on, so these are mostly what others like.",
  restart: "Start over",
  restartQuestion: "Start over without the answers that you have given?",
  restartYes: "Yes, start over",
  restartNo: "Keep my answers",
  retry: "Try again",
  offline: "The server could not be reached.",
  tooFast: "That was a lot at once. Wait a moment.",
  failed: "Something went wrong.",
  kept: "Your answer is kept.",
  undoKept: "Your undo is kept.",
  refused: "That answer could not be saved.",
  expired: "This questionnaire has expired.",
  empty: "There is nothing to rate yet",
  emptyHint:
    "Load ratings with `foretaste import ratings FILE`, then start over. " +
    "A site without ratings needs items or events, and the step `grid`.",
  noItems: "There is nothing to ask about",
  noItemsHint: "The catalogue is empty, or every item is hidden, already rated or outside this questionnaire's filters.",
  quoted: "“{name}”",
  unknownCategories: "There is nothing to rate in these categories",
  unknownCategoriesHint:
    "The catalogue lists no item under {categories}. Check `categories`: names must match exactly, capitals " +
    "included, and the attribute separates them by `|`.",
  badMaxQuestions: "The number of questions is not valid",
  badMaxQuestionsHint: "`max-questions` must be a whole number from 1 to 1,000, but is `{value}`.",
  badOptions: "The server refused this widget's attributes",
  badOptionsHint: "{detail}",
  badServer: "There is no questionnaire at this address",
  badServerHint: "`server` must be Foretaste's own address, without `/v1`, but is `{server}`.",
  needsKey: "This server needs a key to start a questionnaire",
  needsKeyHint:
    "To let any visitor start one, restart the server with `FORETASTE_PUBLIC_QUESTIONNAIRES=true`. " +
    "Or have your own server call `POST /v1/questionnaires` with the API key, and give the reply's " +
    "id and token to the widget as its `questionnaire` and `token` attributes.",
};

/** What an entry's `why` says, or "". A host can word the other codes too, as `whyPopular` or `whyNew`. */
export function whyOf({ why }, say) {
  const key = `why_${why}`.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return say.has(key) ? say(key) : "";
}

/** Gives `say(key, values)`. Numbers and lists among the values are written in the page's language. */
export function speaker(wording, language) {
  let numbers, lists;
  try {
    numbers = new Intl.NumberFormat(language, { maximumFractionDigits: 6 });
    lists = new Intl.ListFormat(language);
  } catch {
    return speaker(wording, "en"); // a malformed `lang`, such as en_GB
  }
  const write = (value) => {
    if (Array.isArray(value)) return lists.format(value);
    return typeof value === "number" ? numbers.format(value) : value;
  };
  const textOf = (key) => String(wording?.[key] ?? ENGLISH[key]);
  const fill = (text, values = {}) => text.replace(/\{(\w+)\}/g, (mark, name) => write(values[name] ?? mark));
  const say = (key, values) => fill(textOf(key), values);
  // Splits first, so that a separator within a value stays text.
  const split = (key, separator, values) => textOf(key).split(separator).map((part) => fill(part, values));
  const has = (key) => (wording?.[key] ?? ENGLISH[key]) !== undefined;
  return Object.assign(say, { has, write, split, locale: numbers.resolvedOptions().locale });
}
