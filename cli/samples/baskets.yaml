format: 1
name: Nested JSON to CSV
description: Turns each basket into one row for each of its items, flattens the rows, and writes them as CSV.
parameters:
  OUTPUT_FOLDER: basket-items
stages:
- id: baskets
  type: dev_raw_data
  name: Baskets
  settings:
    data: |
      {"basket": 1, "buyer": {"city": "Lisbon"}, "items": [{"sku": "RYE-1", "count": 4}, {"sku": "TIN-2", "count": 1}]}
      {"basket": 2, "buyer": {"city": "Oslo"}, "items": [{"sku": "OAT-5", "count": 2}]}
      {"basket": 3, "buyer": {"city": "Pune"}, "items": [{"sku": "SALT", "count": 3}, {"sku": "RYE-1", "count": 1}]}
- id: each_item
  type: field_pivoter
  name: One row an item
  inputs: [baskets]
  settings:
    field: /items
    item_field: /item
- id: flatten
  type: field_flattener
  name: Flatten
  inputs: [each_item]
  settings:
    separator: _
- id: columns
  type: field_order
  name: Order columns
  inputs: [flatten]
  settings:
    fields: [/basket, /buyer_city, /item_sku, /item_count]
- id: write
  type: local_fs
  name: Write CSV
  inputs: [columns]
  settings:
    directory: ${OUTPUT_FOLDER}
    format: delimited
