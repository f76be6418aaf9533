// The plan's routes and stops, and the words for them that the panel, map and sheets share.

const { ids } = data.ground;
const nodeOf = new Map(ids.map((id, node) => [id, node]));
const routes = data.routes.map((route, index) => ({ ...route, label: `R${index + 1}`, shown: true }));
const unserved = new Map(data.unserved.map(([id, reason]) => [nodeOf.get(id), reason]));

/** For each served node, its route and the place in it of the arc that leads there. */
const visits = new Map(
  routes.flatMap((route) => stopsOf(route).map((node, arc) => [node, { route, arc }])),
);

// The plan that ignores the history minimises cost, which is distance unless vehicles have costs.
const RIVAL = data.cost === null ? "Shortest" : "Cheapest";
const rival = RIVAL.toLowerCase();

const CHANGES = { added: "added", moved: "moved here", reordered: "reordered" };
const changeOf = new Map(
  Object.entries(CHANGES).flatMap(([kind, word]) => (data.changes?.[kind] ?? []).map((id) => [nodeOf.get(id), word])),
);

/** The places in `data.stops.demands` of the loads that are worth showing. */
const loadKinds = [...data.stops.demands.keys()].filter((kind) => data.stops.demands[kind].some(Boolean));
const loadName = (kind) => data.loadNames[kind] || "load";

function stopsOf(route) {
  return route.walk.filter(Boolean);
}

function time(value) {
  if (!data.clock) return exact(Math.round(value * 10) / 10);
  const minutes = Math.round(value);
  return [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
}

function duration(value) {
  if (!data.clock) return time(value);
  const [hours, minutes] = time(value).split(":").map(Number);
  return [hours && `${hours} h`, (minutes || !hours) && `${minutes} min`].filter(Boolean).join(" ");
}

function windowText(node) {
  const [opens, closes] = data.stops.windows[node] ?? [0, null];
  if (closes === null) return opens ? `from ${time(opens)}` : "";
  return opens ? `${time(opens)}–${time(closes)}` : `by ${time(closes)}`;
}

function waitText({ times }, arc) {
  const wait = times.starts[arc] - times.arrivals[arc];
  return wait >= (data.clock ? 0.5 : 0.05) ? `wait ${duration(wait)}` : "";
}

function demandText(node) {
  return dotted(loadKinds.map((kind) => `${loadName(kind)} ${exact(data.stops.demands[kind][node])}`));
}

function reason(route, arc) {
  const text = route.reasons[arc];
  return text && h(route.unfamiliar[arc] ? "mark" : "span.soft", named(text));
}

const routeTitle = (route) => [badge(route.label, route.colour), " ", h("strong", named(route.vehicle))];

function routeFacts(route) {
  const { times, walk } = route;
  return dotted(
    count(stopsOf(route).length, "stop"),
    labelledDistance(route.distance),
    data.cost !== null && `cost ${money(route.cost)}`,
    times && `${time(times.start)}–${time(times.end)}`,
    walk.at(-1) !== 0 && "does not return",
  );
}

/** A bar for each of the route's loads, and one for its shift where that has a limit. */
function limitBars(route) {
  const bar = (name, used, limit, format) => {
    const share = limit ? Math.min(used / limit, 1) : 0;
    const meter = { role: "meter", "aria-label": name, "aria-valuenow": used, "aria-valuemax": limit };
    const filled = h("span", { style: `width:${100 * share}%;background:${route.colour}` });
    return [
      h("span.soft", named(name)),
      limit === null ? h("span") : h("span.bar", meter, filled),
      h("span.number", format(used), limit !== null && h("span.soft", ` / ${format(limit)}`)),
    ];
  };
  const { loads, capacities, times, maxDuration } = route;
  return h(
    "div.limits",
    loadKinds.map((kind) => bar(loadName(kind), loads[kind], capacities[kind], exact)),
    maxDuration && bar("shift", times.end - times.start, maxDuration, time),
  );
}
