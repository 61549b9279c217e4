//! Work that is stopped, finished or deleted stays so, work that hangs can be ended, and no engine is overfilled.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::side_by_side;
use super::site::{ENDLESS, Job, RATE, Recipe};
use crate::{Desk, wait_until};

#[test]
fn jobs_do_as_they_are_told() {
    side_by_side![
        stopped_and_finished_work_does_not_come_back,
        a_forced_stop_ends_a_job_that_hangs_and_its_thread_harms_no_later_run,
        simultaneous_starts_fill_engines_to_their_limits_and_no_further,
        each_instance_has_its_own_offset_and_files_and_a_deleted_jobs_folder_is_removed,
    ];
}

fn stopped_and_finished_work_does_not_come_back() {
    let desk = Desk::in_memory();
    let hub = desk.hub();
    let one = desk.engine_named("one");
    let stopped = desk.running("stopped", "never_twice", ENDLESS, &Recipe::default());
    desk.write(
        "copy.yaml",
        &format!(
            "
format: 1
name: Hundred
stages:
  - {{id: in, type: dev_random_record, settings: {{record_limit: 100, delay_ms: 0}}}}
  - {{id: out, type: local_fs, inputs: [in], settings: {{directory: {:?}}}}}
",
            desk.path("finished/out")
        ),
    );
    let finished = Job { id: desk.start_job(&["--failover"]), folder: desk.path("finished") };
    desk.await_job(&finished, "the job has finished", |job| job["status"] == "INACTIVE");
    let _two = desk.engine_named("two");
    drop(one);
    let at_death = stopped.lines();
    desk.act(&stopped, "stop");

    drop(hub);
    let _hub = desk.hub();
    wait_until("the engine is lost", || desk.engine_called("one")["presence"] == "lost");
    let _one = desk.engine_named("one");
    desk.await_job(&stopped, "the job is inactive", |job| job["status"].as_str().unwrap().starts_with("INACTIVE"));
    desk.await_settled(&stopped, "one");
    // By the time that a new job has run, so would any that had come back.
    desk.running("later", "off", 0..1, &Recipe::default());

    let kept = stopped.ids().len() as u64;
    assert!(kept <= at_death + 1, "{kept} records were kept, and {at_death} lines had been ended");
    stopped.assert_holds(0..kept);
    assert_eq!((finished.lines(), finished.files().len()), (100, 1));
    for job in [desk.job(&stopped), desk.job(&finished)] {
        assert_eq!((&job["run_count"], &job["engines"]), (&json!(1), &json!([])), "{job}");
    }
}

fn a_forced_stop_ends_a_job_that_hangs_and_its_thread_harms_no_later_run() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let one = desk.engine_named("one");
    let other = desk.running("other", "off", ENDLESS, &Recipe::default());
    let hanging = Recipe { between: Some("type: dev_fault, settings: {fault: hang}"), ..Recipe::default() };
    let job = desk.running("hanging", "off", 0..RATE, &hanging);
    let offsets = || desk.get(&format!("/jobs/{}/offsets", job.id));
    wait_until("the first file is done", || offsets()[0]["offset"]["place"]["is_done"] == true);
    let hang = |ids| {
        desk.write("one/files/fault", "");
        job.feed(ids);
        // The other job's output is a clock, and Directory looks for files each second.
        let before = other.lines();
        wait_until("the job has had time to hang", || other.lines() > before + 2 * RATE);
    };
    hang(RATE..2 * RATE);
    let place = offsets()[0]["offset"]["place"].clone();

    desk.act(&job, "force-stop");
    let ended = desk.await_job(&job, "the job is inactive", |job| job["status"] != "DEACTIVATING");
    assert_eq!((&ended["status"], &offsets()[0]["offset"]["place"]), (&json!("INACTIVE"), &place));
    job.assert_holds(0..RATE);

    desk.act(&job, "start");
    desk.await_running_on(&job, "one");
    fs::remove_file(desk.path("one/files/fault")).unwrap();
    wait_until("the second run has read the second file", || desk.counted(&job) == RATE);
    hang(2 * RATE..3 * RATE);
    desk.act(&job, "force-stop");
    desk.await_job(&job, "the job is inactive", |job| job["status"] == "INACTIVE");
    job.assert_holds(0..2 * RATE);

    desk.stop_and_audit(&other);
    assert_eq!((other.files().len(), one.terminate()), (1, Some(0)));
}

fn simultaneous_starts_fill_engines_to_their_limits_and_no_further() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let _engines = ["one", "two"].map(|name| {
        let engine = desk.engine_named(name);
        let settings = format!("/engines/{}/settings", desk.engine_called(name)["id"].as_str().unwrap());
        desk.must(Method::PUT, &settings, &json!({"max_jobs": 3}));
        engine
    });
    let pipeline = desk.publish("idle", &Recipe::default());
    let jobs: Vec<_> = (0..10).map(|number| desk.create(&format!("job {number}"), &pipeline, json!({}))).collect();
    std::thread::scope(|scope| jobs.iter().for_each(|job| drop(scope.spawn(|| desk.act(job, "start")))));

    let is_running = |job: &&Job| desk.job(job)["instances"][0]["state"] == "running";
    wait_until("six run", || jobs.iter().filter(is_running).count() >= 6);
    for name in ["one", "two"] {
        assert_eq!(fs::read_dir(desk.path(name).join("jobs")).unwrap().count(), 3);
    }
    let queue = || desk.get("/jobs/queue")["items"].as_array().unwrap().clone();
    let waiting = queue();
    assert_eq!(waiting.len(), 4);
    assert!(waiting.iter().all(|entry| entry["reason"].as_str().unwrap().contains("limit of jobs")), "{waiting:?}");
    assert!(waiting.is_sorted_by_key(|entry| entry["since"].as_i64()));

    desk.stop(jobs.iter().find(is_running).unwrap());
    desk.await_job(
        jobs.iter().find(|job| waiting[0]["job"]["id"] == job.id).unwrap(),
        "the first in the queue runs",
        |job| job["instances"][0]["state"] == "running",
    );
    let names = |entries: &[Value]| entries.iter().map(|entry| entry["job"].clone()).collect::<Vec<_>>();
    assert_eq!(names(&queue()), names(&waiting[1..]));
}

fn each_instance_has_its_own_offset_and_files_and_a_deleted_jobs_folder_is_removed() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let (one, _two) = (desk.engine_named("one"), desk.engine_named("two"));
    let job = desk.create("pair", &desk.publish("pair", &Recipe::default()), json!({"instance_count": 2}));
    for rows in [0..10, 10..15] {
        job.feed(rows.clone());
        desk.act(&job, "start");
        wait_until("both have read the file", || desk.counted(&job) == 2 * (rows.end - rows.start));
        desk.stop(&job);
    }
    assert_eq!((job.ids(), job.files().len()), ((0..30).map(|at| at / 2).collect(), 4));

    let kept = desk.running("kept", "off", 0..1, &Recipe::default());
    let holder = desk.job(&kept)["engines"][0]["name"].as_str().unwrap().to_owned();
    desk.stop(&kept);
    desk.must(Method::DELETE, &format!("/jobs/{}", job.id), &Value::Null);
    drop(one);
    let _one = desk.engine_named("one");
    wait_until("the folder is removed", || !desk.path(&format!("one/jobs/{}", job.id)).exists());
    assert!(desk.path(&format!("{holder}/jobs/{}/checkpoint.json", kept.id)).exists());
}
