//! Database Producer.

use millrace_record::Record;
use millrace_stage::{Output, json};
use millrace_stages_database::stages;
use millrace_trials::{Bench, pipeline, records, stage};

use crate::{Dialect, Place, write};

on_each!(
    operations_take_effect_in_their_order,
    only_the_records_that_the_table_refuses_are_errors,
    a_whole_batch_can_be_rejected_for_one_record,
    a_date_in_text_is_not_guessed_at_and_keeps_its_offset,
    a_record_can_name_its_table_but_cannot_write_sql,
    mappings_choose_fields_and_apply_sql,
    a_binary_logs_rows_are_found_and_other_columns_can_be_the_key,
    two_producers_of_one_table_do_not_wait_for_each_other,
    a_halted_run_commits_nothing,
    validation_names_the_setting_at_fault,
);

/// Each line is an operation's code, a space and a record.
pub fn changes(lines: &[&str]) -> Vec<Record> {
    let change = |line: &&str| {
        let (code, json) = line.split_once(' ').unwrap();
        let mut record = records(json).remove(0);
        record.header.set_attribute("sdc.operation.type", code);
        record
    };
    lines.iter().map(change).collect()
}

fn operations_take_effect_in_their_order(place: Place) {
    place.run("CREATE TABLE t (id int PRIMARY KEY, a text, b text)");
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
    assert_eq!(write(&mut *place.producer(json!({"table": "t"})), batch), ["JDBC_70", "JDBC_19"]);
    let rows = [json!({"id": 1, "a": "third", "b": "kept"}), json!({"id": 3, "a": "newer", "b": null})];
    assert_eq!(place.select("SELECT * FROM t ORDER BY id"), rows);
}

fn only_the_records_that_the_table_refuses_are_errors(place: Place) {
    let (short, deferred) =
        place.pick([("", "DEFERRABLE INITIALLY DEFERRED"), ("", ""), ("CHECK (length(name) <= 3)", "")]);
    place.run(&format!(
        "CREATE TABLE t (id int PRIMARY KEY, name varchar(3) NOT NULL {short}, parent int,
             FOREIGN KEY (parent) REFERENCES t (id) {deferred})"
    ));
    let bad = [
        r#"{"id": 1, "name": "two"}"#,
        r#"{"id": 101, "name": "long"}"#,
        r#"{"id": 102, "name": null}"#,
        r#"{"id": 103}"#,
        r#"{"id": 104, "name": "a", "parent": 999}"#,
        r#"{"id": "x", "name": "a"}"#,
        r#"{"id": 105, "name": {}}"#,
        r#"{"id": 106, "name": "a", "extra": 1}"#,
        "{}",
    ];
    let good =
        |ids: std::ops::Range<i32>| ids.map(|id| json!({"id": id, "name": "ok"}).to_string()).collect::<String>();
    let mut codes =
        write(&mut *place.producer(json!({"table": "t"})), records(&(good(0..50) + &bad.concat() + &good(50..99))));
    codes.sort_unstable();
    let no_number = place.pick([["JDBC_14", "JDBC_22"], ["JDBC_22", "JDBC_23"], ["JDBC_22", "JDBC_23"]]);
    assert_eq!(codes, [["JDBC_14"; 5].as_slice(), &no_number, &["JDBC_23", "JDBC_90"]].concat());
    assert_eq!(place.numbers("SELECT id FROM t ORDER BY id"), Vec::from_iter(0..99));
}

fn a_whole_batch_can_be_rejected_for_one_record(place: Place) {
    place.run("CREATE TABLE t (id int PRIMARY KEY)");
    let (mut producer, mut output) =
        (place.producer(json!({"table": "t", "reject_whole_batch": true})), Output::new(0));
    producer.write(records(r#"{"id": 1} {"id": 2}"#), &mut output).unwrap();
    assert_eq!(write(&mut *producer, changes(&[r#"2 {"id": 1}"#, r#"1 {"id": 3}"#, r#"1 {"id": 2}"#])), ["JDBC_14"; 3]);
    assert_eq!(place.numbers("SELECT id FROM t ORDER BY id"), [1, 2]);
}

fn a_date_in_text_is_not_guessed_at_and_keeps_its_offset(place: Place) {
    place.run(&format!("CREATE TABLE t (day date, moment {})", place.timestamp()));
    let given = records(r#"{"day": "01/02/2024"} {"moment": "1.2.24 10:00"} {"moment": "2024-01-01T10:00:00+05:00"}"#);
    assert_eq!(write(&mut *place.producer(json!({"table": "t"})), given), ["JDBC_23"; 2]);
    assert_eq!(place.select("SELECT moment FROM t"), [json!({"moment": 1_704_085_200_000_i64})]);
}

fn a_record_can_name_its_table_but_cannot_write_sql(place: Place) {
    let odd = place.dialect.name("B\"`; --");
    place.run(&format!("CREATE TABLE a (id int); CREATE TABLE {odd} (id int)"));
    let settings = json!({"table": "${record:value('/table')}", "ignore_extra_fields": true});
    let qualified = format!("{}.a", place.pick([&place.name, &place.name, "main"]));
    let batch =
        ["a", "B\"`; --", "a'; DROP TABLE a; --", &qualified].map(|table| json!({"table": table, "id": 1}).to_string());
    assert_eq!(write(&mut *place.producer(settings), records(&batch.concat())), ["JDBC_16"]);
    assert_eq!(place.numbers(&format!("SELECT * FROM a UNION ALL SELECT * FROM {odd}")), [1; 3]);
}

fn mappings_choose_fields_and_apply_sql(place: Place) {
    let json_type = place.pick(["json", "json", "json_text"]);
    place.run(&format!(
        "CREATE TABLE t (id int, doc {json_type}, size int, made int DEFAULT 7, twice int GENERATED ALWAYS AS (id * 2) STORED)"
    ));
    let columns = json!([{"column": "id", "field": "/key/id"}, {"column": "SIZE", "field": "/name", "sql": "length(?) + length('?')"}]);
    let record = r#"{"key": {"id": 14.0}, "doc": {"a": [1, "b"]}, "name": "o'k", "twice": 0}"#;
    assert_eq!(write(&mut *place.producer(json!({"table": "t", "columns": columns})), records(record)), [""; 0]);
    assert_eq!(
        place.select("SELECT * FROM t"),
        [json!({"id": 14, "doc": r#"{"a":[1,"b"]}"#, "size": 4, "made": 7, "twice": 28})]
    );
}

fn a_binary_logs_rows_are_found_and_other_columns_can_be_the_key(place: Place) {
    place.run("CREATE TABLE t (id int, name text)");
    let columns = json!([{"column": "id", "field": "/Data/number"}]);
    let batch = changes(&[
        r#"1 {"Table": "t", "Data": {"number": 1, "name": "a"}}"#,
        r#"1 {"Table": "t", "Data": {"number": 2, "name": "b"}}"#,
        r#"3 {"Table": "t", "Data": {"number": 2, "name": "c"}, "OldData": {"number": 2, "name": "b"}}"#,
        r#"2 {"Table": "t", "OldData": {"number": 1, "name": "a"}}"#,
    ]);
    let settings = json!({"table": "t", "change_log": "mysql", "key_columns": "id", "columns": columns});
    assert_eq!(write(&mut *place.producer(settings), batch), [""; 0]);
    assert_eq!(place.select("SELECT * FROM t"), [json!({"id": 2, "name": "c"})]);
}

fn two_producers_of_one_table_do_not_wait_for_each_other(place: Place) {
    place.run("CREATE TABLE t (id int PRIMARY KEY)");
    let (bench, first) =
        (Bench::new(stages()), place.stage("database_producer", json!({"table": "t", "operation": "upsert"})));
    let second = millrace_model::Stage {
        id: "again".to_owned(),
        inputs: vec![millrace_model::Port::main("feed")],
        ..first.clone()
    };
    bench.feed.add_json((0..2500).map(|id| json!({"id": id})));
    bench.run(&pipeline([stage("feed", json!({})), first, second]));
    assert_eq!(place.numbers("SELECT count(*) FROM t"), [2500]);
}

fn a_halted_run_commits_nothing(place: Place) {
    place.run("CREATE TABLE t (id int)");
    let mut producer = place.producer(json!({"table": "t"}));
    write(&mut *producer, records(r#"{"id": 1}"#));
    producer.write(records(r#"{"id": 2}"#), &mut Output::new(0)).unwrap();
    place.context.permit.withdraw();
    assert!(producer.prepare(true).is_err());
    assert_eq!(place.numbers("SELECT id FROM t"), [1]);
}

fn validation_names_the_setting_at_fault(place: Place) {
    place.run("CREATE TABLE t (id int)");
    for (settings, fault) in [
        (json!({"table": "missing"}), "table JDBC_16"),
        (json!({"table": "t", "operation": "update"}), "operation JDBC_62"),
        (json!({"table": "t", "key_columns": "other"}), "key_columns JDBC_07"),
        (json!({"table": "t", "columns": [{"column": "other", "field": "/a"}]}), "columns[0].column JDBC_07"),
        (
            json!({"table": "t", "columns": [{"column": "id", "field": "/a", "sql": "? + '"}]}),
            "columns[0].sql bad_value",
        ),
        (json!({"table": "t", "connection": "millrace-connection:1"}), "connection bad_value"),
    ] {
        assert_eq!(place.fault("database_producer", settings), fault);
    }
}

#[test]
fn a_session_that_was_lost_while_idle_is_opened_again_and_one_with_work_fails_the_run() {
    let place = Place::with(Dialect::Postgres, "CREATE TABLE t (id int, pid int DEFAULT pg_backend_pid())");
    let (mut producer, end) = (place.producer(json!({"table": "t"})), "SELECT pg_terminate_backend(pid, 60000) FROM t");
    write(&mut *producer, records(r#"{"id": 1}"#));
    place.run(&format!("{end} WHERE id = 1"));
    write(&mut *producer, records(r#"{"id": 2}"#));
    producer.write(records(r#"{"id": 3}"#), &mut Output::new(0)).unwrap();
    place.run(&format!("{end} WHERE id = 2"));
    assert!(producer.prepare(false).is_err());
    assert_eq!(place.numbers("SELECT id FROM t ORDER BY id"), [1, 2]);
}

#[test]
fn views_arrays_and_a_triggers_own_state_work_in_postgresql() {
    let place = Place::with(
        Dialect::Postgres,
        "CREATE TABLE t (id int, tags text[]); CREATE VIEW v AS SELECT * FROM t;
         CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE 'U0001'; END $$;
         CREATE TRIGGER refuse BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 2) EXECUTE FUNCTION refuse()",
    );
    let batch = || records(r#"{"id": 1, "tags": ["x\"y", null]} {"id": 2} {"id": 3, "tags": ["\u0000"]}"#);
    assert!(place.producer(json!({"table": "v"})).write(batch(), &mut Output::new(0)).is_err());
    assert_eq!(
        write(&mut *place.producer(json!({"table": "V", "data_states": ["U0"]})), batch()),
        ["JDBC_23", "JDBC_14"]
    );
    assert_eq!(place.select("SELECT * FROM t"), [json!({"id": 1, "tags": r#"{"x\"y",NULL}"#})]);
}

#[test]
fn a_mysql_table_without_transactions_gets_no_row_twice_and_large_batches_are_split() {
    let place = Place::with(
        Dialect::MySql,
        "CREATE TABLE t (id int NOT NULL) ENGINE = MyISAM; CREATE TABLE big (text longtext, at datetime(6) DEFAULT now(6))",
    );
    assert_eq!(
        write(&mut *place.producer(json!({"table": "t"})), records(r#"{"id": 1} {"id": null} {"id": 2}"#)),
        ["JDBC_14"]
    );
    assert_eq!(place.numbers("SELECT id FROM t"), [1, 2]);
    let large = crate::record(json!({"text": "x".repeat(300_000)}));
    assert_eq!(write(&mut *place.producer(json!({"table": "big"})), vec![large; 3]), [""; 0]);
    assert_eq!(place.numbers("SELECT count(DISTINCT at) FROM big"), [3], "each had a statement of its own");
}

#[test]
fn the_rows_of_earlier_batches_are_there_when_an_event_is_acted_on() {
    let place = Place::with(Dialect::Postgres, "CREATE TABLE t (id int); CREATE TABLE seen (rows bigint)");
    let bench = Bench::new(stages());
    for id in 1..=3 {
        let path = bench.path().join(format!("{id}.json"));
        std::fs::write(&path, json!({"id": id}).to_string()).unwrap();
        std::fs::File::options().write(true).open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let mut origin = stage("directory", json!({"directory": ".", "pattern": "*.json", "format": "json"}));
    let mut count = place.stage("database_executor", json!({"queries": ["INSERT INTO seen SELECT count(*) FROM t"]}));
    (origin.events, count.inputs) = (true, vec![millrace_model::Port::new("directory", "events")]);
    count.preconditions = vec!["${record:eventType() == 'finished-file'}".to_owned()];
    bench.run(&pipeline([origin, place.stage("database_producer", json!({"table": "t"})), count]));
    let seen = place.numbers("SELECT rows FROM seen ORDER BY rows");
    assert!(seen.len() == 3 && seen[1] >= 1 && seen[2] >= 2, "{seen:?}");
}
