format: 1
name: XML catalogue to Parquet
description: Splits an XML document into its products, gives their fields types, and writes a Parquet file.
parameters:
  OUTPUT_FOLDER: catalogue
stages:
- id: catalogue
  type: dev_raw_data
  name: Catalogue
  settings:
    format: xml
    record_element: product
    data: |
      <catalogue>
        <product sku="RYE-1"><name>Rye flour</name><price>3.20</price><stock>140</stock></product>
        <product sku="TIN-2"><name>Loaf tin</name><price>11.25</price><stock>18</stock></product>
        <product sku="OAT-5"><name>Oat flakes</name><price>1.85</price><stock>0</stock></product>
        <product sku="MILL"><name>Hand mill</name><price>129.00</price><stock>3</stock></product>
      </catalogue>
- id: pick
  type: expression_evaluator
  name: Pick values
  inputs: [catalogue]
  settings:
    fields:
    - field: /sku
      expression: ${record:value('/attr|sku')}
    - field: /name
      expression: ${record:value('/name[0]/value')}
    - field: /price
      expression: ${record:value('/price[0]/value')}
    - field: /stock
      expression: ${record:value('/stock[0]/value')}
- id: columns
  type: field_order
  name: Keep columns
  inputs: [pick]
  settings:
    fields: [/sku, /name, /price, /stock]
    extra_fields: discard
- id: set_types
  type: field_type_converter
  name: Set types
  inputs: [columns]
  settings:
    by_field:
    - fields: [/price]
      to: double
    - fields: [/stock]
      to: integer
- id: write
  type: local_fs
  name: Write Parquet
  inputs: [set_types]
  settings:
    directory: ${OUTPUT_FOLDER}
    format: parquet
