format: 1
name: Takings in windows
description: >-
  Makes up sales until you stop it, and writes each department's takings every ten seconds, from the aggregator's
  events. Start a test run to watch it.
parameters:
  OUTPUT_FOLDER: takings
stages:
- id: sales
  type: dev_data_generator
  name: Sales
  settings:
    fields:
    - {name: sale, type: long_sequence}
    - {name: department, type: department}
    - {name: amount, type: price}
    batch_size: 20
    delay_ms: 250
- id: sum
  type: windowing_aggregator
  name: Sum by department
  inputs: [sales]
  events: true
  settings:
    aggregations:
    - name: takings
      function: sum_double
      value: ${record:value('/amount')}
      group_by: ${record:value('/department')}
    length_seconds: 10
- id: drop
  type: trash
  name: Drop sales
  inputs: [sum]
- id: write
  type: local_fs
  name: Write takings
  inputs: [sum.events]
  settings:
    directory: ${OUTPUT_FOLDER}
