format: 1
name: Shop orders
description: >-
  Gives a shop's orders their types, adds totals, masks card numbers and writes JSON files. One order has a bad
  quantity, to show where errors go. It brings its own data, and repeats it until you stop the job.
parameters:
  OUTPUT_FOLDER: shop-orders
settings:
  rate_limit: 60
stages:
- id: orders
  type: dev_raw_data
  name: Orders
  settings:
    format: delimited
    stop_at_end: false
    data: |
      order,placed,city,item,quantity,price,card,status
      1001,2026-03-02 09:14,Lisbon,Rye flour,4,3.20,4000001234560011,paid
      1002,2026-03-02 09:21,Oslo,Proofing basket,1,18.50,5100001234560027,paid
      1003,2026-03-02 09:26,Nairobi,Dough scraper,2,4.75,4000001234560035,cancelled
      1004,2026-03-02 09:40,Kraków,Spelt flour,6,3.90,4000001234560043,paid
      1005,2026-03-02 09:52,Osaka,Baking stone,one,42.00,5100001234560050,paid
      1006,2026-03-02 10:03,Denver,"Salt, coarse",3,2.10,4000001234560068,paid
      1007,2026-03-02 10:11,São Paulo,Bread knife,1,27.90,5100001234560076,paid
      1008,2026-03-02 10:18,Lyon,Wheat flour,10,2.60,4000001234560084,cancelled
      1009,2026-03-02 10:30,Pune,Linen cloth,2,9.40,4000001234560092,paid
      1010,2026-03-02 10:44,Lisbon,Hand mill,1,129.00,5100001234560100,paid
      1011,2026-03-02 10:51,Oslo,Oat flakes,5,1.85,4000001234560118,paid
      1012,2026-03-02 11:05,Lyon,Loaf tin,2,11.25,5100001234560126,paid
- id: set_types
  type: field_type_converter
  name: Set types
  inputs: [orders]
  settings:
    by_field:
    - fields: [/order, /quantity]
      to: integer
    - fields: [/price]
      to: decimal
    - fields: [/placed]
      to: datetime
      date_format: yyyy-MM-dd HH:mm
- id: paid
  type: stream_selector
  name: Paid?
  inputs: [set_types]
  settings:
    routes:
    - output: paid
      condition: ${record:value('/status') == 'paid'}
- id: add_total
  type: expression_evaluator
  name: Add total
  inputs: [paid.paid]
  settings:
    fields:
    - field: /total
      expression: ${record:value('/price') * record:value('/quantity')}
- id: mask_card
  type: field_masker
  name: Mask card
  inputs: [add_total]
  settings:
    masks:
    - fields: [/card]
      mask: custom
      custom_mask: xxxxxxxxxxxx####
- id: write
  type: local_fs
  name: Write JSON
  inputs: [mask_card]
  settings:
    directory: ${OUTPUT_FOLDER}/${YYYY()}-${MM()}-${DD()}
- id: drop
  type: trash
  name: Drop cancelled
  inputs: [paid.default]
layout:
  orders: {left: 0, top: 0}
  set_types: {left: 240, top: 0}
  paid: {left: 480, top: 0}
  add_total: {left: 720, top: 0}
  mask_card: {left: 960, top: 0}
  write: {left: 1200, top: 0}
  drop: {left: 720, top: 120}
