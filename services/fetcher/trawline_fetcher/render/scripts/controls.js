// What the page may not do, and what the fetcher calls.

// Nobody is there to answer, and the tab's history holds other pages.
Object.assign(window, { alert() {}, print() {}, close() {}, confirm: () => false, prompt: () => null });
Object.assign(History.prototype, { back() {}, forward() {}, go() {} });

// Nobody looks, so nothing needs to be painted.
const unpainted = new CSSStyleSheet();
unpainted.replaceSync(":root { opacity: 0 !important }");
document.adoptedStyleSheets = [unpainted];

// No image is loaded, but an application may wait for those that it loads ahead.
window.Image = new Proxy(Image, {
  construct(real, values, kind) {
    const image = Reflect.construct(real, values, kind);
    add(() => /^http/.test(image.src) && image.dispatchEvent(new Event("load")), 1);
    return image;
  },
});

Object.defineProperty(window, "__trawline", {
  value: Object.freeze({
    snapshot,
    roots,
    setAddress,
    moveTo,
    scrollToEnd,
    textLength: () => textLength(roots()),
    awaitsLongTimer: () => [...timers.values()].some((each) => !each.repeats && each.delay > SHORT_MS),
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
