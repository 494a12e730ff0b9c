package main

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

type document struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// read takes a page's text and links in one pass over its tokens, where OnHTML builds a tree.
func read(body []byte) (found document, links map[string]bool) {
	links = map[string]bool{}
	var text strings.Builder
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for {
		switch tokens.Next() {
		case html.ErrorToken:
			found.Text = text.String()
			return found, links
		case html.TextToken:
			if words := bytes.TrimSpace(tokens.Text()); len(words) > 0 {
				text.Write(words)
				text.WriteByte(' ')
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			switch name, _ := tokens.TagName(); string(name) {
			case "script", "style", "noscript":
				tokens.Next()
			case "title":
				if tokens.Next() == html.TextToken && found.Title == "" {
					found.Title = string(tokens.Text())
				}
			case "a":
				if link := href(tokens); link != "" {
					links[link] = true
				}
			}
		}
	}
}

func href(tokens *html.Tokenizer) string {
	for more := true; more; {
		var name, value []byte
		if name, value, more = tokens.TagAttr(); string(name) == "href" {
			link, _, _ := bytes.Cut(value, []byte("#"))
			return string(bytes.TrimSpace(link))
		}
	}
	return ""
}
