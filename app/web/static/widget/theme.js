// Keeps text readable on whichever of the colours a host sets. theme.css acts on what is found here.

import { h } from "./dom.js";

// Relative luminances, as WCAG defines them.
const EVEN = 0.179; // black and white stand out equally from this
const DARK = 0.03; // between these two, the usual greys and accents are too faint
const LIGHT = 0.8;

/** Of colours painted one over another. A canvas reads every notation that CSS has. */
function luminance(...colours) {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  for (const colour of colours) {
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
  }
  const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map((byte) =>
    byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** What would show through a transparent element, farthest first. */
function backdropOf(element) {
  if (!element) return [];
  const parent = element.parentElement ?? element.getRootNode().host;
  return [...backdropOf(parent), getComputedStyle(element).backgroundColor];
}

function adapt(host, frame, probe) {
  if (!probe.isConnected) return;
  const style = getComputedStyle(probe);
  const isSet = (name) => style.getPropertyValue(`--foretaste-${name}`) !== "";
  const tone = (value) => (value < EVEN ? "dark" : "light");
  const page = [style.outlineColor, ...backdropOf(host)];
  const surface = isSet("background") ? luminance(...page, style.backgroundColor) : null;
  const { dataset } = frame;
  if (surface !== null) dataset.surface = tone(surface);
  else if (isSet("text")) dataset.surface = luminance(style.color) < EVEN ? "light" : "dark";
  else dataset.surface = "";
  dataset.accent = isSet("accent") ? tone(luminance(style.borderTopColor)) : "";
  frame.classList.toggle("mid-tone", surface !== null && surface > DARK && surface < LIGHT);
}

/** An unseen element that wears the host's colours. Its transitions tell when they change. */
export function colourProbe(host, frame) {
  const update = () => adapt(host, frame, probe);
  const probe = h("span", { class: "probe", ontransitionend: update });
  new ResizeObserver(update).observe(probe); // fires whenever the widget comes to be displayed
  return probe;
}
