//! A template remembers its instances and their runs, also those that delete themselves.

use millrace_protocol::link::RunState;
use millrace_protocol::{Attachment, Job, Outcome, Run};
use serde_json::json;

use super::{history_of, launch, new_template, regional};
use crate::harness::{ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(only_a_clean_finish_deletes_an_instance_and_its_runs_remain);

async fn only_a_clean_finish_deletes_an_instance_and_its_runs_remain(world: World) {
    let (admin, mut engine) = (&world.admin, ScriptedEngine::join(&world.admin, profile("one", &[])).await);
    let template = new_template(admin, &regional(), json!({})).await;
    let request = json!({"rows": [{"REGION": "west"}, {}, {}, {}], "delete_when_done": true});
    let jobs: Vec<Job> = launch(admin, &template, request).await.ok();
    let lasting = launch(admin, &template, json!({})).await.ok::<Vec<Job>>().remove(0).id;
    let [clean, stopped, faulty, freed] = [0, 1, 2, 3].map(|at| jobs[at].id.as_str());

    for job in [stopped, clean] {
        let assignment = engine.given(job).await;
        admin.command(job, "stop").await.ok::<Job>();
        engine.end(&assignment, Outcome::Stopped, 3).await;
    }
    admin.command(freed, "detach").await.ok::<Job>();
    for job in [freed, &lasting] {
        let assignment = engine.given(job).await;
        engine.end(&assignment, Outcome::Finished, 1).await;
    }
    let ended = RunState::Ended { outcome: Outcome::Finished };
    let mut report = ScriptedEngine::run_report(&engine.given(faulty).await, ended, 4);
    report.counts.records.error = 1;
    engine.report(vec![report]).await;
    admin.command(clean, "start").await.ok::<Job>();
    let assignment = engine.given(clean).await;
    engine.end(&assignment, Outcome::Finished, 9).await;

    eventually("a round to see them all", async || {
        let history = history_of(admin, &template).await;
        history[4].standing == Attachment::Deleted && history[2].note.is_some()
    })
    .await;
    let history = history_of(admin, &template).await;
    let standings: Vec<_> =
        history.iter().map(|entry| (entry.id.as_str(), entry.standing, entry.job.is_some())).collect();
    let expected = [
        (lasting.as_str(), Attachment::Attached, true),
        (freed, Attachment::Detached, false),
        (faulty, Attachment::Attached, true),
        (stopped, Attachment::Attached, true),
        (clean, Attachment::Deleted, false),
    ];
    assert_eq!(standings, expected);
    assert!(history[2].note.as_ref().unwrap().contains("error records"));
    assert_eq!((history[4].parameters["REGION"].as_str(), history[4].last_run.as_ref().unwrap().number), ("west", 2));
    admin.get(&format!("/jobs/{clean}")).await.refused(404);
    admin.job(freed).await;

    let runs = async |job: &str| {
        let runs: Vec<Run> = admin.get(&format!("{template}/instances/{job}/runs")).await.ok();
        runs.into_iter().map(|run| (run.outcome, run.records.input)).collect::<Vec<_>>()
    };
    assert_eq!(runs(clean).await, [(Some(Outcome::Finished), 9), (Some(Outcome::Stopped), 3)]);
    assert_eq!(runs(stopped).await, [(Some(Outcome::Stopped), 3)]);
    assert_eq!(runs(freed).await, [(Some(Outcome::Finished), 1)], "it ended after the job was detached");
    admin.delete(&format!("/jobs/{freed}")).await.done();
    assert_eq!(runs(freed).await, [(Some(Outcome::Finished), 1)]);

    drop(engine);
    world.database.execute(&format!("UPDATE template_instances SET left_at = 0 WHERE id = '{clean}'")).await;
    let world = world.restart().await;
    eventually("old history to be pruned", async || history_of(&world.admin, &template).await.len() == 4).await;
}
