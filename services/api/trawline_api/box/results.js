// Turns hits into the listbox's content: a group for each page, and an option for each place.

// Characters kept before a snippet's first mark, so that the mark shows on a narrow screen.
const SNIPPET_LEAD = 36;
let lastId = 0;

function pageGroups(hits) {
  return withoutSiteName(hits.filter((hit) => webUrl(hit.url))).map(pageGroup);
}

// An ending such as " | Example Docs" that different titles share says nothing about a page.
function withoutSiteName(hits) {
  const ending = (title) => title.match(/ [|—–·»-] [^|—–·»]+$/)?.[0];
  const titles = [...new Set(hits.map((hit) => hit.title))];
  return hits.map((hit) => {
    const own = ending(hit.title);
    const isShared = own && titles.filter((title) => title.endsWith(own)).length > 1;
    return isShared ? { ...hit, title: hit.title.slice(0, -own.length) } : hit;
  });
}

function pageGroup(hit) {
  const id = `page-${++lastId}`;
  const title = hit.title ? marked(hit.title, hit.title_ranges) : [shortUrl(hit.url)];
  const label = element(
    "div",
    { class: "page", "aria-hidden": "true" },
    element("span", { class: "title", id, dir: "auto" }, ...title),
    span("address", shortUrl(hit.url)),
  );
  const similar = hit.similar_urls.filter(webUrl);
  const options = [placeOption(hit), similar.length && similarOption(similar)];
  return element("div", { role: "group", "aria-labelledby": id }, label, ...options);
}

function placeOption(hit) {
  const url = webUrl(hit.section?.url) ?? webUrl(hit.url);
  const text = span("text", headingPath(hit), hit.snippets[0] && snippet(hit.snippets));
  if (hit.language) text.lang = hit.language;
  const kind = icon(url.hash ? "section" : "page");
  return option("a", { class: "place", href: url.href }, kind, text, icon("enter"));
}

function headingPath(hit) {
  const headings = [...(hit.section?.headings ?? [])];
  // The outermost heading mostly repeats the title, which stands just above.
  if (headings.length > 1 && hit.title.includes(headings[0])) headings.shift();
  const own = headings.pop() || hit.title || shortUrl(hit.url);
  const outer = headings.length && span("outer", headings.join(" › "));
  const parts = [outer, outer && span("step", " › "), span("own", ...marked(own, likeMarks(own, hit)))];
  return element("span", { class: "path", dir: "auto" }, ...parts);
}

// Headings come with no ranges, so the words that the title or a snippet marks are marked.
function likeMarks(heading, hit) {
  const texts = [{ text: hit.title, ranges: hit.title_ranges }, ...hit.snippets];
  const words = texts.flatMap(({ text, ranges }) =>
    ranges.map(({ start, end }) => [...text].slice(start, end).join("").toLowerCase()),
  );
  const points = (units) => [...heading.slice(0, units)].length;
  return [...heading.matchAll(/[\p{L}\p{M}\p{N}_]+/gu)]
    .filter(([word]) => words.includes(word.toLowerCase()))
    .map(({ 0: word, index }) => ({ start: points(index), end: points(index + word.length) }));
}

function snippet(snippets) {
  const { text, ranges } = snippets.reduce((a, b) => (b.ranges.length > a.ranges.length ? b : a));
  const first = ranges[0]?.start ?? 0;
  let from = Math.max(0, first - SNIPPET_LEAD);
  const space = [...text].indexOf(" ", from);
  if (from && space >= 0 && space < first) from = space + 1;
  const nodes = marked(text, ranges, from);
  return element("span", { class: "snippet", dir: "auto" }, from && "… ", ...nodes);
}

// When it is chosen, the pages take its place.
function similarOption(urls) {
  const link = (href) =>
    option("a", { class: "minor", href: webUrl(href).href }, icon("page"), span("own", shortUrl(href)));
  const label = span("own", plural(urls.length, "similar page"));
  const made = option("div", { class: "minor" }, icon("similar"), label);
  made.expand = async () => urls.map(link);
  return made;
}

function moreOption(load) {
  const made = option("div", { class: "minor more" }, icon("more"), "More results");
  made.expand = load;
  return made;
}

function option(name, attributes, ...children) {
  const id = `option-${++lastId}`;
  const own = { id, role: "option", "aria-selected": "false", tabindex: "-1" };
  return element(name, { ...own, ...attributes }, ...children);
}

function shortUrl(href) {
  const url = new URL(href);
  const short = (url.host === location.host ? "" : url.host) + url.pathname + url.search;
  try {
    return decodeURI(short);
  } catch {
    return short;
  }
}
