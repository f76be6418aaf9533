// The backtest page: a table of methods, a bar for each day, and one day's two maps.

const chosen = { day: 0, method: Math.max(data.methods.indexOf(data.first), 0) };
const [plannedMap, drivenMap] = ["planned", "driven"].map((side) => {
  return new RouteMap(byId(side).querySelector(".map"), { describe: (hit) => describe(side, hit) });
});
[plannedMap.twin, drivenMap.twin] = [drivenMap, plannedMap];

const walksOf = (plan) => plan.walks ?? [];

function describe(side, hit) {
  const { node, route, arc } = hit;
  const { ids } = data.days[chosen.day].ground;
  if (node === 0) return [h("strong", named(ids[0])), h("p.soft", "Depot")];
  if (node) return [h("strong", named(ids[node])), h("p.soft", `Stop ${arc + 1} of `, named(route.label))];
  const alone = side === "planned" ? "Planned, but not driven" : "Driven, but not planned";
  return [drivenMap.arcTitle(hit), h("p", route.marked[arc] ? h("mark", alone) : "Planned and driven")];
}

/** Draw and list the routes of `plan`, marking the arcs that `other` lacks. */
function showSide(id, map, title, plan, other) {
  const { ids } = data.days[chosen.day].ground;
  const theirs = new Set(walksOf(other).flatMap(arcsOf));
  const routes = walksOf(plan).map((walk, index) => ({
    walk,
    colour: plan.colours[index],
    label: plan.vehicles?.[index] || `R${plan.slots[index] + 1}`,
    slot: plan.slots[index],
    marked: arcsOf(walk).map((arc) => !theirs.has(arc)),
  }));
  routes.sort((a, b) => a.slot - b.slot); // like routes have one name, and are listed side by side
  map.show({ routes });
  const size = plan.walks ? dotted(count(routes.length, "route"), labelledDistance(plan.distance)) : "no plan was found";
  fill(byId(id).querySelector("h3"), title, h("span.soft", ` · ${size}`));
  const steps = ({ walk, marked }) => {
    return marked.map((differs, arc) => [" ", h(differs ? "mark" : "span.soft", "→"), " ", named(ids[walk[arc + 1]])]);
  };
  const items = routes.map((route) => {
    const closer = { title: "Zoom to this route", onclick: () => map.fit(route.walk) };
    return h("li", h("button.plain", closer, badge(named(route.label), route.colour)), steps(route));
  });
  fill(byId(id).querySelector("ol"), items);
}

function choose(choice) {
  Object.assign(chosen, choice);
  const day = data.days[chosen.day];
  const plan = day.plans[chosen.method];
  if (drivenMap.view?.ground !== day.ground) {
    for (const map of [plannedMap, drivenMap]) map.setGround(day.ground);
  }
  showSide("planned", plannedMap, ["Planned by ", named(data.methods[chosen.method])], plan, day.driven);
  showSide("driven", drivenMap, "Driven", day.driven, plan);
  fill(byId("note"), day.note);
  fill(
    byId("figures"),
    figure(percent(plan.arcDifference), "of driven arcs missed"),
    figure(percent(plan.routeDifference), "of stops on another route"),
    plan.walks && day.driven.distance > 0 && figure(change(plan.distance / day.driven.distance - 1), "distance against driven"),
  );
  markChoice();
}

function markChoice() {
  byId("day").selectedIndex = chosen.day;
  byId("method").selectedIndex = chosen.method;
  byId("earlier").disabled = chosen.day === 0;
  byId("later").disabled = chosen.day === data.days.length - 1;
  [...byId("methods").tBodies[0].rows].forEach((row, index) => {
    row.classList.toggle("chosen", data.table[index + 1][0] === data.methods[chosen.method]);
  });
  [...byId("bars").children].forEach((bar, index) => {
    const { date, plans } = data.days[index];
    const missed = percent(plans[chosen.method].arcDifference);
    bar.title = `${longDate(date)}: ${missed}`;
    bar.firstChild.style.height = missed;
    bar.classList.toggle("chosen", index === chosen.day);
  });
}

function methodRow([name, ...cells]) {
  const method = data.methods.indexOf(name);
  const onclick = () => method >= 0 && choose({ method });
  return h("tr", { onclick }, h("td", named(name)), cells.map((cell) => h("td.number", cell)));
}

function start() {
  const [titles, ...rows] = data.table;
  const dates = data.days.map((day) => longDate(day.date));
  const period = [...new Set([dates[0], dates.at(-1)])].join(" to ");
  fill(byId("period"), `Backtest of ${count(dates.length, "day")}, ${period}`);
  const heading = h("tr", titles.map((title, column) => h(column ? "th.number" : "th", title)));
  fill(byId("methods"), h("thead", heading), h("tbody", rows.map(methodRow)));
  fill(byId("notes"), data.notes.map((note) => h("li", note)));
  fill(byId("bars"), dates.map((_, day) => h("button.plain", { onclick: () => choose({ day }) }, h("span"))));
  for (const [name, options] of Object.entries({ day: dates, method: data.methods })) {
    fill(byId(name), options.map((option) => h("option", option)));
    byId(name).onchange = (event) => choose({ [name]: event.target.selectedIndex });
  }
  byId("earlier").onclick = () => choose({ day: chosen.day - 1 });
  byId("later").onclick = () => choose({ day: chosen.day + 1 });
  choose({});
}

start();
