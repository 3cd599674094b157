# Example alert rules. Scrape each replica's /metrics under the job name `veinway`.
groups:
  - name: veinway
    rules:
      - alert: VeinwayDown
        expr: up{job="veinway"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} or its database does not answer"
      - alert: VeinwayFailingRequests
        expr: sum(rate(veinway_graphql_errors_total{code=~"INTERNAL|UNAVAILABLE"}[5m])) > 0.1
        for: 5m
        annotations:
          summary: Requests are failing; the log has the cause
      - alert: VeinwaySlow
        expr: histogram_quantile(0.99, sum by (le) (rate(veinway_http_request_duration_seconds_bucket{route="/graphql"}[5m]))) > 2
        for: 10m
        annotations:
          summary: One request in a hundred takes over two seconds
      - alert: VeinwayProjectionDown
        expr: max by (projection) (veinway_projection_down) == 1
        for: 15m
        annotations:
          summary: "The record is answering in place of {{ $labels.projection }}"
      - alert: VeinwaySyncBehind
        expr: max by (projection) (veinway_sync_lag_seconds) > 60
        for: 5m
        annotations:
          summary: "{{ $labels.projection }} is over a minute behind the record"
      - alert: VeinwayCrawlsFailing
        expr: max(veinway_recent_tasks{kind="CRAWL", state="FAILED"}) > 0
        for: 2h
        annotations:
          summary: Crawls have been failing for two hours
      - alert: VeinwayChecksNotRunning
        expr: max(veinway_open_alerts{kind="CHECK_ERROR"}) > 0
        for: 1h
        annotations:
          summary: Some quality rules cannot run
