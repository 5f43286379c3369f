/** The `entries` of every page. `fetchPage` gets an offset, and is called only as they are needed. */
export async function* paginate<Page extends object, Entry>(
  fetchPage: (offset: number) => Promise<Page>,
  entries: (page: Page) => readonly Entry[],
): AsyncGenerator<Entry, void> {
  let offset: number | null = 0;
  while (offset !== null) {
    const page: Page = await fetchPage(offset);
    const found = entries(page);
    // Ranked lists have no `next_offset`, and end with an empty page.
    if ("next_offset" in page) offset = page.next_offset as number | null;
    else offset = found.length ? offset + found.length : null;
    yield* found;
  }
}
