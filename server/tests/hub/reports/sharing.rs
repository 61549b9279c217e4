//! What a report tells whom.

use millrace_protocol::{Delivery, Subscription};

use super::*;
use crate::harness::{on_every_database, profile};

on_every_database!(a_report_holds_and_is_shown_to_only_what_may_be_read);

/// A topology of two running jobs that write to one folder. The first has written 10 records, and the second 200.
async fn estate(world: &World) -> (String, [String; 2]) {
    let admin = &world.admin;
    let jobs = [job_into(admin, "Open", "/lake", json!({})).await, job_into(admin, "Secret", "/lake", json!({})).await];
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    for (job, output) in jobs.iter().zip([10, 200]) {
        admin.start(job).await;
        let run = engine.given(job).await;
        engine.report(vec![progress(&run, RunState::Running, output, 0)]).await;
    }
    let topology: Value = admin.post("/topologies", json!({"name": "Estate", "jobs": jobs})).await.ok();
    (topology["id"].as_str().unwrap().to_owned(), jobs)
}

async fn a_report_holds_and_is_shown_to_only_what_may_be_read(world: World) {
    let (admin, (topology, [open, secret])) = (&world.admin, estate(&world).await);
    let id = define(admin, definition("topology", &topology, last_hour())).await;
    let whole = generate(admin, &id).await;
    assert_eq!((whole.heading.records, whole.heading.jobs_left_out), (records(210, 0), 0));
    let [lake] = &whole.destinations[..] else { panic!("{:?}", whole.destinations) };
    assert_eq!((lake.records, lake.jobs.join(" ")), (records(210, 0), "Open Secret".to_owned()));

    let ann = world.person("Ann", &["reporting_operator"]).await;
    admin.share(&id, &[(&ann.id, "execute")]).await;
    assert_eq!(ann.get(&format!("/reports/{id}")).await.ok::<ReportDefinition>().target, None);
    ann.post(&format!("/reports/{id}/generate"), json!({})).await.refused(404);
    ann.post("/reports", definition("job", &secret, last_hour())).await.refused(404);

    admin.share(&topology, &[(&ann.id, "read")]).await;
    admin.share(&open, &[(&ann.id, "read")]).await;
    let part = generate(&ann, &id).await;
    assert_eq!((part.heading.records, part.heading.jobs_left_out), (records(10, 0), 1));
    let file = ann.get(&format!("/reports/{id}/stored/2/csv")).await.text;
    assert!(file.contains("leaves out 1 of the topology’s jobs"), "{file}");
    let told = file + &json!(part).to_string();
    assert!(!told.contains("Secret") && !told.contains(&secret), "{told}");
    assert_eq!(stored(&ann, &id).await, [part.heading]);
    ann.get(&format!("/reports/{id}/stored/1")).await.refused(404);
    ann.get(&format!("/reports/{id}/stored/1/csv")).await.refused(404);
    ann.post(&format!("/reports/{id}/stored/1/mail"), json!({"to": ["ann@example.test"]})).await.refused(404);

    admin.share(&secret, &[(&ann.id, "read")]).await;
    admin.delete(&format!("/topologies/{topology}")).await.done();
    assert_eq!(admin.get(&format!("/reports/{id}")).await.ok::<ReportDefinition>().target, None);
    assert_eq!(ann.get(&format!("/reports/{id}/stored/1")).await.ok::<DeliveryReport>(), whole);
}

#[tokio::test]
async fn a_report_says_that_it_lacks_a_deleted_job() {
    let world = World::new().await;
    let (admin, gone) = (&world.admin, world.admin.new_job(&[]).await);
    let topology: Value = admin.post("/topologies", json!({"name": "Estate", "jobs": [gone]})).await.ok();
    let id = define(admin, definition("topology", topology["id"].as_str().unwrap(), last_hour())).await;
    admin.delete(&format!("/jobs/{gone}")).await.done();
    let heading = generate(admin, &id).await.heading;
    assert!(heading.jobs_deleted == 1 && heading.caveats().last().unwrap().contains("deleted"), "{heading:?}");
}

#[tokio::test]
async fn an_editor_gets_neither_mail_nor_event_of_jobs_that_they_may_not_read() {
    let world = World::new().await.with_outbound().await;
    let (admin, (topology, [open, _])) = (&world.admin, estate(&world).await);
    let ann = world.person("Ann", &["reporting_operator", "notification_user"]).await;
    admin.share(&topology, &[(&ann.id, "read")]).await;
    admin.share(&open, &[(&ann.id, "read")]).await;
    let mut body = definition("topology", &topology, last_hour());
    body["recipients"] = json!(["ann@example.test"]);
    let id = define(&ann, body).await;
    let action = json!({"type": "email", "to": ["ann@reports.test"]});
    let subscription = json!({"name": "Reports", "event": "report_generated", "action": action});
    let subscription = ann.post("/subscriptions", subscription).await.ok::<Subscription>().id;

    let whole: DeliveryReport = admin.post(&format!("/reports/{id}/generate"), json!({"mail": true})).await.ok();
    let problem = whole.heading.mail_problem.unwrap();
    assert!(problem.starts_with("Ann saved the recipients"), "{problem}");
    let events = async || ann.get(&format!("/deliveries?about={subscription}")).await.ok::<Page<Delivery>>().total;
    assert_eq!(events().await, 0);
    generate(&ann, &id).await;
    assert_eq!(events().await, 1);
}
