"use strict";
// The header, search, legend and selected node, and the page's start.

const LISTED_MATCHES = 30;
const LISTED_CLASSES = 500;

const map = new NodeMap(byId("map"));
const search = byId("search");
let chosenClass = null;
let matches = null;

const quiet = (tag, text) => element(tag, { className: "quiet" }, text);
const heading = (title, column = "") => element("h3", {}, title, quiet("span", column));

function row(mark, name, note, onclick) {
  return element(onclick ? "button" : "div", { className: "row", onclick }, mark, element("bdi", {}, name), note);
}

function nodeRow(node, note = "") {
  if (typeof node === "string") return row(swatch("transparent"), node, note, null);
  return row(swatch(colors[node]), data.names[node], note, () => visit(node));
}

function classRow(group) {
  const made = row(swatch(group.color, "square"), group.name,
    quiet("span", group.members.length.toLocaleString("en")), () => {
      chosenClass = chosenClass === group ? null : group;
      showHighlight();
    });
  made.group = group;
  return made;
}

function showHighlight() {
  map.highlight = chosenClass ?? (matches?.length ? { members: matches } : null);
  map.redraw();
  for (const made of document.querySelectorAll(".row")) {
    if (made.group) made.setAttribute("aria-pressed", made.group === chosenClass);
  }
}

function directionRows(role, flat) {
  const rows = pairs(flat).map(([node, weight]) => {
    const way = weight < 0 ? "away" : "towards";
    return nodeRow(node, element("span", { className: `quiet ${way}` }, `${way} ${Math.abs(weight)}`));
  });
  if (rows.length === 0) return "";
  return element("div", { id: `as-${role}` }, heading(`iAdvT moves it, as a ${role}`, "weight"), ...rows);
}

function select(node) {
  map.selected = node;
  byId("selection").hidden = node === null;
  byId("hint").hidden = node !== null;
  if (node !== null) {
    const nearest = pairs(data.neighbors[node]);
    const directions = pairs(data.asTarget?.[node]).filter(([other]) => typeof other === "number");
    map.links = [...nearest.map(([other]) => ({ node: other, color: "--quiet" })),
      ...directions.map(([other, weight]) => ({ node: other, color: weight < 0 ? "--away" : "--towards" }))];
    byId("selection").replaceChildren(
      element("h2", {}, element("bdi", { id: "selected" }, data.names[node]),
        element("button", { onclick: () => select(null) }, "Clear")),
      element("div", { id: "own-labels" }, ...classesOf[node].map(classRow)),
      heading(isSample ? "Nearest in the sample" : "Nearest neighbours", data.metric === "l2" ? "distance" : "1 − cosine"),
      element("div", { id: "neighbors" }, ...nearest.map(([other, distance]) => nodeRow(other, quiet("span", distance)))),
      nearest.length > 0 ? "" : quiet("p", zeros.has(node) ? "None: its vector is zero, as for a node with no edge." : "None."),
      directionRows("target", data.asTarget?.[node]),
      directionRows("context", data.asContext?.[node]));
    byId("panels").scrollTop = 0;
  }
  showHighlight();
}

function visit(node) {
  search.value = "";
  showMatches();
  select(node);
  map.frameSelection();
}

const fold = (text) => text.normalize("NFKC").toLowerCase();
const foldedNames = data.names.map(fold);

/** The name as typed comes first, then those that start with it, the shortest first. */
function findNodes(typed, query) {
  const rank = (node) => (data.names[node] === typed ? 0 : foldedNames[node].startsWith(query) ? 1 : 2);
  return nodes.filter((node) => foldedNames[node].includes(query))
    .sort((a, b) => rank(a) - rank(b) || foldedNames[a].length - foldedNames[b].length);
}

function showMatches() {
  const query = fold(search.value.trim());
  matches = query === "" ? null : findNodes(search.value, query);
  byId("results").hidden = matches === null;
  if (matches !== null) {
    const groups = legend.filter((group) => fold(group.name).includes(query))
      .sort((a, b) => a.name.length - b.name.length).slice(0, LISTED_MATCHES);
    const more = matches.length > LISTED_MATCHES ? `the first ${LISTED_MATCHES}` : "";
    byId("results").replaceChildren(
      heading(counted(matches.length, "node"), more),
      ...matches.slice(0, LISTED_MATCHES).map((node) => nodeRow(node)),
      isSample && matches.length === 0 ? quiet("p", "It may be among the nodes that the sample left out.") : "",
      groups.length > 0 ? heading("Matching labels", "nodes") : "",
      ...groups.map(classRow));
    byId("panels").scrollTop = 0;
  }
  showHighlight();
}

function showLegend() {
  if (!data.classes) return;
  const groups = [...legend.slice(0, LISTED_CLASSES), ...(unlabelled.members.length > 0 ? [unlabelled] : [])];
  const several = classesOf.some((own) => own.length > 1);
  byId("legend").hidden = false;
  byId("legend").append(
    heading("Labels", "nodes"),
    several ? quiet("p", "A node with several labels has the colour of its rarest. Pick a label to see all its nodes.") : "",
    ...groups.map(classRow),
    legend.length > LISTED_CLASSES ? quiet("p", "Search finds the other labels.") : "");
}

function showHeader() {
  document.title = byId("title").textContent = data.title;
  byId("summary").textContent = [counted(data.total, "node"),
    ...(data.classes ? [counted(classes.length, "label")] : []),
    data.metric === "l2" ? "Euclidean distance" : "cosine distance"].join(" · ");
  search.placeholder = data.classes ? "Search nodes and labels" : "Search nodes";
  byId("sample").hidden = !isSample;
  byId("sample").textContent = `This map shows a random sample: ${nodes.length.toLocaleString("en")} of ` +
    `${counted(data.total, "node")}. Search, neighbours, counts and the export cover only those. ` +
    "With advgpu report, --max-nodes shows more, --node adds one by name, and --coordinates places them all.";
}

search.oninput = showMatches;
search.onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing) byId("results").querySelector(":not([hidden]) > button")?.click();
};
byId("export").onclick = () => {
  const href = URL.createObjectURL(new Blob([coordinatesCsv()], { type: "text/csv" }));
  element("a", { href, download: "coordinates.csv" }).click();
  URL.revokeObjectURL(href);
};
addGestures(map, select);
showHeader();
showLegend();
showTraining();
showHighlight();
