// Moving inside an application, as the browser's back button does.

const UNREAD = "style, noscript, script:not([type*='ld+json'])";
const setAddress = history.replaceState.bind(history, null, "");
let factsBeforeMove = new Map();
const factOf = (node) => {
  if (node instanceof Text) return node.parentElement?.matches(UNREAD) ? "" : node.data.trim();
  if (node.matches("a, img")) return node.href ?? node.src;
  if (node.matches("meta")) return `${node.name || node.getAttribute("property")}=${node.content}`;
  return node.matches("link[rel=canonical]") ? `canonical=${node.href}` : "";
};
const facts = () => {
  const found = new Map();
  for (const root of roots()) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node, fact; (node = walker.nextNode()); ) if ((fact = factOf(node))) found.set(node, String(fact));
  }
  return found;
};
const moveTo = (url) => {
  factsBeforeMove = facts();
  for (const each of timers.values()) {
    if (each.repeats) each.due = now + each.delay;
    else timers.delete(each.id);
  }
  const { href: oldURL, hash } = location;
  scrollTo({ top: 0, behavior: "instant" });
  setAddress(url);
  dispatchEvent(new PopStateEvent("popstate"));
  if (location.hash !== hash) dispatchEvent(new HashChangeEvent("hashchange", { oldURL, newURL: url }));
};
