// The panel beside the map: notices, a card for each route, and the search for a stop.

const MOST_FOUND = 8;

const stopButton = (node) => h("button.plain.link", { onclick: () => selectStop(node) }, named(ids[node]));

function notice(kind, open, title, ...content) {
  return h(`details.notice.${kind}`, { open: open ? "" : null }, h("summary", title), content);
}

function unservedNotice() {
  const items = [...unserved].map(([node, why]) => h("li", stopButton(node), ": ", named(why)));
  return notice("unserved", true, `${count(unserved.size, "stop")} not served`, h("ul", items));
}

function changesNotice() {
  const titles = { added: "Added", dropped: "Dropped", moved: "Moved to another route", reordered: "Reordered" };
  const kinds = Object.keys(titles).filter((kind) => data.changes[kind].length);
  const stop = (id, place) => [place > 0 && ", ", nodeOf.has(id) ? stopButton(nodeOf.get(id)) : named(id)];
  const items = kinds.map((kind) => h("li", `${titles[kind]}: `, data.changes[kind].map(stop)));
  const counts = kinds.map((kind) => `${data.changes[kind].length} ${kind}`).join(", ");
  return notice("changes", kinds.length, `Replanned: ${counts || "nothing changed"}`, h("ul", items));
}

function shortestNotice() {
  const { shortest } = data;
  const row = (title, format, ...values) => {
    const known = values.every((value) => typeof value === "number");
    return known && h("tr", h("td", title), values.map((value) => h("td.number", format(value))));
  };
  const table = h(
    "table",
    h("tr", h("th"), h("th.number", "This plan"), h("th.number", RIVAL)),
    row("Distance", distance, data.distance, shortest.distance),
    row("Cost", money, data.cost, shortest.cost),
    row("Routes", whole, routes.length, shortest.walks?.length),
    row("Arcs driven before", percent, data.familiarShare, shortest.familiarShare),
  );
  const unlike = shortest.walks && h("p.soft", `The ${rival} plan lacks ${percent(shortest.arcDifference)} of this plan's arcs.`);
  return notice("shortest", false, `Compare with the ${rival} plan`, table, unlike);
}

function routeCard(route) {
  const toggle = (event) => showRoutes([route], event.target.checked);
  const open = () => focusRoute(route === state.route ? null : route);
  const unfamiliar = route.unfamiliar.filter(Boolean).length;
  route.box = h("input", { type: "checkbox", checked: "", "aria-label": `Show ${route.label}`, onchange: toggle });
  route.opener = h(
    "button.plain.opener",
    { onclick: open, "aria-expanded": false },
    h("span.title", routeTitle(route), unfamiliar > 0 && h("mark", `${unfamiliar} unfamiliar`)),
    h("span.soft", routeFacts(route)),
  );
  route.list = h("ol.visits");
  route.card = h("li.route", { style: `--route:${route.colour}` }, route.box, route.opener, limitBars(route), route.list);
  return route.card;
}

/** The rows of an opened route: each arc with its reason, then the stop that it leads to. */
function visitRows(route) {
  const { walk, times, legs } = route;
  const row = (node, number, when, ...details) => {
    const title = h("span.title", stopButton(node), changeOf.has(node) && h("span.tag", changeOf.get(node)));
    const clock = times && h("span.number", time(when));
    return h("li.visit", { "data-node": node }, h(node ? "span.place" : "span.place.depot", number), title, clock, details);
  };
  const rows = legs.map((leg, arc) => {
    const node = walk[arc + 1];
    const drive = h("li.leg", h("span.soft", labelledDistance(leg), route.reasons[arc] && " · "), reason(route, arc));
    if (!node) return [drive, row(0, "", times?.end)];
    const needs = h("span.facts.soft", named(demandText(node)));
    const open = windowText(node) && [h("span.facts.soft", dotted(`window ${windowText(node)}`, waitText(route, arc))), windowBar(route, arc)];
    return [drive, row(node, arc + 1, times?.arrivals[arc], needs, open)];
  });
  return [row(0, "", times?.start), rows];
}

/** The stop's window, and its wait and service, on the span of the route's day. */
function windowBar({ walk, times }, arc) {
  const at = (when) => 100 * Math.min(Math.max((when - times.start) / (times.end - times.start || 1), 0), 1);
  const part = (kind, from, to) => h(`span.${kind}`, { style: `left:${at(from)}%;width:${at(to) - at(from)}%` });
  const [opens, closes] = data.stops.windows[walk[arc + 1]];
  return h(
    "span.timeline",
    { title: `The window and the visit, from ${time(times.start)} to ${time(times.end)}` },
    part("window", opens, closes ?? times.end),
    part("wait", times.arrivals[arc], times.starts[arc]),
    part("service", times.starts[arc], times.departures[arc]),
  );
}

const plainLetters = (text) => text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();

/** List the stops and vehicles whose name holds `query`, the shortest names first. */
function find(query) {
  const wanted = plainLetters(query.trim());
  const stops = ids.map((name, node) => ({ name, node, route: visits.get(node)?.route }));
  const vehicles = routes.map((route) => ({ name: route.vehicle, route }));
  const found = [...stops, ...vehicles].filter(({ name }) => wanted && plainLetters(name).includes(wanted));
  found.sort((a, b) => a.name.length - b.name.length);
  const item = ({ name, node, route }) => {
    const onclick = () => {
      fill(byId("found"));
      if (node === undefined) focusRoute(route);
      else selectStop(node);
    };
    const where = route ? badge(route.label, route.colour) : h("span.soft", node ? "not served" : "depot");
    return h("li", h("button.plain", { onclick }, named(name), where));
  };
  const rest = found.length - MOST_FOUND;
  fill(
    byId("found"),
    found.slice(0, MOST_FOUND).map(item),
    rest > 0 && h("li.soft", `and ${whole(rest)} more`),
    wanted && !found.length && h("li.soft", "No stop or vehicle has this in its name."),
  );
}
