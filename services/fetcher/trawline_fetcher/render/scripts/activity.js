// Tells when a page has settled.

const QUIET_MS = 25;
const WORK_TURNS = 20, WORK_STEPS = 40;
const WORKER_MS = 2000;
const SHORT_MS = 500;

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
const awaitEvent = (target, ...kinds) => {
  working++;
  new Promise((resume) => kinds.forEach((kind) => target.addEventListener(kind, resume))).then(workEnded);
};
after(IDBFactory.prototype, "open", (_, __, request) => awaitEvent(request, "success", "error", "blocked"));
after(IDBDatabase.prototype, "transaction", (_, __, made) => awaitEvent(made, "complete", "abort"));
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
