# docs/operations.md says what to do about each alert.
# Every API reports the same cluster-wide gauges, hence max and min rather than sum.
groups:
  - name: trawline
    rules:
      - alert: TrawlineApiDown
        expr: (sum(up{job="api"}) or vector(0)) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No API answers, so no job can start or finish."}

      - alert: TrawlineStoreDown
        expr: min by (store) (trawline_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.store }} store fails its check."}

      - alert: TrawlineServiceMissing
        # Workers are counted in the state store, so its outage says nothing about them.
        expr: >-
          max by (service) (trawline_workers) == 0
          and on () min(trawline_store_up{store="state"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No {{ $labels.service }} is running."}

      - alert: TrawlineWorkerWaiting
        expr: sum by (job, instance) (rate(trawline_outage_retries_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.job }} at {{ $labels.instance }} waits for a store."}

      - alert: TrawlineCrawlStalled
        expr: >-
          (sum(rate(trawline_outcomes_total[10m])) or vector(0)) == 0
          and max(trawline_jobs{state="running"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A job is running, but no URL is closing."}

      - alert: TrawlineLagHigh
        expr: max by (topic) (trawline_lag) > 50000
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over 50,000 messages wait in the {{ $labels.topic }} topic."}

      - alert: TrawlineManyFailures
        expr: >-
          sum(rate(trawline_outcomes_total{outcome="failed"}[10m]))
          / sum(rate(trawline_outcomes_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over a quarter of URLs are failing."}

      - alert: TrawlineDeadLetters
        expr: max(trawline_dead_letters) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Messages have been set aside."}

      - alert: TrawlineApiErrors
        # A code's series starts at 1 with its first call, which rate() alone would miss.
        expr: >-
          sum(increase(trawline_calls_total{code="INTERNAL"}[10m]) > 0
          or trawline_calls_total{code="INTERNAL"} unless trawline_calls_total offset 10m) > 0
        labels: {severity: warning}
        annotations: {summary: "Calls have failed inside the API."}
