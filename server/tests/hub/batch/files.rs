//! Jobs leave one hub in a file, and arrive on another.

use millrace_protocol::Effect::{Done, Refused, Unchanged};
use millrace_protocol::{Effect, Job, JobImportReport, Page, PipelineSummary};
use reqwest::Method;
use serde_json::{Value, json};

use super::all_jobs;
use crate::harness::{Client, World, copying, on_every_database, sending, uploading, using};

on_every_database!(jobs_arrive_with_their_versions_and_what_was_chosen, secrets_stay_behind_and_are_asked_for);

async fn export(user: &Client) -> Value {
    user.post("/jobs/export", json!({"jobs": {"filter": {"sort": "name", "descending": false}}})).await.ok()
}

async fn import(user: &Client, options: &str, file: &Value) -> JobImportReport {
    user.post(&format!("/jobs/import?{options}"), file.clone()).await.ok()
}

/// Of the versions, and of the jobs.
fn effects(report: &JobImportReport) -> (Vec<Effect>, Vec<Effect>) {
    (report.versions.iter().map(|version| version.effect).collect(), report.jobs.iter().map(|job| job.effect).collect())
}

async fn offsets(user: &Client, job: &str) -> Value {
    user.get(&format!("/jobs/{job}/offsets")).await.ok()
}

async fn jobs_arrive_with_their_versions_and_what_was_chosen(world: World) {
    let (here, there) = (&world.admin, &world.outsider().await);
    let pipeline = here.published(&copying("Copy")).await;
    let job = json!({
        "name": "A", "pipeline": pipeline, "parameters": {"FOLDER": "/a"}, "labels": ["east"], "tags": ["x/y"],
        "instance_count": 2, "priority": -4, "failover": "stay_up", "max_failovers": 3, "description": "First",
    });
    let first = here.post("/jobs", job).await.ok::<Job>().id;
    for instance in [1, 2] {
        here.put(&format!("/jobs/{first}/offsets/{instance}"), json!({"offset": {"at": instance}})).await.ok::<Value>();
    }
    here.revise(&pipeline, &copying("Copy again")).await;
    for name in ["B", "C"] {
        here.post("/jobs", json!({"name": name, "pipeline": pipeline})).await.ok::<Job>();
    }
    let file = export(here).await;

    assert_eq!(effects(&import(there, "offsets=true", &file).await), (vec![Done; 2], vec![Done; 3]));
    let (originals, copies) = (all_jobs(here).await, all_jobs(there).await);
    let gist = |job: &Job| json!([job.name, job.version.name, job.parameters, job.settings, job.status]);
    assert_eq!(copies.iter().map(gist).collect::<Value>(), originals.iter().map(gist).collect::<Value>());
    assert_eq!(copies[0].pipeline, copies[2].pipeline);
    assert_eq!(offsets(there, &copies[0].id).await, offsets(here, &first).await);

    for user in [here, there] {
        assert_eq!(effects(&import(user, "", &file).await), (vec![Unchanged; 2], vec![Unchanged; 3]));
    }
    let bare = import(there, "duplicates=true&labels=false&instance_count=false&parameters=false", &file).await;
    let job = there.job(bare.jobs[0].id.as_ref().unwrap()).await;
    assert_eq!(json!([job.settings.labels, job.settings.instance_count, job.parameters]), json!([[], 1, {}]));
    assert_eq!(
        (&job.version, job.settings.priority, offsets(there, &job.id).await),
        (&copies[0].version, -4, json!([]))
    );
    let narrowed = import(there, "duplicates=true&instance_count=false&offsets=true", &file).await.jobs.remove(0);
    assert_eq!(offsets(there, &narrowed.id.unwrap()).await, json!([{"instance": 1, "offset": {"at": 1}}]));
    assert!(narrowed.message.contains("offsets"), "{}", narrowed.message);
    assert_eq!(there.get("/pipelines").await.ok::<Page<PipelineSummary>>().total, 1);
}

async fn secrets_stay_behind_and_are_asked_for(world: World) {
    let (here, there) = (&world.admin, &world.outsider().await);
    let mut open = uploading("${LOGIN}");
    (open.name, _) = ("Open".to_owned(), open.parameters.insert("LOGIN".to_owned(), String::new()));
    let own = json!({"LOGIN": "job s3cret", "FOLDER": "ftp://me:url-s3cret@files.test/in"});
    for (name, document, parameters) in [
        ("A", open, own),
        ("B", uploading("stage s3cret"), json!({})),
        ("C", using("Boxed", &sending("files.test", "box s3cret")), json!({})),
    ] {
        let job = json!({"name": name, "pipeline": here.published(&document).await, "parameters": parameters});
        here.post("/jobs", job).await.ok::<Job>();
    }
    let file = export(here).await;
    assert!(!file.to_string().contains("s3cret") && !file.to_string().contains("millrace-secret"), "{file}");
    assert_eq!(effects(&import(here, "", &file).await), (vec![Unchanged; 3], vec![Unchanged; 3]));

    let report = import(there, "", &file).await;
    assert_eq!(effects(&report), (vec![Done, Refused, Refused], vec![Done, Refused, Refused]), "{report:?}");
    assert!(
        report.jobs[0].message.contains("FOLDER, LOGIN") && report.jobs[1].message.contains("write.login"),
        "{report:?}"
    );
    let blanked = json!({"FOLDER": "ftp://me:@files.test/in", "LOGIN": ""});
    assert_eq!(json!(all_jobs(there).await[0].parameters), blanked);

    there.revise(report.versions[1].pipeline.as_ref().unwrap(), &uploading("theirs")).await;
    let again = import(there, "", &file).await;
    assert_eq!(effects(&again), (vec![Unchanged, Unchanged, Refused], vec![Unchanged, Done, Refused]));
    assert_eq!(again.versions[2].pipeline, report.versions[2].pipeline, "no second draft is made");
}

#[tokio::test]
async fn a_wrong_file_is_refused_and_a_faulty_job_stops_no_other() {
    let world = World::new().await;
    let admin = &world.admin;
    admin.post("/jobs/export", json!({"jobs": {"filter": {}}})).await.refused(400);
    admin.new_job(&[]).await;
    let mut file = export(admin).await;
    let (text, pipeline) = (file.to_string(), json!(copying("Copy")).to_string());
    for (bytes, part) in [
        (&b""[..], "it is empty"),
        (b"PK\x03\x04", "Control Hub's exports of jobs cannot be read"),
        (b"name,id\n\xff", "it is not JSON"),
        (&text.as_bytes()[..text.len() / 2], "it is cut short"),
        (b"[1]", "not an export of jobs"),
        (pipeline.as_bytes(), "Import it as a pipeline"),
        (br#"{"millrace_jobs": 2}"#, "a newer Millrace"),
        (br#"{"millrace_jobs": 1, "jobs": 3}"#, "jobs: invalid type"),
        (br#"{"millrace_jobs": 1, "jobs": [], "versions": []}"#, "holds no job"),
    ] {
        let message = admin.send(Method::POST, "/api/v1/jobs/import", bytes.to_vec()).await.refused(400).message;
        assert!(message.contains(part), "{part}: {message}");
    }
    admin.post("/jobs/import?ofsets=true", file.clone()).await.refused(400);

    let version = file["jobs"][0]["version"].clone();
    let damaged = json!({"id": "damaged", "pipeline": "p", "name": "Lost", "number": "1", "export": 7});
    file["versions"].as_array_mut().unwrap().push(damaged);
    let faults = [
        (json!(null), "cannot be read"),
        (json!({"name": "x", "version": "other"}), "lacks the pipeline version"),
        (json!({"name": "x", "version": "damaged"}), "Lost v1, is not published"),
        (json!({"name": "x", "version": version, "settings": {"priority": "high"}}), "settings.priority"),
        (json!({"name": " ", "version": version}), "blank"),
        (json!({"name": "x", "version": version, "parameters": {"NONE": ""}}), "NONE"),
        (json!({"name": "x", "version": version, "offsets": [{"instance": 1, "offset": 5}]}), "An offset is an object"),
    ];
    file["jobs"] =
        faults.iter().map(|(job, _)| job.clone()).chain([json!({"name": "Sound", "version": version})]).collect();
    let with_mark = format!("\u{feff}{file}").into_bytes();
    let report: JobImportReport = admin.send(Method::POST, "/api/v1/jobs/import?offsets=true", with_mark).await.ok();
    for (job, (_, part)) in report.jobs.iter().zip(&faults) {
        assert!(job.effect == Refused && job.message.contains(part), "{part}: {job:?}");
    }
    assert_eq!(all_jobs(admin).await.iter().map(|job| job.name.as_str()).collect::<Vec<_>>(), ["Nightly", "Sound"]);
}
