// Says when the dashboard's server is out of reach, and goes to the sign-in page if it wants that.
const STATE = "data-test-connection-state";
const RETRY_MILLISECONDS = 1000;
const banner = Object.assign(document.createElement("p"), {
  className: "offline",
  role: "alert",
  textContent: "The dashboard is not answering, so this may be out of date. Trying again…",
});
let hasConnected = false;

async function checkSignIn() {
  const response = await fetch("/", { method: "HEAD" }).catch(() => null);
  if (response?.status === 401) location.reload();
  else if (banner.isConnected) setTimeout(checkSignIn, RETRY_MILLISECONDS);
}

new MutationObserver(([{ target }]) => {
  const isConnected = target.getAttribute(STATE) === "CONNECTED";
  if (isConnected && banner.isConnected) {
    banner.remove();
    dispatchEvent(new PopStateEvent("popstate")); // The address may have changed meanwhile.
  } else if (!isConnected && hasConnected && !banner.isConnected) {
    document.body.append(banner);
    checkSignIn();
  }
  hasConnected ||= isConnected;
}).observe(document, { subtree: true, attributeFilter: [STATE] });

// Streamlit's own dialog blocks input, and advises running a script that does not exist here.
new MutationObserver(() => {
  if (banner.isConnected) document.querySelector('.stDialog [aria-label="Close"]')?.click();
}).observe(document, { childList: true, subtree: true });
