//! A report's totals are its runs' own counts.

use millrace_protocol::{Outcome, Run};

use super::*;
use crate::harness::{Served, eventually, on_every_database, profile};

on_every_database!(
    adjacent_periods_add_up_across_failovers_and_roll_ups,
    counts_outlive_their_runs_and_a_stored_report_its_job,
);

/// Asserts that the report's parts agree, and gives its totals.
async fn between(admin: &Client, job: &str, from: &str, to: &str) -> RecordCounts {
    let id = define(admin, definition("job", job, json!({"type": "fixed", "from": from, "to": to}))).await;
    let DeliveryReport { heading, jobs, destinations, steps, .. } = generate(admin, &id).await;
    assert_eq!((heading.from, heading.to), (millis(from), millis(to)));
    assert_eq!(jobs.iter().map(|row| row.records).collect::<Vec<_>>(), [heading.records]);
    assert_eq!(destinations.iter().map(|row| row.records).sum::<RecordCounts>(), heading.records);
    assert_eq!(steps.into_iter().sum::<RecordCounts>(), heading.records);
    heading.records
}

async fn runs(admin: &Client, job: &str) -> Vec<Run> {
    admin.get(&format!("/jobs/{job}/runs")).await.ok()
}

async fn adjacent_periods_add_up_across_failovers_and_roll_ups(world: World) {
    let admin = &world.admin;
    let job = job_into(admin, "Orders", "/lake", json!({"failover": "never_twice", "instance_count": 2})).await;
    let mut one = ScriptedEngine::join(admin, profile("one", &[])).await;
    let mut two = ScriptedEngine::join(admin, profile("two", &[])).await;
    admin.start(&job).await;
    let (first, second) = (one.given(&job).await, two.given(&job).await);
    let edges = [past(3, "00:00"), past(3, "10:15"), past(3, "10:30"), past(2, "00:00"), past(1, "00:00")];
    let running = |run, output, error| progress(run, RunState::Running, output, error);
    report_at(&world, &mut one, &first, running(&first, 100, 1), &past(3, "10:14:59.999")).await;
    report_at(&world, &mut two, &second, running(&second, 1_000, 0), &past(3, "10:00")).await;
    report_at(&world, &mut one, &first, running(&first, 250, 9), &past(3, "10:15")).await;

    let mut three = ScriptedEngine::join(admin, profile("three", &[])).await;
    let lost = one.id();
    one.vanish();
    world.lose(&lost).await;
    let moved = three.given(&job).await;
    // It goes back to an older checkpoint, and this time fewer records fail.
    report_at(&world, &mut three, &moved, running(&moved, 200, 1), &past(3, "10:30")).await;
    report_at(&world, &mut three, &moved, running(&moved, 400, 4), &past(3, "23:59:59.999")).await;
    report_at(&world, &mut two, &second, running(&second, 3_000, 30), &past(2, "00:00")).await;

    let expected = [records(1_100, 1), records(150, 8), records(150, -5), records(2_000, 30)];
    let check = async |admin: &Client| {
        for (period, expected) in edges.windows(2).zip(expected) {
            assert_eq!(between(admin, &job, &period[0], &period[1]).await, expected, "{period:?}");
        }
        let Totals { output, error, .. } = runs(admin, &job).await[0].records;
        let own = records(output.cast_signed(), error.cast_signed());
        assert_eq!((between(admin, &job, &edges[0], &edges[4]).await, own), (own, expected.into_iter().sum()));
    };
    check(admin).await;

    // Each hub rolls up as it starts.
    three.report(vec![running(&moved, 400, 4)]).await;
    two.report(vec![running(&second, 3_000, 30)]).await;
    assert_eq!(world.database.number("SELECT COUNT(*) FROM ledger_pages").await, 5);
    let (other, another) = tokio::join!(world.beside("two"), world.beside("three"));
    let is_rolled_up =
        async || world.database.number("SELECT COUNT(*) FROM ledger_pages WHERE NOT is_rolled_up").await == 0;
    eventually("the days to be rolled up", is_rolled_up).await;
    tokio::join!(Served::stop(other), Served::stop(another));
    assert_eq!(world.database.number("SELECT COUNT(*) FROM ledger_pages").await, 2);
    check(admin).await;
}

async fn counts_outlive_their_runs_and_a_stored_report_its_job(world: World) {
    let admin = &world.admin;
    let mut settings: Value = admin.get("/organization/settings").await.ok();
    settings["runs_kept"] = json!(1);
    admin.put("/organization/settings", settings).await.ok::<Value>();
    let job = job_into(admin, "Orders", "/old", json!({})).await;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    for (to, output) in [("/old", 10), ("/old", 200), ("/new", 3_000)] {
        admin.put(&format!("/jobs/{job}"), json!({"name": "Orders", "parameters": {"TO": to}})).await.ok::<Job>();
        admin.start(&job).await;
        let run = engine.given(&job).await;
        engine.report(vec![progress(&run, RunState::Ended { outcome: Outcome::Finished }, output, 2)]).await;
        engine.await_wanted(<[_]>::is_empty).await;
    }
    assert_eq!(runs(admin, &job).await.len(), 1);

    let id = define(admin, definition("job", &job, last_hour())).await;
    let report = generate(admin, &id).await;
    assert_eq!((report.heading.records, report.heading.is_partial), (records(3_210, 6), true));
    let destinations: Vec<_> = report.destinations.iter().map(|row| (row.name.as_str(), row.records)).collect();
    assert_eq!(destinations, [("/new", records(3_000, 2)), ("/old", records(210, 4))]);

    admin.delete(&format!("/jobs/{job}")).await.done();
    assert_eq!(world.database.number("SELECT COUNT(*) FROM ledger_pages").await, 0);
    assert_eq!(admin.get(&format!("/reports/{id}/stored/1")).await.ok::<DeliveryReport>(), report);
    assert_eq!(admin.get(&format!("/reports/{id}")).await.ok::<ReportDefinition>().target, None);
    let refusal = admin.post(&format!("/reports/{id}/generate"), json!({})).await.refused(409);
    assert!(refusal.message.contains("job has been deleted"), "{refusal:?}");
}

#[tokio::test]
async fn a_destination_of_error_records_delivers_nothing() {
    let world = World::new().await;
    let (admin, mut document) = (&world.admin, moving("Move"));
    let bin = json!({"id": "bin", "type": "sink", "inputs": ["pipeline.errors"]});
    document.stages.push(serde_json::from_value(bin).unwrap());
    let job = json!({"name": "Orders", "pipeline": admin.published(&document).await});
    let job = admin.post("/jobs", job).await.ok::<Job>().id;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    admin.start(&job).await;
    let mut report = progress(&engine.given(&job).await, RunState::Running, 10, 3);
    report.counts.stages.insert("bin".to_owned(), StageCounts { input: 3, output: 3, ..StageCounts::default() });
    engine.report(vec![report]).await;

    let report = generate(admin, &define(admin, definition("job", &job, last_hour())).await).await;
    assert_eq!(report.destinations.iter().map(|row| row.records).collect::<Vec<_>>(), [records(10, 3)]);
}
