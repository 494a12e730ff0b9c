// Command colly crawls seeds into OpenSearch, as fast as Colly allows.
//
//	colly SEEDS_FILE INDEX_URL CONCURRENCY SKIPPED_SUFFIX...
package main

import (
	"crypto/tls"
	"log"
	"net/http"
	"net/url"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
)

const connectionsPerHost = 16

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func newCollector(concurrency int) *colly.Collector {
	// The caller's own seen set is cheaper than Colly's, which comes after building a request.
	c := colly.NewCollector(colly.Async(), colly.AllowURLRevisit())
	c.IgnoreRobotsTxt = false
	c.DisableCookies()
	c.SetRequestTimeout(0)
	c.WithTransport(&http.Transport{
		MaxConnsPerHost:     connectionsPerHost,
		MaxIdleConnsPerHost: connectionsPerHost,
		MaxIdleConns:        4 * concurrency,
		ReadBufferSize:      32 << 10,
		TLSClientConfig:     &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
	})
	// A LimitRule frees its slot before the page is parsed, so bodies would pile up in memory.
	slots := make(chan struct{}, concurrency)
	c.OnRequest(func(*colly.Request) { slots <- struct{}{} })
	c.OnScraped(func(*colly.Response) { <-slots })
	c.OnError(func(*colly.Response, error) { <-slots })
	return c
}

func main() {
	debug.SetGCPercent(400)
	seeds := strings.Fields(string(must(os.ReadFile(os.Args[1]))))
	index := newIndex(os.Args[2])
	c := newCollector(must(strconv.Atoi(os.Args[3])))
	skipped := os.Args[4:]

	var seen sync.Map
	visit := func(address string) {
		if _, known := seen.LoadOrStore(address, nil); !known {
			c.Visit(address)
		}
	}
	c.OnError(func(r *colly.Response, err error) {
		if r.StatusCode != http.StatusNotFound {
			log.Print(r.Request.URL, ": ", err)
		}
	})
	c.OnResponse(func(r *colly.Response) {
		if !strings.Contains(r.Headers.Get("Content-Type"), "html") {
			return
		}
		base := r.Request.URL
		found, links := read(r.Body)
		for link := range links {
			relative, err := url.Parse(link)
			if err != nil || (relative.Host != "" && relative.Host != base.Host) {
				continue
			}
			target := base.ResolveReference(relative)
			if target.Scheme == base.Scheme && !slices.Contains(skipped, path.Ext(target.Path)) {
				visit(target.String())
			}
		}
		found.URL = base.String()
		index.add(found)
	})

	// Visit waits for a new host's robots.txt, even in an asynchronous collector.
	var starting sync.WaitGroup
	for _, seed := range seeds {
		starting.Go(func() { visit(seed) })
	}
	starting.Wait()
	c.Wait()
	index.finish()
}
