//! The rules that depend on time or on a whole fleet, which are quickest to show without a database.

use millrace_protocol::link::{HUB_LEASE_MILLIS, RunState, Wish};
use millrace_protocol::{
    Engine, EngineProfile, Failover, JobSettings, JobStatus, Outcome, Presence, ProblemKind, Vitals,
};

use super::{Course, Fleet, Rules, hub_failure};

pub fn engine(name: &str, labels: &str) -> Engine {
    let profile = EngineProfile {
        name: name.into(),
        engine_type: Default::default(),
        version: "1".into(),
        public_url: String::new(),
        labels: labels.split_whitespace().map(str::to_owned).collect(),
        libraries: Vec::new(),
    };
    let (id, settings, presence) = (name.into(), Default::default(), Presence::Online);
    Engine { id, profile, settings, presence, last_seen_at: 0, active_jobs: 0, vitals: None }
}

fn fleet(names: &[&str]) -> Fleet {
    Fleet { engines: names.iter().map(|name| engine(name, "")).collect(), ..Fleet::default() }
}

fn with(failover: Failover) -> JobSettings {
    JobSettings { failover, ..JobSettings::default() }
}

fn started(settings: JobSettings, fleet: &mut Fleet, now: i64) -> Course {
    let mut course = Course::default();
    course.start(Rules { settings, ..Rules::default() }, now);
    course.steer(fleet, now);
    course
}

fn hosts(course: &Course) -> Vec<&str> {
    course.holds().map(|(_, hold)| hold.engine.as_str()).collect()
}

fn reason(course: &Course) -> String {
    course.problem().unwrap().message
}

/// Ends the first instance that is held.
fn end(course: &mut Course, outcome: Outcome, fleet: &mut Fleet, now: i64) {
    let hold = course.holds().next().unwrap().1.clone();
    fleet.engines.iter_mut().filter(|engine| engine.id == hold.engine).for_each(|engine| engine.active_jobs -= 1);
    course.hear(hold.epoch, &RunState::Ended { outcome }, true, now);
    course.steer(fleet, now);
}

fn fail(course: &mut Course, fleet: &mut Fleet, now: i64) {
    end(course, Outcome::Failed(hub_failure("broken", "It broke.".into())), fleet, now);
}

#[test]
fn a_job_that_cannot_be_placed_says_why() {
    const BUSY: Vitals = Vitals { cpu_percent: 90.0, cores: 2, memory_bytes: 9, memory_limit_bytes: 10, started_at: 0 };
    type Spoil = fn(&mut Engine);
    let table: [(Spoil, &str); 7] = [
        (|engine| engine.profile.engine_type = millrace_model::EngineType::Transformer, "of the type"),
        (|engine| engine.profile.labels = vec!["East".into()], "labelled “east”"),
        (|engine| engine.presence = Presence::Away, "is offline"),
        (|engine| engine.settings.draining = true, "being drained"),
        (|engine| engine.settings.max_jobs = Some(0), "limit of jobs"),
        (|engine| engine.settings.max_cpu_percent = Some(90), "CPU limit"),
        (|engine| engine.settings.max_memory_percent = Some(80), "memory limit"),
    ];
    for (spoil, part) in table {
        let mut fleet =
            Fleet { engines: vec![Engine { vitals: Some(BUSY), ..engine("one", "east") }], ..Fleet::default() };
        spoil(&mut fleet.engines[0]);
        let mut course = started(JobSettings { labels: vec!["east".into()], ..Default::default() }, &mut fleet, 5);
        assert!(course.status == JobStatus::Active && reason(&course).contains(part), "{}", reason(&course));

        fleet.engines[0] = engine("one", "");
        course.steer(&mut fleet, 9);
        assert_eq!(course.problem().unwrap().since, 5, "it has waited since it was started");
        fleet.engines[0].settings.labels.push("east".into());
        course.steer(&mut fleet, 9);
        assert_eq!((hosts(&course), course.problem()), (vec!["one"], None));
    }
}

#[test]
fn an_engine_with_a_cpu_limit_is_measured_between_starts() {
    let mut fleet = fleet(&["one"]);
    fleet.engines[0].settings.max_cpu_percent = Some(80);
    let [first, mut second] = [0; 2].map(|now| started(JobSettings::default(), &mut fleet, now));
    assert!(hosts(&first) == ["one"] && reason(&second).contains("being measured"));
    second.steer(&mut fleet, 3_000);
    assert_eq!(hosts(&second), ["one"]);
}

#[test]
fn a_failing_job_tries_fresh_engines_first_and_then_backs_off_until_its_limit() {
    let mut fleet = fleet(&["one", "two"]);
    fleet.engines[1].active_jobs = 9;
    let settings = JobSettings { max_failures_per_engine: Some(2), ..with(Failover::NeverTwice) };
    let mut course = started(settings, &mut fleet, 0);
    fail(&mut course, &mut fleet, 0);
    assert_eq!(hosts(&course), ["two"]);
    fail(&mut course, &mut fleet, 0);
    assert!(reason(&course).contains("tries again shortly. It broke."));
    for (now, host) in [(5_000, "one"), (10_000, "two")] {
        course.steer(&mut fleet, now);
        assert_eq!(hosts(&course), [host]);
        fail(&mut course, &mut fleet, now);
    }
    course.steer(&mut fleet, 1_000_000);
    assert!(course.status == JobStatus::Active && reason(&course).contains("as often as it may"));
    course.synchronize(&fleet, 1_000_000).unwrap();
    course.steer(&mut fleet, 1_000_000);
    assert_eq!(hosts(&course), ["one"]);
}

#[test]
fn only_failures_count_towards_the_limit_of_failovers() {
    let mut fleet = fleet(&["one", "two", "three"]);
    let mut course = started(JobSettings { max_failovers: Some(1), ..with(Failover::StayUp) }, &mut fleet, 0);
    fleet.engines[0].presence = Presence::Lost;
    course.steer(&mut fleet, 0);
    fail(&mut course, &mut fleet, 0);
    assert_eq!(hosts(&course), ["three"]);
    fail(&mut course, &mut fleet, 0);
    assert_eq!((course.status, course.problem().unwrap().kind), (JobStatus::Inactive, ProblemKind::FailoversExhausted));
}

#[test]
fn a_stop_is_forced_at_its_deadline_and_given_up_a_lease_later() {
    let mut fleet = fleet(&["one"]);
    let mut course = started(JobSettings::default(), &mut fleet, 0);
    course.stop(0);
    for (now, wish) in [(119_999, Wish::Stop), (120_000, Wish::Kill), (119_999 + HUB_LEASE_MILLIS, Wish::Kill)] {
        course.watch(&mut fleet, now);
        assert_eq!(course.holds().next().unwrap().1.wish(), wish);
    }
    course.watch(&mut fleet, course.next_deadline().unwrap());
    assert!(course.status == JobStatus::InactiveError && course.can_start().is_err());
    course.acknowledge(200_000).unwrap();
    assert_eq!((course.status, course.problem(), course.can_start()), (JobStatus::Inactive, None, Ok(true)));
}

#[test]
fn a_job_that_must_never_run_twice_waits_out_the_lease_of_a_removed_engine() {
    let mut fleet = fleet(&["one", "two"]);
    let mut course = started(with(Failover::NeverTwice), &mut fleet, 0);
    fleet.engines.remove(0);
    course.steer(&mut fleet, 0);
    assert_eq!(hosts(&course), ["one"]);
    course.steer(&mut fleet, HUB_LEASE_MILLIS);
    assert_eq!(hosts(&course), ["two"]);
}

#[test]
fn each_instance_goes_back_to_its_own_engine() {
    let mut fleet = fleet(&["one", "two"]);
    fleet.engines[0].active_jobs = 5;
    let mut course = started(JobSettings { instance_count: 3, ..Default::default() }, &mut fleet, 0);
    assert_eq!(reason(&course), "Instance 3: Waiting for an engine. Each that matches has another instance of it.");
    course.restart(0);
    (0..2).for_each(|_| end(&mut course, Outcome::Stopped, &mut fleet, 0));
    fleet.engines[0].active_jobs = 0;
    fleet.engines[1].active_jobs = 5;
    assert!(course.ending.take().unwrap().is_restart);
    course.resume(course.rules.clone(), 0);
    course.steer(&mut fleet, 0);
    assert_eq!(hosts(&course), ["two", "one"]);
}

#[test]
fn the_first_engine_back_is_not_given_the_jobs_of_the_others() {
    let mut fleet = fleet(&["one", "two", "three"]);
    let mut courses = [0; 6].map(|now| started(with(Failover::NeverTwice), &mut fleet, now));
    let mut steer_all = |fleet: &mut Fleet| {
        courses.iter_mut().for_each(|course| _ = course.steer(fleet, 0));
        courses.iter().map(|course| hosts(course).concat()).collect::<Vec<_>>()
    };
    fleet.engines.iter_mut().for_each(|engine| (engine.presence, engine.active_jobs) = (Presence::Lost, 0));
    assert_eq!(steer_all(&mut fleet), [""; 6]);

    for (index, expected) in [(0, ["one", "", "", "one", "", ""]), (1, ["one", "two", "", "one", "two", ""])] {
        fleet.engines[index].presence = Presence::Online;
        fleet.just_back.insert(fleet.engines[index].id.clone());
        assert_eq!(steer_all(&mut fleet), expected);
    }
    fleet.just_back.remove("one");
    assert_eq!(steer_all(&mut fleet), ["one", "two", "one", "one", "two", "two"]);
}

#[test]
fn an_engine_that_has_not_been_heard_lately_is_given_nothing() {
    let mut fleet = Fleet { heard_since: 10, ..fleet(&["one", "two"]) };
    fleet.engines[1].last_seen_at = 10;
    assert_eq!(hosts(&started(JobSettings { instance_count: 2, ..Default::default() }, &mut fleet, 10)), ["two"]);
}

#[test]
fn a_restart_waits_for_the_only_engine_that_can_run_the_job() {
    let mut fleet = fleet(&["one"]);
    let mut course = started(JobSettings::default(), &mut fleet, 0);
    fleet.engines[0].presence = Presence::Lost;
    course.restart(0);
    (0..=1_000_000).step_by(1_000).for_each(|now| course.watch(&mut fleet, now));
    assert!(course.is_restarting() && reason(&course).contains("restarts when it is back"));

    fleet.engines[0].presence = Presence::Online;
    course.watch(&mut fleet, 1_000_000);
    assert_eq!((course.holds().next().unwrap().1.wish(), course.next_deadline()), (Wish::Stop, Some(1_120_000)));
}

#[test]
fn a_forced_stop_is_not_given_up_for_the_hubs_own_outage() {
    let mut fleet = fleet(&["one"]);
    let mut course = started(JobSettings::default(), &mut fleet, 0);
    course.force_stop(0);
    fleet.watching_since = 60_000;
    for (now, status) in [(60_000, JobStatus::Deactivating), (60_000 + HUB_LEASE_MILLIS, JobStatus::InactiveError)] {
        course.watch(&mut fleet, now);
        assert_eq!(course.status, status);
    }
}

#[test]
fn a_job_without_failover_restarts_on_its_draining_engine_but_is_not_started_there() {
    let mut fleet = fleet(&["one", "two"]);
    let mut course = started(JobSettings::default(), &mut fleet, 0);
    fleet.engines[0].settings.draining = true;
    course.restart(0);
    end(&mut course, Outcome::Stopped, &mut fleet, 0);
    course.resume(course.rules.clone(), 0);
    course.steer(&mut fleet, 0);
    assert_eq!(hosts(&course), ["one"]);

    course.stop(0);
    end(&mut course, Outcome::Stopped, &mut fleet, 0);
    course.start(course.rules.clone(), 0);
    course.steer(&mut fleet, 0);
    assert!(hosts(&course).is_empty() && reason(&course).contains("being drained"));
}
