// Reads the page as it stands.

const roots = () => {
  const found = new Set([document, ...shadowRoots.filter((root) => root.isConnected)]);
  for (const root of found) {
    for (const each of root.querySelectorAll("*")) if (each.shadowRoot) found.add(each.shadowRoot);
  }
  return [...found];
};
const textLength = (all) =>
  all.reduce((sum, root) => sum + ((root.body ?? root).textContent?.length ?? 0), 0);

const snapshot = (limit, withFacts) => {
  const all = roots(), top = document.documentElement;
  for (const each of document.querySelectorAll("noscript")) each.replaceChildren();
  const opening = top?.cloneNode().outerHTML.replace(/<\/[^<]*$/, "") ?? "";
  const html = `<!doctype html>${opening}${top?.getHTML({ shadowRoots: all.slice(1) }) ?? ""}`;
  const every = withFacts ? [...facts()] : [];
  const stayed = every.filter(([node, fact]) => factsBeforeMove.get(node) === fact);
  return {
    url: location.href,
    html: html.slice(0, limit + 1),
    length: textLength(all),
    facts: [every, stayed, [...factsBeforeMove]].map((pairs) => pairs.map(([, fact]) => fact)),
  };
};
