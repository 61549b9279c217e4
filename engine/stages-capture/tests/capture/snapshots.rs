//! A snapshot and the changes after it add up to the tables, however often it is interrupted.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use millrace_stage::{Json, json};

use crate::harness::{Db, Kind, Read, on_each_server, query};

on_each_server!(
    a_snapshot_meets_the_log_exactly_while_rows_are_written,
    an_interrupted_snapshot_is_resumed_with_no_change_lost_or_repeated,
    a_table_without_an_ordered_key_is_read_again_as_upserts,
    a_truncation_during_an_interruption_is_followed_by_all_later_rows,
);

/// A destination that refuses to insert a row twice, or to change one that it lacks.
#[derive(Default)]
struct Replica(BTreeMap<(String, String), Json>);

impl Replica {
    fn apply(&mut self, read: &Read, kind: Kind) {
        let tables = read.attributes(if kind == Kind::Postgres { "postgres.cdc.table" } else { "mysql.cdc.table" });
        for ((table, operation), row) in
            tables.into_iter().zip(read.attributes("sdc.operation.type")).zip(read.values())
        {
            let key = (table, row["id"].to_string());
            let old = if operation == "2" { self.0.remove(&key) } else { self.0.insert(key.clone(), row) };
            assert_eq!(old.is_none(), operation == "1", "operation {operation} on {key:?}");
        }
    }

    #[track_caller]
    fn assert_equals(&self, db: &Db, tables: &[&str]) {
        let rows = |table: &&str| {
            let rows = db.select(&format!("SELECT * FROM {table}")).values();
            rows.into_iter().map(|row| ((table.to_string(), row["id"].to_string()), row)).collect::<Vec<_>>()
        };
        assert_eq!(self.0, tables.iter().flat_map(rows).collect());
    }
}

fn filled(table: &str, ids: impl Iterator<Item = u32>) -> String {
    let rows: Vec<_> = ids.map(|id| format!("({id}, 0)")).collect();
    format!("CREATE TABLE {table} (id int PRIMARY KEY, n int); INSERT INTO {table} VALUES {}", rows.join(", "))
}

fn a_snapshot_meets_the_log_exactly_while_rows_are_written(kind: Kind) {
    let db = Db::new(kind, &filled("a", 0..100));
    let (url, is_over, settings) = (db.url(), AtomicBool::new(false), json!({"start": "snapshot"}));
    let (read, offset) = std::thread::scope(|scope| {
        scope.spawn(|| {
            for first in (100..5_000).step_by(20).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                let inserts: String =
                    (first..first + 20).map(|id| format!("BEGIN; INSERT INTO a VALUES ({id}, 0); COMMIT;")).collect();
                query(&url, &inserts);
            }
        });
        millrace_trials::until("the writer", || (db.run("SELECT count(*) FROM a") != ["100"]).then_some(()));
        let mut origin = db.open(settings.clone(), None);
        is_over.store(true, Ordering::Relaxed);
        (origin.drain(), origin.0.offset())
    });
    let mut replica = Replica::default();
    replica.apply(&read, kind);
    replica.apply(&db.open(settings, Some(&offset)).drain(), kind);
    replica.assert_equals(&db, &["a"]);
    let marked = read.attributes(if kind == Kind::Postgres { "postgres.cdc.snapshot" } else { "mysql.cdc.snapshot" });
    let count = marked.iter().filter(|mark| *mark == "true").count();
    assert_eq!(read.events(), [(count, "snapshot-finished".to_owned(), json!({"record-count": count}))]);
}

fn an_interrupted_snapshot_is_resumed_with_no_change_lost_or_repeated(kind: Kind) {
    let tables = ["a", "b", "c"];
    let db = Db::new(kind, &tables.map(|table| filled(table, (0..60).step_by(2))).join("; "));
    let mut held = tables.map(|_| (0..60).map(|id| id % 2 == 0).collect::<Vec<_>>());
    let (mut random, mut replica, mut offset) = (fastrand::Rng::with_seed(7), Replica::default(), None);
    for round in 1..=12 {
        let mut origin = db.open(json!({"start": "snapshot"}), offset.as_ref());
        replica.apply(&origin.take(random.usize(5..20)), kind);
        offset = Some(origin.0.offset());
        let statement = |_| {
            let (at, id, other) = (random.usize(..3), random.usize(..60), random.usize(..60));
            let (table, held) = (tables[at], &mut held[at]);
            held[id] = !held[id];
            match (held[id], random.u8(..3)) {
                (true, _) => format!("INSERT INTO {table} VALUES ({id}, {round})"),
                (_, 0) => format!("DELETE FROM {table} WHERE id = {id}"),
                (_, choice) => {
                    let new = if choice == 1 && !held[other] { other } else { id };
                    held[new] = true;
                    format!("UPDATE {table} SET n = n + 1, id = {new} WHERE id = {id}")
                }
            }
        };
        db.run(&(0..25).map(statement).collect::<Vec<_>>().join("; "));
    }
    let mut origin = db.open(json!({"start": "snapshot"}), offset.as_ref());
    replica.apply(&origin.drain(), kind);
    replica.assert_equals(&db, &tables);
    assert_eq!(origin.0.offset().get("snapshot"), None);
}

fn a_table_without_an_ordered_key_is_read_again_as_upserts(kind: Kind) {
    let db = Db::new(kind, "CREATE TABLE a (id varchar(9) PRIMARY KEY); INSERT INTO a VALUES ('p'), ('q'), ('r')");
    let mut origin = db.open(json!({"start": "snapshot"}), None);
    assert_eq!(origin.take(2).operations(), json!([["1", {"id": "p"}], ["1", {"id": "q"}]]));
    let offset = origin.0.offset();
    drop(origin);
    db.run("DELETE FROM a WHERE id = 'p'; INSERT INTO a VALUES ('s')");
    assert_eq!(
        db.open(json!({"start": "snapshot"}), Some(&offset)).drain().operations(),
        json!([["4", {"id": "q"}], ["4", {"id": "r"}], ["4", {"id": "s"}], ["2", {"id": "p"}], ["4", {"id": "s"}]])
    );
}

fn a_truncation_during_an_interruption_is_followed_by_all_later_rows(kind: Kind) {
    let db = Db::new(kind, &format!("{}; {}", filled("a", 1..5), filled("b", 1..5)));
    let mut origin = db.open(json!({"start": "snapshot"}), None);
    origin.take(2);
    let offset = origin.0.offset();
    drop(origin);
    db.run("TRUNCATE a; TRUNCATE b; INSERT INTO a VALUES (1, 1), (9, 1)");
    let read = db.open(json!({"start": "snapshot"}), Some(&offset)).drain();
    assert_eq!(
        read.operations(),
        json!([["1", {"id": 9, "n": 1}], ["4", {"id": 1, "n": 1}], ["4", {"id": 9, "n": 1}]])
    );
    let events: Vec<_> = read.events().into_iter().map(|(at, kind, value)| json!([at, kind, value["table"]])).collect();
    assert_eq!(events, [json!([1, "snapshot-finished", null]), json!([1, "truncate", "a"])]);
}

#[test]
fn a_snapshot_resumes_after_a_key_of_a_uuid_and_a_number() {
    let db = Db::new(
        Kind::Postgres,
        "CREATE TABLE a (n bigint, id uuid, PRIMARY KEY (id, n));
         INSERT INTO a SELECT n, repeat(digit, 32)::uuid FROM unnest('{-1,5}'::int[]) n, unnest('{1,f}'::text[]) digit",
    );
    let mut origin = db.open(json!({"start": "snapshot"}), None);
    origin.take(3);
    let offset = origin.0.offset();
    drop(origin);
    db.run("INSERT INTO a VALUES (9, repeat('9', 32)::uuid), (0, repeat('f', 32)::uuid)");
    let values = db.open(json!({"start": "snapshot"}), Some(&offset)).drain().values();
    assert_eq!(values.iter().map(|row| &row["n"]).collect::<Vec<_>>(), [0, 5, 9]);
}
