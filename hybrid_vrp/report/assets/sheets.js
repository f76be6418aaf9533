// Route sheets for printing. They are made when printing begins, for the routes that are shown.

const SKETCH = { width: 700, height: 230, mostNumbers: 60 };
const LINES = { besideSketch: 24, onPage: 38 }; // of the table, on A4 or Letter paper

/** The route as a line drawing, which stays sharp on paper. */
function sketch({ walk, colour, unfamiliar }) {
  const { width, height, mostNumbers } = SKETCH;
  const view = new View(data.ground, width, height).fit(walk, 16);
  const points = walk.map((node) => view.at(node));
  const arcs = points.slice(1).map(([x2, y2], arc) => {
    const [x1, y1] = points[arc];
    return svg("line", { x1, y1, x2, y2, stroke: colour, "stroke-dasharray": unfamiliar[arc] ? "5 4" : null });
  });
  const stops = points.map(([x, y], place) => {
    if (!walk[place]) return svg("rect", { x: x - 6, y: y - 6, width: 12, height: 12 });
    if (walk.length > mostNumbers) return svg("circle", { cx: x, cy: y, r: 1.5, stroke: colour });
    return [svg("circle", { cx: x, cy: y, r: 8, stroke: colour }), svg("text", { x, y: y + 3.5 }, place)];
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}` }, arcs, stops);
}

/** The sheet's columns as [heading, cell]. A cell takes a node and the arc into it, -1 at the start. */
function sheetColumns(route) {
  const { times, legs, reasons } = route;
  const { places, zones, windows, demands } = data.stops;
  const atStops = (cell) => (node, arc) => node > 0 && cell(node, arc);
  const stop = (node) => [
    h("strong", named(ids[node])),
    changeOf.has(node) && h("span.tag", changeOf.get(node)),
    h("p.soft", named(dotted(zones?.[node], places?.[node].map((degrees) => degrees.toFixed(5)).join(", ")))),
  ];
  const arrival = (node, arc) => {
    if (!node) return time(arc < 0 ? times.start : times.end);
    return [time(times.arrivals[arc]), h("p.soft", waitText(route, arc))];
  };
  return [
    ["No.", "number", atStops((_, arc) => arc + 1)],
    ["Stop", "text", stop],
    times && ["Time", "number", arrival],
    windows.length && ["Window", "number", atStops(windowText)],
    ...loadKinds.map((kind) => [named(loadName(kind)), "number", atStops((node) => exact(demands[kind][node]))]),
    ["Drive", "number", (_, arc) => arc >= 0 && distance(legs[arc])],
    reasons.length && ["The way here", "text", (_, arc) => reason(route, arc)],
    ["Done", "number", atStops(() => h("span.tick"))],
  ].filter(Boolean);
}

function routeSheet(route) {
  const columns = sheetColumns(route);
  const row = (node, place) => h("tr", columns.map(([, kind, cell]) => h(`td.${kind}`, cell(node, place - 1))));
  // A table's head is printed again on each page, so a long route's later pages name it too.
  const head = h(
    "thead",
    h("tr", h("td", { colspan: columns.length }, h("h2", routeTitle(route), h("span.soft", heading())))),
    h("tr", columns.map(([title, kind]) => h(`th.${kind}`, title))),
  );
  const table = h("table", head, h("tbody", route.walk.map(row)));
  // The sketch is not worth a second page where the stops fit on one.
  const lines = route.walk.length * (data.stops.places || data.stops.zones || route.reasons.length ? 1.5 : 1);
  const sketched = lines <= LINES.besideSketch || lines > LINES.onPage;
  const overview = h("div.overview", h("p", routeFacts(route)), limitBars(route), sketched && sketch(route));
  return h("section.sheet", table, overview);
}

function unservedSheet() {
  const rows = [...unserved].map(([node, why]) => {
    return h("tr", h("td", h("strong", named(ids[node]))), h("td", named(demandText(node))), h("td", named(why)));
  });
  return h("section.sheet", h("h2", h("strong", "Not served"), h("span.soft", heading())), h("table", rows));
}

/** The sheets of the routes that are shown, or of all if none is. */
function makeSheets() {
  const shown = routes.filter((route) => route.shown);
  const printed = shown.length ? shown : routes;
  fill(byId("sheets"), printed.map(routeSheet), unserved.size > 0 && printed.length === routes.length && unservedSheet());
}
