//! One organization sees and touches nothing of another's.

use millrace_protocol::{Change, Engine, Job, Page, PipelineSummary, Sample, Subject, Token};
use serde_json::{Value, json};

use crate::harness::{ScriptedEngine, World, copying, on_every_database, profile, sending, uploading, using};
use crate::secrets::{redemption, remote_engine, ticket};

on_every_database!(
    rows_are_invisible_to_outsiders,
    the_repository_is_closed_to_outsiders,
    engines_and_secrets_serve_their_own_organization
);

async fn rows_are_invisible_to_outsiders(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let mut live = outsider.open("/live").await.unwrap();
    let job = admin.job(&admin.new_job(&[]).await).await;
    let token = admin.token("engine").await;
    let engine = ScriptedEngine::connect(admin, &token.token, profile("one", &[])).await.unwrap().welcome.engine;
    let (pipeline, engine) = (format!("/pipelines/{}", job.pipeline.id), format!("/engines/{engine}"));
    let job_route = format!("/jobs/{}", job.id);

    for tail in ["", "/versions", "/dependents", &format!("/versions/{}", job.version.id)] {
        outsider.get(&format!("{pipeline}{tail}")).await.refused(404);
    }
    for tail in ["", "/runs", "/metrics", "/document"] {
        outsider.get(&format!("{job_route}{tail}")).await.refused(404);
    }
    for verb in ["start", "stop", "reset-origin"] {
        outsider.command(&job.id, verb).await.refused(404);
    }
    for route in [&job_route, &pipeline, &engine, &format!("/tokens/{}", token.id)] {
        outsider.delete(route).await.refused(404);
    }
    outsider.save(&job.pipeline.id, 1, &copying("Theirs")).await.refused(404);
    outsider.publish(&job.pipeline.id).await.refused(404);
    outsider.put(&format!("{pipeline}/authoring-engine"), json!({"engine": null})).await.refused(404);
    outsider.post("/jobs", json!({"name": "Theirs", "pipeline": job.pipeline.id})).await.refused(404);
    outsider.post(&format!("{engine}/tickets"), json!({"allow": "author"})).await.refused(404);
    outsider.get(&engine).await.refused(404);
    outsider.put(&format!("{engine}/settings"), json!({"draining": true})).await.refused(404);
    outsider.post(&format!("{engine}/balance"), Value::Null).await.refused(404);
    outsider.put(&format!("{job_route}/version"), json!({})).await.refused(404);
    outsider.post(&format!("{pipeline}/draft-run"), json!({})).await.refused(404);

    assert_eq!(outsider.get("/draft-runs").await.ok::<Page<Job>>().total, 0);
    assert_eq!(outsider.get("/pipelines").await.ok::<Page<PipelineSummary>>().total, 0);
    assert_eq!(outsider.get("/jobs").await.ok::<Page<Job>>().total, 0);
    assert_eq!(outsider.get("/engines").await.ok::<Vec<Engine>>(), []);
    assert_eq!(outsider.get("/tokens").await.ok::<Vec<Token>>(), []);
    let own = outsider.import(&copying("Theirs")).await;
    let first = loop {
        let change: Change = live.receive().await.unwrap();
        // That of their signing in may still have been on its way.
        if !matches!(change.subject, Subject::User | Subject::Organization) {
            break change.id;
        }
    };
    assert_eq!(first, own, "the first change that they hear of is their own");
}

async fn the_repository_is_closed_to_outsiders(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let id = admin.published(&using("Ours", &sending("files.test", "ours alone"))).await;
    let (route, version) = (format!("/pipelines/{id}"), admin.versions(&id).await.remove(0).id);
    admin.put(&format!("{route}/sample"), json!({"is_sample": true})).await.ok::<Value>();
    admin.post(&format!("{route}/labels"), json!({"add": ["ours"]})).await.ok::<Value>();
    admin.delete(&format!("/pipelines/{}", admin.import(&copying("Deleted")).await)).await.done();
    let entry = admin.trash().await.remove(0);

    for (tail, body) in
        [("duplicate", json!({"name": "x"})), ("labels", json!({})), ("draft", json!({"version": version}))]
    {
        outsider.post(&format!("{route}/{tail}"), body).await.refused(404);
    }
    for gone in [format!("{route}/draft"), format!("{route}/versions/{version}"), format!("/trash/{}", entry.id)] {
        outsider.delete(&gone).await.refused(404);
    }
    outsider.put(&format!("{route}/sample"), json!({"is_sample": false})).await.refused(404);
    outsider.put(&format!("{route}/versions/{version}/tags"), json!({"tags": []})).await.refused(404);
    outsider.post("/pipelines/export", json!({"pipelines": [{"id": id}]})).await.refused(404);
    outsider.get(&format!("/samples/{id}")).await.refused(404);
    outsider.restore(&entry).await.refused(404);
    assert_eq!(outsider.trash().await, []);
    assert_eq!(outsider.get("/pipelines/labels").await.ok::<Vec<String>>(), [""; 0]);
    assert!(outsider.get("/samples").await.ok::<Vec<Sample>>().iter().all(|sample| sample.is_system));

    let theirs = outsider.import(&copying("Theirs")).await;
    outsider.edit(&theirs, &admin.pipeline(&id).await.document).await;
    assert!(outsider.publish(&theirs).await.text.contains("no published version of a fragment"));
}

async fn engines_and_secrets_serve_their_own_organization(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let theirs = remote_engine(&outsider, "theirs").await;
    assert!(admin.start(&admin.new_job(&[]).await).await.problem.unwrap().message.contains("None is registered"));

    let document = admin.pipeline(&admin.import(&uploading("ours alone")).await).await.document;
    let copy = outsider.import(&document).await;
    assert!(outsider.publish(&copy).await.refused(422).verdict.unwrap().issues[0].message.contains("does not have"));
    let request = redemption(&document, "files.test", ticket(&outsider, &theirs, json!({"allow": "author"})).await);
    assert!(
        outsider
            .with_token(&theirs.token)
            .post("/secrets/redeem", request)
            .await
            .refused(403)
            .message
            .contains("does not have")
    );

    let same_folder_name = remote_engine(admin, "theirs").await;
    assert_ne!(same_folder_name.welcome.engine, theirs.welcome.engine);
}
