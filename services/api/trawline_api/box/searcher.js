// Asks the API. Only the newest question is ever answered.

const TYPING_PAUSE_MS = 80;
const TIMEOUT_MS = 10000;
const HITS_PER_REQUEST = 8;

class Searcher {
  #options;
  #newest;

  constructor(options) {
    this.#options = options;
  }

  cancel() {
    this.#newest?.abort();
  }

  // Gives the answer, or `{status}` for a failure, or null if it was cancelled or overtaken.
  async search(query, cursor = "") {
    this.cancel();
    const { signal } = (this.#newest = new AbortController());
    if (!cursor) await new Promise((done) => setTimeout(done, TYPING_PAUSE_MS));
    if (signal.aborted) return null;
    const answer = await this.#ask(query, cursor, signal).catch((error) => {
      if (!signal.aborted) console.error("Trawline: check the key and its origins.", error);
      return { status: 0 };
    });
    return signal.aborted ? null : answer;
  }

  // A POST has one URL for all queries, so the browser needs only one preflight.
  async #ask(query, cursor, signal) {
    const { endpoint, key, collection } = this.#options;
    const prefix = !/\s$/.test(query);
    const response = await fetch(endpoint, {
      method: "POST",
      credentials: "omit",
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
      body: JSON.stringify({ query, collection, prefix, cursor, limit: HITS_PER_REQUEST }),
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (response.ok) return response.json();
    console.error("Trawline:", await response.text());
    return { status: response.status };
  }
}
