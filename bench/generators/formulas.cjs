// Writes a page for each way in which KaTeX and MathJax typeset, into the folder that is given.
const { writeFileSync } = require("node:fs");
const katex = require("katex");
const { mathjax } = require("mathjax-full/js/mathjax.js");
const { TeX } = require("mathjax-full/js/input/tex.js");
const { CHTML } = require("mathjax-full/js/output/chtml.js");
const { SVG } = require("mathjax-full/js/output/svg.js");
const { liteAdaptor } = require("mathjax-full/js/adaptors/liteAdaptor.js");
const { RegisterHTMLHandler } = require("mathjax-full/js/handlers/html.js");
const { AssistiveMmlHandler } = require("mathjax-full/js/a11y/assistive-mml.js");

const FORMULAS = ["\\frac{1}{2}", "10^{3}", "x_{4}^{5}", "\\sqrt{67}"];
const adaptor = liteAdaptor();
AssistiveMmlHandler(RegisterHTMLHandler(adaptor));

function write(name, html) {
  writeFileSync(`${process.argv[2]}/${name}.html`, html);
}

function page(typeset) {
  return `<!doctype html><main>${FORMULAS.map((tex) => `<p>Take ${typeset(tex)} now.</p>`).join("")}</main>\n`;
}

function writeMathJax(name, OutputJax, enableAssistiveMml) {
  const source = page((tex) => `\\(${tex}\\)`);
  const document = mathjax.document(source, { InputJax: new TeX(), OutputJax, enableAssistiveMml });
  document.render();
  write(name, adaptor.innerHTML(adaptor.body(document.document)));
}

for (const [name, output] of [["katex", "htmlAndMathml"], ["katex-html", "html"]]) {
  write(name, page((tex) => katex.renderToString(tex, { output })));
}
writeMathJax("mathjax", new CHTML(), true);
writeMathJax("mathjax-chtml", new CHTML(), false);
writeMathJax("mathjax-svg", new SVG({ fontCache: "none" }), false);
