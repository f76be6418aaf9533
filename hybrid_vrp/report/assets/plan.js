// The plan page: what is chosen, and how the map and the panel follow it.

const state = { route: null, node: null, unfamiliar: true, shortest: false, changed: true };
const map = new RouteMap(byId("map"), { describe, onPick, tiles: data.tiles });

function heading() {
  return data.date ? `Plan for ${longDate(data.date)}` : "Plan";
}

function describe(hit) {
  const { node, arc } = hit;
  const route = hit.route?.source;
  const why = route && h("p", reason(route, arc));
  if (node === null) return [map.arcTitle(hit), h("p", routeTitle(route), " ", labelledDistance(route.legs[arc])), why];
  const { x, y } = data.ground;
  const others = ids.filter((_, other) => other !== node && x[other] === x[node] && y[other] === y[node]);
  const lines = [
    node ? dotted(demandText(node), data.stops.zones?.[node]) : "Depot",
    dotted(route?.times && `arrives ${time(route.times.arrivals[arc])}`, windowText(node) && `window ${windowText(node)}`),
    unserved.has(node) && `Not served: ${unserved.get(node)}`,
    others.length > 0 && `Also here: ${others.slice(0, 5).join(", ")}${others.length > 5 ? ", …" : ""}`,
  ];
  return [
    h("strong", named(ids[node])),
    changeOf.has(node) && h("span.tag", changeOf.get(node)),
    route && h("p", routeTitle(route), ` stop ${arc + 1}`),
    lines.map((line) => line && h("p", named(line))),
    why,
  ];
}

function onPick(hit) {
  state.node = hit?.node ?? null;
  openRoute(hit?.route?.source ?? null);
}

function drawMap() {
  const shown = routes.filter((route) => route.shown);
  const drawn = shown.map((route) => ({
    source: route,
    walk: route.walk,
    colour: route.colour,
    label: route.label,
    marked: state.unfamiliar ? route.unfamiliar : null,
    faded: state.route !== null && route !== state.route,
    numbered: route === state.route || shown.length === 1,
  }));
  map.show({
    routes: drawn,
    ghosts: state.shortest ? data.shortest.walks : [],
    missing: [...unserved.keys()],
    ringed: [...changeOf.keys()].filter((node) => state.changed && visits.get(node)?.route.shown),
    selected: state.node,
  });
  const all = shown.length === routes.length || !shown.length;
  fill(byId("print"), all ? "Print route sheets" : `Print ${count(shown.length, "route sheet")}`);
}

function showRoutes(chosen, shown) {
  for (const route of chosen) route.shown = route.box.checked = shown;
  if (visits.get(state.node)?.route.shown === false) state.node = null;
  if (state.route?.shown === false) openRoute(null);
  else drawMap();
}

/** List the stops of `route` alone, and let it stand out on the map. Null closes the list. */
function openRoute(route) {
  state.route?.opener.setAttribute("aria-expanded", false);
  state.route?.list.replaceChildren();
  state.route = route;
  if (!route) return drawMap();
  route.opener.setAttribute("aria-expanded", true);
  fill(route.list, visitRows(route));
  const row = route.list.querySelector(`[data-node="${state.node}"]`);
  row?.classList.add("selected");
  (row ?? route.card).scrollIntoView({ block: "nearest" });
  showRoutes([route], true);
}

function focusRoute(route) {
  state.node = null;
  openRoute(route);
  map.fit(route?.walk);
}

function selectStop(node) {
  state.node = node;
  openRoute(node ? (visits.get(node)?.route ?? null) : state.route);
  map.goTo(node);
}

function layerSwitch(layer, key, title) {
  const onchange = (event) => {
    state[layer] = event.target.checked;
    drawMap();
  };
  const box = h("input", { type: "checkbox", checked: state[layer] ? "" : null, onchange });
  return h("label", box, h(`span.key.${key}`), title);
}

function start() {
  fill(byId("title"), heading());
  fill(byId("name"), named(data.name));
  fill(
    byId("figures"),
    figure(whole(routes.length), routes.length === 1 ? "route" : "routes"),
    figure(whole(visits.size), unserved.size ? `of ${count(ids.length - 1, "stop")}` : "stops"),
    figure(distance(data.distance), "distance"),
    data.cost !== null && figure(money(data.cost), "cost"),
    data.shortest && figure(change(data.shortest.detour), `distance over the ${rival}`),
    data.familiarShare !== null && figure(percent(data.familiarShare), "of arcs driven before"),
  );
  fill(
    byId("layers"),
    routes.some((route) => route.reasons.length) && layerSwitch("unfamiliar", "marked", "Unfamiliar arcs"),
    data.shortest?.walks && layerSwitch("shortest", "ghost", `${RIVAL} plan`),
    changeOf.size > 0 && layerSwitch("changed", "ring", "Changed stops"),
  );
  fill(byId("notices"), unserved.size > 0 && unservedNotice(), data.changes && changesNotice(), data.shortest && shortestNotice());
  fill(byId("routes"), routes.map(routeCard));
  withAttributes(byId("find"), {
    oninput: (event) => find(event.target.value),
    onkeydown: (event) => event.key === "Enter" && byId("found").querySelector("button")?.click(),
  });
  byId("all").onclick = () => showRoutes(routes, true);
  byId("none").onclick = () => showRoutes(routes, false);
  byId("print").onclick = () => print();
  addEventListener("beforeprint", makeSheets);
  addEventListener("keydown", (event) => event.key === "Escape" && focusRoute(null));
  map.setGround(data.ground);
  drawMap();
}

start();
