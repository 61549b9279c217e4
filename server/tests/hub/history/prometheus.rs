//! The hub's `/metrics`.

use millrace_protocol::Job;
use reqwest::Method;
use serde_json::json;

use super::advance;
use crate::harness::{Client, ScriptedEngine, World, copying, on_every_database, profile};

on_every_database!(prometheus_sees_the_organization_of_its_token);

impl Client {
    pub(super) async fn scrape(&self) -> String {
        let reply = self.send(Method::GET, "/metrics", Vec::new()).await;
        assert!(reply.header("content-type").starts_with("application/openmetrics-text"), "{}", reply.text);
        reply.text
    }
}

/// The value of the series whose line starts so.
fn value(text: &str, series: &str) -> Option<f64> {
    let line = text.lines().find(|line| line.strip_prefix("millrace_").is_some_and(|rest| rest.starts_with(series)))?;
    line.rsplit(' ').next()?.parse().ok()
}

async fn prometheus_sees_the_organization_of_its_token(world: World) {
    let admin = &world.admin;
    world.stranger().send(Method::GET, "/metrics", Vec::new()).await.refused(401);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let running = admin.started_job(1).await;
    advance(&mut engine, &running, 10).await;
    let pipeline = admin.published(&copying("Copy")).await;
    let new = json!({"name": "Say \"when\"", "pipeline": pipeline, "labels": ["nowhere"]});
    let waiting = admin.post("/jobs", new).await.ok::<Job>().id;
    let since = admin.command(&waiting, "start").await.ok::<Job>().problem.unwrap().since;

    let ours = admin.scrape().await;
    let problem = format!(r#"job_problem_since_seconds{{job_id="{waiting}",job_name="Say \"when\"",kind="waiting"}}"#);
    for (series, expected) in [
        (r#"jobs{status="active"}"#, 2.0),
        ("jobs_with_problem", 1.0),
        ("queued_instances", 1.0),
        (&problem, since as f64 / 1000.0),
        (r#"engines{presence="online"}"#, 1.0),
        (&format!(r#"engine_jobs{{engine_id="{}",engine_name="one"}}"#, engine.id()), 1.0),
        ("engine_cpu_ratio", 0.25),
        ("hub_reports_total", 1.0),
        (r#"hub_requests_total{route="/metrics",method="GET",status="401"}"#, 1.0),
        (r#"hub_request_seconds_count{route="/api/v1/jobs"}"#, 2.0),
    ] {
        assert_eq!(value(&ours, series), Some(expected), "{series} in\n{ours}");
    }
    assert!(value(&ours, "process_memory_bytes").unwrap() > 1e6);

    let theirs = world.outsider().await.scrape().await;
    assert_eq!(value(&theirs, r#"jobs{status="active"}"#), Some(0.0));
    for hidden in ["job_problem", "engine_", "hub_", "process_"] {
        assert_eq!(value(&theirs, hidden), None, "{hidden} in\n{theirs}");
    }
}
