//! Positions, GTIDs, and what is particular to the binary log.

use millrace_stage::{Json, Settings, Upload, json};

use crate::harness::{Db, Kind, query};

const BOTH: [Kind; 2] = [Kind::MariaDb, Kind::MySql];
const ITEMS: &str = "CREATE TABLE items (id int PRIMARY KEY, name varchar(9))";

/// A setting of the server, which is put back when this is dropped.
pub struct Global(String, String);

impl Global {
    pub fn set(db: &Db, name: &str, value: &str, usual: &str) -> Self {
        db.run(&format!("SET GLOBAL {name} = {value}"));
        Self(db.url(), format!("SET GLOBAL {name} = {usual}"))
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        query(&self.0, &self.1);
    }
}

fn ids(values: &[Json]) -> Vec<i64> {
    values.iter().map(|value| value["id"].as_i64().unwrap()).collect()
}

fn by_file(offset: &Json) -> Json {
    json!({"file": offset["file"], "position": offset["position"], "server": offset["server"]})
}

#[test]
fn reading_resumes_by_file_or_by_gtids_across_rotations() {
    for kind in BOTH {
        let db = Db::new(kind, &format!("{ITEMS}; INSERT INTO items (id) VALUES (0)"));
        let offset = db.start(json!({}));
        db.run("INSERT INTO items (id) VALUES (1); FLUSH BINARY LOGS");
        db.run("INSERT INTO items (id) VALUES (2); FLUSH BINARY LOGS");
        let elsewhere = json!({"gtids": offset["gtids"], "file": "other.000900", "position": 4, "server": 2});
        for from in [by_file(&offset), elsewhere] {
            let mut origin = db.open(json!({}), Some(&from));
            assert_eq!(ids(&origin.take(1).values()), [1]);
            assert_eq!(ids(&db.open(json!({}), Some(&origin.0.offset())).drain().values()), [2]);
            origin.drain();
            assert_eq!(db.open(json!({}), Some(&origin.0.offset())).drain().records.len(), 0);
        }
        let place = format!("{}:{}", offset["file"].as_str().unwrap(), offset["position"]);
        for start in [json!(place), offset["gtids"].clone()] {
            assert_eq!(
                ids(&db.open(json!({"start": "position", "start_position": start}), None).drain().values()),
                [1, 2]
            );
        }
    }
}

#[test]
fn a_purged_log_fails_the_run_and_the_oldest_that_is_left_can_be_read() {
    for kind in BOTH {
        let db = Db::alone(kind, ITEMS);
        let offset = db.start(json!({}));
        db.run("INSERT INTO items (id) VALUES (1); FLUSH BINARY LOGS; INSERT INTO items (id) VALUES (2)");
        let newest = db.run("SHOW BINARY LOGS").pop().unwrap();
        // The server keeps a file until its readers have gone, and its engine needs it no more.
        millrace_trials::until("the purge", || {
            db.run(&format!("FLUSH ENGINE LOGS; PURGE BINARY LOGS TO '{newest}'"));
            (db.run("SHOW BINARY LOGS")[0] == newest).then_some(())
        });
        for from in [by_file(&offset), offset] {
            let failure = db.failure(json!({}), &from);
            assert!(failure.code == "log_lost" && failure.message.contains("purged"), "{failure}");
        }
        assert_eq!(ids(&db.open(json!({"start": "oldest"}), None).drain().values()), [2]);
    }
}

#[test]
fn an_offset_that_is_not_of_this_server_is_refused() {
    let db = Db::new(Kind::MariaDb, ITEMS);
    let file = db.start(json!({}))["file"].clone();
    for offset in [
        json!({"file": file, "position": 4, "server": 2}),
        json!({"file": file, "position": 4_000_000_000_u32}),
        json!({"gtids": "0-1-999999999"}),
        json!({"gtids": "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5"}),
    ] {
        assert_eq!(db.failure(json!({}), &offset).code, "log_lost", "{offset}");
    }
}

#[test]
fn with_full_metadata_each_row_has_the_columns_of_its_time() {
    let read = Db::new(Kind::MariaDb, ITEMS).changes(
        json!({}),
        "INSERT INTO items VALUES (1, 'pen'); ALTER TABLE items DROP name, ADD size enum('s', 'm') FIRST;
         INSERT INTO items VALUES ('m', 2); RENAME TABLE items TO things;
         DELETE FROM things WHERE id = 2; DROP TABLE things",
    );
    assert_eq!(
        read.operations(),
        json!([["1", {"id": 1, "name": "pen"}], ["1", {"size": "m", "id": 2}], ["2", {"size": "m", "id": 2}]])
    );
}

#[test]
fn without_it_a_table_that_has_been_altered_since_fails_the_run_after_the_rows_before() {
    let db = Db::new(Kind::MySql, &format!("{ITEMS}; CREATE TABLE first (id int)"));
    let offset = db.start(json!({}));
    db.run("INSERT INTO first VALUES (7); INSERT INTO items VALUES (1, 'pen')");
    db.run("ALTER TABLE items MODIFY name varchar(9) FIRST");
    assert_eq!(ids(&db.open(json!({}), Some(&offset)).take(1).values()), [7]);
    let failure = db.failure(json!({}), &offset);
    assert!(failure.code == "MYSQL_002" && failure.message.contains("binlog_row_metadata = FULL"), "{failure}");
    assert_eq!(ids(&db.open(json!({"ignore": "%.items"}), Some(&offset)).drain().values()), [7]);
}

#[test]
fn with_minimal_metadata_an_added_column_stops_earlier_rows_only_if_their_types_leave_doubt() {
    let db = Db::new(Kind::MySql, ITEMS);
    let offset = db.start(json!({}));
    db.run("INSERT INTO items VALUES (1, 'pen'); ALTER TABLE items ADD n int, ADD day date FIRST");
    assert_eq!(db.open(json!({}), Some(&offset)).drain().values(), [json!({"id": 1, "name": "pen"})]);
    db.run("ALTER TABLE items ADD code varchar(9) AFTER id");
    assert_eq!(db.failure(json!({}), &offset).code, "MYSQL_002");
}

#[test]
fn filters_ignore_case_and_have_no_wildcard_but_the_percent_sign() {
    let tables = ["order_a", "orderxa", "Order_B", "order_old", "`a``b`"];
    let each = |statement: &str| tables.map(|table| statement.replace("{}", table)).join("; ");
    let db = Db::new(Kind::MariaDb, &each("CREATE TABLE {} (id int)"));
    let settings = json!({"include": format!("{0}.ORDER_%, {0}.a`b", db.name), "ignore": "%.%old"});
    let read = db.changes(
        settings,
        &format!("{}; TRUNCATE orderxa; TRUNCATE `{}` . `a``b`", each("INSERT INTO {} VALUES (1)"), db.name),
    );
    assert_eq!(read.attributes("mysql.cdc.table"), ["order_a", "Order_B", "a`b"]);
    assert_eq!(read.events(), [(3, "truncate".to_owned(), json!({"schema": db.name, "table": "a`b"}))]);
}

#[test]
fn a_minimal_row_image_still_has_its_key() {
    for kind in BOTH {
        let db =
            Db::new(kind, "CREATE TABLE a (id int PRIMARY KEY, n int, body text); INSERT INTO a VALUES (1, 0, 'x')");
        let read = db.changes(json!({}), "SET binlog_row_image = MINIMAL; UPDATE a SET n = 5; DELETE FROM a");
        assert_eq!(read.operations(), json!([["3", {"id": 1, "n": 5}], ["2", {"id": 1}]]));
    }
}

#[test]
fn transactions_of_every_kind_end_where_they_should() {
    for kind in BOTH {
        let db = Db::new(kind, &format!("{ITEMS}; CREATE TABLE plain (id int) ENGINE MyISAM"));
        let special = match kind {
            Kind::MySql => "SET binlog_transaction_compression = ON, gtid_next = 'AUTOMATIC:tag'",
            _ => "SET gtid_domain_id = 7",
        };
        let mut offset = db.start(json!({}));
        db.run(&format!(
            "INSERT INTO plain VALUES (1); CREATE TABLE copied SELECT 2 AS id;
             XA START '{0}'; INSERT INTO items (id) VALUES (3); XA END '{0}'; XA PREPARE '{0}'; XA COMMIT '{0}';
             {special};
             BEGIN; INSERT INTO items (id) VALUES (4), (5); INSERT INTO items (id) VALUES (6); COMMIT;
             INSERT INTO plain VALUES (7)",
            db.name
        ));
        for mut from in [by_file(&offset), offset.take()] {
            for expected in [&[1][..], &[2], &[3], &[4], &[5], &[6], &[7], &[], &[]] {
                let mut origin = db.open(json!({}), Some(&from));
                assert_eq!(ids(&origin.take(1).values()), expected, "{kind:?} from {from}");
                from = origin.0.offset();
            }
        }
    }
}

#[test]
fn what_the_log_lacks_is_reported() {
    let db = Db::new(Kind::MariaDb, ITEMS);
    assert_eq!(
        db.changes(json!({}), "SET binlog_format = STATEMENT; INSERT INTO items (id) VALUES (1)").records.len(),
        0
    );
    assert!(db.has_logged("binlog_format is not ROW"));
    let offset = db.start(json!({}));
    db.run("CREATE TABLE packed (body text COMPRESSED); INSERT INTO packed VALUES ('x')");
    assert!(db.failure(json!({}), &offset).message.contains("packed has a column of a kind that cannot be read"));
    drop(db);

    let db = Db::new(
        Kind::MySql,
        "CREATE TABLE a (id int PRIMARY KEY, j json); INSERT INTO a VALUES (1, json_array(1, repeat('x', 99)))",
    );
    let offset = db.start(json!({}));
    db.run("SET binlog_row_value_options = PARTIAL_JSON; UPDATE a SET j = json_set(j, '$[0]', 2)");
    assert!(db.failure(json!({}), &offset).message.contains("binlog_row_value_options"));
}

#[test]
fn columns_that_the_server_hides_are_left_out() {
    let db = Db::new(Kind::MariaDb, "CREATE TABLE a (id int, body text UNIQUE)");
    assert_eq!(db.changes(json!({}), "INSERT INTO a VALUES (1, 'x')").values(), [json!({"id": 1, "body": "x"})]);
    drop(db);
    let db = Db::new(Kind::MySql, "CREATE TABLE a (id int, body text, INDEX ((id + 1)))");
    assert_eq!(db.changes(json!({}), "INSERT INTO a VALUES (1, 'x')").values(), [json!({"id": 1, "body": "x"})]);
}

#[test]
fn a_second_reader_with_the_same_server_id_is_named_as_the_cause() {
    for kind in BOTH {
        let (db, settings) = (Db::new(kind, ITEMS), json!({"server_id": 4242}));
        let mut first = db.open(settings.clone(), None);
        first.drain();
        let mut second = db.open(settings, None);
        second.drain();
        let failure = millrace_trials::until("the first to fail", || first.try_take(1).err());
        assert_eq!(failure.code, "server_id_in_use", "{failure}");
    }
}

#[test]
fn validation_blames_the_setting_at_fault() {
    for kind in BOTH {
        let db = Db::alone(kind, ITEMS);
        let (name, login) = (&db.name, json!({"user": db.name, "password": "sesame"}));
        let user = format!("'{name}'@'127.0.0.1'");
        db.run(&format!("CREATE USER {user} IDENTIFIED BY 'sesame'; GRANT SELECT ON {name}.* TO {user}"));
        for (settings, field, words) in [
            (json!({"url": "postgresql://ann@127.0.0.1/x"}), "url", "reads MySQL"),
            (json!({"url": db.url_at(millrace_trials::free_port())}), "url", "cannot be reached"),
            (json!({"user": name, "password": "wrong"}), "password", "Access denied"),
            (json!({"include": "orders"}), "include", "DATABASE.TABLE"),
            (json!({"ignore": "a.b, c"}), "ignore", "Write c as"),
            (json!({"include": "no.thing", "start": "snapshot"}), "include", "No table"),
            (json!({"start": "position", "start_position": "bin.000001"}), "start_position", "FILE:POSITION"),
            (login.clone(), "user", "privilege"),
        ] {
            let fault = db.fault(settings);
            assert!(fault.field == field && fault.message.contains(words), "{kind:?}: {fault}");
        }
        db.run(&format!("GRANT REPLICATION CLIENT ON *.* TO {user}"));
        assert_eq!(db.fault(login.clone()).field, "user");
        db.run(&format!("GRANT REPLICATION SLAVE ON *.* TO {user}"));
        assert_eq!(ids(&db.changes(login, "INSERT INTO items (id) VALUES (1)").values()), [1]);
        let _format = Global::set(&db, "binlog_format", "MIXED", "'ROW'");
        assert!(db.fault(json!({})).message.contains("binlog_format"));
    }
}

#[test]
fn offsets_of_data_collector_can_be_uploaded() {
    let entry = millrace_stages_capture::stages().remove(1);
    let accept = |offset: Json| (entry.accept_offset)(&Settings::new(), Upload::read(&offset).unwrap());
    let theirs = |text: &str| accept(json!({"version": 2, "offsets": {Upload::POLL_KEY: text}}));
    assert_eq!(theirs("mysql-bin.000004:7047"), Ok(json!({"file": "mysql-bin.000004", "position": 7047})));
    let uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
    let partial = json!({"gtidSet": format!("{uuid}:7:1-3:4-5:t:2,\n{uuid}:6"), "incompleteTransactions": {"x": 1}});
    assert_eq!(theirs(&partial.to_string()).unwrap()["gtids"], format!("{uuid}:1-7,{uuid}:t:2"));
    for bad in ["", "bin.000001:x", "0-1", "abc:1-5", &format!("{uuid}:5-1"), &format!("{uuid}:")] {
        assert!(theirs(bad).is_err(), "{bad}");
    }
    assert!(accept(json!({"file": "bin.000001"})).unwrap_err().contains("`position`"));
}
