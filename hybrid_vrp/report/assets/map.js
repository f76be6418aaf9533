const REACH = 11; // pixels within which the pointer is on a stop or an arc
const ZOOM_RANGE = [0.2, 20000]; // as multiples of the zoom that shows everything

/**
 * A map to zoom and pan. A hit is {node, route, arc}: a stop has a node, and an arc has its place
 * in its route. `describe(hit)` gives a tooltip's content, and `onPick(hit)` hears of clicks.
 */
class RouteMap {
  constructor(element, { describe, onPick = () => {}, tiles = null }) {
    Object.assign(this, { element, describe, onPick, twin: null, pointers: new Map() });
    this.tiles = tiles && new TileLayer(tiles.url, () => this.redraw());
    this.canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": "Map of the routes" });
    this.tooltip = h("div.tooltip", { role: "tooltip", hidden: "" });
    this.scale = h("div.scale");
    const button = (sign, title, onclick) => h("button", { title, "aria-label": title, onclick }, sign);
    const corners = svg("svg", { viewBox: "0 0 14 14" }, svg("path", { d: "M1 5V1h4M9 1h4v4M13 9v4H9M5 13H1V9" }));
    const buttons = h(
      "div.zoom",
      button("+", "Zoom in", () => this.zoom(1.6)),
      button("−", "Zoom out", () => this.zoom(1 / 1.6)),
      button(corners, "Show everything", () => this.fit()),
    );
    const credit = tiles && h("div.credit", tiles.credit);
    element.prepend(...present([this.canvas, buttons, this.scale, credit, this.tooltip]));
    this.listen();
    new ResizeObserver(() => this.resize()).observe(element);
  }

  setGround(ground) {
    this.view = new View(ground, this.element.clientWidth, this.element.clientHeight);
    this.fit();
  }

  show(scene) {
    this.scene = scene;
    this.redraw();
  }

  fit(nodes) {
    this.fitted = { nodes }; // until the user moves the map, it follows the window's size
    this.view.fit(nodes, Math.min(50, this.view.height / 9));
    this.moved();
  }

  /** Bring `node` to the middle, near enough that the stops around it can be told apart. */
  goTo(node) {
    const { x, y } = this.view.ground;
    const gaps = Float64Array.from(x, (_, other) => Math.hypot(x[other] - x[node], y[other] - y[node]));
    const fifth = gaps.filter(Boolean).sort()[4] ?? Infinity;
    this.move((view) => Object.assign(view, { x: x[node], y: y[node] }));
    this.zoom(Math.max(70 / fifth / this.view.zoom, 1));
  }

  wholeZoom() {
    return new View(this.view.ground, this.view.width, this.view.height).zoom;
  }

  zoom(factor, ...pixel) {
    const [least, most] = ZOOM_RANGE.map((limit) => (limit * this.wholeZoom()) / this.view.zoom);
    const allowed = Math.min(Math.max(factor, Math.min(least, 1)), Math.max(most, 1));
    this.move((view) => view.zoomAt(allowed, ...pixel));
  }

  move(action) {
    this.fitted = null;
    action(this.view);
    this.moved();
  }

  moved() {
    this.pointAt(null);
    this.redraw();
    if (!this.twin?.view) return;
    const { x, y, zoom } = this.view;
    Object.assign(this.twin.view, { x, y, zoom });
    this.twin.fitted = this.fitted;
    this.twin.redraw();
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return;
    Object.assign(this.view, { width, height });
    if (this.fitted) this.fit(this.fitted.nodes);
    this.draw();
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { canvas, view } = this;
    canvas.width = Math.round(view.width * devicePixelRatio);
    canvas.height = Math.round(view.height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    this.tiles?.paint(context, view);
    new Painter(context, view).paint(this.scene, this.pointed);
    this.drawScale();
  }

  drawScale() {
    const { ground, zoom } = this.view;
    const most = (110 * ground.scale) / zoom;
    const power = 10 ** Math.floor(Math.log10(most));
    const length = power * ([5, 2].find((step) => step * power <= most) ?? 1);
    const metric = length < 1 ? `${exact(length * 1000)} m` : `${exact(length)} km`;
    this.scale.classList.toggle("estimated", ground.estimated);
    this.scale.style.width = ground.estimated ? "" : `${(length / ground.scale) * zoom}px`;
    if (ground.estimated) fill(this.scale, "Places are estimated from the distances");
    else fill(this.scale, ground.geographic ? metric : exact(length));
  }

  listen() {
    const { canvas, pointers } = this;
    const pixel = (event) => [event.offsetX, event.offsetY];
    const onWheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), ...pixel(event));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    withAttributes(canvas, {
      onpointerdown: (event) => {
        if (event.button) return;
        canvas.setPointerCapture(event.pointerId);
        pointers.set(event.pointerId, pixel(event));
        this.travel = pointers.size > 1 ? Infinity : 0;
      },
      onpointermove: (event) => {
        if (pointers.has(event.pointerId)) this.drag(event.pointerId, pixel(event));
        else this.point(pixel(event));
      },
      onpointerup: (event) => {
        if (pointers.delete(event.pointerId) && this.travel < 6) this.onPick(this.point(pixel(event)));
      },
      onpointercancel: (event) => pointers.delete(event.pointerId),
      onpointerleave: (event) => event.pointerType === "mouse" && this.pointAt(null),
      ondblclick: (event) => this.zoom(2, ...pixel(event)),
      onkeydown: (event) => this.press(event),
    });
  }

  /** One finger or the mouse pans. Two fingers pan by half each, and zoom as they part. */
  drag(id, to) {
    const { pointers } = this;
    const from = pointers.get(id);
    const [, other] = [...pointers].find(([key]) => key !== id) ?? [];
    pointers.set(id, to);
    this.travel += span([from, to]);
    this.move((view) => view.pan(...[0, 1].map((axis) => (to[axis] - from[axis]) / pointers.size)));
    if (!other || !span([from, other])) return;
    const middle = [0, 1].map((axis) => (to[axis] + other[axis]) / 2);
    this.zoom(span([to, other]) / span([from, other]), ...middle);
  }

  press(event) {
    const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) this.move((view) => view.pan(80 * step[0], 80 * step[1]));
    else if (factor) this.zoom(factor);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  /** Show the tooltip of what is at the pixel, and return that. */
  point([x, y]) {
    const { tooltip, view } = this;
    const hit = this.stopAt([x, y]) ?? this.arcAt([x, y]);
    this.pointAt(hit);
    if (hit) {
      fill(tooltip, this.describe(hit));
      const beside = (at, size, room) => Math.max(4, at + 16 + size > room ? at - 16 - size : at + 16);
      tooltip.style.left = `${beside(x, tooltip.offsetWidth, view.width)}px`;
      tooltip.style.top = `${beside(y, tooltip.offsetHeight, view.height)}px`;
    }
    return hit;
  }

  pointAt(hit) {
    const arc = hit?.node === null ? hit : null;
    if (arc?.route !== this.pointed?.route || arc?.arc !== this.pointed?.arc) this.redraw();
    this.pointed = arc;
    this.tooltip.hidden = !hit;
    this.canvas.style.cursor = hit ? "pointer" : "";
  }

  stopAt(pixel) {
    const { routes, missing = [] } = this.scene;
    let [best, least] = [null, REACH];
    const consider = (node, route, arc) => {
      const gap = span([pixel, this.view.at(node)]);
      if (gap < least) [best, least] = [{ node, route, arc }, gap];
    };
    for (const route of routes) {
      route.walk.forEach((node, place) => node && consider(node, route, place - 1));
    }
    for (const node of [...missing, 0]) consider(node, null, null);
    return best;
  }

  arcAt([x, y]) {
    let [best, least] = [null, REACH / 1.5];
    for (const route of this.scene.routes.filter((route) => !route.faded)) {
      route.walk.slice(1).forEach((node, arc) => {
        const [[fromX, fromY], [toX, toY]] = [this.view.at(route.walk[arc]), this.view.at(node)];
        const [dx, dy] = [toX - fromX, toY - fromY];
        const along = ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy);
        // Of the two arcs of a round trip, the one whose arrow is nearer wins.
        const gap = span([[x, y], [fromX + along * dx, fromY + along * dy]]) - along / 100;
        if (along > 0 && along < 1 && gap < least) [best, least] = [{ node: null, route, arc }, gap];
      });
    }
    return best;
  }

  /** The heading of an arc's tooltip. */
  arcTitle({ route: { walk }, arc }) {
    const { ids } = this.view.ground;
    return h("strong", named(ids[walk[arc]]), " → ", named(ids[walk[arc + 1]]));
  }
}
