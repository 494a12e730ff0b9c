// Runs before a page's own scripts, and gives the fetcher `window.__trawline`.
//
// Timers run on a clock that only the fetcher advances, and only while no request is open. So a
// page's delays cost no time, and its timeouts do not expire while a request waits for its turn.
(() => {
  // Pages take these names for things of their own.
  const { Map, Set, Text, Element, Event, Promise, scrollTo } = window;
  const QUIET_MS = 25;
  const WORK_TURNS = 20, WORK_STEPS = 40;
  const WORKER_MS = 2000;
  const SHORT_MS = 500;
  const UNREAD = "style, noscript, script:not([type*='ld+json'])";
  const realTimeout = setTimeout.bind(window);
  const pause = (ms) => new Promise((resume) => realTimeout(resume, ms));
  const nextTask = scheduler.postTask.bind(scheduler, () => {}, { priority: "user-visible" });

  const after = (owner, name, note) => {
    owner[name] = new Proxy(owner[name], {
      apply(real, self, values) {
        const result = Reflect.apply(real, self, values);
        note(self, values, result);
        return result;
      },
    });
  };

  // The clock.
  const timers = new Map();
  let now = 0, start = 0, horizon = 5000, lastId = 0;
  const add = (run, delay, repeats) => {
    delay = Math.max(1, +delay || 0);
    timers.set(++lastId, { id: lastId, run, delay, repeats, due: now + delay });
    return lastId;
  };
  const timer = (repeats) => (run, delay, ...values) =>
    add(() => (typeof run === "function" ? run.apply(window, values) : (0, eval)(run)), delay, repeats);
  const cancel = (id) => void timers.delete(+id);
  const idle = { didTimeout: false, timeRemaining: () => 50 };
  Object.assign(window, {
    setTimeout: timer(false),
    setInterval: timer(true),
    // Frames grow longer, so that an endless animation is soon over.
    requestAnimationFrame: (run) => add(() => run(performance.now()), 16 + (now - start) / 8),
    requestIdleCallback: (run) => add(() => run(idle), 1),
    clearTimeout: cancel,
    clearInterval: cancel,
    cancelAnimationFrame: cancel,
    cancelIdleCallback: cancel,
  });
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    add(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), ms);
    return controller.signal;
  };
  const realDate = Date.now, realUptime = performance.now.bind(performance);
  Date.now = () => realDate() + Math.ceil(now);
  performance.now = () => realUptime() + now;
  window.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (real, values, kind) => Reflect.construct(real, values.length ? values : [real.now()], kind),
  });

  const firstDue = () => {
    let first;
    for (const each of timers.values()) if (each.due < (first?.due ?? horizon + 1)) first = each;
    return first;
  };
  const fire = async (due) => {
    if (due.repeats) due.due = now + due.delay;
    else timers.delete(due.id);
    try {
      due.run();
    } catch (error) {
      reportError(error);
    }
    await nextTask();
  };

  // Signs of activity.
  let changes = 0, requests = 0, requestsReported = 0, requestsAtPause = -1;
  const watcher = new MutationObserver(() => changes++);
  const watch = (root) => watcher.observe(root, { subtree: true, childList: true, characterData: true });
  const shadowRoots = [];
  watch(document);
  after(window, "fetch", () => requests++);
  after(XMLHttpRequest.prototype, "send", () => requests++);
  after(Element.prototype, "attachShadow", (_, __, root) => (shadowRoots.push(root), watch(root)));

  // Work that has begun, and whose end may come late on a busy machine.
  let working = 0, stepsAtWork = 0;
  const workEnded = () => (working--, changes++);
  const awaitAll = (owner, names) => {
    for (const name of owner ? names.split(" ") : []) {
      after(owner, name, (_, __, promise) => (working++, promise.then(workEnded, workEnded)));
    }
  };
  awaitAll(Response.prototype, "json text arrayBuffer blob");
  awaitAll(WebAssembly, "compile instantiate compileStreaming instantiateStreaming");
  awaitAll(window.SubtleCrypto?.prototype, "decrypt deriveBits deriveKey digest encrypt importKey");
  window.Worker = class extends Worker {
    constructor(...values) {
      super(...values);
      working++;
      const answer = new Promise((resume) => this.addEventListener("message", resume));
      Promise.race([answer, pause(WORKER_MS)]).then(workEnded);
    }
  };
  // React and others divide their work by sending messages to themselves.
  window.MessageChannel = class extends MessageChannel {
    constructor() {
      super();
      for (const [from, to] of [[this.port1, this.port2], [this.port2, this.port1]]) {
        let sent = 0;
        after(from, "postMessage", () => to.onmessage && (sent++, working++));
        to.addEventListener("message", () => sent && (sent--, workEnded()));
      }
    }
  };

  // One step towards a settled page. True if nothing happened and nothing is due.
  const step = async () => {
    const before = changes;
    await nextTask();
    for (let turn = 0; working && turn < WORK_TURNS; turn++) await pause(2);
    // Timers wait for the work, unless it has no end.
    stepsAtWork = working ? stepsAtWork + 1 : 0;
    if (requests !== requestsReported || (working && stepsAtWork < WORK_STEPS)) return false;
    let due = firstDue();
    // An answer that has only just come may yet cancel its timeout.
    if (!due || (due.due > now + SHORT_MS && requests !== requestsAtPause)) {
      requestsAtPause = requests;
      await pause(QUIET_MS);
      await nextTask();
      return !working && !firstDue() && changes === before && document.readyState === "complete";
    }
    const until = Math.max(due.due, now + 50 + (now - start) / 2);
    for (; due?.due <= until && requests === requestsReported; due = firstDue()) {
      now = Math.max(now, due.due);
      await fire(due);
    }
    return false;
  };

  // Scrolling. Observers are told that all they watch is in view, so nothing waits to be painted.
  const observers = new Set(), scrollers = new Set();
  const tell = (observer, target, isIntersecting) => {
    const box = target.getBoundingClientRect();
    const entry = {
      target, isIntersecting, intersectionRatio: +isIntersecting, time: performance.now(),
      boundingClientRect: box, intersectionRect: box, rootBounds: new DOMRect(0, 0, innerWidth, innerHeight),
    };
    add(() => observer.targets.has(target) && observer.callback([entry], observer), isIntersecting ? 20 : 1);
  };
  window.IntersectionObserver = class extends IntersectionObserver {
    targets = new Set();
    constructor(callback, options) {
      super(callback, options);
      this.callback = callback;
    }
    // A link is watched only to load its page early.
    observe(target) {
      if (target.matches("a[href], img")) return;
      this.targets.add(target);
      observers.add(this);
    }
    unobserve(target) {
      this.targets.delete(target);
    }
    disconnect() {
      this.targets.clear();
    }
  };
  after(EventTarget.prototype, "addEventListener", (target, [kind]) => {
    if (kind === "scroll") scrollers.add(target instanceof Element ? target : document);
  });
  // False if nothing would notice.
  const scrollToEnd = (again) => {
    if (window.onscroll || document.onscroll) scrollers.add(document);
    for (const each of document.querySelectorAll("[onscroll]")) scrollers.add(each);
    for (const target of scrollers) {
      if (!target.isConnected) scrollers.delete(target);
      const box = target === document ? document.scrollingElement : target;
      box?.scrollTo({ top: box.scrollHeight, behavior: "instant" });
      target.dispatchEvent(new Event("scroll", { bubbles: target === document }));
    }
    for (const observer of observers) {
      for (const target of observer.targets) {
        if (again) tell(observer, target, false);
        if (target.checkVisibility()) tell(observer, target, true);
      }
    }
    return scrollers.size + observers.size > 0;
  };

  // Nobody is there to answer, and the tab's history holds other pages.
  Object.assign(window, { alert() {}, print() {}, close() {}, confirm: () => false, prompt: () => null });
  Object.assign(History.prototype, { back() {}, forward() {}, go() {} });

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
      facts: [every, stayed].map((pairs) => pairs.map(([, fact]) => fact)),
    };
  };

  // Moving inside an application, as the browser's back button does.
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

  // Nobody looks, so nothing needs to be painted.
  const unpainted = new CSSStyleSheet();
  unpainted.replaceSync(":root { opacity: 0 !important }");
  document.adoptedStyleSheets = [unpainted];

  Object.defineProperty(window, "__trawline", {
    value: Object.freeze({
      snapshot,
      roots,
      setAddress,
      moveTo,
      scrollToEnd,
      textLength: () => textLength(roots()),
      allow(ms) {
        [start, horizon] = [now, now + ms];
      },
      async step() {
        const isSettled = await step();
        const isSame = requests === requestsReported;
        requestsReported = requests;
        return isSettled && isSame;
      },
      // While a request is slow, what is not waiting for it still gets to run.
      async runShortTimers() {
        for (const each of [...timers.values()]) {
          if (!each.repeats && each.delay < SHORT_MS && timers.has(each.id)) await fire(each);
        }
      },
    }),
  });
})();
