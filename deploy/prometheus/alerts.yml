groups:
  - name: cdc-stream
    rules:
      - alert: NoWorker
        expr: absent(up{job="cdc-stream"} == 1)
        for: 2m
        annotations: {summary: No worker answers.}
      - alert: Outage
        expr: cdc_outages > 0
        for: 2m
        annotations: {summary: A worker is waiting for Kafka or Redis; its log says why.}
      - alert: FallingBehind
        expr: sum(cdc_lag_records) > 10000 and sum(deriv(cdc_lag_records[5m])) > 0
        for: 10m
        annotations: {summary: The lag is large and growing.}
      - alert: DeadLetters
        expr: sum(rate(cdc_dead_letters_total[10m])) > 0.01 * sum(rate(cdc_documents_total[10m]))
        for: 10m
        annotations: {summary: Over 1% of records are unreadable.}
      - alert: Unrecognized
        expr: sum(rate(cdc_documents_total{status="unrecognized"}[15m])) > 0.2 * sum(rate(cdc_documents_total[15m]))
        for: 15m
        annotations: {summary: The model cannot place over a fifth of the documents.}
      - alert: StaleModel
        expr: min(cdc_model_age_seconds) > 900 and sum(rate(cdc_documents_total[5m])) > 0
        for: 10m
        annotations: {summary: Documents arrive and no new model is made.}
      - alert: Drift
        expr: avg(cdc_confidence) < 0.7 * avg(avg_over_time(cdc_confidence[1d]))
        for: 30m
        annotations: {summary: The model is much less sure of new documents than is usual.}
      - alert: EventsWaiting
        expr: max(cdc_events_waiting) > 1000
        for: 10m
        annotations: {summary: A webhook or --notify is not taking its events.}
