//! Owners, shares, and what stays out of sight.

use millrace_protocol::link::Redeemed;
use millrace_protocol::{Change, Group, Job, Sharing, Subject, Template};
use serde_json::{Value, json};

use super::listed;
use crate::harness::{World, copying, on_every_database, sending, uploading, using};
use crate::secrets::{redemption, remote_engine, ticket};

on_every_database!(
    a_thing_is_its_owners_until_it_is_shared,
    live_updates_name_only_what_may_be_read,
    an_attached_job_is_shared_as_its_template,
    a_reference_alone_opens_no_secret_and_no_fragment,
);

const EDITOR: &[&str] = &["pipeline_editor", "job_operator"];

async fn a_thing_is_its_owners_until_it_is_shared(world: World) {
    let (ann, bob) = (world.person("Ann", EDITOR).await, world.person("Bob", EDITOR).await);
    let (id, _other) = (ann.published(&copying("Orders")).await, ann.import(&copying("Salaries")).await);
    assert_eq!(listed(&bob, "/pipelines").await, [""; 0]);
    assert_eq!(listed(&world.admin, "/pipelines").await, ["Orders", "Salaries"]);

    let team: Group = world.admin.post("/groups", json!({"name": "Team", "members": [bob.id]})).await.ok();
    ann.share(&id, &[(&team.id, "read")]).await;
    assert_eq!(listed(&bob, "/pipelines").await, ["Orders"]);
    assert!(bob.save(&id, 2, &copying("Mine")).await.refused(403).message.contains("write permission"));
    ann.share(&id, &[(&team.id, "execute"), (&bob.id, "write")]).await;
    let seen: Sharing = bob.get(&format!("/sharing/{id}")).await.ok();
    assert!(seen.own.write && seen.own.execute && !seen.can_share && seen.owner.name == "Ann");

    bob.post("/jobs", json!({"name": "Private job", "pipeline": id})).await.ok::<Job>();
    let refusal = ann.delete(&format!("/pipelines/{id}")).await.refused(409).message;
    assert!(refusal.contains("not shared with you") && !refusal.contains("Private"), "{refusal}");

    let outsider = world.outsider().await;
    let share = async |body| ann.put(&format!("/sharing/{id}"), body).await;
    assert_eq!(share(json!({"shares": [{"with": outsider.id}]})).await.bad_field(), "shares[0].with");
    assert_eq!(share(json!({"owner": team.id, "shares": []})).await.bad_field(), "owner");
    assert_eq!(share(json!({"owner": bob.id, "shares": []})).await.ok::<Sharing>().owner.name, "Bob");
    assert_eq!(listed(&ann, "/pipelines").await, ["Salaries"]);
}

async fn live_updates_name_only_what_may_be_read(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", EDITOR).await);
    let mut live = ann.open("/live").await.unwrap();
    let mut next = async || loop {
        let Change { subject, id, action } = live.receive().await.unwrap();
        if subject == Subject::Job || action == "unshared" {
            return (id, action);
        }
    };
    let (_hidden, job) = (admin.new_job(&[]).await, ann.new_job(&[]).await);
    assert_eq!(next().await, (job.clone(), "created".to_owned()));
    ann.delete(&format!("/jobs/{job}")).await.done();
    assert_eq!(next().await, (job, "deleted".to_owned()));

    let job = admin.new_job(&[]).await;
    admin.share(&job, &[(&ann.id, "read")]).await;
    while next().await != (job.clone(), "shared".to_owned()) {}
    let counts = ann.open(&format!("/jobs/{job}/live")).await.unwrap();
    admin.share(&job, &[]).await;
    assert_eq!(next().await, (ann.id.clone(), "unshared".to_owned()));
    counts.await_close().await;
}

async fn an_attached_job_is_shared_as_its_template(world: World) {
    let (ann, bob) = (world.person("Ann", EDITOR).await, world.person("Bob", &["job_viewer"]).await);
    let pipeline = ann.published(&copying("Copy")).await;
    let template: Template = ann.post("/templates", json!({"name": "Load", "pipeline": pipeline})).await.ok();
    let request = json!({"rows": [{}, {}], "start": false});
    let jobs: Vec<Job> = ann.post(&format!("/templates/{}/instances", template.id), request).await.ok();
    ann.put(&format!("/sharing/{}", jobs[0].id), json!({"shares": []})).await.refused(409);
    ann.share(&template.id, &[(&bob.id, "read")]).await;
    assert_eq!(listed(&bob, "/jobs").await, ["Load - 1", "Load - 2"]);
    ann.command(&jobs[0].id, "detach").await.ok::<Job>();
    ann.share(&template.id, &[]).await;
    assert_eq!(listed(&bob, "/jobs").await, ["Load - 1"], "a detached job keeps the shares that it had");
}

async fn a_reference_alone_opens_no_secret_and_no_fragment(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", EDITOR).await);
    let engine = remote_engine(admin, "one").await;
    admin.share(&engine.id(), &[(&ann.id, "execute")]).await;
    let id = admin.import(&uploading("t0p/s3cret+x")).await;
    let document = admin.pipeline(&id).await.document;
    let copy = ann.import(&document).await;
    let request = redemption(&document, "files.test", ticket(&ann, &engine, json!({"allow": "author"})).await);
    let redeem = async || world.stranger().with_token(&engine.token).post("/secrets/redeem", request.clone()).await;
    assert!(ann.publish(&copy).await.text.contains("not for you"));
    redeem().await.refused(403);

    admin.share(&id, &[(&ann.id, "read")]).await;
    assert_eq!(redeem().await.ok::<Redeemed>().value, "t0p/s3cret+x");
    admin.share(&engine.id(), &[(&ann.id, "read")]).await;
    redeem().await.refused(403);
    ann.publish(&copy).await.ok::<Value>();

    let host = admin.published(&using("Host", &sending("files.test", "another s3cret"))).await;
    ann.edit(&copy, &admin.pipeline(&host).await.document).await;
    assert!(ann.publish(&copy).await.text.contains("no published version of a fragment"));
}
