// Reads a query a line, and prints the URLs of its hits in FOLDER/pagefind. Both are JSON.
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [folder, hits] = process.argv.slice(2);

// Pagefind fetches its index, which here is on disk.
globalThis.fetch = async (url) => {
  const name = String(url).split("?")[0].split("/pagefind/").pop();
  return new Response(await readFile(`${folder}/pagefind/${name}`));
};
const pagefind = await import(pathToFileURL(`${folder}/pagefind/pagefind.js`));
await pagefind.options({ basePath: "/pagefind/" });

for await (const line of createInterface({ input: process.stdin })) {
  const { results } = await pagefind.search(JSON.parse(line));
  const pages = await Promise.all(results.slice(0, Number(hits)).map((result) => result.data()));
  console.log(JSON.stringify(pages.map((page) => page.url)));
}
