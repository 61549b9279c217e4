//! Bulk actions on jobs.

mod files;

use millrace_protocol::Effect::{Done, Refused, Unchanged};
use millrace_protocol::{BulkResult, Effect, Job, JobStatus, MAX_BULK_JOBS, Page};
use serde_json::{Value, json};

use crate::harness::{Client, ScriptedEngine, World, copying, on_every_database, profile};

on_every_database!(a_dry_run_tells_what_then_happens_to_each_job);

async fn all_jobs(user: &Client) -> Vec<Job> {
    user.get("/jobs?sort=name&descending=false").await.ok::<Page<Job>>().items
}

/// Checks that a dry run changes nothing and gives the same answer, and then takes the action.
async fn rehearsed(user: &Client, action: &str, jobs: &Value) -> Vec<(Effect, String)> {
    let before = all_jobs(user).await;
    let ask =
        async |dry_run| user.post("/jobs/bulk", json!({"action": action, "jobs": jobs, "dry_run": dry_run})).await;
    let foretold: Vec<BulkResult> = ask(true).await.ok();
    assert_eq!(all_jobs(user).await, before, "a dry run of {action}");
    assert_eq!(ask(false).await.ok::<Vec<BulkResult>>(), foretold);
    foretold.into_iter().map(|result| (result.effect, result.message)).collect()
}

fn effects(results: &[(Effect, String)]) -> Vec<Effect> {
    results.iter().map(|(effect, _)| *effect).collect()
}

async fn a_dry_run_tells_what_then_happens_to_each_job(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let (pipeline, mut ids) = (admin.published(&copying("Copy")).await, Vec::new());
    for (name, tag, labels) in
        [("A", "old/1", vec![]), ("B", "old/2", vec!["far"]), ("C", "old", vec![]), ("D", "new", vec![])]
    {
        let job =
            json!({"name": name, "pipeline": pipeline, "tags": [tag], "labels": labels, "failover": "never_twice"});
        ids.push(admin.post("/jobs", job).await.ok::<Job>().id);
    }
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let old = json!({"filter": {"tag": "old", "sort": "name", "descending": false, "limit": 1}});

    let started = rehearsed(admin, "start", &json!({"ids": [ids[0], "none", ids[1], ids[0]]})).await;
    assert_eq!((effects(&started), started[0].1.as_str()), (vec![Done, Refused, Done], "Starts run 1."));
    assert!(started[1].1.contains("no job") && started[2].1.contains("far"), "{started:?}");
    let assignment = engine.given(&ids[0]).await;
    engine.running(&assignment, 1).await;
    for (action, expected) in [
        ("reset-origin", [Refused, Refused, Done]),
        ("acknowledge", [Refused, Refused, Unchanged]),
        ("synchronize", [Unchanged, Unchanged, Refused]),
        ("balance", [Unchanged, Unchanged, Refused]),
        ("upgrade", [Unchanged; 3]),
    ] {
        assert_eq!(effects(&rehearsed(admin, action, &old).await), expected, "{action}");
    }

    admin.revise(&pipeline, &copying("Copy again")).await;
    let upgraded = rehearsed(admin, "upgrade", &old).await;
    assert_eq!([&upgraded[0].1, &upgraded[2].1], ["Moves from v1 to v2, and restarts.", "Moves from v1 to v2."]);
    assert_eq!(effects(&rehearsed(admin, "stop", &old).await), [Done, Done, Unchanged]);
    assert_eq!(effects(&rehearsed(admin, "force-stop", &old).await), [Done, Unchanged, Unchanged]);

    assert_eq!(effects(&rehearsed(&outsider, "delete", &json!({"ids": ids})).await), [Refused; 4]);
    assert_eq!(rehearsed(&outsider, "delete", &json!({"filter": {}})).await, []);
    outsider.post("/jobs/export", json!({"jobs": {"ids": ids}})).await.refused(404);
    admin.command(&ids[1], "start").await.ok::<Job>();
    let deleted = rehearsed(admin, "delete", &json!({"ids": [ids[1], ids[2]]})).await;
    assert!(effects(&deleted) == [Refused, Done] && deleted[0].1.contains("Stop it first"), "{deleted:?}");
    let left = all_jobs(admin).await;
    let versions: Vec<_> = left.iter().map(|job| (job.name.as_str(), job.version.name.as_str())).collect();
    assert_eq!((versions, left[2].status), (vec![("A", "2"), ("B", "2"), ("D", "1")], JobStatus::Inactive));
}

#[tokio::test]
async fn a_request_that_could_mean_too_much_is_refused() {
    let world = World::new().await;
    let id = world.admin.new_job(&[]).await;
    let delete = async |jobs: Value| world.admin.post("/jobs/bulk", json!({"action": "delete", "jobs": jobs})).await;
    for jobs in [json!({}), json!({"filter": {"tags": "x"}}), json!({"ids": [], "filter": {}})] {
        delete(jobs).await.refused(400);
    }
    world
        .admin
        .post("/jobs/bulk", json!({"action": "delete", "jobs": {"filter": {}}, "dryrun": true}))
        .await
        .refused(400);
    assert!(delete(json!({"ids": vec![&id; MAX_BULK_JOBS + 1]})).await.refused(400).message.contains("at most 10000"));
    assert_eq!(delete(json!({"ids": vec![&id; MAX_BULK_JOBS]})).await.ok::<Vec<BulkResult>>()[0].effect, Done);
}
