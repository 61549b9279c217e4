//! History in a real InfluxDB.

use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use millrace_protocol::{History, JobStatus};
use millrace_server::{HubConfig, InfluxConfig, InfluxLogin};
use serde_json::json;
use tokio::net::TcpListener;

use super::influxd::{Influxd, PASSWORD};
use super::{DAY, advance, levels, line, now, rows, totals};
use crate::harness::{ScriptedEngine, World, eventually, open, profile};

const DATABASE: &str = "mill \"race\"; it's";
const HUB: &str = "east, \"1\" a=b 'ü'";

async fn using(mut world: World, influx: InfluxConfig) -> World {
    world.config = HubConfig { name: HUB.to_owned(), influx: Some(influx), ..world.config };
    world.restart().await
}

#[tokio::test]
async fn history_goes_to_influxdb_and_outlasts_its_outage() {
    let (world, mut influxd) = (World::new().await, Influxd::new().await);
    let world = using(world, influxd.config(DATABASE, PASSWORD)).await;
    let (admin, other) = (&world.admin, world.beside("two").await);
    let mut near = ScriptedEngine::join(admin, profile("near", &[])).await;
    let mut far = ScriptedEngine::join(&other.admin, profile("far", &[])).await;
    let job = admin.started_job(2).await;
    let (of_job, of_engine) = (format!("/jobs/{job}"), format!("/engines/{}", near.id()));
    let instance = advance(&mut near, &job, 1000).await;
    advance(&mut far, &job, 20).await;
    admin.await_input(&job, "", 1020).await;
    assert_eq!(totals(&admin.history(&of_job, &format!("part={instance}")).await), [1000, 900, 100]);
    eventually("the engine's and the hub's own metrics", async || {
        let (engine, hub) = (admin.history(&of_engine, "").await, admin.history("/system", "").await);
        levels(line(&engine, "CPU", "Of all cores")) == [25.0]
            && hub.parts == [HUB, "two"]
            && line(&hub, "Engine reports", "Stored").total == Some(1)
    })
    .await;

    influxd.kill();
    advance(&mut near, &job, 3000).await;
    assert_eq!(admin.job(&job).await.records.input, 3020);
    eventually("the hub to fail to write", async || admin.scrape().await.contains("history_failing 1")).await;
    let refusal = admin.get(&format!("{of_job}/history")).await.refused(503);
    assert!(refusal.message.contains("InfluxDB does not answer"), "{}", refusal.message);
    advance(&mut near, &job, 4000).await;
    assert_eq!(admin.job(&job).await.status, JobStatus::Active);

    influxd.start().await;
    admin.await_input(&job, "", 4020).await;
    eventually("the problem to pass", async || admin.history(&of_job, "").await.problem.is_none()).await;

    other.stop().await;
    let world = world.restart().await;
    for measurement in ["job", "job_1m"] {
        let statement = format!("SELECT sum(input), sum(error) FROM {measurement} WHERE job = '{job}'");
        assert_eq!(influxd.query(DATABASE, &statement).await.as_array().unwrap()[1..], [4020, 402], "{measurement}");
    }
    assert_eq!(rows(&world, "metric_frames", &format!("body LIKE '%{job}%'")).await, 0);
    assert_eq!(rows(&world, "metric_rollups", &format!("subject = '{job}'")).await, 0);

    // A long range is read from the minutes, and only from those of the caller's organization.
    let (ours, then) = (world.database.column("organizations", "id").await.remove(0), now() - 20 * DAY);
    let point = |organization: &str| {
        format!("job_1m,hub=old,instance=1,job={job},organization={organization} millis=60000i,input=600i {then}\n")
    };
    influxd.write(DATABASE, point(&ours) + &point("theirs")).await;
    let month = world.admin.history(&of_job, "seconds=2592000").await;
    let input = line(&month, "Throughput", "Input");
    assert_eq!((input.total, input.values[((then - month.from) / month.step) as usize]), (Some(4620), Some(10.0)));
}

#[tokio::test]
async fn a_wrong_login_is_explained_without_its_password() {
    let (world, influxd) = (World::new().await, Influxd::new().await);
    let world = using(world, influxd.config("millrace", "not the password")).await;
    let message = world.admin.get("/system/history").await.refused(503).message;
    assert!(message.contains("refuses the hub's login") && !message.contains("not the password"), "{message}");

    // A user who may read the database but not write to it.
    influxd.query("", "CREATE DATABASE millrace").await;
    influxd.query("", "CREATE USER reader WITH PASSWORD 'reader'").await;
    influxd.query("", "GRANT READ ON millrace TO reader").await;
    let mut config = InfluxConfig { login: None, ..influxd.config("millrace", "") };
    config.url.set_username("reader").and(config.url.set_password(Some("reader"))).unwrap();
    let world = using(world, config).await;
    let problem = async || world.admin.get("/system/history").await.ok::<History>().problem;
    eventually("a problem", async || problem().await.is_some_and(|text| text.contains("not authorized to write")))
        .await;
    influxd.query("", "GRANT ALL ON millrace TO reader").await;
    eventually("the problem to pass", async || problem().await.is_none()).await;
}

/// Debian has no InfluxDB 2, so a stand-in refuses in its words and quotes the header that it got.
#[tokio::test]
async fn a_token_is_sent_as_influxdb_2_wants_it() {
    let refuse = async |headers: HeaderMap| {
        let message = headers["authorization"].to_str().unwrap().to_owned();
        (StatusCode::UNAUTHORIZED, Json(json!({"code": "unauthorized", "message": message})))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/behind/", listener.local_addr().unwrap()).parse().unwrap();
    tokio::spawn(axum::serve(listener, Router::new().route("/behind/query", post(refuse))).into_future());
    let config = InfluxConfig { url, database: "bucket".into(), login: Some(InfluxLogin::Token("abc==".into())) };
    let world = using(World::new().await, config).await;
    let message = world.admin.get("/system/history").await.refused(503).message;
    assert!(message.contains("refuses the hub's login (Token abc==)"), "{message}");
}

#[tokio::test]
async fn a_hub_name_that_cannot_be_written_is_refused() {
    let world = World::new().await;
    for name in ["", "two\nlines", "back\\", &"x".repeat(201)] {
        let refusal = open(HubConfig { name: name.to_owned(), ..world.config.clone() }).await.err().unwrap();
        assert!(refusal.to_string().contains("the hub's name"), "{refusal}");
    }
}
