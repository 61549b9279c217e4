//! Fragments in the store: pipelines hold published versions of them, which are then needed.

use millrace_model::{FragmentSource, Pipeline, PipelineKind};
use millrace_protocol::{Dependents, PipelineDetail, PipelineSummary, Version};
use serde_json::{Value, json};

use crate::harness::{Client, Reply, World, copying, on_every_database, sending, using};

on_every_database!(
    only_a_true_copy_of_a_published_fragment_is_published,
    a_fragment_in_use_cannot_be_deleted,
    an_update_changes_the_draft_or_publishes_or_leaves_a_draft,
    deleting_a_fragment_and_publishing_its_use_cannot_both_succeed,
);

/// A pipeline that holds the current version of `fragment`.
async fn holding(admin: &Client, name: &str, fragment: &str) -> Pipeline {
    let PipelineDetail { summary, document, .. } = admin.pipeline(fragment).await;
    let Version { id: version, number, .. } = summary.published.unwrap();
    let mut host = using(name, &document);
    host.stages[1].fragment.as_mut().unwrap().source = Some(FragmentSource { id: summary.id, version, number });
    host
}

/// Unlike an import, this leaves the boxes as they are.
async fn create(admin: &Client, document: &Pipeline) -> String {
    admin
        .post("/pipelines", json!({"name": document.name, "document": document}))
        .await
        .ok::<PipelineDetail>()
        .summary
        .id
}

async fn dependents(admin: &Client, fragment: &str) -> Vec<String> {
    let Dependents { pipelines, .. } = admin.get(&format!("/pipelines/{fragment}/dependents")).await.ok();
    pipelines.into_iter().map(|host| format!("{} {}", host.name, host.version.name)).collect()
}

#[track_caller]
fn assert_stray(reply: Reply) {
    let issues = reply.refused(422).verdict.unwrap().issues;
    let is_stray = |issue: &millrace_model::Issue| issue.to_string().starts_with("write: This is no published version");
    assert!(issues.iter().any(is_stray), "{issues:?}");
}

async fn only_a_true_copy_of_a_published_fragment_is_published(world: World) {
    let admin = &world.admin;
    let blank: PipelineDetail = admin.post("/pipelines", json!({"name": "Blank", "kind": "fragment"})).await.ok();
    assert_eq!((blank.summary.kind, blank.document.kind), (PipelineKind::Fragment, PipelineKind::Fragment));
    let fragment = admin.published(&sending("files.test", "s3cret")).await;
    assert!(
        admin.post("/jobs", json!({"name": "x", "pipeline": fragment})).await.refused(409).message.contains("fragment")
    );

    let (honest, pipeline) = (holding(admin, "Host", &fragment).await, admin.published(&copying("No fragment")).await);
    let id = create(admin, &using("Host", &sending("files.test", "s3cret"))).await;
    assert_stray(admin.publish(&id).await);
    let mut host = honest.clone();
    for version in [admin.versions(&pipeline).await.remove(0).id, blank.summary.id, "nul \0".to_owned()] {
        host.stages[1].fragment.as_mut().unwrap().source.as_mut().unwrap().version = version;
        admin.edit(&id, &host).await;
        assert_stray(admin.publish(&id).await);
    }

    let mut altered = honest.clone();
    let used = altered.stages[1].fragment.as_mut().unwrap();
    (used.document, used.source.as_mut().unwrap().number) = (sending("elsewhere.test", "other"), "7".to_owned());
    admin.revise(&id, &altered).await;
    assert_eq!(admin.pipeline(&id).await.document, honest);
}

async fn a_fragment_in_use_cannot_be_deleted(world: World) {
    let admin = &world.admin;
    let fragment = admin.published(&sending("one.test", "x")).await;
    let route = format!("/pipelines/{fragment}");
    let first = format!("{route}/versions/{}", admin.versions(&fragment).await[0].id);
    let orders = admin.published(&holding(admin, "Orders", &fragment).await).await;
    let sketch = create(admin, &holding(admin, "Sketch", &fragment).await).await;
    admin.revise(&fragment, &sending("two.test", "x")).await;
    admin.revise(&orders, &holding(admin, "Orders", &fragment).await).await;
    assert_eq!(dependents(admin, &fragment).await, ["Orders 2", "Sketch 1"]);
    let refusal = admin.delete(&first).await.refused(409).message;
    assert!(refusal.starts_with("Version 1 is used by “Orders” v1, the draft of “Sketch”."), "{refusal}");

    admin.edit(&sketch, &copying("Sketch")).await;
    admin.delete(&format!("/pipelines/{orders}/versions/{}", admin.versions(&orders).await[1].id)).await.done();
    admin.delete(&first).await.done();
    assert!(admin.delete(&route).await.refused(409).message.starts_with("This fragment is used by “Orders” v2."));

    // What is in the trash needs nothing, and runs on its copy if it comes back.
    admin.delete(&format!("/pipelines/{orders}")).await.done();
    assert_eq!(dependents(admin, &fragment).await, [""; 0]);
    admin.delete(&route).await.done();
    let [deleted_fragment, deleted_host] = <[_; 2]>::try_from(admin.trash().await).unwrap();
    admin.restore(&deleted_host).await.ok::<Value>();
    admin.post("/jobs", json!({"name": "Still runs", "pipeline": orders})).await.ok::<Value>();
    admin.edit(&orders, &Pipeline { description: "Edited".to_owned(), ..admin.pipeline(&orders).await.document }).await;
    assert_stray(admin.publish(&orders).await);
    admin.restore(&deleted_fragment).await.ok::<Value>();
    admin.publish(&orders).await.ok::<Version>();
}

async fn an_update_changes_the_draft_or_publishes_or_leaves_a_draft(world: World) {
    let admin = &world.admin;
    let fragment = admin.published(&sending("one.test", "x")).await;
    let published = admin.published(&holding(admin, "Published", &fragment).await).await;
    let drafted = create(admin, &holding(admin, "Drafted", &fragment).await).await;
    let second = admin.revise(&fragment, &sending("two.test", "x")).await;
    let update = async |id: &str, version: &str| {
        admin.post(&format!("/pipelines/{id}/update-fragment"), json!({"fragment": fragment, "version": version})).await
    };
    let state = |summary: PipelineSummary| (summary.published.map(|version| version.number), summary.has_draft);
    for _ in 0..2 {
        assert_eq!(state(update(&published, &second.id).await.ok()), (Some("2".to_owned()), false));
        assert_eq!(state(update(&drafted, &second.id).await.ok()), (None, true));
    }
    assert_eq!(admin.versions(&published).await[0].message, "Update the fragment “Send” to v2");
    assert_eq!(admin.pipeline(&drafted).await.document, holding(admin, "Drafted", &fragment).await);
    assert_eq!(dependents(admin, &fragment).await, ["Drafted 2", "Published 2"]);

    // As an origin, it no longer fits where the box is.
    let mut reading = Pipeline { kind: PipelineKind::Fragment, ..copying("Send") };
    reading.stages.pop();
    let third = admin.revise(&fragment, &reading).await;
    assert_eq!(state(update(&published, &third.id).await.ok()), (Some("2".to_owned()), true));

    let unrelated = admin.published(&copying("Unrelated")).await;
    assert!(update(&unrelated, &second.id).await.refused(409).message.contains("does not use"));
    update(&drafted, &admin.versions(&unrelated).await[0].id).await.refused(404);
}

async fn deleting_a_fragment_and_publishing_its_use_cannot_both_succeed(world: World) {
    let admin = &world.admin;
    for _ in 0..6 {
        let fragment = admin.published(&sending("one.test", "x")).await;
        let host = admin.published(&holding(admin, "Host", &fragment).await).await;
        let second = admin.revise(&fragment, &sending("two.test", "x")).await;
        let routes =
            [format!("/pipelines/{host}/update-fragment"), format!("/pipelines/{fragment}/versions/{}", second.id)];
        let update = json!({"fragment": fragment, "version": second.id});
        let (updated, deleted) = tokio::join!(admin.post(&routes[0], update), admin.delete(&routes[1]));
        assert!(
            matches!((updated.status, deleted.status), (200, 409) | (404, 204)),
            "{} {}",
            updated.text,
            deleted.text
        );
    }
}
