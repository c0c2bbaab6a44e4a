# For `promtool test rules`. Every rule is quiet on a healthy install, and fires on its own fault.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 30s

tests:
  - name: a healthy install, with one of two ingest workers down and a short blip
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: 1x30}
      - {series: 'up{job="ingest", instance="a"}', values: 1x30}
      - {series: 'up{job="ingest", instance="b"}', values: 0x30}
      - {series: 'up{job="inference"}', values: 1x30}
      - {series: 'up{job="notifier"}', values: 1x30}
      - {series: 'up{job="tuner"}', values: 1x30}
      - {series: 'hearthwatch_workers{service="ingest"}', values: 1x30}
      - {series: 'hearthwatch_database_up{job="api"}', values: 1x30}
      - {series: 'hearthwatch_loop_silence_seconds{job="notifier", loop="housekeeping"}', values: 10x30}
      - {series: 'hearthwatch_task_failures_total{job="ingest", task="bus"}', values: 0x20 2x10}
      - {series: 'hearthwatch_cameras{status="watching"}', values: 9x30}
      - {series: 'hearthwatch_cameras{status="disabled"}', values: 1x30}
      - {series: 'hearthwatch_cameras{status="not_analysed"}', values: 0x20 3 0x9}
      - {series: 'hearthwatch_frame_age_seconds_bucket{le="2"}', values: 0+99x30}
      - {series: 'hearthwatch_frame_age_seconds_bucket{le="5"}', values: 0+100x30}
      - {series: 'hearthwatch_frame_age_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: hearthwatch_frames_sampled_total, values: 0+100x30}
      - {series: hearthwatch_frames_dropped_total, values: 0+5x30}
      - {series: hearthwatch_oldest_open_alarm_seconds, values: 90x30}
      - {series: hearthwatch_oldest_pending_delivery_seconds, values: 20x30}
      - {series: 'hearthwatch_delivery_attempts_total{channel="sms", outcome="ok"}', values: 0+9x30}
      - {series: 'hearthwatch_delivery_attempts_total{channel="sms", outcome="failed"}', values: 0+1x30}
      - {series: hearthwatch_homes_with_warnings, values: 0x30}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[30m])
        eval_time: 30m
        exp_samples: []

  - name: each service that alarms depend on is missed, stopped or gone from DNS
    interval: 1m
    input_series:
      - {series: 'up{job="api"}', values: 0x5 1x25}
      - {series: 'up{job="ingest"}', values: 1x5 0x5 1x20}
      - {series: 'up{job="inference"}', values: 1x11 stale _x4 1x15}
      - {series: 'up{job="notifier"}', values: 1x22 0x8}
    promql_expr_test:
      - expr: &down group by (job) (ALERTS{alertname="ServiceDown", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - {expr: *down, eval_time: 4m, exp_samples: [{labels: '{job="api"}', value: 1}]}
      - {expr: *down, eval_time: 10m, exp_samples: [{labels: '{job="ingest"}', value: 1}]}
      - {expr: *down, eval_time: 15m, exp_samples: [{labels: '{job="inference"}', value: 1}]}
      - {expr: *down, eval_time: 27m, exp_samples: [{labels: '{job="notifier"}', value: 1}]}

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'hearthwatch_workers{service="inference"}', values: 0x30}
      - {series: 'hearthwatch_database_up{job="api", instance="a"}', values: 1x30}
      - {series: 'hearthwatch_database_up{job="api", instance="b"}', values: 0x30}
      - {series: 'hearthwatch_loop_silence_seconds{job="ingest", loop="bus"}', values: 0+60x30}
      - {series: 'hearthwatch_task_failures_total{job="ingest", task="clip"}', values: 0+1x30}
      - {series: 'hearthwatch_cameras{status="not_analysed"}', values: 1x30}
      - {series: 'hearthwatch_cameras{status="covered"}', values: 1x30}
      - {series: 'hearthwatch_frame_age_seconds_bucket{le="2"}', values: 0+50x30}
      - {series: 'hearthwatch_frame_age_seconds_bucket{le="5"}', values: 0+100x30}
      - {series: 'hearthwatch_frame_age_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: hearthwatch_frames_sampled_total, values: 0+100x30}
      - {series: hearthwatch_frames_dropped_total, values: 0+20x30}
      - {series: hearthwatch_oldest_open_alarm_seconds, values: 0+60x30}
      - {series: hearthwatch_oldest_pending_delivery_seconds, values: 0+60x30}
      - {series: 'hearthwatch_delivery_attempts_total{channel="sms", outcome="ok"}', values: 0+1x30}
      - {series: 'hearthwatch_delivery_attempts_total{channel="sms", outcome="failed"}', values: 0+9x30}
      - {series: hearthwatch_homes_with_warnings, values: 1x30}
    promql_expr_test:
      - expr: group by (alertname) (ALERTS{alertstate="firing", alertname!="ServiceDown"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AlarmUnanswered"}', value: 1}
          - {labels: '{alertname="CamerasFaulty"}', value: 1}
          - {labels: '{alertname="CamerasNotAnalysed"}', value: 1}
          - {labels: '{alertname="ChannelFailing"}', value: 1}
          - {labels: '{alertname="DatabaseUnreachable"}', value: 1}
          - {labels: '{alertname="DeliveryStuck"}', value: 1}
          - {labels: '{alertname="FramesDropped"}', value: 1}
          - {labels: '{alertname="FramesLate"}', value: 1}
          - {labels: '{alertname="HomeUnreachable"}', value: 1}
          - {labels: '{alertname="LoopStalled"}', value: 1}
          - {labels: '{alertname="NoFitWorker"}', value: 1}
          - {labels: '{alertname="TaskFailing"}', value: 1}
          - {labels: '{alertname="TunerDown"}', value: 1}
    alert_rule_test:
      - eval_time: 20m
        alertname: NoFitWorker
        exp_alerts:
          - exp_labels: {severity: critical, service: inference}
            exp_annotations: {summary: No inference worker is fit for work.}
