const TILE_PIXELS = 256;
const DEEPEST_TILES = 19;
const KEPT_TILES = 400;
const TILE_PATIENCE = 150; // milliseconds for which the view must rest before tiles are asked for

/** Web Mercator tiles from a server. Only a page that was written with tiles has one of these. */
class TileLayer {
  constructor(url, onLoad) {
    Object.assign(this, { url, onLoad, images: new Map(), timer: null });
  }

  paint(context, view) {
    const level = Math.round(Math.log2(view.zoom / TILE_PIXELS));
    const z = Math.max(0, Math.min(level, DEEPEST_TILES));
    const [across, wanted] = [2 ** z, []];
    const size = view.zoom / across;
    const left = view.width / 2 - view.x * view.zoom;
    const top = view.height / 2 - view.y * view.zoom;
    if (size < TILE_PIXELS / 4) return;
    context.globalAlpha = 0.6; // so that the routes stand out
    for (let x = Math.floor(-left / size); left + x * size < view.width; x++) {
      for (let y = Math.floor(-top / size); top + y * size < view.height; y++) {
        if (y < 0 || y >= across) continue;
        const place = { z, x: ((x % across) + across) % across, y };
        const address = this.url.replace(/\{([zxy])\}/g, (_, axis) => place[axis]);
        const image = this.images.get(address);
        if (!image) wanted.push(address);
        else if (image.naturalWidth) context.drawImage(image, left + x * size, top + y * size, size, size);
      }
    }
    context.globalAlpha = 1;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => wanted.forEach((address) => this.load(address)), TILE_PATIENCE);
  }

  load(address) {
    this.images.set(address, Object.assign(new Image(), { onload: this.onLoad, src: address }));
    if (this.images.size > KEPT_TILES) this.images.delete(this.images.keys().next().value);
  }
}
