// Served as /embed/v1.js. Defines the two elements and foretaste.track(), from a classic or a module script tag.
// An element fetches the rest of its widget, and needs none of it to say that this failed.
{
  const TAG = "foretaste-questionnaire";
  const PATIENCE_MS = 15_000;
  // Copied from widget/wording.js, which may be the file that is missing.
  const ENGLISH = {
    loading: "Loading…",
    unloaded: "The questionnaire could not be loaded. Try again, or reload the page.",
    retry: "Try again",
  };
  const folder = "../static/web/widget/";
  // A classic script from another origin cannot import by a relative address.
  const address = document.currentScript ? new URL(folder, document.currentScript.src).href : folder;
  let failures = 0;

  const load = async (file) => {
    try {
      // A browser may remember that an address failed.
      const { prepare } = await import(`${address}${file}${failures ? `?attempt=${failures}` : ""}`);
      return await prepare();
    } catch (error) {
      failures += 1;
      throw error;
    }
  };

  class Questionnaire extends HTMLElement {
    static observedAttributes = ["server", "questionnaire", "token", "max-questions", "categories", "wording", "steps", "interests", "max-screens", "variety"];

    #controller = null;
    #isLoading = false;
    #isStale = true;

    constructor() {
      super();
      this.attachShadow({ mode: "open" });
    }

    connectedCallback() {
      // Attributes that are set one after another take effect together.
      queueMicrotask(() => this.#update());
    }

    attributeChangedCallback(_name, before, after) {
      if (before === after) return;
      this.#isStale = true;
      this.connectedCallback();
    }

    async #update(takeFocus = false) {
      if (!this.isConnected || this.#isLoading) return;
      if (!this.#controller) await this.#load(takeFocus);
      if (!this.#controller || !this.#isStale) return;
      this.#isStale = false;
      this.#controller.begin(takeFocus);
    }

    async #load(takeFocus) {
      this.#isLoading = true;
      this.shadowRoot.replaceChildren(this.#text("p", "loading"));
      const timer = setTimeout(() => this.#fail("The server did not answer in time.", takeFocus), PATIENCE_MS);
      try {
        const Controller = await load("controller.js");
        this.#controller ??= new Controller(this);
      } catch (error) {
        if (!this.#controller) this.#fail(error.message, takeFocus);
      } finally {
        clearTimeout(timer);
        this.#isLoading = false;
      }
    }

    #fail(cause, takeFocus) {
      this.#isLoading = false;
      const [message, retry] = [this.#text("p", "unloaded"), this.#text("button", "retry")];
      message.role = "alert";
      retry.style.cssText = "min-height: 44px; padding: 0 1.25em; font: inherit";
      retry.onclick = () => this.#update(true);
      this.shadowRoot.replaceChildren(message, retry);
      if (takeFocus) retry.focus();
      const problem = { status: 0, code: "not_loaded", detail: `The widget's files did not load. ${cause}` };
      const detail = { questionnaire: null, state: null, ...problem };
      this.dispatchEvent(new CustomEvent("foretaste-error", { detail, bubbles: true, composed: true }));
    }

    #text(tag, key) {
      let wording;
      try {
        wording = JSON.parse(this.getAttribute("wording"));
      } catch {} // reported once the rest has loaded
      return Object.assign(document.createElement(tag), { textContent: wording?.[key] ?? ENGLISH[key] });
    }
  }

  class Recommendations extends HTMLElement {
    static observedAttributes = ["server", "placement", "token", "item", "items", "n", "layout", "heading", "link", "wording"];

    #shelf = null;
    #isStale = true;

    constructor() {
      super();
      const empty = new CSSStyleSheet();
      empty.replaceSync(":host { display: none !important; }");
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [empty];
    }

    connectedCallback() {
      queueMicrotask(() => this.isConnected && this.#isStale && this.refresh());
    }

    attributeChangedCallback(_name, before, after) {
      if (before === after) return;
      this.#isStale = true;
      this.connectedCallback();
    }

    /** Asks for the list again. */
    async refresh() {
      this.#isStale = false;
      try {
        const Shelf = await load("shelf.js");
        this.#shelf ??= new Shelf(this);
      } catch (error) {
        const detail = { status: 0, code: "not_loaded", detail: `The widget's files did not load. ${error.message}` };
        this.dispatchEvent(new CustomEvent("foretaste-error", { detail, bubbles: true, composed: true }));
        return;
      }
      await this.#shelf.show();
    }
  }

  for (const [tag, element] of [[TAG, Questionnaire], ["foretaste-recommendations", Recommendations]]) {
    if (!customElements.get(tag)) customElements.define(tag, element);
  }
  // An element whose id is "foretaste" would show through a plain read.
  if (!Object.hasOwn(window, "foretaste")) window.foretaste = {};
  let track = async (event, options) => (await load("visitor.js"))(event, options);
  window.foretaste.track = (event, options) => track(event, options);
  // Fetched ahead, so that an event is on its way before the same click leaves the page.
  const fetchAhead = () => {
    if (document.querySelector(TAG) && !document.querySelector("foretaste-recommendations")) return;
    import(`${address}visitor.js`).then(({ prepare }) => (track = prepare()), () => {});
  };
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", fetchAhead);
  else fetchAhead();
}
