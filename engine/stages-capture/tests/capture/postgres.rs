//! Slots, publications, and what is particular to PostgreSQL's log.

use millrace_stage::{Json, Settings, Upload, json};
use millrace_trials::{Link, until};

use crate::harness::{Db, Kind};

const ITEMS: &str = "CREATE TABLE items (id int PRIMARY KEY, name text)";
/// Too large to stay in its row, even if compressed.
const LARGE: &str = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 1000) n)";

fn db(statements: &str) -> Db {
    Db::new(Kind::Postgres, statements)
}

fn slot(db: &Db, fact: &str) -> String {
    db.run(&format!("SELECT {fact} FROM pg_replication_slots WHERE slot_name = '{}'", db.name))
        .pop()
        .unwrap_or_default()
}

fn ids(values: &[Json]) -> Vec<i64> {
    values.iter().map(|value| value["id"].as_i64().unwrap()).collect()
}

#[test]
fn the_slot_moves_only_with_a_commit() {
    let db = db(ITEMS);
    let offset = db.start(json!({}));
    let made = slot(&db, "confirmed_flush_lsn");
    db.run("INSERT INTO items VALUES (1)");
    assert_eq!(ids(&db.open(json!({}), Some(&offset)).drain().values()), [1]);
    assert_eq!(slot(&db, "confirmed_flush_lsn"), made);

    let mut origin = db.open(json!({}), Some(&offset));
    origin.drain();
    let offset = origin.0.offset();
    origin.0.commit(&offset).unwrap();
    until("the acknowledgement", || (slot(&db, "confirmed_flush_lsn") == offset["lsn"]).then_some(()));
}

#[test]
fn the_slot_follows_a_log_that_has_nothing_for_it() {
    let db = db(&format!("{ITEMS}; CREATE TABLE other (id int)"));
    let bench = millrace_trials::Bench::new(crate::harness::stages());
    let origin = db.stage(json!({"tables": [{"table": "items"}]}));
    let mut running = bench.start(&millrace_trials::pipeline([origin, millrace_trials::stage("sink", json!({}))]));
    running.until("a checkpoint", |now| now.checkpoint.is_some());
    db.run("INSERT INTO other VALUES (1)");
    let end = db.run("SELECT pg_current_wal_lsn()").remove(0);
    running.until("the slot to follow", |_| slot(&db, &format!("confirmed_flush_lsn >= '{end}'")) == "t");
    assert_eq!(running.stop().counts.records.input, 0);
}

#[test]
fn the_connection_outlives_a_pipeline_that_does_not_read() {
    let db = db(ITEMS);
    let mut origin = db.open(json!({"init_query": "SET wal_sender_timeout = '4s'"}), None);
    origin.drain();
    db.run(&format!("INSERT INTO items SELECT n, {LARGE} FROM generate_series(1, 600) n"));
    std::thread::sleep(std::time::Duration::from_secs(6));
    assert_eq!(origin.expect(600).len(), 600);
}

#[test]
fn a_slot_that_is_gone_or_advanced_fails_the_run() {
    let db = db(ITEMS);
    let offset = db.start(json!({}));
    db.run("INSERT INTO items VALUES (1)");
    until("the slot to be free", || (slot(&db, "active") == "f").then_some(()));
    db.run(&format!("SELECT pg_replication_slot_advance('{}', pg_current_wal_lsn())", db.name));
    assert_eq!(db.failure(json!({}), &offset).code, "slot_advanced");
    db.run(&format!("SELECT pg_drop_replication_slot('{}')", db.name));
    assert_eq!(db.failure(json!({}), &offset).code, "slot_lost");
    assert_eq!(slot(&db, "slot_name"), "", "a new slot would hide the gap");
}

#[test]
fn a_slot_that_the_server_has_given_up_fails_the_run() {
    let db = Db::alone(Kind::Postgres, ITEMS);
    let offset = db.start(json!({}));
    let configure =
        |how: &str| [format!("ALTER SYSTEM {how}"), "SELECT pg_reload_conf()".to_owned()].map(|it| db.run(&it));
    configure("SET max_slot_wal_keep_size = 0");
    until("the slot to be given up", || {
        db.run("INSERT INTO items SELECT count(*) FROM items; SELECT pg_switch_wal()");
        db.run("CHECKPOINT");
        (slot(&db, "wal_status") == "lost").then_some(())
    });
    configure("RESET max_slot_wal_keep_size");
    let failure = db.failure(json!({}), &offset);
    assert!(failure.code == "slot_lost" && failure.message.contains("max_slot_wal_keep_size"), "{failure}");
}

#[test]
fn a_second_pipeline_on_a_slot_is_refused_before_it_changes_the_publication() {
    let db = db(&format!("{ITEMS}; CREATE TABLE other (id int PRIMARY KEY)"));
    let mut first = db.open(json!({"tables": [{"table": "items"}]}), None);
    first.drain();
    assert_eq!(db.try_open(json!({"tables": [{"table": "other"}]}), None).err().unwrap().code, "slot_in_use");
    db.run("INSERT INTO items VALUES (1)");
    assert_eq!(ids(&first.expect(1)), [1]);
}

#[test]
fn a_temporary_slot_ends_with_the_run() {
    let (db, settings) = (db(ITEMS), json!({"temporary_slot": true}));
    let offset = db.start(settings.clone());
    until("the slot to go", || slot(&db, "slot_name").is_empty().then_some(()));
    db.run("INSERT INTO items VALUES (1)");
    let mut origin = db.open(settings, Some(&offset));
    origin.0.commit(&offset).unwrap();
    db.run("INSERT INTO items VALUES (2)");
    assert_eq!(ids(&origin.expect(1)), [2]);
}

#[test]
fn reading_can_start_at_an_lsn_or_a_time() {
    let db = db(ITEMS);
    db.start(json!({}));
    db.run("INSERT INTO items VALUES (1)");
    let lsn = db.run("SELECT pg_current_wal_lsn()").remove(0);
    db.run("INSERT INTO items VALUES (2)");
    let time = db.run("SELECT clock_timestamp()").remove(0);
    db.run("INSERT INTO items VALUES (3)");
    assert_eq!(ids(&db.open(json!({"start": "lsn", "start_lsn": lsn}), None).drain().values()), [2, 3]);
    assert_eq!(ids(&db.open(json!({"start": "time", "start_time": time}), None).drain().values()), [3]);
    let beyond = db.try_open(json!({"start": "lsn", "start_lsn": "FFFF/0"}), None).err().unwrap();
    assert!(beyond.message.contains("before FFFF/0"), "{beyond}");
}

#[test]
fn patterns_choose_the_tables_and_a_later_one_is_added_at_the_next_start() {
    let tables = ["public.order_a", "public.\"order'\"\" b\"", "public.order_old", "public.other", "shop.order_a"];
    let each = |statement: &str| tables.map(|table| statement.replace("{}", table)).join("; ");
    let db = db(&format!("CREATE SCHEMA shop; {}", each("CREATE TABLE {} (id int PRIMARY KEY)")));
    let settings = json!({"tables": [{}, {"schema": "pub%", "table": "order_%", "exclude": ".*old"}]});
    let read = db.changes(settings.clone(), &each("INSERT INTO {} VALUES (1)"));
    assert_eq!(read.attributes("postgres.cdc.table"), ["order_a", "order'\" b"]);

    db.run("CREATE TABLE order_new (id int PRIMARY KEY)");
    let mut origin = db.open(settings, None);
    assert!(db.has_logged("public.order_new is added"));
    db.run("INSERT INTO order_new VALUES (2)");
    assert_eq!(ids(&origin.expect(3)), [1, 1, 2]);
}

#[test]
fn a_table_without_a_replica_identity_can_still_be_updated() {
    let db = db("CREATE TABLE heap (id int)");
    let read = db.changes(json!({}), "INSERT INTO heap VALUES (1); UPDATE heap SET id = 2; DELETE FROM heap");
    assert_eq!(read.operations(), json!([["1", {"id": 1}]]));
    assert!(db.has_logged("public.heap has no primary key or replica identity"));
}

#[test]
fn old_values_are_those_of_the_replica_identity() {
    let db = db("CREATE TABLE whole (id int PRIMARY KEY, a text, b text); ALTER TABLE whole REPLICA IDENTITY FULL;
         CREATE TABLE coded (id int PRIMARY KEY, code text NOT NULL CONSTRAINT code UNIQUE);
         ALTER TABLE coded REPLICA IDENTITY USING INDEX code;
         INSERT INTO whole VALUES (1, 'x', NULL); INSERT INTO coded VALUES (1, 'c')");
    assert_eq!(
        db.changes(json!({}), "UPDATE whole SET a = 'y'; DELETE FROM whole; DELETE FROM coded").operations(),
        json!([["3", {"id": 1, "a": "y", "b": null}], ["2", {"id": 1, "a": "y", "b": null}], ["2", {"code": "c"}]])
    );
}

#[test]
fn an_unchanged_large_value_is_left_out_and_named_unless_the_old_row_has_it() {
    let db =
        db(&format!("CREATE TABLE a (id int PRIMARY KEY, n int, body text); INSERT INTO a VALUES (1, 0, {LARGE})"));
    let read = db.changes(json!({}), "UPDATE a SET n = 1; ALTER TABLE a REPLICA IDENTITY FULL; UPDATE a SET n = 2");
    assert_eq!(read.values()[0], json!({"id": 1, "n": 1}));
    assert_eq!(read.values()[1]["body"].as_str().unwrap().len(), 32_000);
    assert_eq!(read.attributes("postgres.cdc.unchanged"), ["body", ""]);
    assert_eq!(read.events(), []);
}

#[test]
fn partitions_are_read_as_their_table_or_by_themselves() {
    let tables = "CREATE TABLE sales (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE sales_low PARTITION OF sales FOR VALUES FROM (0) TO (10); INSERT INTO sales VALUES (1)";
    let later = "CREATE TABLE sales_high PARTITION OF sales DEFAULT; INSERT INTO sales VALUES (2), (20)";
    for (joins, expected) in [(true, &["sales"; 3][..]), (false, &["sales_low"; 2])] {
        let (db, settings) = (db(tables), json!({"start": "snapshot", "join_partitions": joins}));
        let mut origin = db.open(settings, None);
        db.run(later);
        assert_eq!(origin.drain().attributes("postgres.cdc.table"), expected);
    }
}

#[test]
fn a_users_publication_limits_the_snapshot_as_it_does_the_changes() {
    let db = db("CREATE TABLE a (id int PRIMARY KEY, secret text, twice int GENERATED ALWAYS AS (id * 2) STORED);
         CREATE TABLE b (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED); CREATE TABLE c (id int);
         CREATE PUBLICATION \"My own\" FOR TABLE a (id) WHERE (id % 2 = 0), b;
         INSERT INTO a VALUES (1, 'x'), (2, 'y'); INSERT INTO b VALUES (5); INSERT INTO c VALUES (7)");
    let mut origin = db.open(json!({"start": "snapshot", "publication": "My own"}), None);
    db.run("INSERT INTO a VALUES (3, 'x'), (4, 'y'); INSERT INTO b VALUES (6); INSERT INTO c VALUES (8)");
    assert_eq!(json!(origin.drain().values()), json!([{"id": 2}, {"id": 5}, {"id": 4}, {"id": 6}]));
    assert_eq!(db.run("SELECT pubname FROM pg_publication"), ["My own"]);
}

#[test]
fn a_large_transaction_is_split_and_resumed_between_its_records() {
    let (db, settings) = (db(ITEMS), json!({"contents": "transaction"}));
    let offset = db.start(settings.clone());
    db.run("INSERT INTO items SELECT generate_series(1, 20000)");
    let mut origin = db.open(settings.clone(), Some(&offset));
    let (first, offset) = (origin.take(1), origin.0.offset());
    drop(origin);
    let rest = db.open(settings, Some(&offset)).drain();
    assert_eq!(
        [first.attributes("postgres.cdc.continues"), rest.attributes("postgres.cdc.continues")],
        [["true"], [""]]
    );
    let changes = [first, rest].map(|read| read.values()[0]["change"].as_array().unwrap().clone()).concat();
    assert!(changes.iter().map(|change| change["columnvalues"][0].as_i64().unwrap()).eq(1..=20_000));
}

#[test]
fn a_snapshot_stays_at_the_server_until_it_is_wanted() {
    let db = db(&format!("{ITEMS}; INSERT INTO items SELECT n, repeat('x', 100000) FROM generate_series(1, 1000) n"));
    let link = Link::to(Kind::Postgres.port());
    let mut origin = db.open(json!({"url": db.url_at(link.port()), "start": "snapshot"}), None);
    origin.take(1);
    let waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'ClientWrite'";
    std::thread::sleep(std::time::Duration::from_secs(1));
    until("the server to wait", || db.run(waiting).pop());
    assert!(link.carried() < 50_000_000, "{} bytes were fetched", link.carried());
}

#[test]
fn validation_blames_the_setting_at_fault() {
    let db = db(ITEMS);
    let name = &db.name;
    db.run(&format!("CREATE ROLE {name}_plain LOGIN; CREATE ROLE {name}_reader LOGIN REPLICATION"));
    db.run(&format!("SELECT pg_create_logical_replication_slot('{name}_text', 'test_decoding')"));
    db.run(&format!("SELECT pg_create_logical_replication_slot('{name}_bare', 'pgoutput')"));
    db.run("CREATE PUBLICATION everything FOR ALL TABLES");
    for (settings, field, words) in [
        (json!({"url": "mysql://ann@127.0.0.1/x"}), "url", "reads PostgreSQL"),
        (json!({"url": format!("{}_not", db.url())}), "url", "does not exist"),
        (json!({"slot": "My slot"}), "slot", "lower-case"),
        (json!({"slot": format!("{name}_text")}), "slot", "test_decoding"),
        (json!({"slot": format!("{name}_bare")}), "publication", "has no publication"),
        (json!({"publication": "nothing"}), "publication", "no publication nothing"),
        (json!({"tables": [{"table": "nothing"}]}), "tables", "No table"),
        (json!({"tables": [{"exclude": "("}]}), "tables[0].exclude", ""),
        (json!({"start": "lsn", "start_lsn": "12"}), "start_lsn", "16/B374D848"),
        (json!({"start": "time", "start_time": "2026-05-04 18:45"}), "start_time", "offset"),
        (json!({"user": format!("{name}_plain")}), "user", "replication"),
        (json!({"user": format!("{name}_reader")}), "publication", "CREATE"),
        (
            json!({"user": format!("{name}_reader"), "publication": "everything", "start": "snapshot"}),
            "user",
            "SELECT on public.items",
        ),
    ] {
        let fault = db.fault(settings);
        assert!(fault.field == field && fault.message.to_lowercase().contains(&words.to_lowercase()), "{fault}");
    }
    db.run(&format!("GRANT CREATE ON DATABASE {name} TO {name}_reader"));
    assert!(
        db.fault(json!({"user": format!("{name}_reader")})).message.contains("Only its owner can publish public.items")
    );
    let least = json!({"user": format!("{name}_reader"), "publication": "everything"});
    assert_eq!(ids(&db.changes(least, "INSERT INTO items VALUES (1)").values()), [1]);
}

#[test]
fn an_uploaded_offset_must_be_an_lsn() {
    let entry = millrace_stages_capture::stages().remove(0);
    let accept = |offset: Json| (entry.accept_offset)(&Settings::new(), Upload::read(&offset).unwrap());
    assert_eq!(accept(json!({"lsn": "16/b374d848"})), Ok(json!({"lsn": "16/B374D848"})));
    assert!(accept(json!({"lsn": "16"})).unwrap_err().contains("An LSN is written"));
    assert!(accept(json!({"version": 1, "offset": "dummy-not-used"})).unwrap_err().contains("in its slot"));
}
