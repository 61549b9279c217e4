//! Reports that the scheduler asks for.

use millrace_protocol::{Delivery, DeliveryStatus, Schedule, TriggerOutcome};

use super::*;
use crate::harness::{eventually, on_every_database, profile};

const DAY: i64 = 24 * 3600 * 1000;

on_every_database!(each_missed_day_gets_its_own_report_once_among_several_hubs);

async fn schedule(user: &Client, report: &str) -> String {
    let timing = json!({"cron": "0 0 * * *", "dialect": "standard", "time_zone": "UTC"});
    let body =
        json!({"name": "Daily", "action": "generate_report", "target": report, "timing": timing, "missed": "run_all"});
    user.post("/schedules", body).await.ok::<Schedule>().id
}

async fn each_missed_day_gets_its_own_report_once_among_several_hubs(world: World) {
    let (admin, job) = (&world.admin, job_into(&world.admin, "Orders", "/lake", json!({})).await);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    admin.start(&job).await;
    let run = engine.given(&job).await;
    for (days, output) in [(3, 5), (2, 65), (1, 765)] {
        report_at(&world, &mut engine, &run, progress(&run, RunState::Running, output, 0), &past(days, "23:59")).await;
    }
    let mut body = definition("job", &job, json!({"type": "yesterday"}));
    body["recipients"] = json!(["team@example.test"]);
    let id = define(admin, body).await;
    let schedule = schedule(admin, &id).await;
    let others = tokio::join!(world.beside("two"), world.beside("three"));
    world.database.execute(&format!("UPDATE schedules SET next_at = next_at - {}", 3 * DAY)).await;

    eventually("three reports", async || stored(admin, &id).await.len() >= 3).await;
    tokio::join!(others.0.stop(), others.1.stop());
    assert_eq!(world.database.number("SELECT COUNT(*) FROM report_orders").await, 0);
    let reports = stored(admin, &id).await;
    let days: Vec<_> = reports.iter().map(|one| (one.from, one.to - one.from, one.records.output)).collect();
    assert_eq!(days, [(3, 5), (2, 60), (1, 700)].map(|(ago, output)| (millis(&past(ago, "00:00")), DAY, output)));
    assert_eq!((reports[2].is_partial, reports[2].schedule.as_deref()), (false, Some("Daily")));
    let problem = reports[2].mail_problem.clone().unwrap();
    assert!(problem.contains("mail server"), "{problem}");

    admin.delete(&format!("/reports/{id}")).await.done();
    admin.get(&format!("/schedules/{schedule}")).await.refused(404);
}

#[tokio::test]
async fn a_schedule_mails_its_reports_until_its_user_may_not_read_the_job() {
    let world = World::new().await.with_outbound().await;
    let (admin, job) = (&world.admin, world.admin.new_job(&[]).await);
    let ann = world.person("Ann", &["reporting_operator", "scheduler_operator"]).await;
    admin.share(&job, &[(&ann.id, "read")]).await;
    let mut body = definition("job", &job, last_hour());
    body["recipients"] = json!(["team@reports.test"]);
    let id = define(&ann, body).await;
    let route = format!("/schedules/{}", schedule(&ann, &id).await);
    let fall_behind = format!("UPDATE schedules SET next_at = next_at - {DAY}");
    world.database.execute(&fall_behind).await;
    let mail = async || ann.get(&format!("/deliveries?about={id}")).await.ok::<Page<Delivery>>().items;
    eventually("the mail", async || mail().await.iter().any(|one| one.status == DeliveryStatus::Delivered)).await;

    admin.share(&job, &[]).await;
    world.database.execute(&fall_behind).await;
    let outcome = async || ann.get(&route).await.ok::<Schedule>().last.map(|last| last.outcome);
    eventually("the trigger to fail", async || outcome().await == Some(TriggerOutcome::Failed)).await;
    assert_eq!((stored(admin, &id).await.len(), mail().await.len()), (1, 1));
}
