// Keeps the reader's place: the focus when a view is drawn again, and the scroll too on Back.
const FOCUSABLE = ".trawline :is(a, input, select, summary, [tabindex])";
const STAYING = ".tabs a, aside a, .chips a"; // These change a part of the view, not the view.
const PLACES_KEPT = 100;
const places = new Map(); // By address: the link that it was left by, and the scroll then.
const greeted = new WeakSet();
let focused = null;
let returning = null;

const scroller = () => document.querySelector(".stMain");
const isIdle = () => document.activeElement === document.body;

function key(address) {
  const url = new URL(address);
  url.searchParams.sort();
  return url.pathname + url.search;
}

// The element that stands for `old` in the view as it is drawn now.
function twin(old) {
  const kind = [...document.querySelectorAll(FOCUSABLE)].filter((e) => e.tagName === old.tagName);
  const target = (e) => e.dataset.name ?? e.getAttribute("href") ?? e.ariaLabel;
  const sameTarget = kind.filter((e) => target(e) === target(old));
  const hasSameText = (e) => e.textContent === old.textContent;
  return sameTarget.find(hasSameText) ?? sameTarget[0] ?? (old.matches(STAYING) && kind.find(hasSameText));
}

export function leave(link, destination) {
  places.set(key(location), { link, top: scroller().scrollTop });
  if (places.size > PLACES_KEPT) places.delete(places.keys().next().value);
  returning = link.matches(".back") ? places.get(key(destination)) : null;
  if (link.matches(STAYING)) return;
  scroller().scrollTo(0, 0);
  link.blur();
}

function restore() {
  const link = returning && twin(returning.link);
  if (link) {
    link.focus({ preventScroll: true });
    scroller().scrollTo(0, returning.top);
    returning = null;
  } else if (focused?.isConnected === false && isIdle()) {
    (twin(focused) || null)?.focus({ preventScroll: true });
  }
  const main = document.querySelector(".trawline .main");
  if (main && !greeted.has(main)) {
    greeted.add(main);
    if (isIdle() && !returning) main.focus({ preventScroll: true });
  }
}

addEventListener("focusin", ({ target }) => (focused = target.matches(FOCUSABLE) ? target : null));
addEventListener("popstate", (event) => event.isTrusted && (returning = places.get(key(location))));
for (const type of ["keydown", "mousedown", "wheel"]) addEventListener(type, () => (returning = null), true);
new MutationObserver(restore).observe(document, { childList: true, subtree: true });
