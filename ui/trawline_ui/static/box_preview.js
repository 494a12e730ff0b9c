// The box sends no cookies, but here it asks the dashboard, which needs the sign-in's.
const send = window.fetch;
window.fetch = (url, options) => send(url, { ...options, credentials: "same-origin" });
