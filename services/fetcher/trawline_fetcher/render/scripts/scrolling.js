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
// The browser's own event comes whenever it next paints, and would ask for a second batch at once.
addEventListener("scroll", (event) => event.isTrusted && event.stopImmediatePropagation(), true);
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
