// Follows the dashboard's own links without loading the app again: Streamlit redraws on popstate.
// The top bar's links are included, because Streamlit ignores the one for the open view.
window.followLink ??= (event) => {
  const link = event.target.closest('a.inside, a[data-testid="stTopNavLink"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  event.stopPropagation();
  history.pushState(null, "", link.matches(".inside") ? link.href : link.pathname);
  dispatchEvent(new PopStateEvent("popstate"));
  if (!link.closest(".tabs")) document.querySelector(".stMain").scrollTo(0, 0);
};
document.addEventListener("click", window.followLink, true);
