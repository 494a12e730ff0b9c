// Shows a saved copy in a frame, and steps through its matches.

// One match has several marks where it crosses an element's edge.
function matchesIn(page) {
  const matches = [];
  const gap = page.createRange();
  for (const mark of page.querySelectorAll("mark")) {
    gap.setEndBefore(mark);
    if (!matches.length || gap.toString()) matches.push([]);
    matches.at(-1).push(mark);
    gap.setStartAfter(mark);
  }
  return matches;
}

function firstUnder(title, page, matches) {
  const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
  const headings = [...page.querySelectorAll("h1, h2, h3, h4, h5, h6")];
  const heading = title && headings.find((each) => letters(each.textContent) === letters(title));
  const follows = ([mark]) => heading.compareDocumentPosition(mark) & Node.DOCUMENT_POSITION_FOLLOWING;
  return heading ? Math.max(0, matches.findIndex(follows)) : 0;
}

function offerMatches(holder, page) {
  const matches = matchesIn(page);
  if (!matches.length) return;
  const bar = holder.querySelector(".matches");
  let current = firstUnder(holder.dataset.section, page, matches);

  function step(by) {
    for (const mark of matches[current]) mark.className = "";
    current = (current + by + matches.length) % matches.length;
    for (const mark of matches[current]) mark.className = "current";
    matches[current][0].scrollIntoView({ block: "center", container: "nearest" });
    const [place, total] = [current + 1, matches.length].map((n) => n.toLocaleString("en"));
    bar.querySelector("output").value = `Match ${place} of ${total}`;
  }

  for (const button of bar.querySelectorAll("button")) button.onclick = () => step(+button.value);
  bar.hidden = false;
  step(0);
}

function show(holder) {
  const frame = document.createElement("iframe");
  // This script may reach into the frame. Without allow-scripts, nothing in it can run.
  frame.sandbox = "allow-same-origin";
  frame.title = "Saved copy";
  frame.tabIndex = 0;
  frame.srcdoc = holder.querySelector(".source").textContent;
  frame.onload = () => {
    offerMatches(holder, frame.contentDocument);
    if (document.activeElement === document.body) frame.focus({ preventScroll: true });
  };
  holder.querySelector(".source").replaceWith(frame);
}

new MutationObserver(() => {
  document.querySelectorAll(".copy:has(.source)").forEach(show);
}).observe(document, { childList: true, subtree: true });
