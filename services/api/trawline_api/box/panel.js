// The panel under the field: where it stands, what it shows, and which option is active.

const PHONE = matchMedia("(max-width: 600px)");
const MARGIN = 12;
const GAP = 8;
const LEAST_HEIGHT = 260;

class Panel {
  list = element("div", { role: "listbox", id: "results", "aria-label": "Search results" });
  #notice = element("p", { class: "notice" });
  #count = span("count");
  #scroller = element("div", { class: "scroller", tabindex: "-1" }, this.#notice, this.list);
  // A popover is drawn above the whole page, so no ancestor can clip or cover it.
  root = element("div", { class: "panel", popover: "manual" }, this.#scroller, this.#footer());
  #field;
  #input;

  constructor(field, input) {
    this.#field = field;
    this.#input = input;
    const follow = () => this.isOpen && this.#place();
    addEventListener("scroll", follow, { capture: true, passive: true });
    for (const view of [window, visualViewport]) view.addEventListener("resize", follow);
  }

  #footer() {
    const hint = (text, ...keys) => span("hint", ...keys.map((k) => element("kbd", {}, k)), text);
    const hints = [hint("to open", "↵"), hint("to move", "↓", "↑"), hint("to close", "esc")];
    return element("div", { class: "footer", "aria-hidden": "true" }, ...hints, this.#count);
  }

  get isOpen() {
    return this.root.matches(":popover-open");
  }

  get options() {
    return [...this.list.querySelectorAll("[role=option]")];
  }

  get active() {
    return this.list.querySelector("[aria-selected=true]");
  }

  fill(notice, content = [], count = "") {
    this.activate(null);
    this.#notice.replaceChildren(...notice);
    this.#notice.hidden = !notice.length;
    this.list.replaceChildren(...content);
    this.list.hidden = !content.length;
    this.#count.textContent = count;
    this.#scroller.scrollTop = 0;
  }

  toggle(open) {
    if (open !== this.isOpen) this.root.togglePopover(open);
    this.#input.setAttribute("aria-expanded", open && !this.list.hidden);
    if (open) this.#place();
    else this.activate(null);
  }

  activate(option) {
    this.active?.setAttribute("aria-selected", "false");
    option?.setAttribute("aria-selected", "true");
    if (option) this.#input.setAttribute("aria-activedescendant", option.id);
    else this.#input.removeAttribute("aria-activedescendant");
  }

  move(step) {
    const { options } = this;
    const from = this.active ? options.indexOf(this.active) : Math.min(0, -step);
    const next = options.at((from + step) % options.length);
    this.activate(next);
    if (next === options[0]) this.#scroller.scrollTop = 0;
    else next?.scrollIntoView({ block: "nearest" });
  }

  #place() {
    const field = this.#field.getBoundingClientRect();
    const page = document.documentElement.clientWidth;
    // The visual viewport ends where a phone's keyboard begins.
    const below = visualViewport.offsetTop + visualViewport.height - field.bottom - GAP;
    const isAbove = below < LEAST_HEIGHT && field.top - GAP > below;
    const set = (name, pixels) => this.root.style.setProperty(`--${name}`, `${pixels}px`);
    set("field-width", field.width);
    set("room", (isAbove ? field.top - GAP : below) - (PHONE.matches ? 0 : MARGIN));
    set("top", isAbove ? field.top - GAP : field.bottom + GAP);
    this.root.classList.toggle("above", isAbove);
    const width = this.root.offsetWidth;
    const left = field.left + width + MARGIN <= page ? field.left : field.right - width;
    set("left", Math.max(MARGIN, left));
  }
}
