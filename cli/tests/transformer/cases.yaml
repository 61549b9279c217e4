# Each case is one stage. It reads `inputs`, which are tables here or CSV, and its first output has `rows`, in any order
# unless `in_order`. ` / ` ends a line, and the first line names the columns.
tables:
  sales: "id,region,item,qty,price / 1,east,pen,2,1.5 / 2,east,ink,1,12 / 3,west,pen,4,1.5 / 4,west,pen,,2 / 5,,pad,3,4"
  left: "k,v,a / 1,l1,x / 2,l2,y / ,l3,z"
  right: "k,v,b / 2,r2,p / 3,r3,q / ,r4,s"
  dimension: "id,town,phone,version,active,since,until / 1,Oslo,11,1,false,2024-01-01 00:00:00,2025-01-01 00:00:00 / 1,Bergen,11,2,true,2025-01-01 00:00:00, / 2,Lund,22,1,true,2024-01-01 00:00:00, / 3,Turku,33,1,true,2024-01-01 00:00:00,"
  changes: "id,town,phone,at / 1,Molde,12,2026-03-01 00:00:00 / 1,Alta,,2026-02-01 00:00:00 / 2,Lund,22,2026-02-01 00:00:00 / 4,Riga,44,2026-02-01 00:00:00 / 3,Pori,30,2023-01-01 00:00:00"
cases:
  - {type: raw_data, settings: {format: json, data: '[{"a": 1, "b": "007", "c": {"d": 1}}, {"a": 2.5, "e": true}]'}, rows: 'a,b,c,e / 1,007,{"d":1}, / 2.5,,,true'}
  - {type: raw_data, settings: {data: "zip;day\n00725;2026-02-28", delimiter: ;, types: [{column: zip}]}, rows: "zip,day / 00725,2026-02-28"}
  - {type: raw_data, settings: {data: "a,b"}, rows: "a,b"}
  - {type: filter, inputs: [sales], settings: {condition: "qty > 2 -- a comment"}, rows: "id,region,item,qty,price / 3,west,pen,4,1.5 / 5,,pad,3,4"}
  - {type: filter, inputs: ["a / 1", "a,b / 2,x"], settings: {condition: "a > 0"}, rows: "a,b / 1, / 2,x"}
  - {type: stream_selector, inputs: ["a,b / 1,x / 5,y / ,z"], settings: {routes: [{output: big, condition: a > 1}, {output: any, condition: a > 0}]}, rows: "a,b / 5,y", other_outputs: ["a,b / 1,x / 5,y", "a,b / ,z"]}
  - type: sql_expression
    inputs: ["qty,price / 2,1.5"]
    settings: {expressions: [{column: total, expression: qty * price}, {column: QTY, expression: total + 1}, {column: label, expression: "17", cast: true}]}
    rows: "qty,price,total,label / 4,1.5,3,17"
  - {type: sql_query, inputs: [left, right], settings: {query: "WITH r AS (SELECT k, b FROM $table2) SELECT a, b /* $table3 */ FROM $table l JOIN r ON l.k = r.k;"}, rows: "a,b / y,p"}

  - {type: join, inputs: [left, right], settings: {columns: [k]}, rows: "k,left_v,a,right_v,b / 2,l2,y,r2,p"}
  - {type: join, inputs: [left, right], settings: {kind: left, columns: [K]}, rows: "k,left_v,a,right_v,b / 1,l1,x,, / 2,l2,y,r2,p / ,l3,z,,"}
  - {type: join, inputs: [left, right], settings: {kind: right, columns: [k]}, rows: "k,left_v,a,right_v,b / 2,l2,y,r2,p / 3,,,r3,q / ,,,r4,s"}
  - {type: join, inputs: [left, right], settings: {kind: full, columns: [k]}, rows: "k,left_v,a,right_v,b / 1,l1,x,, / 2,l2,y,r2,p / 3,,,r3,q / ,l3,z,, / ,,,r4,s"}
  - {type: join, inputs: ["a / 1 / 2", "a / 3"], settings: {kind: cross, left_prefix: from_, right_prefix: to_}, rows: "from_a,to_a / 1,3 / 2,3"}
  - {type: join, inputs: [left, right], settings: {kind: left_semi, columns: [k]}, rows: "k,v,a / 2,l2,y"}
  - {type: join, inputs: [left, right], settings: {kind: left_anti, columns: [k]}, rows: "k,v,a / 1,l1,x / ,l3,z"}
  - {type: join, inputs: [left, right], settings: {kind: right_semi, columns: [k]}, rows: "k,v,b / 2,r2,p"}
  - {type: join, inputs: [left, right], settings: {kind: right_anti, columns: [k]}, rows: "k,v,b / 3,r3,q / ,r4,s"}
  - {type: join, inputs: [left, right], settings: {"on": condition, condition: "left.k + 2 = right.k AND b = 'q'"}, rows: "left_k,left_v,a,right_k,right_v,b / 1,l1,x,3,r3,q"}
  - {type: join, inputs: ["k / 1 / 2", "k,b / 2,p / x,q"], settings: {columns: [k]}, rows: "k,b / 2,p"}

  - {type: union, inputs: ["a,b / 1,x / 1,x", "b,c,a / 7,true,2.5"], rows: "a,b,c / 1,x, / 1,x, / 2.5,7,true"}
  - {type: union, inputs: ["a / 1 / 1 / 2", "a / 2 / 3"], settings: {operation: distinct}, rows: "a / 1 / 2 / 3"}
  - {type: union, inputs: ["a / 1 / 1 / 2", "a / 2 / 3"], settings: {operation: intersect}, rows: "a / 2"}
  - {type: union, inputs: ["a / 1 / 1 / 2", "a / 2 / 3"], settings: {operation: except}, rows: "a / 1"}

  - type: aggregate
    inputs: [sales]
    settings:
      group_by: [region]
      aggregations:
        - {function: count, output: "n"}
        - {function: count, column: qty, output: counted}
        - {function: count_distinct, column: item, output: items}
        - {function: sum, column: qty, output: qty}
        - {function: average, column: qty, output: mean}
        - {function: min, column: item, output: low}
        - {function: max, column: price, output: high}
        - {function: sql, sql: SUM(qty * price), output: revenue}
    rows: "region,n,counted,items,qty,mean,low,high,revenue / east,2,2,2,3,1.5,ink,12,15 / west,2,1,1,4,4,pen,2,6 / ,1,1,1,3,3,pad,4,12"
  - type: aggregate
    inputs: [sales]
    settings: {aggregations: [{function: median, column: qty, output: m}, {function: mode, column: item, output: o}, {function: standard_deviation, column: qty, output: s}, {function: variance, column: qty, output: v}]}
    rows: "m,o,s,v / 2.5,pen,1.290994,1.666667"
  - type: rollup
    inputs: [sales]
    settings: {group_by: [region, item], aggregations: [{column: qty, output: total}], level_column: level}
    rows: "region,item,total,level / east,pen,2,0 / east,ink,1,0 / west,pen,4,0 / ,pad,3,0 / east,,3,1 / west,,4,1 / ,,3,1 / ,,10,2"
  - {type: cube, inputs: ["a,b / x,p / y,p"], settings: {group_by: [a, b]}, rows: "a,b,count / x,p,1 / y,p,1 / x,,1 / y,,1 / ,p,2 / ,,2"}

  - type: window
    inputs: ["g,n / a,1 / a,2 / a,4 / b,8"]
    settings:
      partition_by: [g]
      order_by: [{column: "n"}]
      frame: running
      functions: [{column: "n", output: so_far}, {function: lag, column: "n", output: earlier}, {function: lead, column: "n", distance: 2, output: later}, {function: first, column: "n", output: head}]
    rows: "g,n,so_far,earlier,later,head / a,1,1,,4,1 / a,2,3,1,,1 / a,4,7,2,,1 / b,8,8,,,8"
  - {type: window, inputs: ["v / 1 / 2 / 6"], settings: {order_by: [{column: v}], frame: moving, functions: [{function: average, column: v, output: m}]}, rows: "v,m / 1,1 / 2,1.5 / 6,4"}
  - {type: window, inputs: ["v / 1 / 2"], settings: {order_by: [{column: v}], functions: [{function: last, column: v, output: l}, {function: count, column: v, output: c}]}, rows: "v,l,c / 1,2,2 / 2,2,2"}
  - {type: rank, inputs: ["v / 9 / 9 / 5 / 1"], settings: {order_by: [{column: v, descending: true}], top: 3}, rows: "v,rank / 9,1 / 9,1 / 5,3"}
  - {type: rank, inputs: ["v / 9 / 9 / 5"], settings: {order_by: [{column: v, descending: true}], function: dense_rank}, rows: "v,rank / 9,1 / 9,1 / 5,2"}
  - {type: rank, inputs: ["g,v / a,2 / a,1 / b,3"], settings: {partition_by: [g], order_by: [{column: v}], function: row_number}, rows: "g,v,rank / a,1,1 / a,2,2 / b,3,1"}
  - {type: rank, inputs: ["v / 1 / 2 / 3"], settings: {order_by: [{column: v}], function: tile, tiles: 2}, rows: "v,rank / 1,1 / 2,1 / 3,2"}
  - {type: rank, inputs: ["v / 1 / 2 / 3"], settings: {order_by: [{column: v}], function: percent_rank}, rows: "v,rank / 1,0 / 2,0.5 / 3,1"}

  - {type: sort, inputs: ["a,b / 2,x / ,y / 1,x / 1,z"], settings: {order_by: [{column: a}, {column: b, descending: true}]}, in_order: true, rows: "a,b / ,y / 1,z / 1,x / 2,x"}
  - {type: sort, inputs: ["a,b / 2,x / ,y / 1,x"], settings: {order_by: [{column: a, nulls: last}]}, in_order: true, rows: "a,b / 1,x / 2,x / ,y"}
  - {type: deduplicate, inputs: ["a,b / 1,x / 1,x / ,y / ,y"], rows: "a,b / 1,x / ,y"}
  - {type: deduplicate, inputs: ["a,b / 1,y / 1,x / 1,z / ,p / ,q"], settings: {columns: [a]}, rows: "a,b / 1,y / ,p"}
  - {type: deduplicate, inputs: ["a,b / 1,y / 1,z / 1,x"], settings: {columns: [a], order_by: [{column: b, descending: true}]}, rows: "a,b / 1,z"}

  - {type: pivot, inputs: ["g,k,v / a,x y,1 / a,x y,2 / a,it's,4 / b,,8"], settings: {pivot_column: k, column: v}, rows: "g,null,it's,x y / a,,4,3 / b,8,,"}
  - {type: pivot, inputs: [sales], settings: {pivot_column: item, function: count, group_by: [region], values: [{value: pen, output: pens}, {value: nib}]}, rows: "region,pens,nib / east,1,0 / west,2,0 / ,0,0"}
  - {type: unpivot, inputs: ["id,q1,q2 / 1,5,2.5 / 2,,7"], settings: {columns: [q1, q2]}, rows: "id,name,value / 1,q1,5 / 1,q2,2.5 / 2,q2,7"}
  - {type: unpivot, inputs: ["a,b,c / 5,x,"], settings: {columns: [a, b, c], keep_nulls: true}, rows: "name,value / a,5 / b,x / c,"}

  - {type: column_remover, inputs: ["a,b,c / 1,2,3"], settings: {columns: [B, gone]}, rows: "a,c / 1,3"}
  - {type: column_remover, inputs: ["o_a,b,o_c / 1,2,3"], settings: {action: keep, by: prefix, texts: [O_]}, rows: "o_a,o_c / 1,3"}
  - {type: column_remover, inputs: ["a1,a12,b / 1,2,3"], settings: {by: pattern, texts: ['a\d']}, rows: "a12,b / 2,3"}
  - type: column_renamer
    inputs: ["o_id,o_no_o_,lat_deg / 1,2,3"]
    settings: {rules: [{kind: prefix, find: O_}, {kind: pattern, find: '(\w+)_deg', to: 'deg_$1'}, {column: id, to: order id}]}
    rows: "order id,no_o_,deg_lat / 1,2,3"
  - {type: column_order, inputs: ["a,b,c / 1,2,3"], settings: {columns: [c, a]}, rows: "c,a,b / 3,1,2"}
  - {type: column_order, inputs: ["a,b,c / 1,2,3"], settings: {columns: [c, a], others: remove}, rows: "c,a / 3,1"}
  - type: column_type_converter
    inputs: ["a,b,c,d / 2.5,12,2026-02-28 13:45:00,1.239 / -2.5,0,2026-03-01 00:00:00,5"]
    settings: {conversions: [{column: a, type: long}, {column: b}, {column: c, type: date}, {column: d, type: decimal, precision: 6}]}
    rows: "a,b,c,d / 3,12,2026-02-28,1.24 / -3,0,2026-03-01,5"
  - type: column_type_converter
    inputs: ["a,b,c / 12,1.5,true / x,y,z / 99999999999,,"]
    settings: {null_if_unfit: true, conversions: [{column: a, type: long}, {column: b, type: double}, {column: c, type: boolean}]}
    rows: "a,b,c / 12,1.5,true / ,, / 99999999999,,"
  - type: null_handling
    inputs: ["a,b,c / 1,n/a,5 / ,x,6 / ,, / 4,,"]
    settings: {rules: [{action: drop_all}, {action: nullify, columns: [b], value: n/a}, {columns: [b], value: none}, {action: compute, columns: [a], expression: c * 10}, {action: drop_any}]}
    rows: "a,b,c / 1,none,5 / 60,x,6"
  - type: json_parser
    inputs: ['id,j / 1,"{""a b"": {""c"": [7, ""x""]}, ""ok"": true}" / 2,{} / 3,']
    settings: {column: j, fields: [{path: "a b.c[0]", output: num, type: long}, {path: "a b.c[1]", output: txt}, {path: ok, output: ok, type: boolean}]}
    rows: "id,num,txt,ok / 1,7,x,true / 2,,, / 3,,,"
  - {type: surrogate_key, inputs: ["v / c / a / b"], settings: {first_key: 10, order_by: [{column: v}]}, rows: "v,id / a,10 / b,11 / c,12"}
  - {type: surrogate_key, inputs: ["v / c / a"], rows: "v,id / c,1 / a,2"}

  - type: slowly_changing_dimension
    inputs: ["id,town,phone,note / 1,Oslo,11,a / 2,Lund,22,b", changes]
    settings: {kind: "1", keys: [id], nulls_keep_values: true, ignore_extra_columns: true}
    rows: "id,town,phone,note / 1,Alta,11,a / 2,Lund,22,b / 3,Pori,30, / 4,Riga,44,"
  - {type: slowly_changing_dimension, inputs: ["id,v / 1,a / 2,b", "id,v / 1,"], settings: {kind: "1", keys: [id], output: changed}, rows: "id,v / 1,"}
  - type: slowly_changing_dimension
    inputs: [dimension, changes]
    settings: {keys: [id], version_column: version, active_column: active, start_column: since, end_column: until, effective_column: at}
    rows: >-
      id,town,phone,version,active,since,until / 1,Oslo,11,1,false,2024-01-01 00:00,2025-01-01 00:00 /
      1,Bergen,11,2,false,2025-01-01 00:00,2026-02-01 00:00 / 1,Alta,,3,false,2026-02-01 00:00,2026-03-01 00:00 /
      1,Molde,12,4,true,2026-03-01 00:00, / 2,Lund,22,1,true,2024-01-01 00:00, / 3,Turku,33,1,true,2024-01-01 00:00, /
      4,Riga,44,1,true,2026-02-01 00:00,
  - type: slowly_changing_dimension
    inputs: ["id,v,live / 1,a,Y / 2,b,N / 3,c,Y", "id,v / 1,x / 1,x / 1,a / 2,b"]
    settings: {keys: [id], active_column: live, active_value: "Y", inactive_value: "N", output: changed}
    rows: "id,v,live / 1,a,N / 1,x,N / 1,a,Y / 2,b,Y"
