//! Database Query.

use std::time::Duration;

use millrace_stage::{Json, Output, Supply, Upload, json};
use millrace_stages_database::stages;
use millrace_trials::{Bench, pipeline, stage};

use crate::{Dialect, Place, REGISTRY, batch, drain, event_types, ids, values};

on_each!(
    rows_that_share_a_value_are_each_read_once_across_restarts,
    a_row_that_comes_later_with_the_newest_value_is_read,
    a_limit_that_cuts_through_a_value_loses_nothing,
    the_offset_keeps_microseconds,
    a_late_commit_within_the_look_back_is_read_once,
    an_offset_is_never_sql_and_a_query_changes_nothing,
    a_query_with_a_limit_is_followed_to_its_end_and_then_says_so_once,
    validation_names_the_setting_at_fault,
    a_stop_ends_the_wait_for_a_slow_query,
);

fn by(column: &str, place: &str, first: &str) -> Json {
    let query = format!("SELECT * FROM t WHERE {column} > {place} ORDER BY {column}; -- the end");
    json!({"query": query, "offset_column": column, "initial_offset": first, "batch_size": 3})
}

fn fill(place: &Place, rows: impl Iterator<Item = (i64, i64)>) {
    let rows: Vec<_> = rows.map(|(id, at)| format!("({id}, {at})")).collect();
    place.run(&format!("CREATE TABLE t (id int PRIMARY KEY, at int); INSERT INTO t VALUES {}", rows.join(", ")));
}

fn rows_that_share_a_value_are_each_read_once_across_restarts(place: Place) {
    fill(&place, (1..=9).map(|id| (id, 1 + id / 8)));
    let (mut read, mut offset) = (Vec::new(), None);
    for direction in ["ASC", "DESC", "ASC", "DESC", "ASC"] {
        let mut settings = by("at", "${OFFSET}", "0");
        settings["query"] = json!(format!("SELECT * FROM t WHERE at > ${{OFFSET}} ORDER BY at, id {direction}"));
        let mut origin = place.query(settings, offset.as_ref());
        read.extend(ids(&batch(&mut *origin).0));
        offset = Some(origin.offset());
    }
    read.sort_unstable();
    assert_eq!((read, &offset.unwrap()["after"]), ((1..=9).collect(), &json!("1")));
}

fn a_row_that_comes_later_with_the_newest_value_is_read(place: Place) {
    fill(&place, [(5, 1), (6, 2)].into_iter());
    let noise = place.pick(["random()", "rand()", "random()"]);
    for comparison in [">", ">="] {
        place.run("DELETE FROM t WHERE id < 5");
        let query = format!("SELECT t.*, {noise} AS noise FROM t WHERE at {comparison} ${{OFFSET}} ORDER BY at");
        let mut origin = place.query(json!({"query": query, "offset_column": "at"}), None);
        assert_eq!(ids(&drain(&mut *origin)), [5, 6]);
        place.run("INSERT INTO t VALUES (1, 2)");
        assert_eq!((ids(&drain(&mut *origin)), ids(&drain(&mut *origin))), (vec![1], vec![]));
    }
}

fn a_limit_that_cuts_through_a_value_loses_nothing(place: Place) {
    fill(&place, (1..=30).map(|id| (id, 1 + id / 12)));
    let inner = "SELECT * FROM t WHERE at > ${OFFSET} ORDER BY at";
    let other = place.pick(["FETCH FIRST 5 ROWS ONLY", "LIMIT 0, 5", "LIMIT 5 OFFSET 0"]);
    for query in [format!("{inner} {other}"), format!("SELECT * FROM ({inner} LIMIT 5) page ORDER BY at")] {
        let mut read = ids(&drain(&mut *place.query(json!({"query": query, "offset_column": "at"}), None)));
        read.sort_unstable();
        assert_eq!(read, Vec::from_iter(1..=30), "{query}");
    }
}

fn the_offset_keeps_microseconds(place: Place) {
    place.run(&format!("CREATE TABLE t (id int, at {})", place.timestamp()));
    let mut settings = by("at", "'${OFFSET}'", "2000-01-01");
    settings["offset_is_unique"] = json!(true);
    let mut origin = place.query(settings, None);
    for id in [1, 2] {
        place.run(&format!("INSERT INTO t VALUES ({id}, '2024-01-01 12:00:00.70000{id}')"));
        assert_eq!(ids(&drain(&mut *origin)), [id]);
    }
    assert!(origin.offset()["after"].as_str().unwrap().starts_with("2024-01-01 12:00:00.700002"));
    assert_eq!(ids(&drain(&mut *origin)), [0; 0]);
}

fn a_late_commit_within_the_look_back_is_read_once(place: Place) {
    place.run(&format!("CREATE TABLE t (id int PRIMARY KEY, at {})", place.timestamp()));
    let add = |second: i64| place.run(&format!("INSERT INTO t VALUES ({second}, '2024-01-01 12:00:{second}')"));
    for (column, first) in [("at", "'2000-01-01'"), ("id", "0")] {
        place.run("DELETE FROM t");
        let mut settings = by(column, "${OFFSET}", first);
        settings["look_back"] = json!(10);
        [10, 20, 45, 50].into_iter().for_each(add);
        let mut origin = place.query(settings.clone(), None);
        assert_eq!(ids(&drain(&mut *origin)), [10, 20, 45, 50]);
        [15, 40, 47, 51].into_iter().for_each(add);
        let mut origin = place.query(settings, Some(&origin.offset()));
        assert_eq!((ids(&drain(&mut *origin)), ids(&drain(&mut *origin))), (vec![40, 47, 51], vec![]));
    }
}

fn an_offset_is_never_sql_and_a_query_changes_nothing(place: Place) {
    let name = place.dialect.text("a\\' OR true --\\");
    place.run(&format!(
        "CREATE TABLE t (id int, name varchar(30) PRIMARY KEY); INSERT INTO t VALUES (1, {name}), (2, '12')"
    ));
    for (offset, first) in [("${OFFSET}", "''"), ("'${offset}'", "")] {
        let mut origin = place.query(by("name", offset, first), None);
        assert_eq!((ids(&drain(&mut *origin)), ids(&drain(&mut *origin))), (vec![2, 1], vec![]));
        assert_eq!(ids(&drain(&mut *place.query(by("name", offset, first), Some(&json!({"after": "12"}))))), [1]);
    }
    let deleting = place.logic("database_query", json!({"query": "DELETE FROM t RETURNING id"}));
    if let Ok(millrace_stage::Logic::Origin(mut origin)) = deleting {
        assert_eq!(origin.read(&mut Output::new(1)).unwrap_err().code, "JDBC_77");
    }
    assert_eq!(place.fault("database_query", json!({"query": "SELECT 1; COMMIT; DELETE FROM t"})), "query JDBC_34");
    assert_eq!(place.numbers("SELECT count(*) FROM t"), [2]);
}

fn a_query_with_a_limit_is_followed_to_its_end_and_then_says_so_once(place: Place) {
    fill(&place, (1..=50).map(|id| (id, 0)));
    let query = "SELECT * FROM t WHERE id > ${OFFSET} ORDER BY id LIMIT 30";
    let mut origin = place.query(json!({"query": query, "offset_column": "ID"}), None);
    let output = drain(&mut *origin);
    assert_eq!((ids(&output), origin.offset()), (Vec::from_iter(1..=50), json!({"after": "50"})));
    let counts: Vec<_> =
        values(&output.events).iter().map(|it| json!([it["rows"], it["offset"], it["record-count"]])).collect();
    assert_eq!(json!(counts), json!([[30, "30", null], [20, "50", null], [0, "50", null], [null, null, 50]]));
    assert_eq!(event_types(&drain(&mut *origin)), ["jdbc-query-success"]);
}

fn validation_names_the_setting_at_fault(place: Place) {
    place.run("CREATE TABLE t (id int, name text)");
    for (query, column, fault) in [
        ("SELECT * FROM missing", "", "query JDBC_34"),
        ("SELECT id, id FROM t", "", "query JDBC_31"),
        ("SELECT * FROM t ORDER BY id -- ${OFFSET}", "id", "query JDBC_38"),
        ("SELECT * FROM t WHERE id > ${OFFSET}", "id", "query JDBC_38"),
        ("SELECT * FROM t WHERE id > ${OFFSET} ORDER BY id", "other", "offset_column JDBC_33"),
        ("SELECT * FROM t WHERE name > '${OFFSET}' ORDER BY name", "name", "offset_column JDBC_69"),
    ] {
        let settings = json!({"query": query, "offset_column": column, "look_back": 1});
        assert_eq!(place.fault("database_query", settings), fault, "{query}");
    }
}

fn a_stop_ends_the_wait_for_a_slow_query(place: Place) {
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
    let query = place.pick(["SELECT pg_sleep(600)", "SELECT sleep(600)", endless]);
    let (mut origin, stop) = (place.query(json!({"query": query}), None), place.context.stop.clone());
    std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(200)), stop.cancel()));
    assert!(batch(&mut *origin).0.is_empty());
}

#[test]
fn a_failing_query_is_retried_and_its_error_quotes_no_row() {
    let place = Place::with(Dialect::Postgres, "CREATE TABLE t AS SELECT 'private' AS name");
    let mut origin = place.query(json!({"query": "SELECT name::int FROM t", "retries": 1}), None);
    let (output, supply) = batch(&mut *origin);
    assert_eq!(
        (event_types(&output), supply),
        (vec!["jdbc-query-failure".into()], Supply::MoreAfter(Duration::from_secs(10)))
    );
    let error = origin.read(&mut Output::new(1)).unwrap_err();
    assert!(
        error.message.contains("22P02")
            && !error.message.contains("private")
            && error.detail.unwrap().contains("private")
    );
}

#[test]
fn more_rows_of_one_value_than_are_remembered_are_read_once() {
    let place =
        Place::with(Dialect::Postgres, "CREATE TABLE t AS SELECT id, 1 AS at FROM generate_series(1, 200100) id");
    let mut settings = by("at", "${OFFSET}", "0");
    settings["batch_size"] = json!(50_000);
    let mut origin = place.query(settings, None);
    let (mut count, mut supply) = (0, Supply::More);
    while supply == Supply::More {
        let mut output = Output::new(1);
        supply = origin.read(&mut output).unwrap();
        count += output.count();
        assert!(count <= 200_100 && origin.offset().to_string().len() < 100_000);
    }
    assert_eq!((count, origin.offset()), (200_100, json!({"after": "1"})));
}

#[test]
fn a_large_result_keeps_its_order_and_a_preview_takes_only_its_start() {
    let place =
        Place::with(Dialect::Postgres, "CREATE TABLE t AS SELECT id, md5(id::text) FROM generate_series(1, 12000) id");
    let (bench, read) =
        (Bench::new(stages()), place.stage("database_query", json!({"query": "SELECT * FROM t ORDER BY id"})));
    let pipeline = pipeline([read, stage("sink", Json::Null)]);
    assert_eq!(json!(bench.preview(&pipeline))["stages"]["database_query"]["outputs"][0][9]["value"]["id"], 10);
    bench.run(&pipeline);
    let places = bench
        .sink
        .records()
        .into_iter()
        .map(|it| (it.value.as_map().unwrap().get("id").unwrap().as_whole().unwrap(), it.header.position()));
    assert!(places.eq((1..=12_000).zip(0..)));
}

#[test]
fn data_collectors_offset_is_taken() {
    let theirs = json!({"version": 2, "offsets": {Upload::POLL_KEY: "41"}});
    let accept = REGISTRY.get("database_query").unwrap().accept_offset;
    assert_eq!(accept(&Default::default(), Upload::read(&theirs).unwrap()), Ok(json!({"after": "41"})));
    for damaged in [json!({"at": 1}), json!({"after": "1", "seen": "xyz"})] {
        assert!(accept(&Default::default(), Upload::Own(&damaged)).is_err());
    }
}
