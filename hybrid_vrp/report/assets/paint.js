// Drawing a scene on a canvas. A scene has:
//   routes:   {walk, colour, label, marked, faded, numbered}; a walk lists nodes from the depot on,
//             and `marked` says for each of its arcs whether to dash it
//   ghosts:   walks to lay under the routes in grey
//   missing:  nodes to cross out
//   ringed:   nodes to ring
//   selected: one node to point out

const INK = "#18212f";
const ALARM = "#c62828";
const MARKER = "#ffd84d";
const FONT = "system-ui, sans-serif";
const PIXELS_PER_LABEL = 2500; // with less of the map than this for each stop, ids would hide it

class Painter {
  constructor(context, view) {
    this.context = context;
    this.view = view;
    this.points = view.ground.ids.map((_, node) => view.at(node));
    this.taken = []; // the boxes that text already covers
    const inView = this.points.filter((point) => view.holds(point)).length;
    this.room = (view.width * view.height) / Math.max(inView, 1);
    this.width = this.room > 4000 ? 2.4 : this.room > 600 ? 1.6 : 1;
  }

  /** Draw a scene. `pointed` is the {route, arc} under the pointer, if there is one. */
  paint({ routes, ghosts = [], missing = [], ringed = [], selected = null }, pointed) {
    const { context } = this;
    const bright = routes.filter((route) => !route.faded);
    context.lineJoin = "round";
    for (const route of routes.filter((route) => route.faded)) {
      this.route(route, 0.2, routes.length > 15 ? 0.03 : 0.12);
      this.dots(route.walk, this.width * 1.5, `${route.colour}55`);
    }
    this.stroke(ghosts.flatMap((walk) => this.arcs(walk)), "#7b8594", this.width * 3.2, 0.3);
    // Where routes are many, their long arcs at the depot would hide all others.
    for (const route of bright) this.route(route, 1, bright.length > 15 ? 0.14 : 1);
    if (pointed && bright.includes(pointed.route)) {
      const { route, arc } = pointed;
      this.stroke(this.arcs(route.walk, (other) => other === arc), route.colour, this.width * 2 + 2);
    }
    for (const route of bright) this.stops(route);
    this.dots(ringed, bright.some((route) => route.numbered) ? 12 : this.width * 2 + 4, null, INK, 1.5);
    for (const node of missing) this.cross(node);
    this.depot();
    const shown = [0, ...missing, ...bright.flatMap((route) => route.walk)];
    const near = [...new Set(shown)].filter((node) => this.view.holds(this.points[node]));
    const labelled = near.length * PIXELS_PER_LABEL < this.view.width * this.view.height ? near : [];
    if (selected !== null) {
      this.dots([selected], 15, null, INK, 3);
      this.label(selected, 19);
    }
    // Text over a stop would hide it, or seem to be its name.
    for (const [x, y] of labelled.map((node) => this.points[node])) this.taken.push([x - 3, y - 3, 6, 6]);
    if (bright.length > 1) bright.forEach((route) => this.name(route));
    const gap = bright.some((route) => route.numbered) ? 12 : 8;
    for (const node of labelled) if (node !== selected) this.label(node, node ? gap : 12);
  }

  /** The visible parts of those arcs of `walk` that `wanted` accepts. */
  arcs(walk, wanted = () => true) {
    const parts = walk.slice(1).map((node, arc) => {
      return wanted(arc) && this.view.clip(this.points[walk[arc]], this.points[node]);
    });
    return parts.filter(Boolean);
  }

  stroke(lines, colour, width, alpha = 1, dashes = []) {
    const { context } = this;
    if (!lines.length) return;
    Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    context.setLineDash(dashes);
    context.beginPath();
    for (const [start, ...rest] of lines) {
      context.moveTo(...start);
      for (const point of rest) context.lineTo(...point);
    }
    context.stroke();
    context.setLineDash([]);
    context.globalAlpha = 1;
  }

  route({ walk, colour, marked }, alpha, depotAlpha) {
    const { width } = this;
    for (const atDepot of [true, false]) {
      const here = (arc) => (walk[arc] === 0 || walk[arc + 1] === 0) === atDepot;
      const plain = this.arcs(walk, (arc) => here(arc) && !marked?.[arc]);
      const dashed = this.arcs(walk, (arc) => here(arc) && marked?.[arc]);
      const shade = atDepot ? depotAlpha : alpha;
      this.stroke(dashed, MARKER, width * 3.6, shade * 0.7);
      this.stroke(dashed, colour, width, shade, [width * 2.6, width * 2]);
      this.stroke(plain, colour, width, shade);
      if (shade === 1) this.stroke([...plain, ...dashed].flatMap(arrowhead), colour, width);
    }
  }

  stops({ walk, colour, numbered }) {
    const seen = (node) => node && this.view.holds(this.points[node]);
    const room = (this.view.width * this.view.height) / walk.filter(seen).length;
    if (!numbered || room < PIXELS_PER_LABEL) {
      this.dots(walk, this.width * 1.9, colour, this.width > 1 && "#fff", 1.2);
      return;
    }
    walk.forEach((node, place) => {
      if (!seen(node)) return;
      const [x, y] = this.points[node];
      this.dots([node], 9.5, colour, "#fff", 1.5);
      this.text(place, x, y, `600 ${place > 99 ? 8 : 11}px`, "#fff");
      this.taken.push([x - 9, y - 9, 18, 18]);
    });
  }

  dots(nodes, radius, inside, outside, width) {
    const { context } = this;
    context.beginPath();
    for (const [x, y] of nodes.map((node) => this.points[node]).filter((point) => this.view.holds(point))) {
      context.moveTo(x + radius, y);
      context.arc(x, y, radius, 0, 2 * Math.PI);
    }
    Object.assign(context, { fillStyle: inside, strokeStyle: outside, lineWidth: width });
    if (inside) context.fill();
    if (outside) context.stroke();
  }

  cross(node) {
    const [x, y] = this.points[node];
    const arms = [1, -1].map((side) => [[x - 5, y - 5 * side], [x + 5, y + 5 * side]]);
    this.stroke(arms, "#fff", 6);
    this.stroke(arms, ALARM, 3);
  }

  depot() {
    const [x, y] = this.points[0];
    this.box([x - 9, y - 9, 18, 18], "#fff");
    this.box([x - 7, y - 7, 14, 14], INK);
  }

  box(bounds, colour) {
    this.context.fillStyle = colour;
    this.context.beginPath();
    this.context.roundRect(...bounds, 4);
    this.context.fill();
  }

  text(text, x, y, font, colour) {
    const style = { font: `${font} ${FONT}`, textAlign: "center", textBaseline: "middle" };
    Object.assign(this.context, style, { fillStyle: colour });
    this.context.fillText(text, x, y + 0.5);
  }

  /** Reserve a box for text, unless other text is there. */
  claim(bounds) {
    const [x, y, width, height] = bounds;
    const overlaps = ([a, b, w, h]) => a < x + width && x < a + w && b < y + height && y < b + h;
    return !this.taken.some(overlaps) && this.taken.push(bounds);
  }

  measure(text, font) {
    this.context.font = `${font} ${FONT}`;
    return this.context.measureText(text).width;
  }

  /** The route's name on its longest arc between stops, so that colour is not the only key. */
  name({ walk, colour, label }) {
    const between = (arc) => walk.length <= 3 || (walk[arc] && walk[arc + 1]);
    const [longest] = this.arcs(walk, between).sort((a, b) => span(b) - span(a));
    if (!label || !longest || span(longest) < 40) return;
    const [text, font] = [shortened(label), "700 11px"];
    const [[[x, y], [toX, toY]], width] = [longest, this.measure(text, font) + 10];
    const along = (share) => [x + share * (toX - x) - width / 2, y + share * (toY - y) - 9, width, 18];
    const bounds = [0.35, 0.5, 0.75].map(along).find((place) => this.claim(place));
    if (!bounds) return;
    this.box(bounds, colour);
    this.text(text, bounds[0] + width / 2, bounds[1] + 9, font, "#fff");
  }

  label(node, gap) {
    const [text, font] = [shortened(this.view.ground.ids[node]), node ? "11px" : "700 11px"];
    const [[x, y], width] = [this.points[node], this.measure(text, font) + 4];
    const lefts = [x + gap, x - gap - width].filter((left) => left > 0 && left + width < this.view.width);
    const sides = [y - 12, y - 2].flatMap((top) => lefts.map((left) => [left, top, width, 14]));
    const bounds = sides.find((side) => this.claim(side));
    if (!bounds) return;
    this.box(bounds, "#ffffffb8");
    this.text(text, bounds[0] + width / 2, bounds[1] + 7, font, "#3c4758");
  }
}

const span = ([[x, y], [toX, toY]]) => Math.hypot(toX - x, toY - y);
const shortened = (text) => (text.length > 22 ? `${[...text].slice(0, 20).join("")}…` : text);

/** An arrow past the middle of a line that has room, so that those of a round trip stay apart. */
function arrowhead(line) {
  const [[x, y], [toX, toY]] = line;
  const length = span(line);
  if (length < 38) return [];
  const [dx, dy] = [(toX - x) / length, (toY - y) / length];
  const tip = [x + dx * (0.58 * length + 3), y + dy * (0.58 * length + 3)];
  const barb = (side) => [tip[0] - 6 * dx + 4 * side * dy, tip[1] - 6 * dy - 4 * side * dx];
  return [[barb(1), tip, barb(-1)]];
}
