// Sends a form's call with the token, which a plain form cannot, and shows the answer under it.
const token = document.getElementById("token");

function save(file, response) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = /filename="(.+?)"/.exec(response.headers.get("Content-Disposition"))?.[1] ?? "";
  link.click();
  URL.revokeObjectURL(link.href);
}

async function answer(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  const path = `${form.getAttribute("action")}?${new URLSearchParams(given)}`;
  const headers = token.value ? { Authorization: `Bearer ${token.value.trim()}` } : {};
  const response = await fetch(path, { headers });
  const heading = `GET ${path}\n${response.status} ${response.statusText}\n\n`;
  if (response.status === 401) return `${heading}Enter a valid token at the top of this page.`;
  if (!(response.ok && "file" in form.dataset)) {
    return heading + JSON.stringify(await response.json(), null, 2);
  }
  save(await response.blob(), response);
  return `${heading}Saved as a file.`;
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if ("file" in form.dataset && !token.value) return; // The browser can stream it to the disk.
  event.preventDefault();
  const output = form.querySelector("output");
  output.value = "Waiting…";
  output.value = await answer(form).catch((error) => `The call failed: ${error.message}`);
});
