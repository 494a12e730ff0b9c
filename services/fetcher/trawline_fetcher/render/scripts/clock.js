// Timers run on a clock that only the fetcher advances, and only while no request is open. So a
// page's delays cost no time, and its timeouts do not expire while a request waits for its turn.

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
