//! A hub is killed or goes silent, or its database crashes.

use std::time::{Duration, Instant};

use super::postgres::Postgres;
use super::proxy::Proxy;
use super::side_by_side;
use super::site::{ENDLESS, Job, RATE, Recipe};
use crate::{Desk, free_port, wait_until};

#[test]
fn jobs_outlive_hubs_and_databases() {
    side_by_side![
        a_short_outage_stops_nothing_and_a_long_one_only_pauses_what_must_never_run_twice,
        an_engine_moves_to_the_other_hub_and_waits_for_the_database,
    ];
}

/// The rate limit makes a job's output a clock that is never fast.
fn await_seconds_of(job: &Job, seconds: u64) {
    let before = job.lines();
    wait_until("the job has written on", || job.lines() >= before + seconds * RATE);
}

/// Asserts that the job is still on its first file, unless this machine took nearly a lease over `outage`.
fn assert_unbroken(desk: &Desk, job: &Job, outage: impl FnOnce()) {
    desk.await_more(job);
    let (began, files) = (Instant::now(), job.files().len());
    outage();
    desk.await_more(job);
    if began.elapsed() < Duration::from_secs(7) {
        assert_eq!(job.files().len(), files);
    }
}

fn a_short_outage_stops_nothing_and_a_long_one_only_pauses_what_must_never_run_twice() {
    let desk = Desk::in_memory();
    let mut hub = Some(desk.hub());
    let _one = desk.engine_named("one");
    let jobs = ["never_twice", "stay_up", "off"].map(|mode| desk.running(mode, mode, ENDLESS, &Recipe::default()));
    let [careful, eager, plain] = &jobs;
    assert_unbroken(&desk, careful, || {
        drop(hub.take());
        await_seconds_of(careful, 2);
        hub = Some(desk.hub());
    });

    drop(hub);
    await_seconds_of(plain, 11);
    let halted = careful.files();
    await_seconds_of(eager, 1);
    assert_eq!(careful.files(), halted);

    let _hub = desk.hub();
    wait_until("the job has resumed by itself", || careful.files().len() > halted.len());
    for job in &jobs {
        desk.await_more(job);
        desk.stop_and_audit(job);
        assert_eq!(desk.job(job)["run_count"], 1);
    }
}

fn an_engine_moves_to_the_other_hub_and_waits_for_the_database() {
    let (mut desk, mut postgres) = (Desk::in_memory(), Postgres::new());
    let (ports, database) = ([free_port(), free_port()], postgres.url());
    let start = |desk: &mut Desk, which: usize| {
        desk.port.clone_from(&ports[which]);
        Some(desk.hub_with(&["--database", &database]))
    };
    let mut hubs = [start(&mut desk, 0), start(&mut desk, 1)];
    let proxies = ports.each_ref().map(|port| Proxy::to(port));
    let _one = desk.engine_via("one", &proxies.each_ref().map(|proxy| proxy.url.clone()));
    let (linked, spare) = if proxies[0].was_used() { (0, 1) } else { (1, 0) };
    desk.port.clone_from(&ports[spare]);
    let job = desk.running("first", "never_twice", ENDLESS, &Recipe::default());

    assert_unbroken(&desk, &job, || hubs[linked] = None);
    let secret = "type: expression_evaluator, settings: {fields: [{field: /key, expression: '${API_TOKEN}'}]}";
    let later = desk.running("later", "off", 0..1, &Recipe { between: Some(secret), ..Recipe::default() });
    assert!(later.files().values().all(|content| content.contains("s3cret")));

    hubs[linked] = start(&mut desk, linked);
    assert_unbroken(&desk, &job, || {
        proxies[spare].set_cut(true);
        desk.await_more(&job);
    });
    proxies[spare].set_cut(false);
    assert_unbroken(&desk, &job, || {
        postgres.crash();
        await_seconds_of(&job, 1);
        postgres.start();
    });

    let plain = desk.running("plain", "off", ENDLESS, &Recipe::default());
    postgres.crash();
    await_seconds_of(&plain, 11);
    let halted = job.files();
    await_seconds_of(&plain, 1);
    assert_eq!(job.files(), halted);
    postgres.start();
    wait_until("the job has resumed by itself", || job.files().len() > halted.len());
    for job in [&job, &plain] {
        desk.await_more(job);
        desk.stop_and_audit(job);
    }
}
