// Draws the graph and answers the user. Names only ever reach the document as text nodes.

const MAX_DRAWN_NODES = 3000;
const MAX_DRAWN_LINKS = 30000;
const MAX_VISIBLE_LINKS = 4000;
const MAX_LISTED = 300;
const CYCLE_CLASSES = ["", "lazy-cycle", "eager-cycle"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes.map(([name, detail, file, external, cycle, ...lists]) => {
  const label = name.length > 40 ? "…" + name.slice(-39) : name;
  return { name, label, detail, file, external, cycle, lists, out: [], in: [] };
});
const links = data.links.map(([from, to, eager, cycle, file, line, sites, detail, ...lists]) => {
  const link = { from: nodes[from], to: nodes[to], eager, cycle, file: file || nodes[from].file, line, sites, detail, lists };
  link.from.out.push(link);
  link.to.in.push(link);
  return link;
});

const canvas = byId("canvas");
const scene = byId("scene");
const camera = { x: 0, y: 0, scale: 1 };
let selected = null;
let drawn = new Map(); // each visible node and link, with its element
let focused = false; // only the selected node and its neighbours are drawn

const count = (number, noun, plural = noun + "s") => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

function html(tag, text, ...children) {
  const element = document.createElement(tag);
  element.append(text, ...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(canvas.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function passesSwitches(item) {
  const lazy = byId("show-lazy").checked;
  if (item.from && !item.eager && !lazy) return false;
  return !byId("only-cycles").checked || item.cycle >= (lazy ? 1 : 2);
}

const linksOf = (node) => [...new Set([...node.out, ...node.in])].filter(passesSwitches);

function matches() {
  const query = byId("search").value.trim().toLowerCase();
  return query ? nodes.filter((node) => passesSwitches(node) && node.name.toLowerCase().includes(query)) : null;
}

function aim(x, y, scale) {
  Object.assign(camera, { x, y, scale });
  scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function fit() {
  const box = scene.getBBox();
  const { width, height } = canvas.getBoundingClientRect();
  const scale = Math.min(width / (box.width + 50), height / (box.height + 50), 1.4);
  aim(width / 2 - (box.x + box.width / 2) * scale, height / 2 - (box.y + box.height / 2) * scale, scale);
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(Math.max(camera.scale * factor, 0.02), 4);
  aim(x - ((x - camera.x) * scale) / camera.scale, y - ((y - camera.y) * scale) / camera.scale, scale);
}

// Lights a node with its links and neighbours, or else the matches of the search.
function highlight(node = focused ? null : selected) {
  const found = new Set(matches());
  const lit = node ? new Set([node, ...linksOf(node).flatMap((link) => [link, link.from, link.to])]) : found;
  scene.classList.toggle("dimmed", lit.size > 0);
  for (const [item, element] of drawn) {
    element.classList.toggle("lit", lit.has(item));
    element.classList.toggle("match", found.has(item));
    element.classList.toggle("selected", item === selected);
  }
}

function drawNode(node) {
  const { width, height } = node;
  const element = svg(
    "g",
    { class: `node ${CYCLE_CLASSES[node.cycle]} ${node.external ? "external" : ""}`, transform: `translate(${node.x} ${node.y})` },
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 6 }),
    svg("text", {}, node.label),
    svg("title", {}, `${node.name} ${node.detail}`),
  );
  element.onpointerenter = () => highlight(node);
  element.onpointerleave = () => highlight();
  element.onclick = () => select(node);
  return element;
}

function drawLink(link) {
  return svg("path", { class: `link ${link.eager ? "eager" : "lazy"} ${CYCLE_CLASSES[link.cycle]}`, d: link.path });
}

function draw() {
  let shownLinks = focused ? linksOf(selected) : links.filter(passesSwitches);
  let shownNodes = focused
    ? [...new Set([selected, ...shownLinks.flatMap((link) => [link.from, link.to])])]
    : nodes.filter(passesSwitches);
  const tooMany = shownNodes.length > MAX_DRAWN_NODES || shownLinks.length > MAX_DRAWN_LINKS;
  if (tooMany) [shownNodes, shownLinks] = [[], []];
  byId("notice").hidden = shownNodes.length > 0;
  byId("notice").textContent = tooMany ? `Too much to draw at once. Choose a ${data.noun} on the left.` : "Nothing to show.";
  byId("show-all").hidden = !focused;
  byId("crowded").hidden = !scene.classList.toggle("crowded", shownLinks.length > MAX_VISIBLE_LINKS);

  if (shownNodes.length) {
    scene.classList.toggle("dense", layOut(shownNodes, shownLinks, canvas.clientWidth / canvas.clientHeight || 1).dense);
  }
  // A few links on cycles stand out; thousands must not paint over the rest.
  for (const cycle of [1, 2]) {
    const number = shownLinks.filter((link) => link.cycle === cycle).length;
    scene.style.setProperty(`--${CYCLE_CLASSES[cycle]}-opacity`, Math.max(0.08, Math.min(1, 60 / number)));
  }
  drawn = new Map();
  shownLinks.sort((a, b) => a.cycle - b.cycle);
  for (const [layer, items, make] of [["links", shownLinks, drawLink], ["nodes", shownNodes, drawNode]]) {
    byId(layer).replaceChildren();
    for (const item of items) drawn.set(item, byId(layer).appendChild(make(item)));
  }
  fit();
  refresh();
}

function listed(items, makeButton) {
  const rest = items.length > MAX_LISTED ? [html("p", `and ${items.length - MAX_LISTED} more`)] : [];
  return [...items.slice(0, MAX_LISTED).map(makeButton), ...rest];
}

function nodeButton(node, cycle, note) {
  const button = html("button", node.name, html("small", note));
  button.className = CYCLE_CLASSES[cycle];
  button.onclick = () => select(node);
  return button;
}

function nameLists({ lists }) {
  const line = (name) => html("p", name);
  const folded = ([heading, names]) => html("details", html("summary", `${heading} (${names.length})`), ...listed(names, line));
  return lists.filter(([, names]) => names.length).map(folded);
}

function linkSection(heading, members, end) {
  const place = (link) => `${link.file}:${link.line}${link.sites > 1 ? ` and ${link.sites - 1} more` : ""}`;
  const buttons = listed(members, (link) => [nodeButton(link[end], link.cycle, link.detail ?? place(link)), ...nameLists(link)]).flat();
  return members.length ? [html("h3", `${heading} (${members.length})`), ...buttons] : [];
}

function refresh() {
  const panel = byId("panel");
  if (selected) {
    const only = (members, eager) => members.filter((link) => link.eager === eager);
    panel.replaceChildren(
      html("h2", selected.name),
      html("p", selected.detail),
      html("p", selected.file),
      ...nameLists(selected),
      ...linkSection(data.eagerVerb, only(selected.out, true), "to"),
      ...linkSection(data.lazyVerb, only(selected.out, false), "to"),
      ...linkSection("Eager dependents", only(selected.in, true), "from"),
      ...linkSection("Lazy dependents", only(selected.in, false), "from"),
    );
  } else {
    const found = matches() ?? nodes.filter(passesSwitches).sort((a, b) => b.cycle - a.cycle);
    panel.replaceChildren(...listed(found, (node) => nodeButton(node, node.cycle, "")));
    if (!found.length) panel.append(html("p", `No ${data.noun} matches.`));
  }
  panel.scrollTop = 0;
  highlight();
}

// In a graph too large to follow by eye, choosing a node shows only its neighbourhood.
function select(node) {
  const wasFocused = focused;
  selected = node;
  focused = node !== null && (wasFocused || scene.classList.contains("dense") || !drawn.has(node));
  if (node) byId("search").value = "";
  (focused || wasFocused ? draw : refresh)();
}

for (const cycle of CYCLE_CLASSES) {
  const shape = { viewBox: "0 0 10 10", refX: 10, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse" };
  const id = cycle ? `arrow-${cycle}` : "arrow";
  canvas.querySelector("defs").append(svg("marker", { id, class: cycle, orient: "auto", ...shape }, svg("path", { d: "M0,1L10,5L0,9z" })));
}

let dragged = false;
canvas.onpointerdown = () => (dragged = false);
canvas.onpointermove = (event) => {
  if (!event.buttons || !(event.movementX || event.movementY)) return;
  dragged = true;
  aim(camera.x + event.movementX, camera.y + event.movementY, camera.scale);
};
canvas.onclick = (event) => event.target === canvas && !dragged && select(null);
canvas.onwheel = (event) => {
  event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
};
byId("search").oninput = () => select(null);
byId("search").onkeydown = (event) => {
  const found = event.key === "Enter" && matches();
  if (found?.length) select(found.find((node) => node.name === event.target.value.trim()) ?? found[0]);
};
byId("show-lazy").onchange = byId("only-cycles").onchange = draw;
byId("show-all").onclick = () => select(null);
byId("zoom-in").onclick = () => zoom(1.4);
byId("zoom-out").onclick = () => zoom(1 / 1.4);
byId("fit").onclick = window.onresize = fit;
document.onkeydown = (event) => {
  if (event.key === "Escape") select(null);
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
};

document.title = `${data.title}: dependency graph`;
byId("title").textContent = data.title;
byId("eager-verb").textContent = data.eagerVerb;
byId("lazy-verb").textContent = data.lazyVerb;
const eagerCount = links.filter((link) => link.eager).length;
byId("counts").textContent = [
  count(nodes.length, data.noun, data.plural),
  count(eagerCount, "eager edge"),
  count(links.length - eagerCount, "lazy edge"),
  `${count(nodes.filter((node) => node.cycle === 2).length, data.noun, data.plural)} in eager cycles`,
].join(", ");
draw();
