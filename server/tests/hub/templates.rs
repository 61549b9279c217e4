//! Job templates and their instances.

mod following;
mod history;
mod rows;

use millrace_model::Pipeline;
use millrace_protocol::{Job, JobStatus, Page, Template, TemplateInstance};
use serde_json::{Value, json};

use crate::harness::{Client, Reply, World, copying, on_every_database};

on_every_database!(instances_are_made_together_or_not_at_all, a_template_is_archived_listed_and_deleted);

/// With the parameters `FOLDER`, `REGION` and `TIER`.
fn regional() -> Pipeline {
    let mut pipeline = copying("Copy");
    pipeline.parameters.extend([("REGION", "east"), ("TIER", "gold")].map(|(name, value)| (name.into(), value.into())));
    pipeline
}

/// Its route. `rest` are its parameters and settings.
async fn new_template(user: &Client, document: &Pipeline, mut rest: Value) -> String {
    (rest["name"], rest["pipeline"]) = (json!("Load"), json!(user.published(document).await));
    format!("/templates/{}", user.post("/templates", rest).await.ok::<Template>().id)
}

async fn launch(user: &Client, template: &str, request: Value) -> Reply {
    user.post(&format!("{template}/instances"), request).await
}

/// Sends the template back with these members changed.
async fn edit(user: &Client, template: &str, changes: Value) -> Reply {
    let mut edit = json!(millrace_protocol::NewTemplate::from(user.get(template).await.ok::<Template>()));
    edit.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    user.put(template, edit).await
}

async fn history_of(user: &Client, template: &str) -> Vec<TemplateInstance> {
    user.get(&format!("{template}/instances")).await.ok::<Page<TemplateInstance>>().items
}

fn names(jobs: &[Job]) -> Vec<&str> {
    jobs.iter().map(|job| job.name.as_str()).collect()
}

async fn instances_are_made_together_or_not_at_all(world: World) {
    let admin = &world.admin;
    let definition =
        json!({"parameters": {"TIER": "silver"}, "static_parameters": ["TIER"], "tags": ["a/b"], "priority": 3});
    let template = new_template(admin, &regional(), definition).await;

    let by_folder = json!({"parameter": "FOLDER"});
    for (request, field, part) in [
        (json!({"rows": [{}, {"TIER": "x"}]}), "rows[1].TIER", "Row 2: TIER is static"),
        (json!({"rows": [{"REGOIN": "x"}]}), "rows[0].REGOIN", "The dynamic ones are FOLDER, REGION."),
        (
            json!({"rows": [{}, {"FOLDER": "/x"}, {"FOLDER": " "}], "suffix": by_folder}),
            "rows[2].FOLDER",
            "Row 3: The value of FOLDER is blank",
        ),
        (json!({"rows": [{}, {"FOLDER": "/in"}], "suffix": by_folder}), "rows[1]", "same name as row 1"),
        (json!({"suffix": {"parameter": "TIER"}}), "suffix", "static"),
        (json!({"rows": []}), "rows", "1 to 200"),
        (json!({"rows": vec![json!({}); 201]}), "rows", "1 to 200"),
        (json!({"attached": false, "delete_when_done": true}), "delete_when_done", "attached"),
    ] {
        let refusal = launch(admin, &template, request).await.refused(400);
        assert!(refusal.field.as_deref() == Some(field) && refusal.message.contains(part), "{refusal:?}");
    }
    assert_eq!(admin.get("/jobs").await.ok::<Page<Job>>().total, 0, "the rows before a faulty one leave nothing");

    let started: Vec<Job> = launch(admin, &template, json!({"rows": [{"REGION": "west"}, {}]})).await.ok();
    assert_eq!(names(&started), ["Load - 1", "Load - 2"]);
    assert_eq!(json!(started[0].parameters), json!({"REGION": "west", "TIER": "silver"}));
    for job in &started {
        assert!(!job.status.is_inactive() && template.ends_with(job.template.as_deref().unwrap()));
        assert_eq!((json!(job.settings.tags), job.settings.priority), (json!(["a/b"]), 3));
    }

    let request = json!({"rows": [{"FOLDER": "/x"}, {}], "suffix": by_folder, "start": false});
    let idle: Vec<Job> = launch(admin, &template, request).await.ok();
    assert_eq!((names(&idle), idle[0].status), (vec!["Load - /x", "Load - /in"], JobStatus::Inactive));
    let request = json!({"rows": [{}, {}], "suffix": "time_stamp", "attached": false, "start": false});
    let detached: Vec<Job> = launch(admin, &template, request).await.ok();
    assert!(
        detached[1].name.starts_with("Load - 20") && detached[1].name.ends_with(" UTC (2)"),
        "{}",
        detached[1].name
    );
    assert_eq!((&detached[0].template, json!(detached[0].settings.tags)), (&None, json!(["a/b"])));

    let one_more = || launch(admin, &template, json!({"start": false}));
    let (one, other) = tokio::join!(one_more(), one_more());
    let mut counted = [one, other].map(|reply| reply.ok::<Vec<Job>>().remove(0).name);
    counted.sort();
    assert_eq!(counted, ["Load - 3", "Load - 4"]);
    assert_eq!(
        (history_of(admin, &template).await.len(), admin.get(&template).await.ok::<Template>().attached),
        (6, 6)
    );
}

async fn a_template_is_archived_listed_and_deleted(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let template = new_template(admin, &regional(), json!({})).await;
    let Template { pipeline, version, .. } = admin.get(&template).await.ok();
    for (member, value, field) in [
        ("name", json!(" "), "name"),
        ("static_parameters", json!(["NONE"]), "static_parameters"),
        ("parameters", json!({"NONE": ""}), "parameters.NONE"),
        ("instance_count", json!(0), "instance_count"),
        ("pipeline", json!(admin.published(&copying("Other")).await), "pipeline"),
    ] {
        assert_eq!(edit(admin, &template, json!({member: value})).await.bad_field(), field);
    }
    let newer = admin.revise(&pipeline.id, &copying("Copy")).await;
    assert_eq!(admin.get(&template).await.ok::<Template>().newer_version.unwrap().id, newer.id);
    let pipeline = format!("/pipelines/{}", pipeline.id);
    for used in [format!("{pipeline}/versions/{}", version.id), pipeline.clone()] {
        assert!(admin.delete(&used).await.refused(409).message.contains("the template “Load”"));
    }

    let job = launch(admin, &template, json!({})).await.ok::<Vec<Job>>().remove(0);
    for route in ["", "/instances", &format!("/instances/{}/runs", job.id)] {
        outsider.get(&format!("{template}{route}")).await.refused(404);
    }
    for route in ["archive", "restore", "instances", "rows"] {
        outsider.post(&format!("{template}/{route}"), json!({})).await.refused(404);
    }
    outsider.put(&template, json!({"name": "x", "pipeline": job.pipeline.id})).await.refused(404);
    outsider.delete(&template).await.refused(404);
    outsider.command(&job.id, "detach").await.refused(404);
    assert_eq!(outsider.get("/templates").await.ok::<Page<Template>>().total, 0);

    assert!(admin.post(&format!("{template}/archive"), Value::Null).await.ok::<Template>().is_archived);
    assert!(launch(admin, &template, json!({})).await.refused(409).message.contains("archived"));
    assert!(!admin.job(&job.id).await.status.is_inactive());
    for (query, total) in [("archived=true&search=LOA", 1), ("archived=false", 0), ("search=other", 0), ("", 1)] {
        assert_eq!(admin.get(&format!("/templates?{query}")).await.ok::<Page<Template>>().total, total, "{query}");
    }
    assert!(!admin.post(&format!("{template}/restore"), Value::Null).await.ok::<Template>().is_archived);
    launch(admin, &template, json!({"attached": false, "start": false})).await.ok::<Value>();

    assert!(admin.delete(&template).await.refused(409).message.contains("An instance is attached"));
    admin.command(&job.id, "detach").await.ok::<Job>();
    admin.delete(&template).await.done();
    admin.get(&template).await.refused(404);
    assert_eq!(admin.get("/jobs").await.ok::<Page<Job>>().total, 2);
}
