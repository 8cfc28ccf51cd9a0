// Elements are built from nodes, never from markup, so that a user's text stays text.

const DATA = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b3a400"];
const INK = "#17212b";
const MUTED = "#596573";
const LINE = "#dfe3e8";
const [BLUE, , , , VERMILION] = PALETTE;
const UNDEFINED = "–";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const commas = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
const decimal = (value) => (value == null ? UNDEFINED : value.toFixed(2));
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** In whole points, but never 0% or 100% for a share that is not. */
function percent(share) {
  if (share == null) return UNDEFINED;
  const extreme = (share > 0 && share < 0.01) || (share > 0.99 && share < 1);
  return extreme ? `${(100 * Math.min(Math.max(share, 0.001), 0.999)).toFixed(1)}%` : `${Math.round(100 * share)}%`;
}

const namesByMailbox = Map.groupBy(DATA.people, ({ name }) => name.split("@")[0]);

/** An e-mail address without its domain, where that still names one person. */
function shortName(name) {
  const [mailbox] = name.split("@");
  return mailbox && namesByMailbox.get(mailbox)?.length === 1 ? mailbox : name;
}

const interval = (figure, format = percent) =>
  figure?.low == null ? "" : `${format(figure.low)} to ${format(figure.high)}`;

const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
const chip = (text) => h("span", { class: "chip", title: text }, text);

/** A share as a number and a bar, with a whisker if it has an interval. */
function meter(figure, colour = BLUE) {
  if (!figure) return h("span", { class: "meter muted" }, h("b", {}, UNDEFINED));
  const width = 72;
  const x = (share) => width * Math.min(1, Math.max(0, share));
  const bar = svg(
    "svg",
    { width, height: 8, "aria-hidden": "true" },
    svg("rect", { width, height: 8, rx: 2, fill: "#e9ecf0" }),
    svg("rect", { width: x(figure.value), height: 8, rx: 2, fill: colour, opacity: 0.6 }),
    figure.low != null &&
      svg("path", { d: `M${x(figure.low)} 1v6m0-3H${x(figure.high)}m0-3v6`, stroke: INK, fill: "none" }),
  );
  return h("span", { class: "meter", title: interval(figure) }, h("b", {}, percent(figure.value)), bar);
}

/** Fill a dialog and open it. Escape, the button and a click outside close it, and focus goes back. */
function showDialog(dialog, heading, actions, body) {
  const close = h("button", { click: () => dialog.close(), autofocus: true }, "Close");
  dialog.replaceChildren(
    h("header", {}, heading, h("div", { class: "actions" }, actions, close)),
    h("div", { class: "body" }, body),
  );
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  if (dialog.open) close.focus();
  else dialog.showModal();
  dialog.scrollTop = 0;
}
