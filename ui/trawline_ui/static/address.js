// Writes links and fields to the address, at once and without loading the app again.
// Streamlit redraws on popstate.
import { leave } from "./place.js";

// The menus' links are included, because Streamlit ignores the one for the open view.
const PHONE_MENU = 'a[data-testid="stSidebarNavLink"][aria-current]';
const LINKS = `a.inside, a[data-testid="stTopNavLink"], ${PHONE_MENU}`;
const FIELDS = ".fields [data-name]";
const CLICK_PIXELS = 5;
const edits = new Map(); // By name: the fields that are ahead of the address.
const filled = new WeakSet();
let press = null; // The mousedown of a click that is under way.

const words = (text) => text.split(" ").filter(Boolean);
const valueOf = (field) => (field.type === "checkbox" ? (field.checked ? "1" : "") : field.value);
const put = (url, name, value) =>
  value ? url.searchParams.set(name, value) : url.searchParams.delete(name);

function fill(field) {
  const { name } = field.dataset;
  const edit = edits.get(name);
  const value = edit ? valueOf(edit) : (new URLSearchParams(location.search).get(name) ?? "");
  if (field.type === "checkbox") field.checked = /^(1|true)$/i.test(value);
  else if (field.value !== value) field.value = value;
  if (field.selectedIndex < 0) field.selectedIndex = 0;
  filled.add(field);
}

function withEdits(address) {
  const url = new URL(address);
  for (const [name, field] of edits) {
    for (const reset of words(field.form.dataset.resets)) put(url, reset, "");
    put(url, name, valueOf(field));
  }
  edits.clear();
  return url;
}

function go(url) {
  if (url.href !== location.href) history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

function commit() {
  if (edits.size) go(withEdits(location));
}

// A link may have been drawn before the latest input, so only what it changes is taken from it.
function changedBy(link) {
  const url = new URL(location);
  for (const name of words(link.dataset.changes)) {
    put(url, name, new URLSearchParams(link.search).get(name));
    edits.delete(name);
  }
  return withEdits(url);
}

function follow(link) {
  const isChange = "changes" in link.dataset;
  if (!isChange) history.replaceState(null, "", withEdits(location));
  const whole = new URL(link.matches(".inside") ? link.href : link.pathname, location);
  const url = isChange ? changedBy(link) : whole;
  leave(link, url);
  go(url);
}

const on = (type, handle) => addEventListener(type, handle, true);
const isPlain = (event) => !(event.button || event.ctrlKey || event.metaKey || event.shiftKey);

on("click", (event) => {
  const link = event.target.closest(LINKS);
  if (!link || !isPlain(event)) return;
  event.preventDefault();
  if (!link.matches(PHONE_MENU)) event.stopPropagation(); // That menu closes on the click.
  follow(link);
});
on("input", ({ target }) => target.matches(FIELDS) && edits.set(target.dataset.name, target));
on("change", ({ target }) => target.type === "search" || commit());
on("search", ({ target }) => target.value || commit()); // The box's own button has emptied it.
// Text that is left by a click waits for that click, or its answer could move what is clicked.
on("focusout", () => press?.target.closest(".trawline") || commit());
on("mousedown", (event) => (press = event));
for (const type of ["dragend", "keydown"]) on(type, () => (press = null));
on("mouseup", (event) => {
  // The browser sends no click for a link that was drawn again while it was pressed.
  const link = press?.target.isConnected === false && press.target.closest(LINKS);
  const isClick = link && Math.hypot(event.x - press.x, event.y - press.y) < CLICK_PIXELS;
  if (isClick && isPlain(event)) follow(link);
  if (!event.target.matches(FIELDS)) setTimeout(commit);
  press = null;
});
on("submit", (event) => {
  if (!event.target.matches(".fields")) return;
  event.preventDefault();
  go(withEdits(location));
});
on("popstate", (event) => {
  if (event.isTrusted) edits.clear();
  document.querySelectorAll(FIELDS).forEach(fill);
});
new MutationObserver(() => {
  for (const field of document.querySelectorAll(FIELDS)) if (!filled.has(field)) fill(field);
}).observe(document, { childList: true, subtree: true });
