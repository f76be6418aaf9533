"use strict";
// Making elements and wording figures. Strings only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Replace the children of `element`. Lists are flattened, and absent values left out. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of present(children)) element.append(child);
  return element;
}

/** An element such as h("td.number", {title: "Load"}, 12). The attributes are optional. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return fill(withAttributes(element, attributes), children);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(element, attributes), children);
}

function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, value);
  }
  return element;
}

const numberFormat = (options) => new Intl.NumberFormat("en", options).format;
const whole = numberFormat({ maximumFractionDigits: 0 });
const tenths = numberFormat({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const small = numberFormat({ maximumSignificantDigits: 2 });
const exact = numberFormat({ maximumSignificantDigits: 10 });
const money = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const percent = numberFormat({ style: "percent" });
const change = numberFormat({ style: "percent", maximumFractionDigits: 1, signDisplay: "exceptZero" });

function amount(value) {
  const size = Math.abs(value);
  return size >= 1000 ? whole(value) : size >= 1 ? tenths(value) : small(value);
}

const distance = (value) => `${amount(value)} ${data.unit}`.trim();
const labelledDistance = (value) => (data.unit ? "" : "distance ") + distance(value);
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const dotted = (...parts) => present(parts).join(" · ");

/** A user's name for something, with its spaces and its writing direction kept to itself. */
const named = (text) => h("bdi", text);
const badge = (text, colour) => h("span.badge", { style: `background:${colour}` }, text);
const figure = (value, label) => h("div.figure", h("dt", label), h("dd", value));

function longDate(iso) {
  const style = { weekday: "long", day: "numeric", month: "long", year: "numeric", timeZone: "UTC" };
  return new Date(iso).toLocaleDateString("en-GB", style).replace(",", "");
}

/** The directed arcs of walks, as keys that `arcKey` makes. */
const arcKey = (from, to) => `${from}>${to}`;
const arcsOf = (walk) => walk.slice(1).map((node, arc) => arcKey(walk[arc], node));
