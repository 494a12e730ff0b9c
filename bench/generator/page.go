package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Pages smaller than this are plain paragraphs. Larger ones are mostly markup, styles and
// scripts, as pages of that size are on the web.
const richBytes = 20_000

// In a template, ¶ stands for a paragraph's text and § for a few words.
var (
	plain = compile("<p>¶</p>\n")
	rich  = compile(
		`<section class="article-body__section container mx-auto px-4"><h2 class="heading heading--level-2">§</h2>
<div class="rich-text prose max-w-none"><p class="paragraph">¶ <em>§</em> &amp; <strong>§</strong></p></div></section>
`,
		`<div class="grid__cell col-12 col-md-6 col-lg-4"><article class="card card--elevated" data-component="teaser" data-track-label="§">
<picture class="card__media"><source type="image/webp" srcset="/media/teaser-480.webp 480w, /media/teaser-960.webp 960w" sizes="(min-width: 60em) 33vw, 100vw">
<img src="/media/teaser-480.jpg" alt="§" width="480" height="270" loading="lazy" decoding="async"></picture>
<div class="card__body"><h3 class="card__title text-lg font-semibold">§</h3><span class="card__meta text-sm text-muted">§</span></div></article></div>
`,
		`<ul class="list list--inline flex flex-wrap gap-2" role="list"><li class="list__item"><span class="badge badge--outline">§</span></li>
<li class="list__item"><button type="button" class="button button--ghost" aria-label="§" aria-expanded="false"><svg class="icon icon--small" viewBox="0 0 24 24" aria-hidden="true">
<path d="M12 2C6.48 2 2 6.48 2 12s4.48 10 10 10 10-4.48 10-10S17.52 2 12 2zm1 15h-2v-6h2v6zm0-8h-2V7h2v2z"></path></svg></button></li></ul>
`,
		`<div class="table-wrapper overflow-x-auto"><table class="table table--striped"><tbody><tr class="table__row"><th scope="row" class="table__label">§</th>
<td class="table__cell"><code class="literal">§</code></td></tr></tbody></table></div>
`)
)

// piece is markup followed by up to `words` words.
type piece struct {
	markup string
	words  int
}

func compile(templates ...string) (compiled [][]piece) {
	for _, rest := range templates {
		var pieces []piece
		for at := strings.IndexAny(rest, "¶§"); at >= 0; at = strings.IndexAny(rest, "¶§") {
			count := 3
			if strings.HasPrefix(rest[at:], "¶") {
				count = 60
			}
			pieces = append(pieces, piece{rest[:at], count})
			rest = rest[at+len("¶"):]
		}
		compiled = append(compiled, append(pieces, piece{rest, 0}))
	}
	return compiled
}

var (
	style  = compile(".§{display:flex;align-items:center;margin:0 auto 1.5rem;padding:.5rem 1rem;color:#1f2933}\n")
	script = compile(`state.push({"type":"teaser","label":"§","visible":true,"layout":{"columns":3,"variant":"wide"},"tags":["§"]});` + "\n")
)

// Large pages are put together from ready-made blocks, which leaves the CPU to the crawler.
var (
	styles   = blocks(style, 500)
	scripts  = blocks(script, 2_000)
	sections = blocks(rich, 40_000)
)

func blocks(templates [][]piece, count int) (made []string) {
	p := page{random: rand.New(rand.NewPCG(uint64(count), 0))}
	for range count {
		p.Reset()
		p.expand(templates)
		made = append(made, p.String())
	}
	return made
}

type page struct {
	bytes.Buffer
	random *rand.Rand
}

// render writes a page that depends only on the flags and the two numbers.
func (p *page) render(host, number int) {
	p.Reset()
	p.random = rand.New(rand.NewPCG(uint64(host), uint64(number)))
	p.WriteString(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>`)
	p.text(5)
	fmt.Fprintf(p, " h%dp%d</title>", host, number)
	isRich := *pageBytes >= richBytes
	if isRich {
		p.WriteString("<style>")
		p.fill(styles, *pageBytes/10)
		p.WriteString("</style><script>const state=[];")
		p.fill(scripts, *pageBytes*3/10)
		p.WriteString("</script>")
	}
	p.WriteString("</head><body><nav><ul>")
	p.links(number)
	p.WriteString("</ul></nav><main>")
	p.expand(plain)
	if isRich {
		p.fill(sections, *pageBytes)
	}
	for p.Len() < *pageBytes {
		p.expand(plain)
	}
	p.WriteString("</main></body></html>\n")
}

// links makes each host a tree numbered level by level. Links back to earlier pages give a
// crawler repeats to drop without shortening the route to any page.
func (p *page) links(number int) {
	first := number**fanout + 1
	for child := first; child < min(first+*fanout, *pages); child++ {
		p.link(child)
	}
	for range *backLinks {
		p.link(p.random.IntN(number + 1))
	}
}

func (p *page) link(number int) {
	p.WriteString(`<li><a href="` + pagePath(number) + `">`)
	p.text(2)
	p.WriteString("</a></li>\n")
}

func (p *page) fill(blocks []string, size int) {
	for p.Len() < size {
		p.WriteString(blocks[p.random.IntN(len(blocks))])
	}
}

func (p *page) expand(templates [][]piece) {
	for _, part := range templates[p.random.IntN(len(templates))] {
		p.WriteString(part.markup)
		p.text(part.words - p.random.IntN(part.words/2+1))
	}
}

// text writes sentences of twelve words, each with a capital letter.
func (p *page) text(count int) {
	for position := range count {
		word := words[draws[p.random.IntN(len(draws))]]
		if position%12 == 0 {
			if position > 0 {
				p.WriteString(". ")
			}
			p.WriteByte(word[0] - 'a' + 'A')
			word = word[1:]
		} else {
			p.WriteByte(' ')
		}
		p.WriteString(word)
	}
}
