//! Connections: who sees what of them, what uses them, and how an engine gets their values.

use millrace_model::Pipeline;
use millrace_model::connection::reference;
use millrace_protocol::{Connection, ConnectionUses, ImportReport, Job, Outcome};
use serde_json::{Value, json};

use crate::harness::{Client, Reply, ScriptedEngine, World, connecting, on_every_database, profile, server, uploading};
use crate::secrets::ticket;

const SECRET: &str = "t0p/s3cret+x";

on_every_database!(
    a_run_gets_the_values_of_the_moment_for_a_user_who_may_read_them,
    it_cannot_be_deleted_while_a_draft_or_a_version_uses_it,
    an_import_is_matched_by_name_or_asks,
);

async fn create(user: &Client, name: &str) -> Connection {
    user.post("/connections", server(name, "db.test", SECRET)).await.ok()
}

async fn fetch(world: &World, engine: &ScriptedEngine, id: &str, on_behalf_of: &Value) -> Reply {
    let request = json!({"connection": id, "on_behalf_of": on_behalf_of});
    world.admin.with_token(&engine.token).post("/connection-values", request).await
}

async fn a_run_gets_the_values_of_the_moment_for_a_user_who_may_read_them(world: World) {
    let (admin, operator) = (&world.admin, world.person("Operator", &["job_operator"]).await);
    let (sales, other) = (create(admin, "Sales").await, create(admin, "Other").await);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let pipeline = admin.published(&connecting("Load", &reference(&sales.id))).await;
    admin.share(&pipeline, &[(&operator.id, "read")]).await;
    admin.share(&engine.id(), &[(&operator.id, "execute")]).await;
    let job: Job = operator.post("/jobs", json!({"name": "Load", "pipeline": pipeline})).await.ok();
    assert!(operator.command(&job.id, "start").await.refused(403).message.contains("connections"));

    for connection in [&sales, &other] {
        admin.share(&connection.id, &[(&operator.id, "read")]).await;
    }
    let mut edit = server("Sales", "new.test", "newer s3cret");
    edit["revision"] = json!(1);
    admin.put(&format!("/connections/{}", sales.id), edit.clone()).await.ok::<Connection>();
    admin.put(&format!("/connections/{}", sales.id), edit).await.refused(409);
    operator.start(&job.id).await;
    let assignment = engine.given(&job.id).await;
    let run = json!({"run": assignment.run});
    let values: Value = fetch(&world, &engine, &sales.id, &run).await.ok();
    assert_eq!(values, json!({"type": "server", "settings": {"host": "new.test", "login": "newer s3cret"}}));
    fetch(&world, &engine, &other.id, &run).await.refused(403);
    assert!(!world.database.column("connections", "settings").await.concat().contains("s3cret"));

    admin.share(&sales.id, &[]).await;
    fetch(&world, &engine, &sales.id, &run).await.refused(404);
    operator.command(&job.id, "synchronize").await.refused(403);
    engine.end(&assignment, Outcome::Finished, 0).await;
}

async fn it_cannot_be_deleted_while_a_draft_or_a_version_uses_it(world: World) {
    let (admin, keeper) = (&world.admin, world.person("Keeper", &["connection_editor"]).await);
    let id = create(&keeper, "Sales").await.id;
    let (route, document) = (format!("/connections/{id}"), connecting("Load", &reference(&id)));
    let pipeline = admin.published(&document).await;
    admin.edit(&pipeline, &Pipeline { description: "More".into(), ..document.clone() }).await;
    let job: Job = admin.post("/jobs", json!({"name": "Nightly", "pipeline": pipeline})).await.ok();

    let uses: ConnectionUses = admin.get(&format!("{route}/uses")).await.ok();
    let places: Vec<_> = uses.documents.iter().map(|found| (found.version.as_deref(), found.jobs.len())).collect();
    assert_eq!(places, [(None, 0), (Some("1"), 1)]);
    assert_eq!(
        keeper.get(&format!("{route}/uses")).await.ok::<ConnectionUses>(),
        ConnectionUses { documents: vec![], hidden: 2 }
    );
    assert!(admin.delete(&route).await.refused(409).message.contains("the draft of “Load”, “Load” v1"));
    assert!(!keeper.delete(&route).await.refused(409).message.contains("Load"));

    admin.delete(&format!("/jobs/{}", job.id)).await.done();
    admin.delete(&format!("/pipelines/{pipeline}")).await.done();
    keeper.delete(&route).await.done();
    let verdict = admin.publish(&admin.import(&document).await).await.refused(422).verdict.unwrap();
    assert_eq!(verdict.issues[0].field.as_deref(), Some("connection"));
}

async fn an_import_is_matched_by_name_or_asks(world: World) {
    let (admin, editor) = (&world.admin, world.person("Editor", &["pipeline_editor"]).await);
    let sales = create(admin, "Sales").await;
    let pipeline = admin.import(&connecting("Load", &reference(&sales.id))).await;
    let file: Value = admin.post("/pipelines/export", json!({"pipelines": [{"id": pipeline}]})).await.ok();
    assert_eq!(file[0]["stages"][1]["settings"]["connection"], "Sales");
    let again = admin.post("/pipelines/import", file.clone()).await.ok::<ImportReport>().pipelines.remove(0);
    assert!(again.is_ready() && again.verdict.warnings[0].message.contains("“Sales”"));

    let asking = editor.post("/pipelines/import", file).await.ok::<ImportReport>().pipelines.remove(0);
    assert_eq!((asking.connections_needed[0].name.as_str(), asking.verdict.issues.len()), ("Sales", 0));
    editor.publish(&asking.id).await.refused(422);
    let (route, request) =
        (format!("/pipelines/{}/match-connection", asking.id), json!({"name": "Sales", "connection": sales.id}));
    editor.post(&route, request.clone()).await.refused(404);
    admin.share(&sales.id, &[(&editor.id, "read")]).await;
    editor.post(&route, request.clone()).await.ok::<Value>();
    editor.post(&route, request).await.refused(409);
    editor.publish(&asking.id).await.ok::<Value>();
}

#[tokio::test]
async fn its_user_can_neither_see_its_values_nor_send_its_secret_elsewhere() {
    let world = World::new().await;
    let (admin, user) = (&world.admin, world.person("User", &["pipeline_editor", "connection_editor"]).await);
    let (sales, engine) = (create(admin, "Sales").await, ScriptedEngine::join(admin, profile("one", &[])).await);
    let (route, sealed) =
        (format!("/connections/{}", sales.id), sales.settings.unwrap()["login"].as_str().unwrap().to_owned());
    admin.share(&engine.id(), &[(&user.id, "execute")]).await;
    let trying = ticket(&user, &engine, json!({"allow": "connect"})).await;
    fetch(&world, &engine, &sales.id, &trying).await.refused(404);

    admin.share(&sales.id, &[(&user.id, "execute")]).await;
    fetch(&world, &engine, &sales.id, &trying).await.ok::<Value>();
    assert_eq!(user.get(&route).await.ok::<Connection>().settings, None);
    assert!(!user.get("/connections").await.text.contains("db.test"));
    user.post("/connections", server("Copy", "db.test", &sealed)).await.refused(422);
    user.publish(&user.import(&uploading(&sealed)).await).await.refused(422);

    admin.share(&sales.id, &[(&user.id, "write")]).await;
    user.put(&route, server("Renamed", "db.test", &sealed)).await.ok::<Connection>();
    let moved = user.put(&route, server("Renamed", "elsewhere.test", &sealed)).await.refused(422);
    assert_eq!(moved.field.as_deref(), Some("settings.login"));
}

#[tokio::test]
async fn values_that_a_pipeline_could_steer_are_refused() {
    let world = World::new().await;
    create(&world.admin, "Sales").await;
    for (name, host, status, field) in [
        ("SALES", "db.test", 409, "name"),
        ("New", "", 422, "settings.host"),
        ("New", "${HOST}", 422, "settings.host"),
        ("New", "${pipeline:title()}", 422, "settings.host"),
    ] {
        assert_eq!(
            world.admin.post("/connections", server(name, host, SECRET)).await.refused(status).field.unwrap(),
            field
        );
    }
}
