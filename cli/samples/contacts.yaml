format: 1
name: Clean a mailing list
description: >-
  Tidies e-mail addresses, spells out country codes, and keeps each address once. A row with no usable address goes to
  error, and the errors are written to a folder of their own.
parameters:
  OUTPUT_FOLDER: mailing-list
stages:
- id: contacts
  type: dev_raw_data
  name: Sign-ups
  settings:
    format: delimited
    data: |
      email,country,joined
      Sales@Example.com ,PT,2026-01-12
      office@example.org,NO,2026-01-15
      sales@example.com,PT,2026-02-01
      none given,KE,2026-02-03
      SHOP@EXAMPLE.NET,KE,2026-02-20
- id: tidy
  type: expression_evaluator
  name: Tidy address
  inputs: [contacts]
  preconditions:
  - ${str:contains(record:value('/email'), '@')}
  settings:
    fields:
    - field: /email
      expression: ${str:toLower(str:trim(record:value('/email')))}
- id: country
  type: static_lookup
  name: Spell out country
  inputs: [tidy]
  settings:
    lookups:
    - key: ${record:value('/country')}
      field: /country
    values:
    - {key: KE, value: Kenya}
    - {key: 'NO', value: Norway}
    - {key: PT, value: Portugal}
- id: once
  type: record_deduplicator
  name: Keep once
  inputs: [country]
  settings:
    compare: listed_fields
    fields: [/email]
- id: write
  type: local_fs
  name: Write list
  inputs: [once.unique]
  settings:
    directory: ${OUTPUT_FOLDER}/clean
    format: delimited
- id: drop
  type: trash
  name: Drop repeats
  inputs: [once.duplicate]
- id: write_errors
  type: local_fs
  name: Write rejects
  inputs: [pipeline.errors]
  settings:
    directory: ${OUTPUT_FOLDER}/rejected
