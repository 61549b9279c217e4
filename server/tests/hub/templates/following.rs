//! Attached instances follow their template's edits, and keep what is their own.

use millrace_model::secrets::referenced_id;
use millrace_protocol::{Job, JobStatus, Outcome, Template};
use serde_json::{Value, json};

use super::{edit, history_of, launch, new_template, regional};
use crate::harness::{ScriptedEngine, World, eventually, on_every_database, profile, uploading};

on_every_database!(an_edit_reaches_the_attached_and_restarts_the_running, secrets_stay_sealed_and_at_their_address);

async fn an_edit_reaches_the_attached_and_restarts_the_running(world: World) {
    let (admin, mut engine) = (&world.admin, ScriptedEngine::join(&world.admin, profile("one", &[])).await);
    let template = new_template(admin, &regional(), json!({})).await;
    let own = json!({"FOLDER": "/own", "REGION": "west", "TIER": "tin"});
    let one = async |request| launch(admin, &template, request).await.ok::<Vec<Job>>().remove(0);
    let (running, idle) = (one(json!({"rows": [own]})).await, one(json!({"start": false})).await);
    let detached = one(json!({"attached": false, "start": false})).await;
    let first = engine.given(&running.id).await;
    engine.running(&first, 5).await;
    let by_itself = admin.put(&format!("/jobs/{}", idle.id), json!({"name": "Mine"})).await;
    assert!(by_itself.refused(409).message.contains("template"));

    edit(admin, &template, json!({"name": "Nightly", "tags": ["new"], "parameters": {"FOLDER": "/all"}}))
        .await
        .ok::<Value>();
    let job = admin.job(&running.id).await;
    assert_eq!(
        (job.name.as_str(), json!(job.settings.tags), json!(job.parameters)),
        ("Nightly - 1", json!(["new"]), own)
    );
    assert_eq!((job.status, job.run_count), (JobStatus::Active, 1), "nothing that it runs has changed");
    assert_eq!(admin.job(&idle.id).await.parameters["FOLDER"], "/all");

    let mut next = regional();
    next.parameters.shift_remove("TIER");
    let version = admin.revise(&running.pipeline.id, &next).await.id;
    let changes = json!({"version": version, "parameters": {"REGION": "north"}, "static_parameters": ["REGION"]});
    assert_eq!(edit(admin, &template, changes).await.ok::<Template>().version.name, "2");
    let job = admin.job(&running.id).await;
    assert_eq!((json!(job.parameters), job.is_restarting), (json!({"FOLDER": "/own", "REGION": "north"}), true));
    engine.end(&first, Outcome::Stopped, 7).await;
    let second = engine.given(&running.id).await;
    assert!(second.run != first.run && second.checkpoint.unwrap().position.sequence == 7);
    let job = admin.job(&idle.id).await;
    assert_eq!((job.status, job.version.name.as_str()), (JobStatus::Inactive, "2"));
    let job = admin.job(&detached.id).await;
    assert_eq!((job.name, job.version, job.parameters), (detached.name, detached.version, detached.parameters));

    edit(admin, &template, json!({"static_parameters": []})).await.ok::<Value>();
    assert_eq!(admin.job(&running.id).await.parameters["REGION"], "north", "a value that was given up stays so");
    assert_eq!(admin.command(&running.id, "detach").await.ok::<Job>().template, None);

    // As if the hub had died between storing an edit and passing it on.
    drop(engine);
    world.database.execute("UPDATE templates SET name = 'Renamed'").await;
    world.database.execute("UPDATE template_instances SET is_behind = TRUE").await;
    let world = world.restart().await;
    eventually("the instance to catch up", async || world.admin.job(&idle.id).await.name == "Renamed - 2").await;
    assert_eq!(world.admin.job(&running.id).await.name, "Nightly - 1");
}

async fn secrets_stay_sealed_and_at_their_address(world: World) {
    let (admin, mut document) = (&world.admin, uploading("${LOGIN}"));
    document.parameters.insert("LOGIN".to_owned(), String::new());
    let template = new_template(admin, &document, json!({"parameters": {"LOGIN": "shared s3cret"}})).await;
    let sealed = admin.get(&template).await.ok::<Template>().parameters["LOGIN"].clone();
    let is_held = format!("SELECT COUNT(*) FROM secret_holds WHERE secret_id = '{}'", referenced_id(&sealed).unwrap());
    assert_eq!(world.database.number(&is_held).await, 1);

    let elsewhere = launch(admin, &template, json!({"rows": [{}, {"HOST": "other.test"}]})).await.refused(422);
    assert!(elsewhere.message.starts_with("Row 2") && elsewhere.message.contains("another address"), "{elsewhere:?}");
    let named = json!({"rows": [{"LOGIN": "own s3cret"}], "suffix": {"parameter": "LOGIN"}});
    let refusal = launch(admin, &template, named).await.refused(400).message;
    assert!(refusal.contains("holds a secret") && !refusal.contains("s3cret"), "{refusal}");

    let jobs: Vec<Job> =
        launch(admin, &template, json!({"rows": [{}, {"LOGIN": "own s3cret"}], "start": false})).await.ok();
    assert!(jobs[0].parameters["LOGIN"] == sealed && jobs[1].parameters["LOGIN"] != sealed);
    assert_eq!(history_of(admin, &template).await[0].parameters, jobs[1].parameters);
    for table in ["templates", "template_instances", "jobs"] {
        let stored = world.database.column(table, "parameters").await.concat();
        assert!(stored.contains("millrace-secret:") && !stored.contains("s3cret"), "{table}: {stored}");
    }

    let moved = json!({"parameters": {"HOST": "other.test", "LOGIN": "new s3cret"}});
    let refusal = edit(admin, &template, moved.clone()).await.refused(422).message;
    assert!(refusal.starts_with("The instance “Load - 2” could not follow"), "{refusal}");
    assert_eq!(admin.get(&template).await.ok::<Template>().parameters["LOGIN"], sealed);
    assert_eq!(admin.job(&jobs[0].id).await.parameters, jobs[0].parameters);

    admin.delete(&format!("/jobs/{}", jobs[1].id)).await.done();
    edit(admin, &template, moved).await.ok::<Value>();
    assert_eq!(admin.job(&jobs[0].id).await.parameters["HOST"], "other.test");
    assert_eq!(world.database.number(&is_held).await, 0);
}
