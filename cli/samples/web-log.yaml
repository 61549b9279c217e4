format: 1
name: Web server log
description: >-
  Parses an Apache access log, hashes each visitor's address, and writes failed requests apart from the rest. One line
  is not a log entry, and goes to error.
parameters:
  OUTPUT_FOLDER: web-log
stages:
- id: log
  type: dev_raw_data
  name: Access log
  settings:
    format: text
    data: |
      192.0.2.14 - - [02/Mar/2026:09:14:03 +0000] "GET /flour HTTP/1.1" 200 5120
      192.0.2.14 - - [02/Mar/2026:09:14:09 +0000] "GET /flour/rye HTTP/1.1" 200 7311
      198.51.100.7 - - [02/Mar/2026:09:15:41 +0000] "GET /tins/round HTTP/1.1" 404 312
      203.0.113.52 - - [02/Mar/2026:09:16:02 +0000] "POST /basket HTTP/1.1" 200 88
      server restarted
      203.0.113.52 - - [02/Mar/2026:09:16:30 +0000] "POST /checkout HTTP/1.1" 503 140
      198.51.100.7 - - [02/Mar/2026:09:17:12 +0000] "GET /tins HTTP/1.1" 200 4096
- id: parse
  type: log_parser
  name: Parse line
  inputs: [log]
- id: set_types
  type: field_type_converter
  name: Set types
  inputs: [parse]
  settings:
    by_field:
    - fields: [/response, /bytes]
      to: integer
- id: hash_address
  type: field_hasher
  name: Hash address
  inputs: [set_types]
  settings:
    in_place:
    - fields: [/clientip]
- id: failed
  type: stream_selector
  name: Failed?
  inputs: [hash_address]
  settings:
    routes:
    - output: failed
      condition: ${record:value('/response') >= 400}
- id: write_failed
  type: local_fs
  name: Failed requests
  inputs: [failed.failed]
  settings:
    directory: ${OUTPUT_FOLDER}/failed
- id: write_served
  type: local_fs
  name: Served requests
  inputs: [failed.default]
  settings:
    directory: ${OUTPUT_FOLDER}/served
