//! Creating pipelines, and saving their drafts.

use futures_util::future::join_all;
use millrace_model::{Pipeline, PipelineKind, Stage};
use millrace_protocol::{Page, PipelineDetail, PipelineSummary, Sample, SampleDetail, Version, VersionDetail};
use serde_json::{Value, json};

use crate::harness::{Backend, ScriptedEngine, World, copying, on_every_database, profile, sending, uploading};

on_every_database!(
    a_half_drawn_pipeline_saves_but_does_not_publish,
    a_draft_lasts_until_it_is_published,
    of_concurrent_saves_and_publications_one_wins,
    unfit_text_is_refused_alike,
    a_large_document_is_kept_whole_or_refused,
    the_authoring_engine_is_forgotten_when_it_is_removed,
    a_pipeline_starts_from_a_bundled_sample_or_a_marked_one,
    a_duplicate_has_the_labels_and_secrets_but_no_history,
);

async fn a_half_drawn_pipeline_saves_but_does_not_publish(world: World) {
    let created: PipelineDetail = world.admin.post("/pipelines", json!({"name": " Orders 🚚 "})).await.ok();
    assert_eq!(created.document, Pipeline::new("Orders 🚚"));
    let (id, mut document) = (created.summary.id, created.document);
    document.stages.push(Stage { name: "nul \0 inside".to_owned(), ..Stage::new("read", "source") });
    let saved: PipelineDetail = world.admin.save(&id, created.revision, &document).await.ok();
    assert_eq!((saved.revision, saved.summary.stage_count, saved.summary.updated_by.as_str()), (2, 1, "Administrator"));

    let world = world.restart().await;
    assert_eq!(world.admin.pipeline(&id).await, PipelineDetail { document, ..saved });
    let refusal = world.admin.publish(&id).await.refused(422);
    assert_eq!(refusal.code, "invalid_pipeline");
    assert!(refusal.verdict.unwrap().issues.iter().any(|issue| issue.field.as_deref() == Some("folder")));
    let unpublished = world.admin.post("/jobs", json!({"name": "Early", "pipeline": id})).await.refused(409);
    assert!(unpublished.message.contains("Publish it first"));
}

async fn a_draft_lasts_until_it_is_published(world: World) {
    let (admin, first, second) = (&world.admin, copying("First"), copying("Second"));
    let id = admin.published(&first).await;
    let save = async |revision, document| {
        let saved: PipelineDetail = admin.save(&id, revision, document).await.ok();
        (saved.revision, saved.summary.has_draft)
    };
    assert_eq!(save(1, &first).await, (2, false), "what has just been published is no change");
    assert!(admin.publish(&id).await.refused(409).message.contains("Nothing has changed since v1"));
    admin.save(&id, 1, &second).await.refused(409);
    assert_eq!(save(2, &second).await, (3, true));
    assert_eq!(save(2, &second).await, (3, true), "a repeated save does no harm");
    assert_eq!(save(3, &first).await, (4, true), "undoing every edit does not end the draft");
    assert_eq!(save(4, &second).await, (5, true));
    let fragment = Pipeline { kind: PipelineKind::Fragment, ..second.clone() };
    assert_eq!(admin.save(&id, 5, &fragment).await.bad_field(), "kind");

    let route = format!("/pipelines/{id}/versions");
    admin.post(&route, json!({"message": "Stale", "revision": 4})).await.refused(409);
    let newest: Version = admin.post(&route, json!({"message": "Renamed", "revision": 5})).await.ok();
    let PipelineDetail { summary, revision, document, .. } = admin.pipeline(&id).await;
    assert_eq!((summary.published, summary.has_draft, revision, document), (Some(newest), false, 6, second));
    let versions = admin.versions(&id).await;
    assert_eq!(admin.get(&format!("{route}/{}", versions[1].id)).await.ok::<VersionDetail>().document, first);
    let other = admin.import(&first).await;
    admin.get(&format!("/pipelines/{other}/versions/{}", versions[1].id)).await.refused(404);
}

async fn of_concurrent_saves_and_publications_one_wins(world: World) {
    let admin = &world.admin;
    let id = admin.import(&copying("Start")).await;
    let edits: Vec<_> = (0..12).map(|at| copying(&format!("Edit {at}"))).collect();
    let saves = join_all(edits.iter().map(|edit| admin.save(&id, 1, edit))).await;
    let (mut won, lost): (Vec<_>, Vec<_>) = saves.into_iter().partition(|reply| reply.status == 200);
    assert!(won.len() == 1 && lost.iter().all(|reply| reply.status == 409 && reply.text.contains("somewhere else")));
    assert_eq!(won.remove(0).ok::<PipelineDetail>(), admin.pipeline(&id).await);

    let publications = join_all(edits.iter().map(|_| admin.publish(&id))).await;
    assert_eq!(publications.iter().filter(|reply| reply.text.contains("Nothing has changed")).count(), 11);
    assert_eq!(admin.get(&format!("/pipelines/{id}/versions")).await.ok::<Vec<Version>>().len(), 1);

    join_all(edits.iter().map(|edit| admin.published(edit))).await;
    assert_eq!(admin.get("/pipelines").await.ok::<Page<PipelineSummary>>().total, 13);
}

async fn unfit_text_is_refused_alike(world: World) {
    let admin = &world.admin;
    let id = admin.published(&copying(&"🚚".repeat(255))).await;
    for text in ["nul \0 inside".to_owned(), "é".repeat(70_000)] {
        assert_eq!(admin.post("/pipelines", json!({"name": text})).await.bad_field(), "name");
        assert_eq!(
            admin.post("/pipelines", json!({"name": "x", "description": text})).await.bad_field(),
            "description"
        );
        assert_eq!(admin.save(&id, 2, &copying(&text)).await.bad_field(), "name");
        assert_eq!(
            admin.post(&format!("/pipelines/{id}/versions"), json!({"message": text})).await.bad_field(),
            "message"
        );
        assert_eq!(admin.post("/jobs", json!({"name": text, "pipeline": id})).await.bad_field(), "name");
        assert_eq!(
            admin.post("/jobs", json!({"name": "x", "pipeline": id, "labels": [text]})).await.bad_field(),
            "labels"
        );
        assert_eq!(admin.post(&format!("/pipelines/{id}/labels"), json!({"add": [text]})).await.bad_field(), "labels");
        assert_eq!(admin.post(&format!("/pipelines/{id}/duplicate"), json!({"name": text})).await.bad_field(), "name");
        assert_eq!(admin.post("/tokens", json!({"name": text, "kind": "api"})).await.bad_field(), "name");
        assert_eq!(admin.post("/session", json!({"email": text, "password": text})).await.bad_field(), "email");
        admin.post("/jobs", json!({"name": "x", "pipeline": text})).await.refused(404);
    }
    assert_eq!(admin.get("/pipelines?search=%00").await.bad_field(), "search");
    assert_eq!(admin.get("/pipelines?label=a%00").await.bad_field(), "label");
    for near_miss in ["%00".to_owned(), id.to_uppercase(), format!("{id}%20")] {
        admin.get(&format!("/pipelines/{near_miss}")).await.refused(404);
    }
}

async fn a_large_document_is_kept_whole_or_refused(world: World) {
    let mut document = copying("Large");
    document.stages[0].description = "é".repeat(1 << 20);
    let id = world.admin.import(&document).await;
    assert!(world.admin.pipeline(&id).await.document == document);
    if world.database.backend == Backend::Mariadb {
        document.stages[0].description = "x".repeat(17 << 20);
        assert!(world.admin.save(&id, 1, &document).await.refused(413).message.contains("max_allowed_packet"));
    }
}

async fn the_authoring_engine_is_forgotten_when_it_is_removed(world: World) {
    let engine = ScriptedEngine::join(&world.admin, profile("one", &[])).await.welcome.engine;
    let id = world.admin.import(&copying("Copy")).await;
    let route = format!("/pipelines/{id}/authoring-engine");
    world.admin.put(&route, json!({"engine": "other"})).await.refused(404);
    for _ in 0..2 {
        world.admin.put(&route, json!({"engine": engine})).await.done();
    }
    assert_eq!(world.admin.pipeline(&id).await.summary.authoring_engine.as_ref(), Some(&engine));
    world.admin.delete(&format!("/engines/{engine}")).await.done();
    assert_eq!(world.admin.pipeline(&id).await.summary.authoring_engine, None);
}

#[tokio::test]
async fn an_authoring_engine_is_of_the_pipelines_type_or_the_system_engine_while_that_is_on() {
    let world = World::new().await;
    let create = async |new| world.admin.post("/pipelines", new).await;
    let on_system = json!({"name": "Light", "authoring_engine": "system"});
    let created: PipelineDetail = create(on_system.clone()).await.ok();
    assert_eq!(created.summary.authoring_engine.as_deref(), Some("system"));
    let for_spark = |engine: &str| json!({"name": "x", "engine_type": "transformer", "authoring_engine": engine});
    create(for_spark("system")).await.ok::<PipelineDetail>();
    let collector = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    assert!(create(for_spark(&collector.id())).await.refused(409).message.contains("Choose a Transformer one"));
    world.admin.put("/organization/settings", json!({"system_engine": false})).await.ok::<Value>();
    assert!(create(on_system).await.refused(409).message.contains("turned off"));
}

async fn a_pipeline_starts_from_a_bundled_sample_or_a_marked_one(world: World) {
    let admin = &world.admin;
    let samples = async || admin.get("/samples").await.ok::<Vec<Sample>>();
    let start = async |sample: &str| admin.post("/pipelines", json!({"name": "Mine", "sample": sample})).await;
    let bundled = samples().await.remove(0);
    let (shown, started) = (admin.get(&format!("/samples/{}", bundled.id)).await, start(&bundled.id).await);
    assert!(bundled.is_system && !shown.text.contains("s3cret") && !started.text.contains("s3cret"));
    assert_eq!(shown.ok::<SampleDetail>().sample, bundled);
    let PipelineDetail { summary, .. } = started.ok();
    assert_eq!((summary.name.as_str(), summary.description, summary.stage_count), ("Mine", bundled.description, 2));

    let mark = async |id: &str, is_sample| {
        admin.put(&format!("/pipelines/{id}/sample"), json!({"is_sample": is_sample})).await
    };
    let (id, fragment) = (admin.import(&copying("Ours")).await, admin.published(&sending("a.test", "x")).await);
    assert!(mark(&id, true).await.refused(409).message.contains("Publish it first"));
    assert!(mark(&fragment, true).await.refused(409).message.contains("fragment"));
    admin.publish(&id).await.ok::<Version>();
    assert_eq!(start(&id).await.bad_field(), "sample");
    assert!(mark(&id, true).await.ok::<PipelineSummary>().is_sample);
    admin.edit(&id, &uploading("unfinished")).await;
    let own = samples().await.remove(1);
    assert_eq!((own.id.as_str(), own.name.as_str(), own.is_system), (id.as_str(), "Ours", false), "not its draft");
    assert_eq!(start(&id).await.ok::<PipelineDetail>().document, copying("Mine"));

    admin.delete(&format!("/pipelines/{id}")).await.done();
    admin.get(&format!("/samples/{id}")).await.refused(404);
    admin.restore(&admin.trash().await[0]).await.ok::<Value>();
    assert_eq!(samples().await.len(), 2);
    admin.delete(&format!("/pipelines/{id}/versions/{}", admin.versions(&id).await[0].id)).await.done();
    assert!(samples().await.len() == 1 && !admin.pipeline(&id).await.summary.is_sample);
}

async fn a_duplicate_has_the_labels_and_secrets_but_no_history(world: World) {
    let admin = &world.admin;
    let new = json!({"name": "Original", "document": uploading("s3cret"), "labels": ["b", "a"], "authoring_engine": "system"});
    let PipelineDetail { summary: PipelineSummary { id, .. }, document, .. } = admin.post("/pipelines", new).await.ok();
    let version: Version = admin.publish(&id).await.ok();
    admin.edit(&id, &copying("Original")).await;
    let duplicate =
        async |request| admin.post(&format!("/pipelines/{id}/duplicate"), request).await.ok::<PipelineDetail>();
    assert_eq!(duplicate(json!({"name": "Of the draft"})).await.document, copying("Of the draft"));

    let copy = duplicate(json!({"name": "Of v1", "version": version.id})).await;
    assert_eq!(copy.document, Pipeline { name: "Of v1".to_owned(), ..document });
    assert_eq!((copy.summary.labels, copy.summary.published), (vec!["a".to_owned(), "b".to_owned()], None));
    assert_eq!(copy.summary.authoring_engine.as_deref(), Some("system"));
    assert_eq!(admin.publish(&copy.summary.id).await.ok::<Version>().number, "1");
}

#[tokio::test]
async fn a_document_with_too_many_stages_is_refused() {
    let world = World::new().await;
    let (id, mut document) = (world.admin.import(&copying("Large")).await, copying("Large"));
    document.stages.resize(millrace_model::MAX_STAGES + 1, document.stages[1].clone());
    assert!(world.admin.save(&id, 1, &document).await.refused(413).message.contains("1001 stages"));
}
