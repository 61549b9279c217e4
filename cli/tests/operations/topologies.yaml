dated folders:
  writer: {type: local_fs, settings: {directory: "${ROOT}/out/${YYYY()}/${MM()}", format: json}, pipeline: {parameters: {ROOT: /data}}}
  reader: {type: directory, settings: {directory: /data/out/, subfolders: true, format: json}}
  between: [/data/out (Folder)]
a tailed file:
  writer: {type: local_fs, settings: {directory: /var/log/app, format: json}}
  reader: {type: file_tail, outputs: [own.records, own.files], settings: {files: [{path: /var/log/app/today.log}], format: json}}
  between: [/var/log/app (Folder)]
one broker in common:
  writer: {type: kafka_producer, settings: {brokers: "a.test,B.test:9092", topic: orders, format: json}}
  reader: {type: kafka_consumer, settings: {brokers: "b.test:9092", topic: orders, format: json}}
  between: ["orders (Kafka · a.test:9092, b.test:9092)"]
allowed topics and a pattern:
  writer: {type: kafka_producer, settings: {brokers: a.test, topic: "${record:value('/to')}", allowed_topics: [orders-eu, refunds], format: json}}
  reader: {type: kafka_multitopic_consumer, settings: {brokers: a.test, subscription: by_pattern, topic_pattern: "orders-.*", format: json}}
  between: ["orders-eu (Kafka · a.test:9092)"]
  others: ["refunds (Kafka · a.test:9092)"]
a query's tables:
  writer: {type: database_producer, settings: {url: "jdbc:postgresql://db.test/shop", password: s3cret, table: Orders}}
  reader:
    type: database_query
    settings: {url: "postgres://ann@db.test:5432/shop", offset_column: id, query: "SELECT * FROM public.orders JOIN crm.people USING (who) WHERE id > ${OFFSET} ORDER BY id"}
  between: ["public.Orders (PostgreSQL · db.test:5432 · shop)"]
  others: ["crm.people (PostgreSQL · db.test:5432 · shop)"]
a pattern of tables:
  writer: {type: database_executor, settings: {url: "mysql://db.test/shop", queries: ["INSERT INTO order_lines VALUES (1)", "DELETE FROM orders_old"]}}
  reader: {type: database_tables, settings: {url: "mariadb://db.test/other", tables: [{schema: shop, table: "order%", except_tables: ".*_old"}]}}
  between: ["order_lines (MySQL · db.test:3306 · shop)"]
  others: ["orders_old (MySQL · db.test:3306 · shop)"]
a lookup:
  writer: {type: database_producer, settings: {url: "sqlite:/data/shop.db", table: people}}
  reader: {type: database_lookup, settings: {url: "sqlite:/data/shop.db", query: "SELECT name FROM people WHERE id = ${record:value('/id')}"}}
  between: [people (SQLite · /data/shop.db)]
changes in PostgreSQL:
  writer: {type: database_producer, settings: {url: "postgresql://db.test/shop", schema: sales, table: orders}}
  reader: {type: postgres_changes, settings: {url: "postgresql://db.test/shop", slot: orders, tables: [{table: "ord%"}]}}
  between: ["sales.orders (PostgreSQL · db.test:5432 · shop)"]
changes in MySQL:
  writer: {type: database_executor, settings: {url: "mysql://db.test/shop", queries: ["DELETE FROM orders", "DELETE FROM audit.log"]}}
  reader: {type: mysql_changes, settings: {url: "mysql://db.test", ignore: "audit.%"}}
  between: ["orders (MySQL · db.test:3306 · shop)"]
  others: ["audit.log (MySQL · db.test:3306)"]
a bucket's partitions:
  writer: {type: s3_destination, settings: {access_key_id: key, secret_access_key: s3cret, bucket: sales, folder: /orders/, partition: "day=${YYYY()}", format: json}}
  reader: {type: s3_origin, settings: {access_key_id: key, secret_access_key: s3cret, bucket: "s3://sales/orders", format: json}}
  between: [sales/orders (S3)]
a bucket that Spark reads:
  writer: {type: s3_destination, settings: {endpoint: "http://minio.test:9000", access_key_id: key, secret_access_key: s3cret, bucket: sales, folder: orders/eu, format: json}}
  reader: {type: s3_origin, settings: {path: "s3a://sales/orders"}, pipeline: &spark {engine: transformer, settings: {url: "sc://spark.test:15002/;use_ssl=true"}}}
  between: ["sales/orders/eu (S3 · minio.test:9000)"]
files that Spark writes:
  writer: {type: file_destination, settings: {path: "file:///data/sums"}, pipeline: *spark}
  reader: {type: directory, settings: {directory: /data/sums, format: json}}
  between: [/data/sums (Folder)]
Spark's tables:
  writer: {type: table_destination, settings: {table: sums}, pipeline: *spark}
  reader: {type: query_origin, settings: {query: SELECT * FROM default.sums}, pipeline: *spark}
  between: ["default.sums (Spark · spark.test:15002 · spark_catalog)"]
Snowflake:
  writer: {type: snowflake, settings: {account: Acme, user: ann, password: s3cret, warehouse: W, database: SALES, table: ORDERS}}
  reader: {type: table_origin, settings: {table: orders}, pipeline: &snowflake {engine: snowflake, settings: {account: acme, user: ann, password: s3cret, database: sales}}}
  between: [SALES.PUBLIC.ORDERS (Snowflake · acme)]
a view in Snowflake:
  writer: {type: view, settings: {table: latest, schema: marts}, pipeline: *snowflake}
  reader: {type: snowflake_table, settings: {account: acme, user: ann, password: s3cret, warehouse: W, database: SALES, schema: MARTS, table: LATEST}}
  between: [sales.marts.latest (Snowflake · acme)]
a statement in Snowflake:
  writer: {type: snowflake_executor, settings: {account: acme, user: ann, password: s3cret, database: SALES, statements: [TRUNCATE TABLE orders]}}
  reader: {type: table_origin, settings: {table: orders}, pipeline: *snowflake}
  between: [SALES.PUBLIC.orders (Snowflake · acme)]
sets in PostgreSQL:
  writer:
    type: table_destination
    settings: {table: sums}
    pipeline: {engine: snowflake, settings: {back_end: postgresql, postgres_url: "postgresql://db.test/shop", schema: marts}}
  reader: {type: database_tables, settings: {url: "postgresql://db.test/shop?currentSchema=marts", tables: [{table: sums}]}}
  between: ["marts.sums (PostgreSQL · db.test:5432 · shop)"]
dated indexes:
  writer: {type: elasticsearch_destination, settings: {url: "https://search.test:9200", index: "orders-${YYYY()}.${MM()}"}}
  reader: {type: elasticsearch_origin, settings: {url: "https://search.test:9200/", index: "orders-*, people"}}
  between: ["orders-*.* (Elasticsearch · search.test:9200)"]
  others: ["people (Elasticsearch · search.test:9200)"]
a listener:
  writer: {type: http_destination, settings: {url: "http://localhost:8000", path: "/orders?since=1", format: json}}
  reader: {type: http_server}
  between: ["orders (HTTP · localhost:8000)"]
a webhook's key:
  writer: {type: http_destination, settings: {url: "https://hooks.test/services/T0S3CRET/s3cret0token", format: json}}
  reader: {type: http_client, settings: {url: "https://api.test/v1", path: /orders}}
  others: ["hooks.test:443 (HTTP · hooks.test:443 · services/*/*)", "orders (HTTP · api.test:443 · v1)"]
an MQTT filter:
  writer: {type: mqtt_publisher, settings: {url: "mqtt://broker.test", topic: "sensors/${record:value('/room')}/climate", format: json}}
  reader: {type: mqtt_subscriber, settings: {url: "tcp://broker.test:1883", topics: ["sensors/#"]}}
  between: ["sensors/*/climate (MQTT · broker.test:1883)"]
Redis keys:
  writer: {type: redis, settings: {url: "redis://cache.test/0", keys: [{prefix: "person:", key: /id, value: /name}]}}
  reader: {type: redis_lookup, settings: {url: "redis://cache.test:6379", lookups: [{key: "person:${record:value('/id')}", field: /name}]}}
  between: ["person:* (Redis · cache.test:6379 · 0)"]
InfluxDB and SFTP:
  writer: {type: influxdb, settings: {url: "http://influx.test:8086", database: sensors, measurement: climate, values: [/celsius]}}
  reader: {type: sftp_origin, settings: {url: "sftp://files.test/upload", user: ann, password: s3cret, folder: new, format: json}}
  others: ["sensors (InfluxDB · influx.test:8086)", "new (SFTP · files.test:22 · upload)"]
mail and TCP:
  writer: {type: email, settings: {host: smtp.test, from: hub@example.test, messages: [{to: [ann@example.test], subject: Hello, body: Hello}]}}
  reader: {type: tcp_server, settings: {ports: [9999], listen_address: 0.0.0.0}}
  others: ["smtp.test (E-mail · smtp.test)", "*:9999 (TCP · *:9999)"]
