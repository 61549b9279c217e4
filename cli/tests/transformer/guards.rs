//! Mistakes, previews and stops.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Backend, Site, answer, loading, on_each, raw};

on_each!([sail: Sail, spark: Spark, snowflake: Snowflake, postgres: Postgres] {
    the_back_ends_error_is_on_the_stage_at_fault,
    a_preview_writes_nothing,
});

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Gives the outcome.
pub fn stop(mut run: Child) -> Value {
    assert!(Command::new("kill").args(["-TERM", &run.id().to_string()]).status().unwrap().success());
    wait_until("the run ended", || run.try_wait().unwrap().is_some());
    serde_json::from_slice::<Value>(&run.wait_with_output().unwrap().stdout).unwrap()["outcome"]["type"].clone()
}

fn the_back_ends_error_is_on_the_stage_at_fault(site: &Site) {
    let pipeline = format!(
        "stages:{}
- {{id: sound, type: filter, inputs: [read], settings: {{condition: a > 0}}}}
- {{id: faulty, type: filter, inputs: [sound], settings: {{condition: missing_one > 0}}}}
- {{id: write, type: trash, inputs: [faulty]}}",
        raw("read", "a / 1")
    );
    let (preview, run) = (answer(&mut site.command("preview", &pipeline, Value::Null)), site.try_run(&pipeline));
    assert_eq!(preview.json["stages"]["sound"]["outputs"][0].as_array().unwrap().len(), 1);
    for failure in [&preview.json["failure"], &run.json["outcome"]] {
        assert_eq!(failure["stage"], "faulty");
        assert!(failure["message"].as_str().unwrap().to_lowercase().contains("missing_one"), "{failure}");
    }
}

fn a_preview_writes_nothing(site: &Site) {
    if site.is_spark() {
        site.preview(&loading("a / 1", json!({"path": "out"})).replace("table_destination", "file_destination"));
        return assert!(!site.path("out").exists());
    }
    let table = site.table("untouched");
    site.load(&table, "append", "a / 1");
    site.preview(&loading("a,b / 2,3", json!({"table": table, "mode": "overwrite", "add_columns": true})));
    assert_eq!(
        answer(site.command("preview", &loading("a / 2", json!({"table": table})), Value::Null).arg("--write")).code,
        1
    );
    assert_eq!(site.rows(&table), ["1"]);
}

#[test]
fn a_preview_cannot_write_through_a_function_of_postgres() {
    let site = Site::on(Backend::Postgres);
    site.psql("CREATE SEQUENCE counter");
    let preview = answer(&mut site.command(
        "preview",
        "stages: [{id: q, type: query_origin, settings: {query: SELECT nextval('counter')}}]",
        Value::Null,
    ));
    assert!(preview.err.contains("read-only"), "{}", preview.err);
}

#[test]
fn a_stop_cancels_the_statement_in_postgres_and_undoes_every_destination() {
    let site = Site::on(Backend::Postgres);
    site.psql("CREATE TABLE early AS SELECT 1 AS n; CREATE TABLE late AS SELECT 1 AS n");
    let pipeline = format!(
        "stages:{}
- {{id: first, type: table_destination, inputs: [read], settings: {{table: early, mode: overwrite}}}}
- {{id: slow, type: filter, inputs: [read], settings: {{condition: \"pg_sleep(600) IS NOT NULL AND '{}' > ''\"}}}}
- {{id: second, type: table_destination, inputs: [slow], settings: {{table: late, mode: overwrite}}}}",
        raw("read", "n / 2"),
        site.schema
    );
    let run = site.command("run", &pipeline, Value::Null).spawn().unwrap();
    let sleepers =
        || site.psql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query ~ current_schema()");
    wait_until("the statement ran", || sleepers() == "1");
    assert_eq!(stop(run), "stopped");
    wait_until("the statement ended", || sleepers() == "0");
    assert_eq!(site.psql("TABLE early UNION ALL TABLE late"), "1\n1");
}

#[test]
fn streaming_goes_on_at_its_interval_until_it_is_stopped() {
    let site = Site::on(Backend::Postgres);
    site.psql("CREATE TABLE source (id int); CREATE TABLE target (id int)");
    let pipeline = "stages:
- {id: read, type: query_origin, settings: {query: SELECT * FROM source, offset_column: id}}
- {id: write, type: table_destination, inputs: [read], settings: {table: target}}";
    let run = site.command("run", pipeline, json!({"mode": "streaming", "trigger_millis": 100})).spawn().unwrap();
    for (id, expected) in [(1, "1"), (2, "1\n2")] {
        site.psql(&format!("INSERT INTO source VALUES ({id})"));
        wait_until("the row was copied", || site.psql("TABLE target") == expected);
    }
    assert_eq!(stop(run), "stopped");
}

#[test]
fn what_needs_no_back_end_is_found_by_check() {
    let site = Site::on(Backend::Sail);
    let pipeline = format!(
        "stages:{}
- {{id: join, type: join, inputs: [read], settings: {{columns: [a]}}}}
- {{id: write, type: trash, inputs: [join], preconditions: ['${{true}}']}}",
        raw("read", "a / 1")
    );
    let places = |settings| {
        let checked = answer(&mut site.command("check", &pipeline, settings)).json;
        let issues = checked["pipelines"][0]["issues"].as_array().unwrap().iter();
        issues
            .map(|issue| {
                format!("{}.{}", issue["stage"].as_str().unwrap_or_default(), issue["field"].as_str().unwrap())
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(places(Value::Null), ["join.inputs", "write.preconditions"]);
    assert_eq!(places(json!({"url": "sc://spark.example.test", "token": "s3cret"})).last().unwrap(), ".url");
}
