//! Exports and imports.

use millrace_model::Pipeline;
use millrace_model::secrets::LEFT_OUT;
use millrace_protocol::{ImportReport, ImportedPipeline, MAX_EXPORTED, Page, PipelineSummary, Validation, Version};
use serde_json::{Value, json};

use crate::harness::{Client, World, copying, on_every_database, sending, uploading, using};

on_every_database!(
    an_import_keeps_what_it_can,
    an_export_takes_what_is_asked_and_its_import_names_the_secrets,
    a_files_fragments_are_filed_once_and_first,
    a_fragment_without_its_secret_is_matched_or_filed_as_it_is,
);

async fn import(admin: &Client, members: Value) -> ImportReport {
    admin.post("/pipelines/import", members).await.ok()
}

async fn fragment_count(admin: &Client) -> u64 {
    admin.get("/pipelines?kind=fragment").await.ok::<Page<PipelineSummary>>().total
}

/// The id of the fragment that the hub has filed a [`using`] pipeline's box under.
async fn source_of(admin: &Client, imported: &ImportedPipeline) -> String {
    admin.pipeline(&imported.id).await.document.stages.remove(1).fragment.unwrap().source.unwrap().id
}

fn places(imported: &ImportedPipeline) -> Vec<String> {
    imported.secrets_needed.iter().map(|issue| issue.to_string().split(':').next().unwrap().to_owned()).collect()
}

async fn an_import_keeps_what_it_can(world: World) {
    let archive = json!([copying("Good"), "rubbish", copying("nul \0"), Pipeline::new("Empty")]);
    let report: ImportReport = world.admin.post("/pipelines/import", archive).await.ok();
    let outcomes: Vec<_> = report.pipelines.iter().map(|item| (item.name.as_str(), item.verdict.is_valid())).collect();
    assert_eq!((outcomes, report.refused.len()), (vec![("Good", true), ("Empty", false)], 2));
    for (file, reason) in [(json!(7), "not a list"), (json!([]), "holds no pipeline"), (json!([7]), "a member is no")] {
        assert!(world.admin.post("/pipelines/import", file).await.refused(400).message.contains(reason));
    }
}

async fn an_export_takes_what_is_asked_and_its_import_names_the_secrets(world: World) {
    let admin = &world.admin;
    let id = admin.published(&Pipeline { name: "Büro \"A\"+".to_owned(), ..uploading("s3cret") }).await;
    let first = admin.versions(&id).await.remove(0).id;
    admin.revise(&id, &copying("Current")).await;
    admin.edit(&id, &copying("Draft")).await;
    admin.post(&format!("/pipelines/{id}/labels"), json!({"add": ["travels"]})).await.ok::<Value>();
    let export = async |request| admin.post("/pipelines/export", request).await;
    for (published, name) in [(false, "Draft"), (true, "Current")] {
        assert_eq!(
            export(json!({"pipelines": [{"id": id}], "published": published})).await.ok::<Value>()[0]["name"],
            name
        );
    }

    let file = export(json!({"pipelines": [{"id": id, "version": first}, {"id": id}]})).await;
    assert_eq!(file.header("content-disposition"), "attachment; filename*=UTF-8''B%C3%BCro%20%22A%22%2B.json");
    let [lacking, ready] = <[_; 2]>::try_from(import(admin, file.ok()).await.pipelines).unwrap();
    assert!(ready.is_ready() && !lacking.is_ready());
    assert_eq!((places(&lacking), lacking.verdict.issues), (vec!["write, login".to_owned()], Vec::new()));
    assert_eq!(admin.pipeline(&lacking.id).await.summary.labels, ["travels"]);
    admin.publish(&lacking.id).await.refused(422);

    let unpublished = export(json!({"pipelines": [{"id": id}, {"id": ready.id}], "published": true})).await;
    assert_eq!(unpublished.refused(409).field.as_deref(), Some("pipelines[1]"));
    assert_eq!(
        export(json!({"pipelines": [{"id": "gone"}]})).await.refused(404).field.as_deref(),
        Some("pipelines[0]")
    );
    for count in [0, MAX_EXPORTED + 1] {
        assert_eq!(export(json!({"pipelines": vec![json!({"id": id}); count]})).await.bad_field(), "pipelines");
    }
}

async fn a_files_fragments_are_filed_once_and_first(world: World) {
    let admin = &world.admin;
    let (shared, embedded) = (sending("shared.test", "x"), sending("embedded.test", "x"));
    let (unused, orphan) = (sending("unused.test", "x"), sending("orphan.test", "x"));
    let mut labelled = json!(shared);
    labelled["labels"] = json!(["common"]);
    let file = json!([
        using("A", &shared),
        using("B", &embedded),
        using("nul \0", &orphan),
        using("C", &embedded),
        unused,
        labelled
    ]);

    let report = import(admin, file.clone()).await;
    let [filed, a, b, c, draft] = <[_; 5]>::try_from(report.pipelines).unwrap();
    let [inner] = <[_; 1]>::try_from(report.fragments).unwrap();
    assert_eq!((report.refused.len(), fragment_count(admin).await), (1, 3), "a refused member leaves nothing behind");
    for (host, fragment) in [(&a, &filed), (&b, &inner), (&c, &inner)] {
        assert!(host.is_ready() && !fragment.is_reused && source_of(admin, host).await == fragment.id, "{host:?}");
        admin.publish(&host.id).await.ok::<Version>();
    }
    assert_eq!(admin.pipeline(&filed.id).await.summary.labels, ["common"]);
    assert_eq!(admin.pipeline(&draft.id).await.summary.published, None);

    let again = import(admin, file).await;
    let reused = [&again.pipelines[0], &again.fragments[0]].map(|fragment| (&fragment.id, fragment.is_reused));
    assert_eq!((reused, fragment_count(admin).await), ([(&filed.id, true), (&inner.id, true)], 4));
    let other_secret = import(admin, json!([using("D", &sending("shared.test", "y"))])).await;
    assert!(!other_secret.fragments[0].is_reused);
}

async fn a_fragment_without_its_secret_is_matched_or_filed_as_it_is(world: World) {
    let admin = &world.admin;
    let original = import(admin, json!([using("Host", &sending("sftp://me:s3cret@files.test", "s3cret"))])).await;
    let file: Value =
        admin.post("/pipelines/export", json!({"pipelines": [{"id": original.pipelines[0].id}]})).await.ok();
    assert_eq!(file.to_string().matches(LEFT_OUT).count(), 2);
    let home = import(admin, file.clone()).await;
    assert!(home.pipelines[0].is_ready() && home.fragments[0].is_reused, "{home:?}");
    assert_eq!(source_of(admin, &home.pipelines[0]).await, original.fragments[0].id);

    let moved = serde_json::from_str(&file.to_string().replace("files.test", "elsewhere.test")).unwrap();
    let ImportReport { pipelines, fragments, .. } = import(admin, moved).await;
    assert_eq!(places(&fragments[0]), ["send, host", "send, login"]);
    assert_eq!(places(&pipelines[0]), ["write, fragment.send.host", "write, fragment.send.login"]);
    assert_eq!(pipelines[0].verdict.issues, []);
    let Version { validation, .. } = admin.versions(&fragments[0].id).await.remove(0);
    assert!(matches!(&validation, Validation::Overridden { findings, .. } if findings.len() == 2), "{validation:?}");
    admin.publish(&pipelines[0].id).await.refused(422);
}
