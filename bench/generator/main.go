// Command generator serves a made-up web: one listener for each loopback address it is given.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	pages      = flag.Int("pages", 5, "pages on each host")
	pageBytes  = flag.Int("bytes", 150_000, "rough size of a page")
	fanout     = flag.Int("fanout", 10, "links from a page to new pages")
	backLinks  = flag.Int("back-links", 30, "links from a page to earlier pages")
	latency    = flag.Duration("latency", 0, "wait before every response")
	logPath    = flag.String("log", "access.log", "access log to append to")
	wordsPath  = flag.String("words", "words.txt", "file to write the vocabulary to")
	hostsPath  = flag.String("hosts", "hosts.txt", "file of address:port lines to listen on")
	buffers    = sync.Pool{New: func() any { return new(page) }}
	requestLog *os.File
)

// host is the number of a host, which seeds its pages.
type host int

func (h host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	time.Sleep(*latency)
	number, found := pageNumber(r.URL.Path)
	status := http.StatusOK
	if !found {
		status = http.StatusNotFound
	}
	fmt.Fprintf(requestLog, "%.3f %.3f %d http://%s%s\n", float64(time.Now().UnixMilli())/1000,
		time.Since(start).Seconds(), status, r.Host, r.RequestURI)
	if !found {
		http.NotFound(w, r)
		return
	}
	p := buffers.Get().(*page)
	defer buffers.Put(p)
	p.render(int(h), number)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(p.Len()))
	w.Write(p.Bytes())
}

func pagePath(number int) string {
	if number == 0 {
		return "/"
	}
	return "/p/" + strconv.Itoa(number) + ".html"
}

func pageNumber(path string) (int, bool) {
	number, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(path, "/p/"), ".html"))
	return number, number >= 0 && number < *pages && path == pagePath(number)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flag.Parse()
	if err := os.WriteFile(*wordsPath, []byte(strings.Join(words, "\n")), 0o644); err != nil {
		log.Fatal(err)
	}
	requestLog = must(os.OpenFile(*logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644))
	for number, address := range strings.Fields(string(must(os.ReadFile(*hostsPath)))) {
		if !must(netip.ParseAddrPort(address)).Addr().IsLoopback() {
			log.Fatalf("%s is not a loopback address", address)
		}
		listener := must(net.Listen("tcp", address))
		go func() { log.Fatal(http.Serve(listener, host(number))) }()
	}
	select {}
}
