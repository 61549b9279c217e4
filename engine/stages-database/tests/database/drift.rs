//! Tables that follow their records.

use millrace_stage::json;
use millrace_stages_database::stages;
use millrace_trials::{Bench, pipeline, records};

use crate::{Dialect, Place, record, values, write};

on_each!(tables_and_columns_are_made_as_records_need_them, tables_are_copied_from_another_database_with_their_keys);

fn tables_and_columns_are_made_as_records_need_them(place: Place) {
    let settings =
        json!({"table": "t", "operation": "upsert", "key_columns": "code", "create_tables": true, "add_columns": true});
    let mut producer = place.producer(settings);
    let first =
        r#"{"size": 1} {"code": "a", "size": 1, "later": null} {"code": "A", "SIZE": 5000000000, "o`d\"d": true}"#;
    assert_eq!(write(&mut *producer, records(first)), ["JDBC_19"]);
    let second = r#"{"code": "a", "later": 0.5} {"code": "b", "": 1} {"code": "c", "size": 1, "Size": 2}"#;
    assert_eq!(write(&mut *producer, records(second)), ["JDBC_22"; 2]);
    let rows = [
        json!({"code": "a", "size": 1, "o`d\"d": null, "later": 0.5}),
        json!({"code": "A", "size": 5000000000_i64, "o`d\"d": true, "later": null}),
    ];
    assert_eq!(place.select("SELECT * FROM t ORDER BY size"), rows);

    let mut only_creating = place.producer(json!({"table": "u", "create_tables": true}));
    assert_eq!(write(&mut *only_creating, records(r#"{"a": {"b": 1}} {"c": 1}"#)), ["JDBC_22"]);
    assert_eq!(place.select("SELECT * FROM u")[0]["a"].as_str().unwrap().replace(' ', ""), r#"{"b":1}"#);
}

fn tables_are_copied_from_another_database_with_their_keys(place: Place) {
    let source = Place::with(
        Dialect::Postgres,
        r"CREATE TABLE a (id int8 PRIMARY KEY, amount numeric(24, 4), at timestamptz, day date, bytes bytea, note text);
          INSERT INTO a VALUES (1, 12345678901234567890.12, '2024-01-01 00:00:00.000001Z', '2024-02-29', '\x00', NULL);
          CREATE TABLE b (name text, n int8, PRIMARY KEY (name, n)); INSERT INTO b VALUES ('x', 1), ('x', 2)",
    );
    let settings = json!({
        "table": "${record:attribute('jdbc.tables')}", "key_columns": "${record:attribute('jdbc.keyColumns')}",
        "operation": "upsert", "create_tables": true,
    });
    let pipeline = pipeline([
        source.stage("database_tables", json!({"tables": [{}]})),
        place.stage("database_producer", settings),
    ]);
    for _ in 0..2 {
        assert_eq!(Bench::new(stages()).run(&pipeline).counts.records.output, 3);
    }
    for query in ["SELECT * FROM a", "SELECT * FROM b ORDER BY n"] {
        let (copy, original) = (place.read(query), source.read(query));
        assert_eq!((values(&copy), copy[0].to_preview().types), (values(&original), original[0].to_preview().types));
    }
}

#[test]
fn a_missing_sqlite_file_is_made_by_the_first_record_and_not_by_validation() {
    let place = Place::new(Dialect::Sqlite);
    let file = place.folder.path().join("new.db");
    let mut producer =
        place.producer(json!({"url": format!("sqlite:{}", file.display()), "table": "t", "create_tables": true}));
    assert!(!file.exists());
    assert_eq!((write(&mut *producer, vec![record(json!({"id": 1}))]), file.exists()), (vec![], true));
}
