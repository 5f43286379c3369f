// Builds elements without ever parsing markup, so that data stays text.

/** Attributes that are null or false are left out, and so are such children. `onclick` adds a listener. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** The next question is there before a double click or a held key ends, and must not be answered by it. */
export function button(attributes, press, ...children) {
  const onclick = (event) => event.detail === 2 || press();
  const onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  return h("button", { type: "button", onclick, onkeydown, ...attributes }, ...children);
}

/** Tells the site's page, through any shadow root, with the event `foretaste-${name}`. */
export function emit(host, name, detail) {
  host.dispatchEvent(new CustomEvent(`foretaste-${name}`, { detail, bubbles: true, composed: true }));
}

const SVG = "http://www.w3.org/2000/svg";
const ICONS = {
  star: "M12 2.6l2.9 6 6.5.9-4.7 4.6 1.1 6.5-5.8-3.1-5.8 3.1 1.1-6.5L2.6 9.5l6.5-.9z",
  thumb: "M3 11h4v9H3zM7 11l4-7.5c2 0 3 1.5 2.5 3.5L13 9.5h6a2 2 0 0 1 2 2.4l-1.4 6.5a2 2 0 0 1-2 1.6H7",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  next: "M9 5l7 7-7 7",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5 20 20",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** The address if it is http(s), or else null. */
export function webAddress(text) {
  return /^https?:\/\//i.test(text ?? "") ? text : null;
}

/** Whether it starts with exactly one slash. Browsers read a backslash as a slash, and drop tabs and line ends. */
export function isSitePath(text) {
  return /^\/(?![/\\])[^\t\n\r]*$/.test(text ?? "");
}

/** The http(s) address that the text stands for on this page, or null. */
export function resolved(text) {
  return text && URL.canParse(text, document.baseURI) ? webAddress(new URL(text, document.baseURI).href) : null;
}

/** An item's link or image, or null. A path is the shop's, so Foretaste's own pages cannot use it. */
export function itemAddress(text) {
  const isOwnPage = document.documentElement.hasAttribute("data-foretaste-page");
  return webAddress(text) ?? (isSitePath(text) && !isOwnPage ? resolved(text) : null);
}

export function animate(element, keyframes, duration) {
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
    element.animate(keyframes, { duration, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" });
  }
}
