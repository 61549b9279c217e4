//! A job carries on from an offset that is uploaded to it.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::site::Recipe;
use crate::{Desk, wait_until};

#[test]
fn a_job_takes_an_offset_from_streamsets_or_one_that_it_showed() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let _one = desk.engine_named("one");
    let by_name = Recipe { reading: ", order: lexicographical", ..Recipe::default() };
    let job = desk.create("moved", &desk.publish("moved", &by_name), json!({}));
    let offsets = format!("/jobs/{}/offsets", job.id);
    let upload = |offset: Value| desk.call_hub(Method::PUT, &format!("{offsets}/1"), &json!({"offset": offset}));
    let assert_run_writes = |ids: std::ops::Range<u64>| {
        let _ = fs::remove_dir_all(job.folder.join("out"));
        desk.act(&job, "start");
        wait_until("the rest is read", || desk.counted(&job) >= ids.end - ids.start);
        desk.stop(&job);
        job.assert_holds(ids);
    };
    [0..10, 10..20, 20..30].into_iter().for_each(|ids| job.feed(ids));

    let (status, refusal) = upload(json!({"version": 2, "offsets": {"orders": "id=5"}}));
    assert!(status == 400 && refusal["message"].as_str().unwrap().contains("not from a Directory"), "{refusal}");
    let theirs = json!({"version": 2, "offsets": {
        "$com.streamsets.pipeline.stage.origin.spooldir.SpoolDirSource.offset.version$": "1",
        "000010.csv": r#"{"POS":"15"}"#,
    }});
    assert_eq!(upload(theirs).0, 200);
    assert_run_writes(14..30);

    let shown = desk.get(&offsets)[0]["offset"].clone();
    job.feed(30..35);
    assert_run_writes(30..35);
    assert_eq!(upload(shown).0, 200);
    assert_run_writes(30..35);
}
