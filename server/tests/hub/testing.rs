//! A pipeline's tests on a hub: where they go along with it, and where they do not.

use millrace_model::{FragmentSource, Pipeline, testing};
use millrace_protocol::{ImportReport, Job, PipelineDetail, Version};
use serde_json::{Value, json};

use crate::harness::{ScriptedEngine, World, copying, on_every_database, profile, sending, using};

on_every_database!(
    tests_are_versioned_and_exported_but_not_sent_with_a_job,
    while_preview_is_off_a_draft_gains_no_record
);

fn with_test(document: Pipeline, card: &str) -> Pipeline {
    let test = format!("tests: [{{name: Card, input: {{records: [{{card: '{card}'}}]}}, errors: []}}]");
    Pipeline { tests: testing::from_yaml(&test).unwrap(), ..document }
}

async fn tests_are_versioned_and_exported_but_not_sent_with_a_job(world: World) {
    let (admin, tested) = (&world.admin, with_test(copying("Copy"), "4000"));
    let id = admin.published(&tested).await;
    admin.edit(&id, &copying("Copy")).await;
    let file: Value = admin.post("/pipelines/export", json!({"pipelines": [{"id": id}], "published": true})).await.ok();
    let imported: ImportReport = admin.post("/pipelines/import", file).await.ok();
    assert_eq!(admin.pipeline(&imported.pipelines[0].id).await.document.tests, tested.tests);

    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job: Job = admin.post("/jobs", json!({"name": "Nightly", "pipeline": id})).await.ok();
    admin.start(&job.id).await;
    let sent = engine.given(&job.id).await.document;
    assert_eq!((sent.tests, sent.stages), (Vec::new(), tested.stages));
}

async fn while_preview_is_off_a_draft_gains_no_record(world: World) {
    let (admin, mut tested) = (&world.admin, with_test(copying("Copy"), "4000"));
    let id = admin.import(&tested).await;
    let off = json!({"preview": {"snowflake": true, "other_engines": false}});
    admin.put("/organization/settings", off).await.ok::<Value>();
    let revision = admin.pipeline(&id).await.revision;
    let refusal = admin.save(&id, revision, &with_test(copying("Copy"), "5100")).await.refused(403);
    assert!(refusal.code == "preview_off" && refusal.message.contains("“Card”"), "{refusal:?}");
    assert_eq!(admin.pipeline(&id).await.document.tests, tested.tests);
    tested.tests[0].name = "Renamed".to_owned();
    assert_eq!(admin.edit(&id, &tested).await.document.tests, tested.tests);
    assert_eq!(admin.edit(&id, &copying("Copy")).await.document.tests, []);
}

#[tokio::test]
async fn a_fragments_tests_stay_out_of_its_boxes_and_its_copy_is_still_known() {
    let world = World::new().await;
    let admin = &world.admin;
    let fragment = admin.published(&with_test(sending("files.test", "s3cret"), "4000")).await;
    let PipelineDetail { document, summary, .. } = admin.pipeline(&fragment).await;
    let Version { id: version, number, .. } = summary.published.unwrap();
    let source = Some(FragmentSource { id: fragment, version, number });
    for copy in [document.clone(), document.without_tests()] {
        let host = admin.published(&using("Host", &copy)).await;
        let used = admin.pipeline(&host).await.document.stages.remove(1).fragment.unwrap();
        assert_eq!((&used.source, used.document.tests), (&source, Vec::new()));
    }
}
