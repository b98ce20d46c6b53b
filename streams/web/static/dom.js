// Building the page. Strings become text nodes, so nobody's tag is ever read as markup.

export const byId = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** A list item that is one button. */
export const buttonItem = (properties, ...children) =>
  element("li", {}, element("button", { type: "button", ...properties }, ...children));

/** Somebody's words, kept from turning the direction of the text around them. */
export const words = (text, className = "") => element("bdi", { className }, text);

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const metres = (length) =>
  length < 1000 ? `${Math.round(length)} m` : `${+(length / 1000).toFixed(1)} km`;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const motionWanted = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
