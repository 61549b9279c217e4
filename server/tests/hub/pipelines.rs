//! Drafts, versions, imports and lists.

use futures_util::future::join_all;
use millrace_model::{Pipeline, Stage};
use millrace_protocol::{ImportReport, Job, Page, PipelineDetail, PipelineSummary, Sample, Version, VersionDetail};
use serde_json::json;

use crate::harness::{Backend, ScriptedEngine, World, copying, on_every_database, profile};

on_every_database!(
    a_half_drawn_pipeline_saves_but_does_not_publish,
    has_draft_says_whether_there_is_something_to_publish,
    of_concurrent_saves_and_publications_one_wins,
    a_pipeline_in_use_cannot_be_deleted,
    deleting_a_pipeline_and_creating_its_job_cannot_both_succeed,
    search_ignores_case_and_takes_wildcards_literally,
    unfit_text_is_refused_alike,
    a_large_document_is_kept_whole_or_refused,
    an_import_keeps_what_it_can,
    the_authoring_engine_is_forgotten_when_it_is_removed,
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

async fn has_draft_says_whether_there_is_something_to_publish(world: World) {
    let (admin, first, second) = (&world.admin, copying("First"), copying("Second"));
    let id = admin.published(&first).await;
    let save = async |revision, document| {
        let saved: PipelineDetail = admin.save(&id, revision, document).await.ok();
        (saved.revision, saved.summary.has_draft)
    };
    assert_eq!(save(1, &first).await, (1, false));
    assert!(admin.publish(&id).await.refused(409).message.contains("Nothing has changed since v1"));
    assert_eq!(save(1, &second).await, (2, true));
    assert_eq!(save(1, &second).await, (2, true), "a repeated save does no harm");
    assert_eq!(save(2, &first).await, (3, false));
    assert_eq!(save(3, &second).await, (4, true));

    let route = format!("/pipelines/{id}/versions");
    admin.post(&route, json!({"message": "Stale", "revision": 3})).await.refused(409);
    let newest: Version = admin.post(&route, json!({"message": "Renamed", "revision": 4})).await.ok();
    assert_eq!(admin.pipeline(&id).await.summary.published, Some(newest));
    let versions: Vec<Version> = admin.get(&route).await.ok();
    assert_eq!(versions.iter().map(|version| version.number.as_str()).collect::<Vec<_>>(), ["2", "1"]);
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

async fn a_pipeline_in_use_cannot_be_deleted(world: World) {
    let job = world.admin.job(&world.admin.new_job(&[]).await).await;
    let route = format!("/pipelines/{}", job.pipeline.id);
    assert!(world.admin.delete(&route).await.refused(409).message.contains("“Nightly”"));
    world.admin.delete(&format!("/jobs/{}", job.id)).await.done();
    world.admin.delete(&route).await.done();
    world.admin.get(&route).await.refused(404);
    assert!(world.database.column("pipeline_documents", "id").await.is_empty());
}

async fn deleting_a_pipeline_and_creating_its_job_cannot_both_succeed(world: World) {
    for _ in 0..8 {
        let id = world.admin.published(&copying("Contested")).await;
        let route = format!("/pipelines/{id}");
        let (created, deleted) = tokio::join!(
            world.admin.post("/jobs", json!({"name": "Rival", "pipeline": id})),
            world.admin.delete(&route)
        );
        assert!(
            matches!((created.status, deleted.status), (200, 409) | (404, 204)),
            "{} {}",
            created.text,
            deleted.text
        );
    }
    world.admin.get("/jobs").await.ok::<Page<Job>>();
}

async fn search_ignores_case_and_takes_wildcards_literally(world: World) {
    for name in ["ÜBER taxi", "uber Taxi", "100% a_b!", r"back\slash"] {
        world.admin.import(&copying(name)).await;
    }
    let found = async |query: &str| {
        let page: Page<PipelineSummary> = world.admin.get(&format!("/pipelines?{query}")).await.ok();
        (page.items.into_iter().map(|item| item.name).collect::<Vec<_>>().join(", "), page.total)
    };
    let table = [
        ("search=TAXI", "uber Taxi, ÜBER taxi", 2),
        ("search=über", "ÜBER taxi", 1),
        ("search=%25", "100% a_b!", 1),
        ("search=_b!", "100% a_b!", 1),
        ("search=%5C", r"back\slash", 1),
        ("search='--", "", 0),
        ("offset=1&limit=2", "100% a_b!, uber Taxi", 4),
        ("offset=4294967295", "", 4),
    ];
    for (query, names, total) in table {
        assert_eq!(found(query).await, (names.to_owned(), total), "{query}");
    }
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
        assert_eq!(admin.save(&id, 1, &copying(&text)).await.bad_field(), "name");
        assert_eq!(
            admin.post(&format!("/pipelines/{id}/versions"), json!({"message": text})).await.bad_field(),
            "message"
        );
        assert_eq!(admin.post("/jobs", json!({"name": text, "pipeline": id})).await.bad_field(), "name");
        assert_eq!(
            admin.post("/jobs", json!({"name": "x", "pipeline": id, "labels": [text]})).await.bad_field(),
            "labels"
        );
        assert_eq!(admin.post("/tokens", json!({"name": text, "kind": "api"})).await.bad_field(), "name");
        assert_eq!(admin.post("/session", json!({"email": text, "password": text})).await.bad_field(), "email");
        admin.post("/jobs", json!({"name": "x", "pipeline": text})).await.refused(404);
    }
    assert_eq!(admin.get("/pipelines?search=%00").await.bad_field(), "search");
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

async fn an_import_keeps_what_it_can(world: World) {
    let archive = json!([copying("Good"), "rubbish", copying("nul \0"), Pipeline::new("Empty")]);
    let report: ImportReport = world.admin.post("/pipelines/import", archive).await.ok();
    let outcomes: Vec<_> = report.pipelines.iter().map(|item| (item.name.as_str(), item.verdict.is_valid())).collect();
    assert_eq!((outcomes, report.refused.len()), (vec![("Good", true), ("Empty", false)], 2));
    for (file, reason) in [(json!(7), "not a list"), (json!([]), "holds no pipeline"), (json!([7]), "a member is no")] {
        assert!(world.admin.post("/pipelines/import", file).await.refused(400).message.contains(reason));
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
async fn a_pipeline_starts_from_a_sample() {
    let world = World::new().await;
    let sample = world.admin.get("/samples").await.ok::<Vec<Sample>>().remove(0);
    let reply = world.admin.post("/pipelines", json!({"name": "Mine", "sample": sample.id})).await;
    assert!(!reply.text.contains("s3cret"));
    let PipelineDetail { summary, .. } = reply.ok();
    assert_eq!((summary.name.as_str(), summary.description, summary.stage_count), ("Mine", sample.description, 2));
    assert_eq!(world.admin.post("/pipelines", json!({"name": "Mine", "sample": "other"})).await.bad_field(), "sample");
}
