//! Database Query.

use std::time::Duration;

use millrace_record::FieldPath;
use millrace_stage::{Json, Output, Supply, Upload, json};

use crate::{REGISTRY, Schema, batch, drain, values};

fn ids(output: &Output) -> Vec<i64> {
    values(&output.lanes[0]).iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

fn by(column: &str, place: &str, first: &str) -> Json {
    let query = format!("SELECT * FROM t WHERE {column} > {place} ORDER BY {column}, random();");
    json!({"query": query, "offset_column": column, "initial_offset": first, "batch_size": 3})
}

#[test]
fn columns_get_data_collectors_types_and_attributes() {
    let mut schema = Schema::with(
        r"CREATE TABLE t (a bool, b int2, c int4, d int8, e real, f float8, g numeric(30, 4), h text, i bytea, j date,
              k time, l timestamp, m timestamptz, n uuid, o int[], p int);
          INSERT INTO t VALUES (true, 1, 2, 9007199254740993, 0.1, 0.1, 12345678901234567890.12, 'é', '\x00ff',
              '1969-12-31', '01:00:00.25', '2024-01-01 01:00:00.700001', '2024-01-01 00:00Z',
              '00000000-0000-0000-0000-000000000001', '{1,2}', NULL)",
    );
    schema.context.environment.time_zone = millrace_record::java::time_zone("Europe/Berlin").unwrap();
    let record = drain(&mut *schema.origin(json!({"query": "SELECT * FROM t"}), None)).lanes[0].remove(0);
    let preview = record.to_preview();
    let expected = json!({
        "a": true, "b": 1, "c": 2, "d": 9007199254740993_i64, "e": 0.1, "f": 0.1, "g": "12345678901234567890.1200",
        "h": "é", "i": "AP8=", "j": -90_000_000, "k": 250, "l": 1704067200700_i64, "m": 1704067200000_i64,
        "n": "00000000-0000-0000-0000-000000000001", "o": "{1,2}", "p": null,
    });
    assert_eq!(preview.value, expected);
    let types = "LIST_MAP BOOLEAN SHORT INTEGER LONG FLOAT DOUBLE DECIMAL STRING BYTE_ARRAY DATE TIME DATETIME DATETIME \
                 STRING STRING INTEGER";
    assert_eq!(preview.types.into_values().collect::<Vec<_>>().join(" "), types);
    let attributes =
        ["tables", "d.jdbcType", "g.precision", "g.scale"].map(|name| &preview.attributes[&format!("jdbc.{name}")]);
    assert_eq!(attributes, ["t", "-5", "30", "4"]);
    assert_eq!(record.field_attribute(&FieldPath::parse("/l").unwrap(), "nanoSeconds"), Some("1000"));
}

#[test]
fn a_value_that_no_field_holds_makes_an_error_record() {
    let query = "VALUES (1::numeric, '2024-01-01'::date), ('NaN', NULL), (1, 'infinity'), (1, '0044-03-15 BC')";
    let output = drain(&mut *Schema::with("").origin(json!({"query": query, "root": "list"}), None));
    assert_eq!(values(&output.lanes[0])[0][0], json!({"header": "column1", "value": "1"}));
    assert_eq!(output.rejected.iter().map(|it| it.error.code).collect::<Vec<_>>(), ["JDBC_03"; 3]);
}

#[test]
fn rows_that_share_a_value_are_each_read_once_across_restarts() {
    let schema = Schema::with(
        "CREATE TABLE t AS SELECT id, CASE WHEN id < 8 THEN 1 ELSE 2 END AS at FROM generate_series(1, 9) id",
    );
    let (mut read, mut offset) = (Vec::new(), None);
    for _ in 0..4 {
        let mut origin = schema.origin(by("at", "${OFFSET}", "0"), offset.as_ref());
        read.extend(ids(&batch(&mut *origin).0));
        offset = Some(origin.offset());
    }
    read.sort_unstable();
    assert_eq!((read, offset), ((1..=9).collect(), Some(json!({"after": "2"}))));
}

#[test]
fn the_offset_keeps_microseconds() {
    let schema = Schema::with("CREATE TABLE t (id int, at timestamptz)");
    let mut origin = schema.origin(by("at", "'${OFFSET}'", "2000-01-01"), None);
    for id in [1, 2] {
        schema.run(&format!("INSERT INTO t VALUES ({id}, '2024-01-01 12:00:00.70000{id}Z')"));
        assert_eq!(ids(&drain(&mut *origin)), [id]);
    }
    assert_eq!(ids(&drain(&mut *origin)), [0; 0]);
}

#[test]
fn an_offset_is_never_sql_and_a_query_changes_nothing() {
    let schema = Schema::with("CREATE TABLE t (id int, name text); INSERT INTO t VALUES (1, $$a' OR true --\\$$)");
    for place in ["${OFFSET}", "'${offset}'"] {
        let mut origin = schema.origin(by("name", place, if place.starts_with('$') { "''" } else { "" }), None);
        assert_eq!((ids(&drain(&mut *origin)), ids(&drain(&mut *origin))), (vec![1], vec![]));
    }
    for query in ["DELETE FROM t RETURNING *", "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone"] {
        assert_eq!(schema.origin(json!({"query": query}), None).read(&mut Output::new(1)).unwrap_err().code, "JDBC_77");
    }
    assert!(schema.try_origin(json!({"query": "SELECT 1; COMMIT; DELETE FROM t"})).is_err());
    assert_eq!(schema.select("SELECT id FROM t"), [json!({"id": 1})]);
}

#[test]
fn a_query_with_a_limit_is_followed_to_its_end_and_then_says_so_once() {
    let schema = Schema::with("CREATE TABLE t AS SELECT generate_series(1, 50) id");
    let query = "SELECT * FROM t WHERE id > ${OFFSET} ORDER BY id LIMIT 30";
    let mut origin = schema.origin(json!({"query": query, "offset_column": "ID"}), None);
    let output = drain(&mut *origin);
    assert_eq!(ids(&output), Vec::from_iter(1..=50));
    let counts: Vec<_> =
        values(&output.events).iter().map(|it| json!([it["rows"], it["offset"], it["record-count"]])).collect();
    assert_eq!(json!(counts), json!([[30, "30", null], [20, "50", null], [0, "50", null], [null, null, 50]]));
    assert_eq!(drain(&mut *origin).events.len(), 1);
}

#[test]
fn a_failing_query_is_retried_and_its_error_quotes_no_row() {
    let schema = Schema::with("CREATE TABLE t AS SELECT 'private' AS name");
    let mut origin = schema.origin(json!({"query": "SELECT name::int FROM t", "retries": 1}), None);
    let (output, supply) = batch(&mut *origin);
    assert_eq!(
        (output.events[0].header.attribute("sdc.event.type").unwrap(), supply),
        ("jdbc-query-failure".into(), Supply::MoreAfter(Duration::from_secs(10)))
    );
    let error = origin.read(&mut Output::new(1)).unwrap_err();
    assert!(
        error.message.contains("22P02")
            && !error.message.contains("private")
            && error.detail.unwrap().contains("private")
    );
}

#[test]
fn a_stop_ends_the_wait_for_a_slow_query() {
    let schema = Schema::with("");
    let (mut origin, stop) =
        (schema.origin(json!({"query": "SELECT pg_sleep(600)"}), None), schema.context.stop.clone());
    std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(200)), stop.cancel()));
    assert!(batch(&mut *origin).0.is_empty());
}

#[test]
fn validation_names_the_setting_at_fault() {
    let schema = Schema::with("CREATE TABLE t (id int)");
    for (query, column, field, code) in [
        ("SELECT * FROM missing", "", "query", "JDBC_34"),
        ("SELECT id, id FROM t", "", "query", "JDBC_31"),
        ("SELECT * FROM t ORDER BY id", "id", "query", "JDBC_38"),
        ("SELECT * FROM t WHERE id > ${OFFSET}", "id", "query", "JDBC_38"),
        ("SELECT * FROM t WHERE id > $$${OFFSET}$$ ORDER BY id", "id", "query", "bad_value"),
        ("SELECT * FROM t WHERE id > ${OFFSET} ORDER BY id", "other", "offset_column", "JDBC_33"),
    ] {
        let error = schema.try_origin(json!({"query": query, "offset_column": column})).err().unwrap();
        assert_eq!((error.field.as_str(), error.code), (field, code), "{query}: {error}");
    }
}

#[test]
fn data_collectors_offset_is_taken() {
    let theirs = json!({"version": 2, "offsets": {Upload::POLL_KEY: "41"}});
    let accept = REGISTRY.get("database_query").unwrap().accept_offset;
    assert_eq!(accept(&Default::default(), Upload::read(&theirs).unwrap()), Ok(json!({"after": "41"})));
    assert!(accept(&Default::default(), Upload::Own(&json!({"at": 1}))).is_err());
}
