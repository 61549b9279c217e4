//! History: what engines report is charted, summed over hubs, rolled up and pruned.

mod influx;
mod influxd;
mod prometheus;

use std::time::SystemTime;

use millrace_protocol::link::{Report, RunState};
use millrace_protocol::{ChartLine, History, Job, Outcome, Totals, Vitals};
use serde_json::json;

use crate::harness::{Client, ScriptedEngine, World, copying, eventually, on_every_database, profile};

on_every_database!(reports_are_charted_at_once_and_kept_in_rollups, two_hubs_add_up_and_each_charts_itself);

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
const VITALS: Vitals =
    Vitals { cpu_percent: 25.0, cores: 4, memory_bytes: 1 << 30, memory_limit_bytes: 1 << 32, started_at: 0 };

fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

impl Client {
    /// `of` is such as `/jobs/ID`.
    async fn history(&self, of: &str, query: &str) -> History {
        self.get(&format!("{of}/history?{query}")).await.ok()
    }

    async fn await_input(&self, job: &str, query: &str, records: u64) {
        let what = format!("a chart of {records} records");
        eventually(&what, async || totals(&self.history(&format!("/jobs/{job}"), query).await)[0] == records).await;
    }

    async fn started_job(&self, instances: u32) -> String {
        let pipeline = self.published(&copying("Copy")).await;
        let new = json!({"name": "Nightly", "pipeline": pipeline, "instance_count": instances});
        let id = self.post("/jobs", new).await.ok::<Job>().id;
        self.command(&id, "start").await.ok::<Job>();
        id
    }
}

/// Reports that the engine's instance has read this many records so far, a tenth of them bad. Gives its number.
async fn advance(engine: &mut ScriptedEngine, job: &str, input: u64) -> u32 {
    let assignment = engine.given(job).await;
    let mut run = ScriptedEngine::run_report(&assignment, RunState::Running, input);
    run.counts.records = Totals { input, output: input - input / 10, error: input / 10 };
    engine.submit(Report { runs: vec![run], vitals: Some(VITALS), ..Report::default() }).await;
    assignment.instance
}

#[track_caller]
fn line<'a>(history: &'a History, chart: &str, name: &str) -> &'a ChartLine {
    let chart = history.charts.iter().find(|own| own.title == chart).unwrap();
    chart.lines.iter().find(|line| line.name == name).unwrap()
}

fn totals(history: &History) -> [u64; 3] {
    ["Input", "Output", "Errors"].map(|name| line(history, "Throughput", name).total.unwrap())
}

/// The different values that a line takes.
fn levels(line: &ChartLine) -> Vec<f64> {
    let mut levels: Vec<_> = line.values.iter().flatten().copied().collect();
    levels.dedup();
    levels
}

/// Restarts the hub with its roll-ups moved into the past, by whole steps of them all.
async fn age(world: World, millis: i64) -> World {
    world.restart_after(&format!("UPDATE metric_rollups SET at = at - {millis}")).await
}

async fn rows(world: &World, table: &str, condition: &str) -> i64 {
    world.database.number(&format!("SELECT COUNT(*) FROM {table} WHERE {condition}")).await
}

async fn reports_are_charted_at_once_and_kept_in_rollups(world: World) {
    let (began, admin) = (now(), &world.admin);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job = admin.started_job(1).await;
    let (of_job, of_engine) = (format!("/jobs/{job}"), format!("/engines/{}", engine.id()));
    advance(&mut engine, &job, 100).await;
    advance(&mut engine, &job, 1000).await;
    admin.await_input(&job, "seconds=600", 1000).await;

    let recent = admin.history(&of_job, "seconds=600").await;
    assert_eq!((recent.step, recent.to - recent.from, recent.is_live), (2000, 600_000, true));
    assert_eq!((totals(&recent), &recent.problem), ([1000, 900, 100], &None));
    assert_eq!(levels(line(&recent, "Error rate", "Of the input")), [10.0]);
    assert_eq!(line(&recent, "Throughput", "Input").values[0], None, "nothing ran then");
    for query in ["latest_run=true", "seconds=7200", "seconds=600000", "from=0"] {
        assert_eq!(totals(&admin.history(&of_job, query).await), [1000, 900, 100], "{query}");
    }
    let outsider = world.outsider().await;
    outsider.get(&format!("{of_job}/history")).await.refused(404);
    outsider.get(&format!("{of_engine}/history")).await.refused(404);
    outsider.get("/system/history").await.refused(403);

    // The hub stops before this is due to be written.
    advance(&mut engine, &job, 5000).await;
    let mut world = world.restart().await;
    world.admin.await_input(&job, "seconds=600", 5000).await;

    // Each tier alone must now answer, for the time for which it is the finest that is kept.
    let (ended, mut aged) = (now(), 0);
    for (days, step) in [(1, 60_000), (10, 900_000), (100, 6 * HOUR)] {
        (world, aged) = (age(world, days * DAY - aged).await, days * DAY);
        let admin = &world.admin;
        let query = format!("from={}&to={}", began - aged - 60_000, ended - aged + 60_000);
        let (past, vitals) = (admin.history(&of_job, &query).await, admin.history(&of_engine, &query).await);
        assert_eq!((past.step, totals(&past), past.is_live), (step, [5000, 4500, 500], false));
        let lines = [("CPU", "Of all cores"), ("Memory", "Resident"), ("Jobs", "Held")];
        assert_eq!(lines.map(|(chart, name)| levels(line(&vitals, chart, name))), [[25.0], [1_073_741_824.0], [1.0]]);
    }

    let world = world.restart_after(&format!("UPDATE metric_frames SET at = at - {HOUR}")).await;
    eventually("expired history to be deleted", async || {
        let frames = rows(&world, "metric_frames", &format!("at < {}", began - HOUR / 2)).await;
        frames + rows(&world, "metric_rollups", &format!("step < 21600000 AND at < {}", began - DAY)).await == 0
    })
    .await;
    let subjects = format!("subject IN ('{job}', '{}')", engine.id());
    assert!(rows(&world, "metric_rollups", &subjects).await >= 2, "the coarsest has yet to expire");

    let mut engine = ScriptedEngine::connect(&world.admin, &engine.vanish(), profile("one", &[])).await.unwrap();
    let assignment = engine.given(&job).await;
    engine.end(&assignment, Outcome::Finished, 5000).await;
    world.admin.delete(&of_job).await.done();
    world.admin.delete(&of_engine).await.done();
    assert_eq!(rows(&world, "metric_rollups", &format!("{subjects} AND at < {}", began - DAY)).await, 0);
}

async fn two_hubs_add_up_and_each_charts_itself(world: World) {
    let (began, admin, other) = (now(), &world.admin, world.beside("two").await);
    let mut near = ScriptedEngine::join(admin, profile("near", &[])).await;
    let mut far = ScriptedEngine::join(&other.admin, profile("far", &[])).await;
    let job = admin.started_job(2).await;
    let of_job = format!("/jobs/{job}");
    let parts = [(advance(&mut near, &job, 100).await, 700), (advance(&mut far, &job, 20).await, 20)];
    // One instance goes on through the other hub.
    let mut near = ScriptedEngine::connect(&other.admin, &near.token, profile("near", &[])).await.unwrap();
    advance(&mut near, &job, 700).await;
    for hub in [admin, &other.admin] {
        hub.await_input(&job, "", 720).await;
    }
    for (instance, records) in parts {
        let own = admin.history(&of_job, &format!("part={instance}")).await;
        assert_eq!((totals(&own)[0], own.parts), (records, vec!["1".to_owned(), "2".to_owned()]));
    }

    for (query, name, reports) in [("", "one", 1), ("part=two", "two", 2)] {
        eventually("the hub's own metrics", async || {
            let own = admin.history("/system", query).await;
            let is_above_zero = |chart, name| levels(line(&own, chart, name)).iter().any(|level| *level > 0.0);
            let measured = [("Requests", "All"), ("Request latency", "Mean"), ("Memory", "Resident")];
            measured
                .into_iter()
                .chain([("Database latency", "Round trip")])
                .all(|(chart, name)| is_above_zero(chart, name))
                && levels(line(&own, "Jobs by status", "Active")).last() == Some(&1.0)
                && line(&own, "Engine reports", "Stored").total == Some(reports)
                && (own.part.as_deref(), &own.parts[..]) == (Some(name), &["one".to_owned(), "two".to_owned()])
        })
        .await;
    }

    other.stop().await;
    let world = age(world, DAY).await;
    let query = format!("from={}&to={}", began - DAY - 60_000, now() - DAY + 60_000);
    assert_eq!(totals(&world.admin.history(&of_job, &query).await), [720, 648, 72]);
}

#[tokio::test]
async fn what_the_database_refuses_for_a_while_is_stored_later() {
    let world = World::new().await;
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job = admin.started_job(1).await;
    let refusal = "BEFORE INSERT ON metric_frames BEGIN SELECT RAISE(ABORT, 'full'); END";
    world.database.execute(&format!("CREATE TRIGGER refusal {refusal}")).await;
    advance(&mut engine, &job, 100).await;
    let problem = async || admin.history("/system", "").await.problem;
    eventually("a problem", async || problem().await.is_some_and(|text| text.contains("not taking history"))).await;

    world.database.execute("DROP TRIGGER refusal").await;
    admin.await_input(&job, "", 100).await;
    eventually("the problem to pass", async || problem().await.is_none()).await;
}

#[tokio::test]
async fn a_range_that_makes_no_sense_is_refused() {
    let world = World::new().await;
    let of_job = format!("/jobs/{}", world.admin.new_job(&[]).await);
    for (query, field) in [
        ("from=-1".to_owned(), "from"),
        (format!("from={}", i64::MAX), "from"),
        ("from=9000&to=9000".to_owned(), "to"),
        (format!("to={}", i64::MIN), "to"),
        (format!("to={}", i64::MAX), "to"),
        ("from=9000&seconds=5".to_owned(), "seconds"),
        ("seconds=0".to_owned(), "seconds"),
        ("part=first".to_owned(), "part"),
    ] {
        assert_eq!(world.admin.get(&format!("{of_job}/history?{query}")).await.bad_field(), field, "{query}");
    }
    assert_eq!(world.admin.get("/system/history?latest_run=true").await.bad_field(), "latest_run");
    for query in [format!("seconds={}", u32::MAX), "latest_run=true".to_owned(), format!("from={}", now())] {
        let history = world.admin.history(&of_job, &query).await;
        let values = &line(&history, "Throughput", "Input").values;
        assert_eq!(values.len() as i64 * history.step, history.to - history.from);
        assert!((1..400).contains(&values.len()) && values.iter().all(Option::is_none), "{query}");
    }
}
