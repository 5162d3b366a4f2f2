"use strict";
// The page's data, and what follows from it. A node is its index in `names`.
//   title, total, metric  total counts the nodes that a sample left out too
//   names, x, y, zeros    zeros lists the nodes whose vector is zero
//   neighbors             for each node: node, distance, node, distance...
//   classes, labels       optional: the class names, and each node's classes
//   history, options      optional: of the training run
//   asTarget, asContext   optional: like neighbors, with weights; a node off the map is its name
const data = JSON.parse(document.getElementById("data").textContent);
const nodes = [...data.names.keys()];
const isSample = nodes.length < data.total;
const zeros = new Set(data.zeros);

const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Strings among the children become text nodes, so a name is never read as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function pairs(flat = []) {
  return Array.from({ length: flat.length / 2 }, (_, i) => flat.slice(2 * i, 2 * i + 2));
}

// Mid-tones, which show on both backgrounds.
const PALETTE = ["#3d7fe0", "#f08c2e", "#2fab66", "#e2504c", "#9a6bdb", "#22b5c9", "#e673b5",
  "#c2b024", "#a06b47", "#86c440", "#5c5fc4", "#1d8583", "#b83a78", "#f2a48c", "#8db8f2", "#6f8236"];
const NO_LABEL = "#929aa6";

function classColor(rank) {
  return PALETTE[rank] ?? `hsl(${(rank * 137.508) % 360} ${50 + (rank % 2) * 20}% ${44 + (rank % 3) * 11}%)`;
}

const classes = (data.classes ?? []).map((name) => ({ name, members: [] }));
const classesOf = nodes.map((node) => (data.labels?.[node] ?? []).map((index) => classes[index]));
for (const node of nodes) for (const group of classesOf[node]) group.members.push(node);

/** The classes on the map, largest first. */
const legend = classes.filter((group) => group.members.length > 0)
  .sort((a, b) => b.members.length - a.members.length);
legend.forEach((group, rank) => Object.assign(group, { rank, color: classColor(rank) }));

const unlabelled = {
  name: "No label",
  color: data.classes ? NO_LABEL : PALETTE[0],
  members: nodes.filter((node) => classesOf[node].length === 0),
};

/** A node's rarest class says the most about it. */
const colors = classesOf.map((own) =>
  own.length === 0 ? unlabelled.color : own.reduce((a, b) => (b.rank > a.rank ? b : a)).color);

/** A spreadsheet runs a formula, unless an apostrophe comes first. The rule is is_formula()'s. */
function csvField(text) {
  const start = text.replace(/^'*[ \t\r\n]*/, "");
  const formula = /^(=|@[^]*[(|!]|[+-][a-z]{1,3}\d+$|[+-][^]*[(|!+\-*/^&%<>=$])/i.test(start) &&
    !/^[+-](\d+\.?\d*|\.\d+)e[+-]\d+$/i.test(start);
  return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function coordinatesCsv() {
  const lines = nodes.map((node) => {
    const fields = [csvField(data.names[node]), data.x[node], data.y[node]];
    if (data.classes) fields.push(csvField(classesOf[node].map((group) => group.name).join("|")));
    return fields.join(",");
  });
  // Excel needs the byte-order mark to read UTF-8.
  return `\ufeffnode,x,y${data.classes ? ",labels" : ""}\n${lines.join("\n")}\n`;
}
