global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# Compose gives a service's name one address for each container, so --scale needs no change here.
scrape_configs:
  - job_name: api
    dns_sd_configs: [{names: [api], type: A, port: 9100}]
  - job_name: fetcher
    dns_sd_configs: [{names: [fetcher], type: A, port: 9100}]
  - job_name: parser
    dns_sd_configs: [{names: [parser], type: A, port: 9100}]
  - job_name: indexer
    dns_sd_configs: [{names: [indexer], type: A, port: 9100}]
  - job_name: embedder
    dns_sd_configs: [{names: [embedder], type: A, port: 9100}]
