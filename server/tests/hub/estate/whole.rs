//! An estate as a whole: all or nothing, rights, pruning and namesakes.

use millrace_model::connection::reference;
use millrace_protocol::estate::{Estate, EstateWish, PLAN_OUTDATED};
use millrace_protocol::{AuditEntry, Job, Outcome, Page};
use serde_json::{Value, json};

use super::{actions, differences, entry, pipeline, step, wish};
use crate::harness::{Client, ScriptedEngine, World, connecting, copying, on_every_database, profile, server};

on_every_database!(
    it_goes_to_another_organization_and_comes_back_the_same,
    one_refusal_undoes_every_step,
    a_plan_is_not_applied_once_the_hub_has_changed,
    pruning_deletes_what_is_neither_held_nor_used,
);

fn schedule(name: &str, target: &str) -> Value {
    json!({"name": name, "action": "start_job", "target": target, "cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "UTC"})
}

fn small() -> Estate {
    Estate {
        pipelines: vec![pipeline(copying("Copy"))],
        jobs: vec![entry(json!({"name": "Nightly", "pipeline": "Copy", "parameters": {"FOLDER": "/a"}}))],
        templates: vec![entry(json!({"name": "Regional", "pipeline": "Copy", "static_parameters": ["FOLDER"]}))],
        schedules: vec![entry(schedule("Leap day", "Nightly"))],
        ..Estate::default()
    }
}

async fn id_of(user: &Client, list: &str, name: &str) -> String {
    let page: Page<Value> = user.get(list).await.ok();
    page.items.iter().find(|item| item["name"] == name).unwrap()["id"].as_str().unwrap().to_owned()
}

async fn audited(user: &Client) -> Vec<String> {
    user.get("/audit").await.ok::<Page<AuditEntry>>().items.into_iter().map(|entry| entry.action).collect()
}

async fn it_goes_to_another_organization_and_comes_back_the_same(world: World) {
    let (here, there) = (&world.admin, world.outsider().await);
    let sales = here.create("/connections", server("Sales", "db.test", "s3cret")).await;
    let load = here.published(&connecting("Load", &reference(&sales))).await;
    here.post(&format!("/pipelines/{load}/labels"), json!({"add": ["b", "A"]})).await.ok::<Value>();
    here.import(&millrace_model::Pipeline::new("Half drawn")).await;
    let settings =
        json!({"name": "Nightly", "pipeline": load, "labels": ["west"], "failover": "stay_up", "priority": 3});
    let job = here.create("/jobs", settings).await;
    let template = here.create("/templates", json!({"name": "Regional", "pipeline": load})).await;
    here.post(&format!("/templates/{template}/instances"), json!({"start": false})).await.ok::<Vec<Job>>();
    here.post(&format!("/templates/{template}/archive"), Value::Null).await.ok::<Value>();
    let timing = json!({"cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "Asia/Tokyo"});
    let leap =
        here.create("/schedules", json!({"name": "Leap", "action": "stop_job", "target": job, "timing": timing})).await;
    here.post(&format!("/schedules/{leap}/pause"), Value::Null).await.ok::<Value>();

    let estate = here.pull().await;
    assert!([&sales, &load, &job].iter().all(|id| !json!(estate).to_string().contains(*id)));
    assert!(estate.jobs.len() == 1 && estate.templates[0].spec.archived && estate.schedules[0].spec.paused);
    assert_eq!(actions(&here.plan(&EstateWish { prune: true, ..wish(&estate) }).await), [""; 0]);

    let refusal = there.refusal(&wish(&estate)).await;
    assert!(refusal.contains("“Load” at stages[1].settings.connection: The hub has no connection"), "{refusal}");
    there.create("/connections", server("Sales", "other.test", "other")).await;
    let created =
        ["pipeline “Half drawn”", "pipeline “Load”", "template “Regional”", "job “Nightly”", "schedule “Leap”"];
    assert_eq!(actions(&there.apply(&wish(&estate)).await), created.map(|thing| format!("Create {thing}")));
    assert_eq!(there.pull().await, estate);

    let trail = audited(&there).await;
    assert!(trail[0] == "applied" && trail.contains(&"published".to_owned()), "{trail:?}");
    there.apply(&wish(&estate)).await;
    assert_eq!(audited(&there).await, trail);
}

async fn one_refusal_undoes_every_step(world: World) {
    let (admin, mut estate) = (&world.admin, small());
    admin.apply(&wish(&estate)).await;
    let trail = audited(admin).await;
    estate.pipelines[0].spec.document.description = "Changed".to_owned();
    estate.pipelines.push(pipeline(copying("New")));
    estate.jobs.push(entry(json!({"name": "Astray", "pipeline": "Cpoy"})));
    estate.jobs.push(entry(json!({"name": "Odd", "pipeline": "New", "parameters": {"NONE": "1"}})));
    estate.schedules[0].spec.cron = "61 * * * *".to_owned();

    let refusal = admin.refusal(&wish(&estate)).await;
    for part in
        ["“Astray” at pipeline: There is no", "Did you mean “Copy”?", "“Odd” at parameters.NONE", "day” at cron"]
    {
        assert!(refusal.contains(part), "{part} is not in {refusal}");
    }
    assert_eq!(audited(admin).await, trail);
    assert_eq!(admin.versions(&id_of(admin, "/pipelines", "Copy").await).await.len(), 1);
}

async fn a_plan_is_not_applied_once_the_hub_has_changed(world: World) {
    let (admin, mut estate) = (&world.admin, small());
    admin.apply(&wish(&estate)).await;
    let (copy, job) = (id_of(admin, "/pipelines", "Copy").await, id_of(admin, "/jobs", "Nightly").await);
    estate.pipelines[0].spec.document.description = "Mine".to_owned();
    let mine = wish(&estate);
    let outdated = async |plan| admin.carry_out(&mine, &plan).await.refused(409).code == PLAN_OUTDATED;

    let plan = admin.plan(&mine).await;
    admin.revise(&copy, &millrace_model::Pipeline { description: "Theirs".to_owned(), ..copying("Copy") }).await;
    assert!(outdated(plan).await);
    let plan = admin.plan(&mine).await;
    admin.start(&job).await;
    assert!(outdated(plan).await, "the plan told of no restart");
    assert!(outdated(admin.plan(&wish(&small())).await).await, "it is the plan of other files");
    assert_eq!(admin.pipeline(&copy).await.document.description, "Theirs");

    let plan = admin.plan(&mine).await;
    admin.published(&copying("Unrelated")).await;
    let (one, other) = tokio::join!(admin.carry_out(&mine, &plan), admin.carry_out(&mine, &plan));
    assert_eq!([one.status.min(other.status), one.status.max(other.status)], [200, 409]);
    assert_eq!(admin.versions(&copy).await.len(), 3);
}

async fn pruning_deletes_what_is_neither_held_nor_used(world: World) {
    let admin = &world.admin;
    admin.apply(&wish(&small())).await;
    let busy = admin.published(&copying("Busy")).await;
    let job = admin.create("/jobs", json!({"name": "Going", "pipeline": busy})).await;
    admin.start(&job).await;
    let only_schedule = Estate { schedules: small().schedules, ..Estate::default() };
    assert_eq!(actions(&admin.plan(&wish(&only_schedule)).await), [""; 0]);

    let pruning = EstateWish { prune: true, ..wish(&only_schedule) };
    assert!(admin.refusal(&pruning).await.starts_with("job “Going”"));
    admin.command(&job, "stop").await.ok::<Job>();
    let deleted = ["Delete job “Going”", "Delete template “Regional”", "Delete pipeline “Busy”"];
    assert_eq!(actions(&admin.apply(&pruning).await), deleted);
    assert_eq!(admin.pull().await, Estate { templates: Vec::new(), ..small() });
    assert_eq!(admin.trash().await[0].name, "Busy");
}

#[tokio::test]
async fn each_step_takes_the_rights_that_it_takes_elsewhere() {
    let (world, mut estate) = (World::new().await, small());
    let (admin, editor) = (&world.admin, world.person("Editor", &["pipeline_editor", "job_viewer"]).await);
    let refusal = editor.refusal(&wish(&estate)).await;
    assert!(refusal.starts_with("template “Regional”") && refusal.contains("job “Nightly”"), "{refusal}");
    admin.apply(&wish(&estate)).await;
    assert_eq!(editor.pull().await, Estate::default());
    world.person("Viewer", &["job_viewer"]).await.post("/estate/plan", json!(wish(&estate))).await.refused(403);

    let all = world.person("All", &["pipeline_editor", "job_operator", "scheduler_operator"]).await;
    let things = [("/pipelines", "Copy"), ("/jobs", "Nightly"), ("/templates", "Regional"), ("/schedules", "Leap day")];
    for (list, name) in things {
        admin.share(&id_of(admin, list, name).await, &[(&all.id, "read"), (&editor.id, "read")]).await;
    }
    assert_eq!(actions(&all.apply(&wish(&estate)).await), [""; 0]);
    let lacking = |refusal: String, what: &str| refusal.matches(&format!("This takes {what} permission")).count();
    assert_eq!(lacking(all.refusal(&EstateWish { prune: true, ..EstateWish::default() }).await, "write"), 4);
    estate.schedules[0].spec.paused = true;
    assert_eq!(lacking(all.refusal(&wish(&estate)).await, "execute"), 1);
    estate.schedules[0].spec.time_zone = "Asia/Tokyo".to_owned();
    estate.templates[0].spec.priority = 1;
    assert_eq!(lacking(all.refusal(&wish(&estate)).await, "write"), 2);
    estate = small();
    estate.jobs[0].spec.priority = 1;
    assert_eq!(lacking(all.refusal(&wish(&estate)).await, "write"), 1);
    estate.pipelines[0].spec.labels = vec!["mine".to_owned()];
    assert!(all.refusal(&wish(&estate)).await.starts_with("pipeline “Copy” at -: This takes write"));

    let mut pausing = Estate { schedules: vec![entry(schedule("Another", "Nightly"))], ..Estate::default() };
    pausing.schedules[0].spec.paused = true;
    admin.share(&id_of(admin, "/jobs", "Nightly").await, &[(&editor.id, "execute")]).await;
    assert!(editor.refusal(&wish(&pausing)).await.contains("Scheduler Operator"));
}

#[tokio::test]
async fn running_jobs_start_again_only_if_they_must() {
    let (world, mut estate) = (World::new().await, small());
    let (admin, mut engine) = (&world.admin, ScriptedEngine::join(&world.admin, profile("one", &[])).await);
    admin.apply(&wish(&estate)).await;
    let (job, template) = (id_of(admin, "/jobs", "Nightly").await, id_of(admin, "/templates", "Regional").await);
    let instances: Vec<Job> = admin.post(&format!("/templates/{template}/instances"), json!({})).await.ok();
    admin.start(&job).await;
    let first = engine.given(&job).await;
    engine.running(&first, 5).await;

    estate.jobs[0].spec.tags = vec!["finance".to_owned()];
    assert_eq!(step(&admin.apply(&wish(&estate)).await, "Nightly").notes, ["It is running, and runs on."]);
    estate.pipelines[0].spec.document.stages[0].name = "Read".to_owned();
    estate.jobs[0].spec.parameters["FOLDER"] = "/b".to_owned();
    let plan = admin.plan(&wish(&estate)).await;
    assert!(!admin.job(&job).await.is_restarting);
    assert_eq!(differences(&plan, "Nightly"), ["parameters.FOLDER: /a > /b", "version: v1 > v2"]);
    assert!(step(&plan, "Nightly").notes[0].contains("starts again from its offset"));
    assert_eq!(step(&plan, "Regional").notes, ["Its attached instances follow it: 1, of which 1 start again."]);

    admin.apply(&wish(&estate)).await;
    assert_eq!(admin.job(&instances[0].id).await.version.name, "2");
    engine.end(&first, Outcome::Stopped, 5).await;
    engine.await_wanted(|wanted| wanted.iter().any(|next| next.job == job && next.run != first.run)).await;
}

#[tokio::test]
async fn namesakes_are_paired_by_age_until_one_comes_or_goes() {
    let world = World::new().await;
    let (here, there) = (&world.admin, world.outsider().await);
    let first = here.published(&copying("Copy")).await;
    let second = here.published(&crate::harness::moving("Copy")).await;
    here.create("/jobs", json!({"name": "Move", "pipeline": second, "parameters": {"TO": "/x"}})).await;
    let estate = here.pull().await;
    assert_eq!(estate.jobs[0].spec.namesake, Some(2));
    there.apply(&wish(&estate)).await;
    assert_eq!(there.pull().await, estate);

    here.delete(&format!("/pipelines/{first}")).await.done();
    assert!(here.refusal(&wish(&estate)).await.contains("The hub has 1 of this name and the folder has 2"));
    assert!(there.refusal(&wish(&here.pull().await)).await.contains("The hub has 2 of this name"));
}
