// Reads the script tag, and puts a box in the page.

function optionsOf(script) {
  const { key, collection = "", placeholder, mount, theme, shortcuts } = script.dataset;
  // Relative, so that a proxy may serve both under any path.
  const endpoint = new URL("v1/Search", script.src);
  const given = { key, collection, mount, theme, endpoint };
  return { ...given, placeholder: placeholder || "Search", shortcuts: shortcuts !== "off" };
}

function start(script) {
  const options = optionsOf(script);
  if (!options.key) return console.error("Trawline: the script tag needs data-key.");
  const parent = options.mount && document.querySelector(options.mount);
  if (options.mount && !parent) return console.error(`Trawline: nothing matches ${options.mount}.`);
  const box = new Box(options);
  const host = hostFor(box, options.theme);
  if (parent) parent.append(host);
  else if (document.body.contains(script)) script.after(host);
  else document.body.prepend(host);
  if (options.shortcuts) document.addEventListener("keydown", (event) => shortcut(event, box));
}

// A constructed style sheet needs no `style-src` in the page's Content-Security-Policy.
function hostFor(box, theme) {
  const host = element("trawline-search", theme ? { "data-theme": theme } : {});
  const shadow = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(box.root);
  return host;
}

function shortcut(event, box) {
  const [target] = event.composedPath();
  const isEditing = target.isContentEditable || target.matches?.("input, textarea, select");
  const isCommand = event.ctrlKey || event.metaKey;
  const asks = isCommand ? event.key === "k" && !event.altKey : event.key === "/" && !isEditing;
  if (asks && !event.defaultPrevented && box.focus()) event.preventDefault();
}

// A module has no current script.
const tag = document.currentScript ?? document.querySelector("script[data-key^=tlk_]");
if (document.readyState === "loading") addEventListener("DOMContentLoaded", () => start(tag));
else start(tag);
