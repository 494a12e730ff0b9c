import katex from "rehype-katex";
import math from "remark-math";

const docs = { routeBasePath: "/", remarkPlugins: [math], rehypePlugins: [katex] };

export default {
  title: "Harbour",
  url: "https://site.example",
  baseUrl: "/",
  presets: [["classic", { docs, blog: false }]],
};
