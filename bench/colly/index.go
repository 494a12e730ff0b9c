package main

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"sync"
)

const (
	bulkSize = 500
	senders  = 2
)

// index sends documents to an OpenSearch index in bulks, beside the crawl.
type index struct {
	address   string
	documents chan document
	sending   sync.WaitGroup
}

func newIndex(address string) *index {
	i := &index{address: address, documents: make(chan document, bulkSize)}
	for range senders {
		i.sending.Go(i.send)
	}
	return i
}

func (i *index) add(found document) { i.documents <- found }

// finish returns when every document is searchable.
func (i *index) finish() {
	close(i.documents)
	i.sending.Wait()
	i.post("/_refresh", nil)
}

func (i *index) send() {
	var bulk bytes.Buffer
	encoder := json.NewEncoder(&bulk)
	encoder.SetEscapeHTML(false)
	count := 0
	for found := range i.documents {
		bulk.WriteString("{\"index\":{}}\n")
		if err := encoder.Encode(found); err != nil {
			log.Fatal(err)
		}
		if count++; count%bulkSize == 0 {
			i.flush(&bulk)
		}
	}
	i.flush(&bulk)
}

func (i *index) flush(bulk *bytes.Buffer) {
	if bulk.Len() > 0 {
		i.post("/_bulk?filter_path=errors", bulk.Bytes())
		bulk.Reset()
	}
}

func (i *index) post(path string, body []byte) {
	response := must(http.Post(i.address+path, "application/x-ndjson", bytes.NewReader(body)))
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK || bytes.Contains(answer, []byte(`"errors":true`)) {
		log.Fatalf("OpenSearch refused %s: %s", path, answer)
	}
}
