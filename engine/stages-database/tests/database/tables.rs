//! Database Tables.

use millrace_stage::{Json, Origin, Output, Supply, Upload, json};

use crate::{Dialect, Place, REGISTRY, batch, drain, event_types, ids, values};

on_each!(
    each_table_has_its_offset_and_its_events,
    a_key_of_several_columns_is_followed_across_restarts,
    changed_tied_and_late_rows_are_read_once,
    parents_come_first_and_tables_can_take_turns,
    a_table_without_a_key_is_read_once_if_that_is_allowed,
    initial_offsets_and_a_condition_choose_the_rows,
);

fn origin(place: &Place, settings: Json, offset: Option<&Json>) -> Box<dyn Origin> {
    place.origin("database_tables", settings, offset)
}

/// Each as its table and its id.
fn rows(output: &Output) -> String {
    let tables = output.lanes[0].iter().map(|record| record.header.attribute("jdbc.tables").unwrap());
    tables.zip(ids(output)).map(|(table, id)| format!("{table}{id}")).collect::<Vec<_>>().join(" ")
}

fn each_table_has_its_offset_and_its_events(place: Place) {
    for table in ["t_a", "t_b", "t_old", "tub"] {
        place.run(&format!("CREATE TABLE {table} (id int PRIMARY KEY); INSERT INTO {table} VALUES (2), (1)"));
    }
    let settings = json!({"tables": [{"table": "T\\_%", "except_tables": ".*old"}]});
    let mut first = origin(&place, settings.clone(), None);
    let output = drain(&mut *first);
    assert_eq!(rows(&output), "t_a1 t_a2 t_b1 t_b2");
    assert_eq!(event_types(&output), ["table-finished", "table-finished", "schema-finished", "no-more-data"]);
    let schema = place.pick([&place.name, &place.name, &String::new()]).clone();
    let events = values(&output.events);
    assert_eq!(
        events[1..],
        [
            json!({"schema": schema, "table": "t_b"}),
            json!({"schema": schema, "tables": ["t_a", "t_b"]}),
            json!({"record-count": 4})
        ]
    );
    assert!(drain(&mut *first).is_empty());

    place.run(
        "INSERT INTO t_b VALUES (3); CREATE TABLE t_c (id int PRIMARY KEY); INSERT INTO t_c VALUES (1); DROP TABLE t_a",
    );
    let mut second = origin(&place, settings, Some(&first.offset()));
    assert_eq!([rows(&drain(&mut *first)), rows(&drain(&mut *second))], ["t_b3 t_c1"; 2]);
}

fn a_key_of_several_columns_is_followed_across_restarts(place: Place) {
    let bytes = |digits: &str| place.pick([format!("'\\x{digits}'"), format!("X'{digits}'"), format!("X'{digits}'")]);
    place.run(&format!(
        "CREATE TABLE t (id int, code {}, name varchar(9), PRIMARY KEY (name, code));
         INSERT INTO t VALUES (3, {low}, 'o''k'), (2, {high}, '10'), (1, {low}, '10'), (4, {high}, 'o''k')",
        place.pick(["bytea", "varbinary(9)", "blob"]),
        low = bytes("0027"),
        high = bytes("ff"),
    ));
    let (mut read, mut offset) = (Vec::new(), None);
    for _ in 0..5 {
        let mut origin = origin(&place, json!({"tables": [{}], "batch_size": 1}), offset.as_ref());
        read.extend(ids(&batch(&mut *origin).0));
        offset = Some(origin.offset());
    }
    assert_eq!(read, [1, 2, 3, 4]);
    let mut changed = origin(&place, json!({"tables": [{"offset_columns": ["id"]}]}), offset.as_ref());
    assert_eq!(changed.read(&mut Output::new(1)).unwrap_err().code, "JDBC_71");
}

fn changed_tied_and_late_rows_are_read_once(place: Place) {
    let at = |second: &str| format!("'2024-01-01 12:00:{second}'");
    place.run(&format!("CREATE TABLE t (id int PRIMARY KEY, at {})", place.timestamp()));
    for (look_back, late) in [(0, vec![1, 5]), (5, vec![2, 1, 5])] {
        place.run(&format!(
            "DELETE FROM t; INSERT INTO t VALUES (5, {}), (6, {}), (7, {1}), (8, NULL)",
            at("10"),
            at("20.5")
        ));
        let settings = json!({"tables": [{"offset_columns": ["AT"], "look_back": look_back}], "batch_size": 1, "take_turns": true});
        let mut first = origin(&place, settings.clone(), None);
        let mut read = ids(&drain(&mut *first));
        read[2..].sort_unstable();
        assert_eq!(read, [8, 5, 6, 7]);
        place.run(&format!(
            "INSERT INTO t VALUES (1, {}), (2, {}); UPDATE t SET at = {} WHERE id = 5",
            at("20.5"),
            at("09"),
            at("20.500001")
        ));
        place.run(&format!("UPDATE t SET at = {} WHERE id = 2 AND {look_back} > 0", at("17")));
        assert_eq!(ids(&drain(&mut *origin(&place, settings, Some(&first.offset())))), late);
    }
}

fn parents_come_first_and_tables_can_take_turns(place: Place) {
    place.run(
        "CREATE TABLE b (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES b (id));
         CREATE TABLE a (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES b (id));
         INSERT INTO b (id) VALUES (1), (2), (3); INSERT INTO a SELECT id FROM b",
    );
    for (order, take_turns, expected) in [
        ("by_name", false, "a1 a2 a3 b1 b2 b3"),
        ("parents_first", false, "b1 b2 b3 a1 a2 a3"),
        ("by_name", true, "a1 a2 b1 b2 a3 b3"),
    ] {
        let settings = json!({"tables": [{}], "order": order, "take_turns": take_turns, "batch_size": 2});
        assert_eq!(rows(&drain(&mut *origin(&place, settings, None))), expected);
    }
    assert_eq!(rows(&drain(&mut *origin(&place, json!({"tables": [{"table": "b"}, {}]}), None))), "b1 b2 b3 a1 a2 a3");
}

fn a_table_without_a_key_is_read_once_if_that_is_allowed(place: Place) {
    place.run("CREATE TABLE t (id int); INSERT INTO t VALUES (1), (1); CREATE VIEW v AS SELECT * FROM t");
    for (choice, fault) in [
        (json!({}), "tables[0].offset_columns JDBC_62"),
        (json!({"table": "v"}), "tables JDBC_66"),
        (json!({"offset_columns": ["other"]}), "tables[0].offset_columns JDBC_63"),
        (json!({"offset_columns": ["id"], "initial_offsets": ["other=1"]}), "tables[0].initial_offsets JDBC_64"),
        (json!({"offset_columns": ["id"], "condition": "other = 1"}), "tables[0].condition JDBC_34"),
        (json!({"except_tables": "("}), "tables[0].except_tables bad_value"),
    ] {
        assert_eq!(place.fault("database_tables", json!({"tables": [choice]})), fault);
    }
    let settings = json!({"tables": [{"read_keyless": true}]});
    let mut first = origin(&place, settings.clone(), None);
    assert_eq!([rows(&drain(&mut *first)), rows(&drain(&mut *first))], ["t1 t1", ""]);
    assert_eq!(rows(&drain(&mut *origin(&place, settings, Some(&first.offset())))), "");
}

fn initial_offsets_and_a_condition_choose_the_rows(place: Place) {
    place.run(&format!("CREATE TABLE t (id int PRIMARY KEY, at {})", place.timestamp()));
    (1..=5).for_each(|id| place.run(&format!("INSERT INTO t VALUES ({id}, '2024-01-01 00:00:00.00000{id}')")));
    let choice = json!({"offset_columns": ["at", "id"], "initial_offsets": ["id=9", "at=1704067200000<n>1000"], "condition": "id < 3 OR id = 5"});
    assert_eq!(ids(&drain(&mut *origin(&place, json!({"tables": [choice]}), None))), [2, 5]);

    let table = place.pick([format!("{}.t", place.name), "t".to_owned(), "t".to_owned()]);
    let theirs = json!({"version": 2, "offsets": {
        "$com.streamsets.pipeline.stage.origin.jdbc.table.TableJdbcSource.offset.version$": "2",
        format!("tableName={table};;;partitioned=false;;;partitionSequence=-1"): "id=3",
    }});
    let accept = REGISTRY.get("database_tables").unwrap().accept_offset;
    let offset = accept(&Default::default(), Upload::read(&theirs).unwrap()).unwrap();
    assert_eq!(ids(&drain(&mut *origin(&place, json!({"tables": [{}]}), Some(&offset)))), [4, 5]);
}

#[test]
fn a_circle_of_foreign_keys_has_no_order_and_no_more_data_can_wait() {
    let place = Place::with(
        Dialect::Postgres,
        "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY REFERENCES a);
         ALTER TABLE a ADD FOREIGN KEY (id) REFERENCES b",
    );
    assert_eq!(place.fault("database_tables", json!({"tables": [{}], "order": "parents_first"})), "order JDBC_68");
    let mut origin = origin(&place, json!({"tables": [{}], "quiet_seconds": 3600}), None);
    assert_eq!(event_types(&batch(&mut *origin).0).len(), 3);
    let (output, supply) = batch(&mut *origin);
    assert!(output.is_empty() && matches!(supply, Supply::MoreAfter(_)));
}
