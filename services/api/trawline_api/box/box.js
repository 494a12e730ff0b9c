// The field, as an ARIA combobox: focus stays in it while the arrow keys move through the results.

const MAX_QUERY_LENGTH = 200;
const ANNOUNCE_PAUSE_MS = 400;
const FAILURES = {
  429: "Too many searches just now. Wait a moment, then press Enter.",
  other: "Search is not available right now. Press Enter to try again.",
};
// A phone's keyboard composes every word, so there the search cannot wait for that to end.
const SEARCH_WHILE_COMPOSING = matchMedia("(pointer: coarse)").matches;

class Box {
  #input;
  #field;
  #panel;
  #searcher;
  #status = element("div", { role: "status", "aria-live": "polite", class: "unseen" });
  #announcing;
  // The text that was last searched for, and a promise of whether its results were shown.
  #query = "";
  #shown;
  #hasAnswer = false;
  #failed = false;
  // Closed with Escape, so an answer that is on its way must not open it again.
  #dismissed = false;

  constructor(options) {
    this.#searcher = new Searcher(options);
    this.#input = comboboxInput(options.placeholder);
    const clear = element("button", { "aria-label": "Clear", tabindex: "-1" }, icon("close"));
    const shortcut = options.shortcuts && element("kbd", { "aria-hidden": "true" }, "/");
    this.#field = element("div", { class: "field" }, icon("search"), this.#input, shortcut, clear);
    this.#panel = new Panel(this.#field, this.#input);
    const parts = [this.#field, this.#panel.root, this.#status];
    this.root = element("div", { class: "box", role: "search" }, ...parts);
    if (options.shortcuts) this.#input.setAttribute("aria-keyshortcuts", "/ Control+K Meta+K");
    clear.addEventListener("click", () => this.#clear());
    this.#listenToField();
    this.#listenToPanel();
  }

  // False if the box is hidden.
  focus() {
    this.#input.focus();
    this.#input.select();
    return this.#hasFocus;
  }

  get #hasFocus() {
    return this.root.getRootNode().activeElement === this.#input;
  }

  #listenToField() {
    const on = (name, listener) => this.#input.addEventListener(name, listener);
    on("input", (event) => (!event.isComposing || SEARCH_WHILE_COMPOSING) && this.#textChanged());
    on("compositionend", () => this.#textChanged());
    on("keydown", (event) => this.#keyPressed(event));
    on("focus", () => this.#open());
    on("blur", () => this.#panel.toggle(false));
    this.#field.addEventListener("click", () => (this.#input.focus(), this.#open()));
    this.root.addEventListener("mousedown", (event) => {
      if (event.target !== this.#input) event.preventDefault(); // Focus stays in the field.
    });
    // The page cannot see that these go to a text field, and would take them as its shortcuts.
    for (const name of ["keydown", "keypress", "keyup"]) {
      on(name, (event) => isTyping(event) && event.stopPropagation());
    }
  }

  #listenToPanel() {
    const on = (name, listener) =>
      this.#panel.list.addEventListener(name, (event) => {
        const option = event.target.closest("[role=option]");
        if (option) listener(option, event);
      });
    on("mousemove", (option) => this.#panel.activate(option));
    on("click", (option, event) => {
      if (option.expand) this.#expand(option);
      else if (!(event.ctrlKey || event.metaKey || event.shiftKey)) this.#input.blur();
    });
  }

  #keyPressed(event) {
    // Safari ends a composition before its last key, which then shows only in the code.
    if (event.isComposing || event.keyCode === 229) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      this.#open();
      if (!event.altKey) this.#panel.move(step);
    } else if (event.key === "Enter") this.#enter(event.ctrlKey || event.metaKey);
    else if (event.key === "Escape" && this.#input.value) this.#escape();
    else return;
    event.preventDefault();
  }

  #escape() {
    if (!this.#panel.isOpen) return this.#clear();
    this.#panel.toggle(false);
    this.#dismissed = true;
  }

  // With no active option it opens the first result, once that is the typed text's.
  async #enter(inNewTab) {
    let option = this.#panel.active;
    if (!option && this.#query) {
      const shown = this.#shown;
      if (this.#failed) return this.#search();
      if (this.#dismissed) return this.#open();
      if (!(await shown) || shown !== this.#shown || !this.#hasFocus) return;
      [option] = this.#panel.options;
    }
    if (inNewTab && option?.href) open(option.href, "_blank", "noopener");
    else option?.click();
  }

  #clear() {
    this.#input.value = "";
    this.#textChanged();
  }

  #open() {
    this.#dismissed = false;
    this.#panel.toggle(this.#hasAnswer);
  }

  #textChanged() {
    const query = this.#input.value.trimStart();
    if (query === this.#query) return;
    this.#query = query;
    if (query) return this.#search();
    this.#searcher.cancel();
    this.#field.classList.remove("busy");
    this.#hasAnswer = false;
    this.#panel.fill([]);
    this.#panel.toggle(false);
    this.#announce("");
  }

  #search() {
    const query = this.#query;
    this.#failed = this.#dismissed = false;
    this.#panel.activate(null);
    this.#field.classList.add("busy");
    this.#shown = this.#searcher.search(query).then((answer) => {
      if (answer) this.#show(query, answer);
      return Boolean(answer?.hits);
    });
  }

  #show(query, answer) {
    const content = answer.hits ? this.#content(query, answer) : [];
    const count = content.length ? plural(answer.total, "result") : "";
    const notice = () => noticeFor(query, answer, content.length);
    this.#hasAnswer = true;
    this.#failed = !answer.hits;
    this.#field.classList.remove("busy");
    this.#panel.fill(notice(), content, count);
    this.#panel.toggle(this.#hasFocus && !this.#dismissed);
    this.#announce([count, span("", ...notice()).textContent].filter(Boolean).join(". "));
  }

  #content(query, { hits, cursor }) {
    const more = async () => {
      if (query !== this.#query) return null; // Its request would cancel the newer one.
      const answer = await this.#searcher.search(query, cursor);
      if (answer && !answer.hits) this.#show(query, answer);
      return answer?.hits && this.#content(query, answer);
    };
    return [...pageGroups(hits), ...(cursor ? [moreOption(more)] : [])];
  }

  async #expand(option) {
    const content = await option.expand();
    if (!content || !option.isConnected) return;
    const position = this.#panel.options.indexOf(option);
    option.replaceWith(...content);
    this.#panel.activate(this.#panel.options[position - 1]);
    this.#panel.move(1);
  }

  // Not at each letter, which would talk over the typing.
  #announce(text) {
    clearTimeout(this.#announcing);
    this.#status.textContent = "";
    this.#announcing = setTimeout(() => (this.#status.textContent = text), ANNOUNCE_PAUSE_MS);
  }
}

function comboboxInput(placeholder) {
  return element("input", {
    type: "text",
    role: "combobox",
    placeholder,
    "aria-label": placeholder,
    "aria-autocomplete": "list",
    "aria-controls": "results",
    "aria-expanded": "false",
    maxlength: MAX_QUERY_LENGTH,
    autocomplete: "off",
    autocapitalize: "off",
    autocorrect: "off",
    spellcheck: "false",
    enterkeyhint: "go",
    dir: "auto",
  });
}

function isTyping(event) {
  const isShortcut = event.ctrlKey || event.metaKey || ["Escape", "Tab"].includes(event.key);
  return event.defaultPrevented || !isShortcut;
}

function noticeFor(query, answer, hasResults) {
  const quoted = (text) => element("strong", {}, `“${text.trim()}”`);
  if (!answer.hits) return [FAILURES[answer.status] ?? FAILURES.other];
  if (!hasResults) return ["No results for ", quoted(query)];
  return answer.corrected_query ? ["Showing results for ", quoted(answer.corrected_query)] : [];
}
