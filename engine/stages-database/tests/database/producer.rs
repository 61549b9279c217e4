//! Database Producer.

use millrace_record::Record;
use millrace_stage::{Output, json};

use crate::{Schema, drain, records, write};

/// Each line is an operation's code, a space and a record.
fn changes(lines: &[&str]) -> Vec<Record> {
    let change = |line: &&str| {
        let (code, json) = line.split_once(' ').unwrap();
        let mut record = records(json).remove(0);
        record.header.set_attribute("sdc.operation.type", code);
        record
    };
    lines.iter().map(change).collect()
}

#[test]
fn what_is_read_from_one_table_is_the_same_in_another() {
    let mut schema = Schema::with(
        r#"CREATE TYPE mood AS ENUM ('ok');
           CREATE TABLE t (a bool, b int8, c real, d float8, e numeric, f char(3), g bytea, h date, i time, j timestamp,
               k timestamptz, l uuid, m jsonb, n text[], o mood, "p ""q""" text, r bit(2), s interval);
           INSERT INTO t VALUES (false, -9007199254740993, 0.1, 'NaN', 1e40 + 0.5, 'ab', '\x00ff', '1900-02-03',
               '23:59:59.999999', '1969-07-01 01:00:00.700001', '2024-10-27 00:30:00.000001Z', gen_random_uuid(),
               '{"a": [1]}', '{"x,y",NULL}', 'ok', 'it''s \', '10', '1 day');
           INSERT INTO t DEFAULT VALUES;
           CREATE TABLE copy (LIKE t)"#,
    );
    schema.context.environment.time_zone = millrace_record::java::time_zone("Europe/Berlin").unwrap();
    let read = drain(&mut *schema.origin(json!({"query": "SELECT * FROM t"}), None)).lanes.remove(0);
    assert_eq!((read.len(), write(&mut *schema.producer(json!({"table": "COPY"})).unwrap(), read)), (2, vec![]));
    assert_eq!(schema.select("SELECT copy::text AS row FROM copy"), schema.select("SELECT t::text AS row FROM t"));
}

#[test]
fn maps_lists_and_whole_doubles_go_into_their_columns() {
    let schema = Schema::with(
        "CREATE TABLE t (id int, doc jsonb, tags text[], made int DEFAULT 7, twice int GENERATED ALWAYS AS (id * 2) STORED)",
    );
    let settings = json!({"table": "t", "columns": [{"column": "id", "field": "/key/id"}]});
    let record = r#"{"key": {"id": 14.0}, "doc": {"a": [1, "b"]}, "tags": ["x\"y", null]}"#;
    assert_eq!(write(&mut *schema.producer(settings).unwrap(), records(record)), [""; 0]);
    let row = json!({"id": 14, "doc": r#"{"a": [1, "b"]}"#, "tags": r#"{"x\"y",NULL}"#, "made": 7, "twice": 28});
    assert_eq!(schema.select("SELECT * FROM t"), [row]);
}

#[test]
fn operations_take_effect_in_their_order() {
    let schema = Schema::with("CREATE TABLE t (id int PRIMARY KEY, a text, b text)");
    let batch = changes(&[
        r#"1 {"id": 1, "a": "first", "b": "kept"}"#,
        r#"1 {"id": 2, "a": "doomed", "b": null}"#,
        r#"3 {"id": 1, "a": "second"}"#,
        r#"3 {"id": 1, "a": "third"}"#,
        r#"2 {"id": 2, "a": "ignored"}"#,
        r#"4 {"id": 3, "a": "new"}"#,
        r#"4 {"id": 3, "a": "newer"}"#,
        r#"4 {"id": 3}"#,
        r#"9 {"id": 4}"#,
        r#"3 {"a": "no key"}"#,
    ]);
    assert_eq!(write(&mut *schema.producer(json!({"table": "t"})).unwrap(), batch), ["JDBC_70", "JDBC_19"]);
    let rows = [json!({"id": 1, "a": "third", "b": "kept"}), json!({"id": 3, "a": "newer", "b": null})];
    assert_eq!(schema.select("SELECT * FROM t ORDER BY id"), rows);
}

#[test]
fn only_the_records_that_the_table_refuses_are_errors_and_nothing_is_cut() {
    let schema = Schema::with(
        "CREATE DOMAIN short AS varchar(3);
         CREATE TABLE t (id int PRIMARY KEY, name short NOT NULL, parent int REFERENCES t DEFERRABLE INITIALLY DEFERRED)",
    );
    let bad = [
        r#"{"id": 1, "name": "two"}"#,
        r#"{"id": "x", "name": "a"}"#,
        r#"{"id": 101, "name": "long"}"#,
        r#"{"id": 102, "name": null}"#,
        r#"{"id": 103, "name": "a\u0000"}"#,
        r#"{"id": 104, "name": "a", "parent": 999}"#,
        r#"{"id": 105, "name": {}}"#,
        r#"{"id": 106, "name": "a", "extra": 1}"#,
        r#"{"other": 1}"#,
    ];
    let good =
        |ids: std::ops::Range<i32>| ids.map(|id| json!({"id": id, "name": "ok"}).to_string()).collect::<String>();
    let mut codes = write(
        &mut *schema.producer(json!({"table": "t"})).unwrap(),
        records(&(good(0..50) + &bad.concat() + &good(50..99))),
    );
    codes.sort_unstable();
    assert_eq!(codes, [["JDBC_14"; 6].as_slice(), &["JDBC_22", "JDBC_23", "JDBC_90"]].concat());
    assert_eq!(schema.select("SELECT count(*) AS n, max(id) FROM t"), [json!({"n": 99, "max": 98})]);
}

#[test]
fn a_record_can_name_its_table_but_cannot_write_sql() {
    let schema = Schema::with(r#"CREATE TABLE a (id int); CREATE TABLE "B; --" (id int)"#);
    let settings = json!({"schema": schema.name, "table": "${record:value('/table')}", "ignore_extra_fields": true});
    let batch = ["a", "B; --", "a; DROP TABLE a"].map(|table| json!({"table": table, "id": 1}).to_string()).concat();
    assert_eq!(write(&mut *schema.producer(settings).unwrap(), records(&batch)), ["JDBC_16"]);
    assert_eq!(schema.select(r#"SELECT * FROM a UNION ALL SELECT * FROM "B; --""#).len(), 2);
}

#[test]
fn a_lost_session_is_opened_again_and_a_halted_run_commits_nothing() {
    let schema = Schema::with("CREATE TABLE t (id int, pid int DEFAULT pg_backend_pid())");
    let mut producer = schema.producer(json!({"table": "t"})).unwrap();
    write(&mut *producer, records(r#"{"id": 1}"#));
    schema.run("SELECT pg_terminate_backend(pid, 10000) FROM t");
    write(&mut *producer, records(r#"{"id": 2}"#));
    schema.context.permit.withdraw();
    assert!(producer.write(records(r#"{"id": 3}"#), &mut Output::new(0)).is_err());
    let schema = Schema { context: Default::default(), ..schema };
    assert_eq!(schema.select("SELECT id FROM t ORDER BY id"), [json!({"id": 1}), json!({"id": 2})]);
}

#[test]
fn validation_names_the_setting_at_fault() {
    let schema = Schema::with("CREATE TABLE t (id int)");
    for (settings, field) in [
        (json!({"table": "missing"}), "table"),
        (json!({"table": "t", "operation": "update"}), "operation"),
        (json!({"table": "t", "columns": [{"column": "other", "field": "/a"}]}), "columns[0].column"),
        (json!({"table": "t", "connection": "millrace-connection:1"}), "connection"),
    ] {
        assert_eq!(schema.producer(settings).err().unwrap().field, field);
    }
}
