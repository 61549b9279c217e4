format: 1
name: Orders
stages:
- id: read_orders
  type: directory
  settings: {directory: incoming, format: delimited}
- id: set_types
  type: field_type_converter
  inputs: [read_orders]
  settings:
    by_field:
    - {fields: [/order, /quantity], to: integer}
    - {fields: [/price], to: decimal}
- id: add_total
  type: expression_evaluator
  inputs: [set_types]
  settings:
    fields:
    - field: /total
      expression: ${record:value('/price') * record:value('/quantity')}
- id: mask_card
  type: field_masker
  inputs: [add_total]
  settings:
    masks:
    - {fields: [/card], mask: custom, custom_mask: 'xxxxxxxxxxxx####'}
- id: write_json
  type: local_fs
  inputs: [mask_card]
  settings: {directory: outgoing}
