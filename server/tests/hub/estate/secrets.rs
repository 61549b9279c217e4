//! Secrets stay on their hub.

use millrace_model::secrets::LEFT_OUT;
use millrace_protocol::estate::{EstateEntry, SuppliedSecrets};
use serde_json::json;

use super::{actions, differences, wish};
use crate::harness::{World, on_every_database, sending, uploading, using};

const SECRET: &str = "t0p/s3cret+x";
const LOGIN: &str = "stages.write.settings.login";

on_every_database!(a_change_keeps_the_secrets_that_the_hub_has);

fn supply<T>(entry: &mut EstateEntry<T>, place: &str, value: &str) {
    entry.secrets = SuppliedSecrets([(place.to_owned(), value.to_owned())].into());
}

async fn a_change_keeps_the_secrets_that_the_hub_has(world: World) {
    let (admin, mut document) = (&world.admin, uploading(SECRET));
    document.parameters.insert("API_TOKEN".to_owned(), String::new());
    let id = admin.published(&document).await;
    let job = admin.create("/jobs", json!({"name": "Send", "pipeline": id, "parameters": {"API_TOKEN": SECRET}})).await;
    let references = async || {
        (
            admin.pipeline(&id).await.document.stage("write").unwrap().settings["login"].clone(),
            admin.job(&job).await.parameters["API_TOKEN"].clone(),
        )
    };
    let (before, mut estate) = (references().await, admin.pull().await);
    let text = json!(estate).to_string();
    assert!(!text.contains(SECRET) && !text.contains("millrace-secret") && text.matches(LEFT_OUT).count() == 2);

    estate.pipelines[0].spec.document.stages.reverse();
    estate.pipelines[0].spec.document.stages[0].name = "Upload it".to_owned();
    estate.jobs[0].spec.parameters.insert("FOLDER".to_owned(), "/b".to_owned());
    assert_eq!(actions(&admin.apply(&wish(&estate)).await), ["Change pipeline “Upload”", "Change job “Send”"]);
    assert_eq!(references().await, before);

    estate.pipelines[0].spec.document.parameters["HOST"] = "other.test".to_owned();
    let refusal = admin.refusal(&wish(&estate)).await;
    assert!(refusal.contains("stages[0].settings.login: write, login: This secret was saved for another"), "{refusal}");
    supply(&mut estate.pipelines[0], LOGIN, "newer s3cret");
    supply(&mut estate.jobs[0], "parameters.API_TOKEN", "newer s3cret");
    let plan = admin.apply(&wish(&estate)).await;
    assert!(differences(&plan, "Upload").contains(&format!("{LOGIN}: a secret > another secret")));
    assert_eq!(differences(&plan, "Send")[0], "parameters.API_TOKEN: a secret > another secret");
    let stored =
        [world.database.column("pipeline_documents", "body").await, world.database.column("jobs", "parameters").await];
    assert!(!stored.concat().concat().contains("s3cret") && !json!(plan).to_string().contains("s3cret"));
}

#[tokio::test]
async fn another_hub_asks_for_them_and_takes_them_only_where_they_are_hidden() {
    let world = World::new().await;
    world.admin.published(&uploading(SECRET)).await;
    let (there, mut estate) = (world.outsider().await, world.admin.pull().await);
    assert!(
        there
            .refusal(&wish(&estate))
            .await
            .contains(&format!("stages[1].settings.login: The hub lacks this secret. Supply `{LOGIN}`"))
    );
    supply(&mut estate.pipelines[0], "stages.write.settings.lgoin", SECRET);
    assert!(there.refusal(&wish(&estate)).await.contains(&format!("Did you mean `{LOGIN}`?")));

    let mut exposing = estate.clone();
    exposing.pipelines[0].spec.document.parameters["FOLDER"] = LEFT_OUT.to_owned();
    supply(&mut exposing.pipelines[0], "parameters.FOLDER", SECRET);
    let refusal = there.refusal(&wish(&exposing)).await;
    assert!(
        refusal.contains("parameters.FOLDER: The hub does not take this for a secret") && !refusal.contains(SECRET)
    );

    supply(&mut estate.pipelines[0], LOGIN, SECRET);
    there.apply(&wish(&estate)).await;
    assert_eq!(there.pull().await, world.admin.pull().await);
}

#[tokio::test]
async fn a_new_secret_of_a_fragment_reaches_the_pipelines_that_hold_it() {
    let world = World::new().await;
    let host = world.admin.published(&using("Host", &sending("files.test", SECRET))).await;
    let mut estate = world.admin.pull().await;
    assert_eq!(actions(&world.admin.plan(&wish(&estate)).await), [""; 0]);
    supply(&mut estate.pipelines[0], "stages.send.settings.login", "newer");
    let plan = world.admin.apply(&wish(&estate)).await;
    assert_eq!(actions(&plan), ["Change fragment “Send”", "Change pipeline “Host”"]);
    assert_eq!(differences(&plan, "Host"), ["write › Fragment version: Send v1 > Send v2"]);
    let document = world.admin.pipeline(&host).await.document;
    assert_eq!(document.fragment("write").unwrap().source.as_ref().unwrap().number, "2");
}
