//! Test runs of drafts.

use futures_util::future::join_all;
use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::link::{Assignment, Wish};
use millrace_protocol::{
    Dependents, Engine, EngineProfile, Job, JobStatus, Outcome, Page, Run, RunSummary, SYSTEM_ENGINE, Version,
};
use serde_json::{Value, json};

use crate::harness::{
    Client, ScriptedEngine, World, checkpoint, copying, counts, eventually, on_every_database, profile, uploading,
};
use crate::secrets::{redemption, remote_engine};

on_every_database!(
    a_test_run_keeps_the_draft_that_it_started_with,
    test_runs_share_an_offset_and_each_keeps_its_summary,
    a_test_run_that_cannot_start_says_why,
    a_draft_run_is_listed_apart_and_goes_with_its_pipeline,
    a_test_run_holds_its_secrets,
    simultaneous_starts_make_one_run,
);

fn route(pipeline: &str) -> String {
    format!("/pipelines/{pipeline}/draft-run")
}

async fn draft_run(user: &Client, pipeline: &str) -> Option<Job> {
    user.get(&route(pipeline)).await.ok()
}

async fn start(user: &Client, pipeline: &str, engine: &mut ScriptedEngine, mut request: Value) -> Assignment {
    request["engine"] = json!(engine.welcome.engine);
    let job: Job = user.post(&route(pipeline), request).await.ok();
    engine.given(&job.id).await
}

async fn a_test_run_keeps_the_draft_that_it_started_with(world: World) {
    let admin = &world.admin;
    let _idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    let mut engine = ScriptedEngine::join(admin, profile("mine", &[])).await;
    let pipeline = admin.import(&copying("Copy")).await;
    assert_eq!(draft_run(admin, &pipeline).await, None);
    let choice = json!({"engine": engine.welcome.engine});
    admin.put(&format!("/pipelines/{pipeline}/authoring-engine"), choice).await.done();
    let draft = admin.pipeline(&pipeline).await.document;

    let job: Job = admin.post(&route(&pipeline), json!({})).await.ok();
    assert_eq!((job.name.as_str(), job.pipeline.name.as_str()), ("Draft Run for Copy", "Copy"));
    assert!(job.is_draft_run() && job.newer_version.is_none());
    let run = engine.given(&job.id).await;
    assert_eq!((&run.document, run.version.as_str()), (&draft, "1-DRAFT"));
    engine.running(&run, 10).await;

    admin.edit(&pipeline, &Pipeline::new("Emptied")).await;
    let world = world.restart().await;
    let admin = &world.admin;
    let mut engine = ScriptedEngine::connect(admin, &engine.vanish(), profile("mine", &[])).await.unwrap();
    assert_eq!(
        engine.assignments,
        [Assignment { checkpoint: Some(checkpoint(&run, 10)), counts: counts(10), ..run.clone() }]
    );
    assert_eq!(admin.get(&format!("/jobs/{}/document", job.id)).await.ok::<Pipeline>(), draft);
    assert_eq!(draft_run(admin, &pipeline).await.unwrap().status, JobStatus::Active);

    admin.command(&job.id, "stop").await.ok::<Job>();
    engine.await_wanted(|all| all[0].wish == Wish::Stop).await;
    engine.end(&run, Outcome::Stopped, 12).await;
    let job = draft_run(admin, &pipeline).await.unwrap();
    assert_eq!((job.status, job.records.input, job.engines.len()), (JobStatus::Inactive, 12, 0));
    assert_eq!(job.last_engine().unwrap().name, "mine");
}

async fn test_runs_share_an_offset_and_each_keeps_its_summary(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let pipeline = admin.import(&copying("Copy")).await;
    let first = start(admin, &pipeline, &mut engine, json!({"parameters": {"FOLDER": "/trial"}})).await;
    assert_eq!(first.document.parameters["FOLDER"], "/trial");
    engine.end(&first, Outcome::Stopped, 7).await;

    admin.publish(&pipeline).await.ok::<Version>();
    let mut renamed = copying("Renamed");
    renamed.stages[0].name = "Inbox".to_owned();
    admin.edit(&pipeline, &renamed).await;
    let second = start(admin, &pipeline, &mut engine, json!({})).await;
    assert_eq!((&second.job, second.job_name.as_str()), (&first.job, "Draft Run for Renamed"));
    assert_eq!(second.document.parameters["FOLDER"], "/in", "values are for one run");
    assert_eq!(second.checkpoint, Some(checkpoint(&first, 7)));
    engine.end(&second, Outcome::Finished, 3).await;

    let third = start(admin, &pipeline, &mut engine, json!({"reset_origin": true})).await;
    assert_eq!((third.generation, &third.checkpoint), (first.generation + 1, &None));

    let runs = format!("/jobs/{}/runs", first.job);
    let history: Vec<Run> = admin.get(&runs).await.ok();
    let rows: Vec<_> = history.iter().map(|run| (run.version.name.as_str(), run.records.input)).collect();
    assert_eq!(rows, [("2-DRAFT", 0), ("2-DRAFT", 3), ("1-DRAFT", 7)]);
    for (run, folder, title, records) in [(&first, "/trial", "read", 7), (&second, "/in", "Inbox", 3)] {
        let summary: RunSummary = admin.get(&format!("{runs}/{}", run.run)).await.ok();
        assert_eq!((summary.parameters["FOLDER"].as_str(), summary.stages[0].name.as_str()), (folder, title));
        assert_eq!((summary.counts, summary.started_by.as_str()), (counts(records), "Administrator"));
    }
    admin.get(&format!("/jobs/{}/runs/{}", admin.new_job(&[]).await, first.run)).await.refused(404);
}

async fn a_test_run_that_cannot_start_says_why(world: World) {
    let admin = &world.admin;
    let online = ScriptedEngine::join(admin, profile("one", &[])).await;
    let away = ScriptedEngine::join(admin, profile("away", &[])).await.welcome.engine;
    eventually("it to be offline", async || {
        admin.get("/engines").await.ok::<Vec<Engine>>().iter().any(|engine| !engine.is_online())
    })
    .await;
    let old = ScriptedEngine::join(admin, EngineProfile { version: "0.0.1".to_owned(), ..profile("old", &[]) }).await;
    let engine = &online.welcome.engine;
    let draft = admin.import(&copying("Copy")).await;
    let published = admin.published(&copying("Published")).await;
    let fragment = admin.import(&Pipeline { kind: PipelineKind::Fragment, ..copying("Part") }).await;
    let remote = admin.import(&uploading("a password")).await;
    let mut incomplete = copying("Incomplete");
    incomplete.stages.pop();
    let incomplete = admin.import(&incomplete).await;

    let table = [
        (&draft, json!({}), 409, "no authoring engine"),
        (&draft, json!({"engine": SYSTEM_ENGINE}), 409, "system engine"),
        (&draft, json!({"engine": away}), 409, "“away” is offline"),
        (&draft, json!({"engine": old.welcome.engine}), 409, "too old"),
        (&draft, json!({"engine": "gone"}), 404, "no engine"),
        (&draft, json!({"engine": engine, "revision": 99}), 409, "saved from somewhere else"),
        (&draft, json!({"engine": engine, "parameters": {"FOLDR": "/x"}}), 400, "no parameter named `FOLDR`"),
        (&published, json!({"engine": engine}), 409, "no draft"),
        (&fragment, json!({"engine": engine}), 409, "fragment"),
        (&remote, json!({"engine": engine}), 409, "libraries: “remote”"),
        (&incomplete, json!({"engine": engine}), 422, "not valid"),
    ];
    for (pipeline, request, status, reason) in table {
        let message = admin.post(&route(pipeline), request).await.refused(status).message;
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(admin.get("/draft-runs").await.ok::<Page<Job>>().total, 0);
}

async fn a_draft_run_is_listed_apart_and_goes_with_its_pipeline(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job = admin.new_job(&[]).await;
    let (orders, long) = (admin.import(&copying("Orders")).await, admin.import(&copying(&"é".repeat(255))).await);
    let going = start(admin, &orders, &mut engine, json!({})).await;
    let ended = start(admin, &long, &mut engine, json!({})).await;
    engine.end(&ended, Outcome::Finished, 1).await;

    let ids = async |route: &str| -> Vec<String> {
        admin.get(route).await.ok::<Page<Job>>().items.into_iter().map(|job| job.id).collect()
    };
    assert_eq!(ids("/jobs").await, [job]);
    assert_eq!(ids("/draft-runs").await, [going.job.as_str(), ended.job.as_str()]);
    assert_eq!(ids("/draft-runs?search=ORDERS").await, [going.job.as_str()]);
    assert_eq!(admin.get(&format!("/pipelines/{orders}/dependents")).await.ok::<Dependents>().jobs, []);
    admin.command(&ended.job, "start").await.refused(409);
    admin.put(&format!("/jobs/{}/version", ended.job), json!({})).await.refused(409);

    let pipeline = format!("/pipelines/{orders}");
    assert!(admin.delete(&pipeline).await.refused(409).message.contains("test run"));
    engine.end(&going, Outcome::Finished, 1).await;
    admin.delete(&pipeline).await.done();
    assert_eq!(ids("/draft-runs").await, [ended.job.as_str()]);

    admin.delete(&format!("/jobs/{}", ended.job)).await.done();
    assert_eq!(start(admin, &long, &mut engine, json!({})).await.checkpoint, None);
}

async fn a_test_run_holds_its_secrets(world: World) {
    let admin = &world.admin;
    let mut engine = remote_engine(admin, "one").await;
    let pipeline = admin.import(&uploading("first password")).await;
    let run = start(admin, &pipeline, &mut engine, json!({})).await;
    assert!(!json!(run).to_string().contains("first password"));

    // The draft lets go of the secret, and its days of grace pass. The hub prunes as it starts.
    admin.edit(&pipeline, &uploading("second password")).await;
    admin.edit(&pipeline, &copying("No secret")).await;
    world.database.execute("UPDATE secrets SET touched_at = 0").await;
    let world = world.restart().await;
    eventually("the other to go", async || world.database.column("secrets", "id").await.len() < 2).await;
    let request = redemption(&run.document, "files.test", json!({"run": run.run}));
    let redeemed: Value = world.admin.with_token(&engine.token).post("/secrets/redeem", request).await.ok();
    assert_eq!(redeemed["value"], "first password");

    let mut engine = ScriptedEngine::connect(&world.admin, &engine.vanish(), profile("one", &[])).await.unwrap();
    engine.end(&run, Outcome::Finished, 1).await;
    world.admin.delete(&format!("/jobs/{}", run.job)).await.done();
    assert_eq!(world.database.column("secret_holds", "secret_id").await, [""; 0]);
}

async fn simultaneous_starts_make_one_run(world: World) {
    let admin = &world.admin;
    let engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let pipeline = admin.import(&copying("Copy")).await;
    let (route, request) = (route(&pipeline), json!({"engine": engine.welcome.engine}));
    let replies = join_all([0; 6].map(|_| admin.post(&route, request.clone()))).await;
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    let job = draft_run(admin, &pipeline).await.unwrap();
    assert_eq!(admin.get(&format!("/jobs/{}/runs", job.id)).await.ok::<Vec<Run>>().len(), 1);
}
