/** Which part of the ground a rectangle of pixels shows. `zoom` is pixels per unit of ground. */
class View {
  constructor(ground, width, height) {
    Object.assign(this, { ground, width, height });
    this.fit();
  }

  /** Show `nodes`, or the whole ground. Nodes all at one place get a little room around them. */
  fit(nodes = this.ground.ids.keys(), margin = 40) {
    const { x, y, geographic, scale } = this.ground;
    let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const node of nodes) {
      [left, right] = [Math.min(left, x[node]), Math.max(right, x[node])];
      [top, bottom] = [Math.min(top, y[node]), Math.max(bottom, y[node])];
    }
    const room = (pixels) => Math.max(pixels - 2 * margin, 1);
    const zoom = Math.min(room(this.width) / (right - left), room(this.height) / (bottom - top));
    this.zoom = Number.isFinite(zoom) ? zoom : room(this.width) * (geographic ? scale : 1);
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2;
    return this;
  }

  /** The pixel at which `node` lies. */
  at(node) {
    return [
      (this.ground.x[node] - this.x) * this.zoom + this.width / 2,
      (this.ground.y[node] - this.y) * this.zoom + this.height / 2,
    ];
  }

  holds([x, y]) {
    return x > -20 && y > -20 && x < this.width + 20 && y < this.height + 20;
  }

  pan(dx, dy) {
    this.x -= dx / this.zoom;
    this.y -= dy / this.zoom;
  }

  /** Zoom by `factor`, keeping what is under the pixel (x, y) where it is. */
  zoomAt(factor, x = this.width / 2, y = this.height / 2) {
    const [dx, dy] = [x - this.width / 2, y - this.height / 2];
    this.pan(-dx, -dy);
    this.zoom *= factor;
    this.pan(dx, dy);
  }

  /** The two ends of the visible part of a line, or null if none of it is in view. */
  clip([x, y], [toX, toY]) {
    let [start, end] = [0, 1];
    for (const [from, step, size] of [[x, toX - x, this.width], [y, toY - y, this.height]]) {
      const [enter, leave] = [(-10 - from) / step, (size + 10 - from) / step];
      start = Math.max(start, Math.min(enter, leave));
      end = Math.min(end, Math.max(enter, leave));
    }
    const along = (share) => [x + share * (toX - x), y + share * (toY - y)];
    return start < end ? [along(start), along(end)] : null;
  }
}
