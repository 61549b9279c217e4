//! What both origins do alike.

use millrace_stage::json;
use millrace_trials::{Bench, pipeline, stage};

use crate::harness::{Db, Kind, on_each_server, stages};

const ITEMS: &str = "CREATE TABLE items (id int PRIMARY KEY, name text)";

on_each_server!(
    committed_changes_come_in_order_with_their_operations,
    a_new_key_is_a_delete_and_an_insert_unless_that_is_turned_off,
    operations_can_be_left_out,
    a_transaction_is_resumed_at_its_next_row,
    truncations_and_new_columns_are_events_between_the_records,
    changes_between_two_runs_are_read_even_if_the_first_saw_none,
    changes_arrive_while_the_origin_is_open,
    a_preview_shows_rows_as_inserts,
    the_producer_keeps_a_copy_of_a_table,
);

fn committed_changes_come_in_order_with_their_operations(kind: Kind) {
    let db = Db::new(kind, &format!("{ITEMS}; INSERT INTO items VALUES (9, 'earlier')"));
    let read = db.changes(
        json!({}),
        "BEGIN; INSERT INTO items VALUES (1, 'pen'), (2, NULL); UPDATE items SET name = 'ink' WHERE id = 2; COMMIT;
         BEGIN; INSERT INTO items VALUES (3, 'undone'); ROLLBACK;
         BEGIN; SAVEPOINT s; DELETE FROM items; ROLLBACK TO SAVEPOINT s; DELETE FROM items WHERE id = 1; COMMIT",
    );
    let deleted = if kind == Kind::Postgres { json!({"id": 1}) } else { json!({"id": 1, "name": "pen"}) };
    assert_eq!(
        read.operations(),
        json!([
            ["1", {"id": 1, "name": "pen"}],
            ["1", {"id": 2, "name": null}],
            ["3", {"id": 2, "name": "ink"}],
            ["2", deleted],
        ])
    );
    let prefix = if kind == Kind::Postgres { "postgres" } else { "mysql" };
    assert_eq!(read.attributes(&format!("{prefix}.cdc.table")), ["items"; 4]);
    assert_eq!(read.attributes(&format!("{prefix}.cdc.operation")), ["INSERT", "INSERT", "UPDATE", "DELETE"]);
}

fn a_new_key_is_a_delete_and_an_insert_unless_that_is_turned_off(kind: Kind) {
    let db = Db::new(kind, "CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES (1)");
    assert_eq!(
        db.changes(json!({}), "UPDATE items SET id = 2").operations(),
        json!([["2", {"id": 1}], ["1", {"id": 2}]])
    );
    drop(db);
    let db = Db::new(kind, "CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES (1)");
    let read = db.changes(json!({"split_key_changes": false}), "UPDATE items SET id = 2");
    assert_eq!(read.operations(), json!([["3", {"id": 2}]]));
    assert_eq!(
        [read.attributes("jdbc.primaryKey.before.id"), read.attributes("jdbc.primaryKey.after.id")],
        [["1"], ["2"]]
    );
}

fn operations_can_be_left_out(kind: Kind) {
    let statements = "INSERT INTO items VALUES (1, 'pen'); UPDATE items SET name = 'ink'; DELETE FROM items";
    for (off, left) in [("inserts", ["3", "2"]), ("updates", ["1", "2"]), ("deletes", ["1", "3"])] {
        assert_eq!(
            Db::new(kind, ITEMS).changes(json!({off: false}), statements).attributes("sdc.operation.type"),
            left
        );
    }
}

fn a_transaction_is_resumed_at_its_next_row(kind: Kind) {
    let db = Db::new(kind, ITEMS);
    let mut offset = db.start(json!({}));
    db.run(
        "BEGIN; INSERT INTO items (id) VALUES (0), (1), (2); INSERT INTO items (id) VALUES (3), (4); COMMIT;
         INSERT INTO items (id) VALUES (5), (6)",
    );
    let mut ids = Vec::new();
    for count in [2, 2, 1, 1, 5, 5] {
        let mut origin = db.open(json!({}), Some(&offset));
        ids.extend(origin.take(count).values().iter().map(|value| value["id"].as_i64().unwrap()));
        offset = origin.0.offset();
        origin.0.commit(&offset).unwrap();
    }
    assert_eq!(ids, [0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(offset.get("transaction"), None);
}

fn truncations_and_new_columns_are_events_between_the_records(kind: Kind) {
    let db = Db::new(kind, ITEMS);
    let mut origin = db.open(json!({}), None);
    db.run("INSERT INTO items VALUES (0, 'first')");
    origin.expect(1);
    db.run(
        "INSERT INTO items VALUES (1, 'pen'); /* all */ TRUNCATE TABLE items; ALTER TABLE items ADD size int;
         INSERT INTO items VALUES (2, 'ink', 7)",
    );
    let (mut values, mut events) = (Vec::new(), Vec::new());
    millrace_trials::until("both rows", || {
        let read = origin.drain();
        events.extend(read.events().into_iter().map(|(at, kind, value)| (values.len() + at, kind, value)));
        values.extend(read.values());
        (values.len() == 2).then_some(())
    });
    assert_eq!(values, [json!({"id": 1, "name": "pen"}), json!({"id": 2, "name": "ink", "size": 7})]);
    let schema = if kind == Kind::Postgres { "public" } else { &db.name };
    assert_eq!(events[0], (1, "truncate".to_owned(), json!({"schema": schema, "table": "items"})));
    let columns: Vec<_> = events[1].2["columns"].as_object().unwrap().keys().collect();
    assert_eq!(json!([events[1].0, events[1].1, columns]), json!([1, "schema-change", ["id", "name", "size"]]));
    assert_eq!(events.len(), 2);
}

fn changes_between_two_runs_are_read_even_if_the_first_saw_none(kind: Kind) {
    let (db, bench) = (Db::new(kind, ITEMS), Bench::new(stages()));
    let pipeline = pipeline([db.stage(json!({})), stage("sink", json!({}))]);
    bench.run(&pipeline);
    db.run("INSERT INTO items VALUES (1, 'pen')");
    bench.run(&pipeline);
    bench.run(&pipeline);
    assert_eq!(bench.sink.values(), [json!({"id": 1, "name": "pen"})]);
}

fn changes_arrive_while_the_origin_is_open(kind: Kind) {
    let db = Db::new(kind, ITEMS);
    let mut origin = db.open(json!({}), None);
    // Larger than a packet of MySQL's protocol, and than the queue.
    db.run("ALTER TABLE items DROP name");
    db.run(&format!("ALTER TABLE items ADD body {}", if kind == Kind::Postgres { "text" } else { "longtext" }));
    db.run("INSERT INTO items VALUES (1, repeat('x', 16777210)), (2, 'small')");
    let lengths: Vec<_> = origin.expect(2).iter().map(|value| value["body"].as_str().unwrap().len()).collect();
    assert_eq!(lengths, [16_777_210, 5]);
}

fn a_preview_shows_rows_as_inserts(kind: Kind) {
    let (db, bench) =
        (Db::new(kind, &format!("{ITEMS}; INSERT INTO items VALUES (1, 'pen'), (2, 'ink')")), Bench::new(stages()));
    let origin = db.stage(json!({}));
    let preview = json!(bench.preview(&pipeline([origin.clone(), stage("sink", json!({}))])));
    let records = preview["stages"][&origin.id]["outputs"][0].as_array().unwrap_or_else(|| panic!("{preview}"));
    let outline: Vec<_> =
        records.iter().map(|it| json!([it["attributes"]["sdc.operation.type"], it["value"]["id"]])).collect();
    assert_eq!(outline, [json!(["1", 1]), json!(["1", 2])]);
    if kind == Kind::Postgres {
        let made = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
            UNION SELECT pubname FROM pg_publication";
        assert_eq!(db.run(made), [""; 0]);
    }
}

fn the_producer_keeps_a_copy_of_a_table(kind: Kind) {
    let db = Db::new(
        kind,
        &format!("{ITEMS}; {}; INSERT INTO items VALUES (1, 'a'), (2, 'b'), (3, 'c')", ITEMS.replace("items", "twin")),
    );
    let mut settings = match kind {
        Kind::Postgres => json!({"tables": [{"table": "items"}]}),
        _ => json!({"include": format!("{}.items", db.name)}),
    };
    settings["start"] = "snapshot".into();
    let producer = stage("database_producer", json!({"url": db.url(), "table": "twin"}));
    let (bench, pipeline) = (Bench::new(stages()), pipeline([db.stage(settings), producer]));
    bench.run(&pipeline);
    db.run(
        "UPDATE items SET name = 'z' WHERE id = 1; DELETE FROM items WHERE id = 2; UPDATE items SET id = 4 WHERE id = 3;
         INSERT INTO items VALUES (3, 'new')",
    );
    assert_eq!(bench.run(&pipeline).counts.records.error, 0);
    assert_eq!(db.run("SELECT concat(id, name) FROM twin ORDER BY id"), ["1z", "3new", "4c"]);
}
