"use strict";
// The curves and options of the training run.

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Round values that span low to high, in about `wanted` steps. */
function ticks(low, high, wanted, leastStep = 0) {
  const rough = (high - low || Math.abs(high) || 1) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

function drawCurves(svg, curves) {
  const { width, height } = svg.getBoundingClientRect();
  const epochs = data.history.length;
  const levels = ticks(...extent(curves.flatMap(({ points }) => points.map((point) => point.value))), 4);
  const x = (epoch) => 48 + ((width - 62) * (epoch - 1)) / Math.max(1, epochs - 1);
  const y = (value) => 14 + ((height - 52) * (levels.at(-1) - value)) / (levels.at(-1) - levels[0]);
  const text = (words, atX, atY, anchor) => svgElement("text", { x: atX, y: atY, "text-anchor": anchor }, words);
  svg.replaceChildren(text("epoch", (34 + width) / 2, height - 3, "middle"));
  for (const level of levels) {
    svg.append(svgElement("line", { x1: 48, x2: width - 14, y1: y(level), y2: y(level) }),
      text(level, 41, y(level) + 4, "end"));
  }
  for (const epoch of ticks(1, epochs, width / 60, 1)) {
    if (epoch >= 1 && epoch <= epochs) svg.append(text(epoch, x(epoch), height - 20, "middle"));
  }
  for (const { color, points } of curves) {
    const path = points.map(({ epoch, value }) => [x(epoch), y(value)]).join(" ");
    svg.append(svgElement("polyline", { points: path, stroke: color }));
    for (const { epoch, value } of points.length <= 60 ? points : []) {
      svg.append(svgElement("circle", { cx: x(epoch), cy: y(value), r: 3, fill: color },
        svgElement("title", {}, `Epoch ${epoch}: ${value}`)));
    }
  }
}

function swatch(color, shape = "") {
  return element("span", { className: `swatch ${shape}`, style: `background: ${color}` });
}

/** `series` maps a key of the history to its name. An epoch has 0 for what it did not measure. */
function addChart(title, series) {
  const curves = Object.entries(series).map(([key, name], index) => ({
    name,
    color: PALETTE[index],
    points: data.history.map((report, i) => ({ epoch: i + 1, value: report[key] })).filter(({ value }) => value),
  })).filter(({ points }) => points.length > 0);
  if (curves.length === 0) return;
  const keys = curves.map(({ name, color, points }) =>
    element("span", { className: "quiet" }, swatch(color), ` ${name}, last ${points.at(-1).value}`));
  const svg = svgElement("svg", { role: "img", "aria-label": `${title}, by epoch` });
  byId("charts").append(element("figure", { className: "card" }, element("figcaption", {}, title, ...keys), svg));
  new ResizeObserver(() => drawCurves(svg, curves)).observe(svg);
}

function showTraining() {
  if (!data.history) return;
  byId("training").hidden = false;
  addChart("Loss for each pair", { loss: "clean", adversarial: "adversarial" });
  addChart("Length of the vectors", { norm: "mean" });
  for (const [name, value] of Object.entries(data.options ?? {})) {
    const shown = typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;
    byId("options").append(element("div", {}, element("dt", {}, name), element("dd", {}, shown)));
  }
}
