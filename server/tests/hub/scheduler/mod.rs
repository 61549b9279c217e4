//! Schedules and sequences. No test waits for a real firing: each moves the stored time of the next one.

mod forms;
mod schedules;
mod sequences;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_protocol::{
    Job, Page, Schedule, ScheduleTrigger, Sequence, SequenceRun, SequenceStatus, StepState, TriggerOutcome,
};
use serde_json::{Value, json};

use crate::harness::{Client, Served, World, copying, eventually};

const DAY: i64 = 24 * 3600 * 1000;

/// Jobs of one pipeline, by their ids.
async fn jobs<const N: usize>(admin: &Client, names: [&str; N]) -> [String; N] {
    let (pipeline, mut ids) = (admin.published(&copying("Copy")).await, Vec::new());
    for name in names {
        ids.push(admin.post("/jobs", json!({"name": name, "pipeline": pipeline})).await.ok::<Job>().id);
    }
    ids.try_into().unwrap()
}

/// It fires each day, half a day from now.
fn daily(action: &str, target: &str, missed: &str) -> Value {
    let hour = (TimeZone::UTC.to_datetime(Timestamp::now()).hour() + 12) % 24;
    let timing = json!({"cron": format!("0 {hour} * * *"), "dialect": "standard", "time_zone": "UTC"});
    json!({"name": action, "action": action, "target": target, "timing": timing, "missed": missed})
}

async fn schedule(admin: &Client, action: &str, target: &str, missed: &str) -> String {
    admin.post("/schedules", daily(action, target, missed)).await.ok::<Schedule>().id
}

async fn set_next(world: &World, schedules: &[&String], time: &str) {
    let ids: Vec<_> = schedules.iter().map(|id| format!("'{id}'")).collect();
    world.database.execute(&format!("UPDATE schedules SET next_at = {time} WHERE id IN ({})", ids.join(", "))).await;
}

async fn make_due(world: &World, schedules: &[&String]) {
    set_next(world, schedules, &Timestamp::now().as_millisecond().to_string()).await;
}

/// As if no hub had dealt with the triggers of so many days.
async fn fall_behind(world: &World, schedules: &[&String], days: i64) {
    set_next(world, schedules, &format!("next_at - {}", days * DAY)).await;
}

/// Oldest first.
async fn triggers(admin: &Client, schedule: &str) -> Vec<ScheduleTrigger> {
    let page: Page<ScheduleTrigger> = admin.get(&format!("/schedules/triggers?schedule={schedule}")).await.ok();
    page.items.into_iter().rev().collect()
}

/// Waits until the history is this, and gives the last trigger's message.
async fn await_outcomes(admin: &Client, schedule: &str, expected: &[TriggerOutcome]) -> String {
    let matches = async || triggers(admin, schedule).await.iter().map(|one| &one.outcome).eq(expected);
    eventually(&format!("the outcomes {expected:?}"), matches).await;
    triggers(admin, schedule).await.pop().unwrap().message
}

/// Each step is its jobs, and whether it ignores errors.
fn steps(name: &str, steps: &[(&[&String], bool)]) -> Value {
    let steps: Vec<_> = steps.iter().map(|(jobs, ignores)| json!({"jobs": jobs, "ignore_error": ignores})).collect();
    json!({"name": name, "steps": steps})
}

async fn sequence(admin: &Client, body: Value) -> String {
    admin.post("/sequences", body).await.ok::<Sequence>().id
}

/// `start` or `stop`.
async fn tell(admin: &Client, sequence: &str, verb: &str) -> SequenceRun {
    admin.post(&format!("/sequences/{sequence}/{verb}"), Value::Null).await.ok::<Sequence>().run.unwrap()
}

async fn latest_run(admin: &Client, sequence: &str) -> SequenceRun {
    admin.get(&format!("/sequences/{sequence}")).await.ok::<Sequence>().run.unwrap()
}

fn states(run: &SequenceRun) -> Vec<StepState> {
    run.steps.iter().flat_map(|step| &step.jobs).map(|part| part.state).collect()
}

async fn await_run(admin: &Client, sequence: &str, status: SequenceStatus, expected: &[StepState]) -> SequenceRun {
    let matches = async || {
        let run = latest_run(admin, sequence).await;
        run.status == status && states(&run) == expected
    };
    eventually(&format!("a run that is {status:?} with {expected:?}"), matches).await;
    latest_run(admin, sequence).await
}

/// Restarts the hub while another starts, so that both find the work that `cause` has just made.
async fn race(world: World, cause: impl AsyncFnOnce(&World)) -> (World, Served) {
    world.beside("two").await.stop().await;
    let config = world.config_beside("two");
    cause(&world).await;
    tokio::join!(world.restart(), Served::start(config))
}
