"use strict";
// Pans and zooms the map by mouse, touch and keys. `pick` gets a clicked node, or null.

function showTip(map, node) {
  const tip = byId("tip");
  tip.hidden = node === null;
  map.canvas.style.cursor = node === null ? "" : "pointer";
  if (node === null) return;
  const labels = classesOf[node].flatMap((group) => [" · ", element("bdi", {}, group.name)]);
  tip.replaceChildren(element("b", {}, element("bdi", {}, data.names[node])), ...labels);
  const [x, y] = map.place(node);
  tip.style.left = `${x < map.width / 2 ? x + 12 : x - 12 - tip.offsetWidth}px`;
  tip.style.top = `${y < map.height / 2 ? y + 12 : y - 12 - tip.offsetHeight}px`;
}

function addGestures(map, pick) {
  const { canvas } = map;
  const pointers = new Map();
  let travelled = 0;
  const nodeUnder = (event) =>
    map.nodeAt(event.offsetX, event.offsetY, event.pointerType === "touch" ? 22 : 10);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    travelled = pointers.size > 1 ? Infinity : 0;
    showTip(map, null);
  });
  canvas.addEventListener("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    if (!from) return showTip(map, nodeUnder(event));
    const to = { x: event.offsetX, y: event.offsetY };
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    pointers.set(event.pointerId, to);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    map.pan((to.x - from.x) / pointers.size, (to.y - from.y) / pointers.size);
    if (!other) return;
    const gap = (pointer) => Math.max(1, Math.hypot(pointer.x - other.x, pointer.y - other.y));
    map.zoomBy(gap(to) / gap(from), (to.x + other.x) / 2, (to.y + other.y) / 2);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < 5) pick(nodeUnder(event));
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => showTip(map, null));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    showTip(map, null);
    // A touchpad's pinch comes as small steps, with Ctrl.
    const speed = event.deltaMode !== WheelEvent.DOM_DELTA_PIXEL ? 0.06 : event.ctrlKey ? 0.01 : 0.002;
    map.zoomBy(Math.exp(-event.deltaY * speed), event.offsetX, event.offsetY);
  }, { passive: false });

  const keys = {
    ArrowLeft: () => map.pan(40, 0),
    ArrowRight: () => map.pan(-40, 0),
    ArrowUp: () => map.pan(0, 40),
    ArrowDown: () => map.pan(0, -40),
    "+": () => map.zoomBy(1.6),
    "-": () => map.zoomBy(1 / 1.6),
    Escape: () => pick(null),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  byId("zoom-in").onclick = keys["+"];
  byId("zoom-out").onclick = keys["-"];
  byId("zoom-fit").onclick = () => map.fit();
}
