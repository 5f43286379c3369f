// A customer's program, which must pass `tsc --strict` and then run.

import { Foretaste, JobFailedError, paginate, type Schemas } from "foretaste-client";

declare const process: { argv: string[]; env: Record<string, string | undefined> };

function same(found: unknown, expected: unknown): void {
  if (JSON.stringify(found) !== JSON.stringify(expected)) throw new Error(`Got ${JSON.stringify(found)}`);
}

const client = new Foretaste(process.argv[2], process.env.FORETASTE_ADMIN_KEY);
const books = [0, 1, 2, 3, 4].map((number) => `book-${number}`);

// The proxy refuses the first try, so the file is sent again.
const file = new Blob(["item,title,categories\n", ...books.map((book) => `${book},Novel,Books\n`)]);
const upload = await client.uploadFile(file, { kind: "items", name: "books.csv" });
same((await client.waitForJob(upload.id, { intervalMs: 50 })).status, "succeeded");

const bytes = new TextEncoder().encode("user,item,rating\nu,i,what\n");
const bad = await client.uploadFile(bytes, { kind: "ratings", not_rated: ["-", "?"], dry_run: true });
const failure = await client.waitForJob(bad.id, { intervalMs: 50 }).catch((error: unknown) => error);
same(failure instanceof JobFailedError && failure.job.error !== null, true);

await client.writeEvents({ events: books.map((item) => ({ user: "reader", item, type: "view" })) });
const viewed: string[] = [];
const events = paginate((offset) => client.listEvents({ user: "reader", n: 2, offset }), (page) => page.events);
for await (const event of events) viewed.push(event.item);
same(viewed, books);

const ranked: Schemas["Recommendation"][] = [];
const list = paginate((offset) => client.recommend({ candidates: books, n: 2, offset }), (page) => page.recommendations);
for await (const entry of list) ranked.push(entry);
same(ranked.map((entry) => entry.item).sort(), books);
same((await client.recommend({})).model_version, null);
same((await client.readMetrics()).includes("# TYPE"), true);

const ratings = [{ user: "reader", item: "book-0", rating: NaN }];
same(await client.writeRatings({ ratings }).catch((error) => error instanceof TypeError), true);

const controller = new AbortController();
const abandoned = client.health({ signal: controller.signal }).catch((reason) => reason);
controller.abort("no longer needed");
same(await abandoned, "no longer needed");

export async function mistakes(): Promise<void> {
  // @ts-expect-error
  await client.recommend({ n: "five" });
  // @ts-expect-error
  await client.listEvents({});
  // @ts-expect-error
  (await client.readItem("a")).colour;
}
