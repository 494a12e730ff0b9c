# For `promtool test rules`. Each case lists all the alerts that fire. Samples are a minute apart.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - name: a healthy crawl
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'up{job="api",instance="spare"}', values: '0x30'}
      - {series: 'trawline_store_up{store="state"}', values: '1x30'}
      - {series: 'trawline_workers{service="parser"}', values: '2x30'}
      - {series: 'trawline_jobs{state="running"}', values: '1x30'}
      - {series: 'trawline_outcomes_total{outcome="indexed"}', values: '0+900x30'}
      - {series: 'trawline_outcomes_total{outcome="failed"}', values: '0+90x30'}
      - {series: 'trawline_lag{topic="pages"}', values: '400x30'}
      - {series: 'trawline_dead_letters', values: '0x30'}
      - {series: 'trawline_outage_retries_total{job="parser"}', values: '7x30'}
      - {series: 'trawline_calls_total{code="INTERNAL"}', values: '1x30'}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: an idle cluster
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'trawline_jobs{state="running"}', values: '0x30'}
      - {series: 'trawline_outcomes_total{outcome="failed"}', values: '5x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []

  - name: no API is even discovered
    interval: 1m
    input_series:
      - {series: 'up{job="parser"}', values: '1x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="TrawlineApiDown"}', value: 1}

  - name: Redis is down, which hides the workers
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'trawline_store_up{store="state"}', values: '0x30'}
      - {series: 'trawline_workers{service="parser"}', values: '0x30'}
      - {series: 'trawline_outage_retries_total{job="parser"}', values: '0+60x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="TrawlineStoreDown"}', value: 1}
          - {labels: '{alertname="TrawlineWorkerWaiting"}', value: 1}

  - name: no indexer has ever run
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'trawline_store_up{store="state"}', values: '1x30'}
      - {series: 'trawline_workers{service="indexer"}', values: '0x30'}
      - {series: 'trawline_jobs{state="running"}', values: '1x30'}
      - {series: 'trawline_lag{topic="index"}', values: '60000x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TrawlineServiceMissing"}', value: 1}
          - {labels: '{alertname="TrawlineCrawlStalled"}', value: 1}
          - {labels: '{alertname="TrawlineLagHigh"}', value: 1}

  - name: half of the URLs fail
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'trawline_outcomes_total{outcome="indexed"}', values: '0+50x30'}
      - {series: 'trawline_outcomes_total{outcome="failed"}', values: '0+50x30'}
      - {series: 'trawline_dead_letters', values: '3x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TrawlineManyFailures"}', value: 1}
          - {labels: '{alertname="TrawlineDeadLetters"}', value: 1}

  - name: the first internal error
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'trawline_calls_total{code="INTERNAL"}', values: '_x20 1x10'}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="TrawlineApiErrors"}', value: 1}

  - name: a later one
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: '1x30'}
      - {series: 'trawline_calls_total{code="INTERNAL"}', values: '1x20 2x10'}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="TrawlineApiErrors"}', value: 1}
