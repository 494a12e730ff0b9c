// Keeps the reader's place: the focus when a view is drawn again, and the scroll too on Back.
const FOCUSABLE = ".trawline :is(a, input, select, summary)";
const STAYING = ":is(.tabs, .chips, .letters, aside) a"; // These change only a part of the view.
const PLACES_KEPT = 100;
const places = new Map(); // By address: the link that it was left by, and the scroll then.
let focused = null;
let greeted = null; // The main box that has had the focus.
let returning = null; // The place to go to, once its view is drawn.

const scroller = () => document.querySelector(".stMain");
const isIdle = () => document.activeElement === document.body;
const focus = (element) => element?.focus({ preventScroll: true });

function key(address) {
  const url = new URL(address);
  url.searchParams.sort();
  return url.pathname + url.search;
}

// The element that stands for `old` in the view as it is drawn now.
function twin(old) {
  const role = (e) => e.dataset.name ?? e.dataset.changes ?? e.getAttribute("href") ?? e.tagName;
  const all = [...document.querySelectorAll(FOCUSABLE)].filter((e) => role(e) === role(old));
  const sameTarget = all.filter((e) => !e.href || key(e.href) === key(old.href));
  const hasSameText = (e) => e.textContent === old.textContent;
  const sameChoice = old.matches(STAYING) ? all.find(hasSameText) : undefined;
  return sameTarget.find(hasSameText) ?? sameChoice ?? sameTarget[0];
}

export function leave(link, destination) {
  if (link.matches(FOCUSABLE)) places.set(key(location), { link, top: scroller().scrollTop });
  else if (destination.pathname === location.pathname) greeted = null;
  if (places.size > PLACES_KEPT) places.delete(places.keys().next().value);
  returning = link.matches(".back") ? places.get(key(destination)) : null;
  if (link.matches(STAYING)) return;
  scroller().scrollTo(0, 0);
  link.blur();
  focused = null;
}

function restore() {
  const link = returning && twin(returning.link);
  if (link) {
    focus(link);
    scroller().scrollTo(0, returning.top);
    returning = null;
  } else if (focused?.isConnected === false && isIdle()) {
    focus(twin(focused));
  }
  const main = document.querySelector(".trawline .main");
  if (main !== greeted && isIdle() && !returning) focus(main);
  greeted = main;
}

const on = (type, handle) => addEventListener(type, handle, true);

on("focusin", ({ target }) => (focused = target.matches?.(FOCUSABLE) ? target : null));
on("popstate", (event) => event.isTrusted && (returning = places.get(key(location))));
on("mousedown", () => (returning = focused = null));
for (const type of ["keydown", "wheel"]) on(type, () => (returning = null));
new MutationObserver(restore).observe(document, { childList: true, subtree: true });
