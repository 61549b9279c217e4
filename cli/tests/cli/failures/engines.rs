//! An engine is killed, cut off, frozen or stopped, or its pipeline fails.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use super::proxy::Proxy;
use super::side_by_side;
use super::site::{ENDLESS, Job, RATE, Recipe};
use crate::{Desk, wait_until};

#[test]
fn jobs_outlive_their_engines() {
    side_by_side![
        a_killed_engines_failover_job_moves_and_its_other_job_turns_red,
        a_successor_that_cannot_see_the_files_leaves_them_to_their_engine,
        an_engine_that_is_cut_off_gives_way_unless_the_job_prefers_staying_up,
        an_engine_that_wakes_from_a_freeze_writes_nothing,
        a_job_moves_when_its_pipeline_fails_and_when_its_engine_is_stopped,
    ];
}

fn a_killed_engines_failover_job_moves_and_its_other_job_turns_red() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let one = desk.engine_named("one");
    // Several files are read between two reports, so deleting ahead of the hub would lose some.
    let deleting = Recipe { reading: ", after_reading: delete, order: lexicographical", ..Recipe::default() };
    let moving = desk.create("moving", &desk.publish("moving", &deleting), json!({"failover": "never_twice"}));
    (0..ENDLESS.end).step_by(40).take(1_000).for_each(|first| moving.feed(first..first + 40));
    desk.act(&moving, "start");
    let staying = desk.running("staying", "off", ENDLESS, &Recipe::default());
    let _two = desk.engine_named("two");
    wait_until("a file has been deleted", || !moving.folder.join("in/000040.csv").exists());
    drop(one);

    desk.await_running_on(&moving, "two");
    let red = desk.job(&staying);
    assert_eq!((&red["status"], &red["problem"]["kind"]), (&json!("ACTIVE"), &json!("engine_away")));
    assert!(red["problem"]["message"].as_str().unwrap().contains("one"), "{red}");
    desk.await_more(&moving);
    let counted = desk.stop(&moving);
    moving.assert_holds(0..counted);
    let files = moving.files();
    assert!(["part_1-", "part_2-"].iter().all(|epoch| files.keys().any(|name| name.starts_with(epoch))));

    let _one = desk.engine_named("one");
    desk.await_settled(&moving, "one");
    assert_eq!(moving.files(), files);
    desk.await_more(&staying);
    desk.stop_and_audit(&staying);
}

fn a_successor_that_cannot_see_the_files_leaves_them_to_their_engine() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let one = desk.engine_named("one");
    // One path, which leads to another folder for each engine.
    let disk = desk.path("disk");
    let disk_of = |engine: &str| desk.path(&format!("disk-of-{engine}"));
    let mount = |engine: &str| {
        std::fs::create_dir_all(disk_of(engine)).unwrap();
        let _ = std::fs::remove_file(&disk);
        std::os::unix::fs::symlink(disk_of(engine), &disk).unwrap();
    };
    mount("one");
    let target = disk.join("out");
    let own_disk = Recipe { target: target.to_str(), ..Recipe::default() };
    let job = desk.running("apart", "never_twice", ENDLESS, &own_disk);
    let _two = desk.engine_named("two");
    drop(one);
    mount("two");
    desk.await_running_on(&job, "two");
    desk.await_more(&job);
    let counted = desk.stop(&job);

    mount("one");
    let _one = desk.engine_named("one");
    desk.await_settled(&job, "one");
    let [first, second] = ["one", "two"].map(|engine| Job { id: job.id.clone(), folder: disk_of(engine) });
    let (kept, resumed_at) = (first.ids().len() as u64, second.ids()[0]);
    first.assert_holds(0..kept);
    second.assert_holds(resumed_at..counted);
    assert!(0 < resumed_at && resumed_at <= kept, "one kept {kept}, and two began at {resumed_at}");
}

fn an_engine_that_is_cut_off_gives_way_unless_the_job_prefers_staying_up() {
    let desk = Desk::in_memory();
    let (_hub, proxy) = (desk.hub(), Proxy::to(&desk.port));
    let _one = desk.engine_via("one", std::slice::from_ref(&proxy.url));
    let [careful, eager] = ["never_twice", "stay_up"].map(|mode| desk.running(mode, mode, ENDLESS, &Recipe::default()));
    let _two = desk.engine_named("two");
    proxy.set_cut(true);

    desk.await_running_on(&careful, "two");
    desk.await_running_on(&eager, "two");
    let is_writing = |job: &Job, epoch| job.files().keys().any(|name| name.starts_with(&format!("_tmp_part_{epoch}-")));
    wait_until("both engines write the job that stays up", || is_writing(&eager, 1) && is_writing(&eager, 2));
    assert!(!is_writing(&careful, 1));

    // The first engine is now a lease ahead of the second, so its offset would leave a gap if it were taken.
    proxy.set_cut(false);
    desk.await_settled(&careful, "one");
    desk.await_settled(&eager, "one");
    desk.stop_and_audit(&careful);
    let (counted, mut ids) = (desk.stop(&eager), eager.ids());
    assert!(ids.len() as u64 > counted, "what the first engine went on to write is gone");
    ids.dedup();
    assert!(ids.into_iter().take(counted as usize).eq(0..counted));
}

fn an_engine_that_wakes_from_a_freeze_writes_nothing() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let one = desk.engine_named("one");
    let job = desk.create("frozen", &desk.publish("frozen", &Recipe::default()), json!({"failover": "never_twice"}));
    desk.act(&job, "start");
    job.feed(0..RATE);
    wait_until("the first file is counted", || desk.counted(&job) == RATE);
    let _two = desk.engine_named("two");
    one.signal("STOP");
    job.feed(RATE..2 * RATE);
    wait_until("the other engine has read the second file", || desk.counted(&job) == 2 * RATE);

    let files = job.files();
    one.signal("CONT");
    desk.await_settled(&job, "one");
    assert_eq!(job.files(), files);
    desk.stop_and_audit(&job);
}

fn a_job_moves_when_its_pipeline_fails_and_when_its_engine_is_stopped() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    let _one = desk.engine_named("one");
    let job = desk.running(
        "failing",
        "never_twice",
        ENDLESS,
        &Recipe { between: Some("type: dev_fault"), ..Recipe::default() },
    );
    let two = desk.engine_named("two");
    desk.write("one/files/fault", "");
    desk.await_running_on(&job, "two");
    desk.await_more(&job);
    fs::remove_file(desk.path("one/files/fault")).unwrap();

    let asked = Instant::now();
    assert_eq!(two.terminate(), Some(0));
    // After that long it may have given up on a slow hub, which then lacks its last checkpoint.
    let has_said_farewell = asked.elapsed() < Duration::from_secs(3);
    assert!(!has_said_farewell || desk.engine_called("two")["presence"] == "lost");
    desk.await_running_on(&job, "one");
    desk.await_more(&job);
    let (counted, mut ids) = (desk.stop(&job), job.ids());
    if !has_said_farewell {
        ids.dedup();
        ids.truncate(counted as usize);
    }
    assert!(ids.into_iter().eq(0..counted));
}
