// Builds elements. Text only ever goes in as text nodes, so nothing crawled becomes markup.

const ICONS = {
  search: "M14.4 14.4 18 18M16 9A7 7 0 1 1 2 9a7 7 0 0 1 14 0Z",
  close: "m5 5 10 10M15 5 5 15",
  page: "M16 7v10a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1V3a1 1 0 0 1 1-1h6l5 5h-5V2",
  section: "M3 7.5h15M2 12.5h15M8.5 2.5l-2 15M13.5 2.5l-2 15",
  similar: "M7 7h10v10H7zM13 4V3H3v10h1",
  more: "m5 8 5 5 5-5",
  enter: "M17 4v4a4 4 0 0 1-4 4H4m4-4-4 4 4 4",
};

function element(name, attributes, ...children) {
  const made = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children.filter(Boolean));
  return made;
}

function span(className, ...children) {
  return element("span", { class: className }, ...children);
}

function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", `icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

// Ranges count code points, where a string's own indexes count UTF-16 units.
function marked(text, ranges, from = 0) {
  const points = [...text];
  const nodes = [];
  let position = from;
  for (const { start, end } of ranges) {
    if (start < position || start >= points.length) continue;
    nodes.push(points.slice(position, start).join(""));
    nodes.push(element("mark", {}, points.slice(start, end).join("")));
    position = end;
  }
  return [...nodes, points.slice(position).join("")];
}

// Null for anything but an http or https address.
function webUrl(text) {
  try {
    const url = new URL(text);
    return /^https?:$/.test(url.protocol) ? url : null;
  } catch {
    return null;
  }
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
