"use strict";
// Draws the map on its canvas. Screen positions are in CSS pixels.

function extent(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [Infinity, -Infinity]);
}

/** [color, nodes] pairs, the largest first so that it hides no others. */
function byColor(members) {
  const layers = new Map();
  for (const node of members) {
    if (!layers.has(colors[node])) layers.set(colors[node], []);
    layers.get(colors[node]).push(node);
  }
  return [...layers].sort((a, b) => b[1].length - a[1].length);
}

class NodeMap {
  selected = null;
  /** Lines from the selected node, each {node, color}, with the name of a CSS variable. */
  links = [];
  /** If set, {members, color}: only these nodes stand out. */
  highlight = null;

  #center = { x: 0, y: 0 };
  #zoom = 1;
  #bounds = { x: extent(data.x), y: extent(data.y) };
  #layers = byColor(nodes);
  #drawPending = false;

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.captions = legend.slice(0, 24).flatMap((group) => this.#caption(group));
    if (zeros.size > 0) {
      const [x, y] = [data.x[data.zeros[0]], data.y[data.zeros[0]]];
      this.captions.unshift({ text: counted(zeros.size, "zero vector"), x, y, drop: 16 });
    }
    this.#measure();
    this.fit();
    new ResizeObserver(() => this.#measure()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  get scale() { return this.fitScale * this.#zoom; }

  toScreen(x, y) {
    return [this.width / 2 + (x - this.#center.x) * this.scale,
      this.height / 2 - (y - this.#center.y) * this.scale];
  }

  place(node) { return this.toScreen(data.x[node], data.y[node]); }

  nodeAt(x, y, reach) {
    let nearest = null;
    for (const node of nodes) {
      const [px, py] = this.place(node);
      const distance = Math.hypot(px - x, py - y);
      if (distance < reach) [nearest, reach] = [node, distance];
    }
    return nearest;
  }

  fit() {
    const { x, y } = this.#bounds;
    this.#center = { x: (x[0] + x[1]) / 2, y: (y[0] + y[1]) / 2 };
    this.#zoom = 1;
    this.redraw();
  }

  /** Closes in on the selected node, as far as leaves all its links in view. */
  frameSelection() {
    const framed = [this.selected, ...this.links.map((link) => link.node)];
    const [x, y] = [data.x, data.y].map((values) => extent(framed.map((node) => values[node])));
    this.#center = { x: (x[0] + x[1]) / 2, y: (y[0] + y[1]) / 2 };
    const scale = 0.7 * Math.min(this.width / (x[1] - x[0]), this.height / (y[1] - y[0]));
    this.#zoom = Math.max(1, Math.min(scale / this.fitScale, Math.sqrt(nodes.length) / 4));
    this.redraw();
  }

  pan(dx, dy) {
    this.#center.x -= dx / this.scale;
    this.#center.y += dy / this.scale;
    this.redraw();
  }

  /** What lies under (x, y) stays there. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const [dx, dy] = [x - this.width / 2, y - this.height / 2];
    this.pan(-dx, -dy);
    this.#zoom = Math.min(2000, Math.max(0.5, this.#zoom * factor));
    this.pan(dx, dy);
  }

  redraw() {
    if (this.#drawPending) return;
    this.#drawPending = true;
    requestAnimationFrame(() => {
      this.#drawPending = false;
      this.#draw();
    });
  }

  #measure() {
    const { x, y } = this.#bounds;
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
    const fitting = (pixels, [low, high]) => Math.max(pixels - 56, 1) / Math.max(high - low, 1);
    this.fitScale = Math.min(fitting(this.width, x), fitting(this.height, y));
    this.redraw();
  }

  /** A class's name goes where it is densest, if it has most of the nodes there. */
  #caption(group) {
    const { x, y } = this.#bounds;
    const side = Math.max(x[1] - x[0], y[1] - y[0], 1) / 10;
    const cells = new Map();
    for (const node of group.members.filter((member) => !zeros.has(member))) {
      const cell = [Math.floor(data.x[node] / side), Math.floor(data.y[node] / side)].join();
      if (!cells.has(cell)) cells.set(cell, []);
      cells.get(cell).push(node);
    }
    const densest = [...cells.values()].reduce((a, b) => (b.length > a.length ? b : a), []);
    if (densest.length < 10) return [];
    const mean = (among, values) => among.reduce((sum, node) => sum + values[node], 0) / among.length;
    const around = (among, cx, cy, reach) =>
      among.filter((node) => Math.hypot(data.x[node] - cx, data.y[node] - cy) <= reach);
    const core = around(group.members, mean(densest, data.x), mean(densest, data.y), 1.5 * side);
    const at = [mean(core, data.x), mean(core, data.y)];
    if (2 * around(core, ...at, side / 2).length <= around(nodes, ...at, side / 2).length) return [];
    return [{ text: group.name, x: at[0], y: at[1], drop: 0 }];
  }

  #draw() {
    const { canvas, pen } = this;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.theme = (name) => style.getPropertyValue(name);
    this.textBoxes = [];

    const room = Math.min(this.width, this.height) / Math.sqrt(nodes.length);
    const radius = Math.min(6, Math.max(0.8, 0.2 * room * Math.sqrt(this.#zoom)));
    pen.globalAlpha = this.highlight ? 0.14 : this.selected === null ? 0.85 : 0.45;
    for (const [color, members] of this.#layers) this.#dots(members, radius, this.highlight ? NO_LABEL : color);
    pen.globalAlpha = 1;
    if (this.highlight) {
      const { members, color } = this.highlight;
      const size = Math.max(radius, members.length < 100 ? 4 : 1.2);
      for (const layer of color ? [[color, members]] : byColor(members)) this.#dots(layer[1], size, layer[0]);
    }

    pen.textBaseline = "middle";
    pen.lineJoin = "round";
    pen.font = `12px ${style.fontFamily}`;
    if (this.selected !== null) {
      this.#drawSelection(Math.max(radius, 3.5));
    } else if (!this.highlight) {
      pen.font = `600 13px ${style.fontFamily}`;
      for (const { text, x, y, drop } of this.captions) {
        const [px, py] = this.toScreen(x, y);
        this.#text(text, px, py + drop, 0);
      }
      pen.font = `12px ${style.fontFamily}`;
    }
    const visible = (this.highlight?.members ?? nodes).filter((node) => this.#shows(...this.place(node)));
    if (visible.length <= 80) for (const node of visible) this.#name(node, radius);
  }

  #drawSelection(radius) {
    const { pen } = this;
    pen.lineWidth = 1.3;
    for (const { node, color } of this.links) {
      pen.strokeStyle = this.theme(color);
      pen.beginPath();
      pen.moveTo(...this.place(this.selected));
      pen.lineTo(...this.place(node));
      pen.stroke();
    }
    const linked = this.links.map((link) => link.node);
    for (const node of [...linked, this.selected]) {
      const size = node === this.selected ? radius + 2 : radius;
      this.#dots([node], size + 1.5, this.theme("--ink"));
      this.#dots([node], size, colors[node]);
    }
    for (const node of [this.selected, ...linked]) this.#name(node, radius + 3);
  }

  #shows(x, y) { return x > -8 && y > -8 && x < this.width + 8 && y < this.height + 8; }

  #dots(members, radius, color) {
    const { pen } = this;
    pen.fillStyle = color;
    for (const node of members) {
      const [x, y] = this.place(node);
      if (!this.#shows(x, y)) continue;
      if (radius < 1.3) {
        // At this size a square looks the same, and is much quicker.
        pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      } else {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  #name(node, radius) {
    const [x, y] = this.place(node);
    this.#text(data.names[node], x, y, radius + 4);
  }

  /** Centred, or else `gap` to the side. Draws nothing where there is text already. */
  #text(whole, x, y, gap) {
    if (!this.#shows(x, y)) return;
    const { pen } = this;
    const letters = [...whole];
    const text = letters.length > 28 ? `${letters.slice(0, 27).join("")}…` : whole;
    const width = pen.measureText(text).width + 4;
    const beside = x + gap + width < this.width ? x + gap : x - gap - width + 4;
    const left = gap === 0 ? x - width / 2 + 2 : beside;
    const overlaps = (box) => left < box.left + box.width && box.left < left + width && Math.abs(box.y - y) < 14;
    if (this.textBoxes.some(overlaps)) return;
    this.textBoxes.push({ left, width, y });
    pen.lineWidth = 4;
    pen.strokeStyle = this.theme("--card");
    pen.strokeText(text, left, y);
    pen.fillStyle = this.theme("--ink");
    pen.fillText(text, left, y);
  }
}
