use super::*;

/// A Pod's name and revision, and its engine's jobs if it has an engine.
type Pod = (&'static str, u32, Option<u32>);

fn spec(image: &str) -> EngineSpec {
    EngineSpec { image: image.to_owned(), ..EngineSpec::default() }
}

fn started(count: u32) -> Rollout {
    Rollout { is_started: true, ..Rollout::new(count, spec("first")) }
}

fn show(rollout: &mut Rollout, pods: &[Pod]) -> Engines {
    let engine = |&(name, _, jobs): &Pod| {
        Some((name.to_owned(), PodEngine { id: name.to_owned(), presence: Presence::Online, active_jobs: jobs? }))
    };
    let pod = |&(name, revision, _): &Pod| ObservedPod { name: name.to_owned(), revision, ..ObservedPod::default() };
    let engines = pods.iter().filter_map(engine).collect();
    rollout.observe(Observation { pods: pods.iter().map(pod).collect(), trouble: None }, &engines);
    engines
}

/// `REVISION×REPLICAS`, and each dismissed Pod after a minus.
fn orders(rollout: &Rollout) -> Vec<String> {
    let text = |Target { revision, replicas, dismissed, .. }| {
        dismissed.iter().fold(format!("{revision}×{replicas}"), |text, pod| format!("{text} -{pod}"))
    };
    rollout.targets().into_iter().map(text).collect()
}

#[test]
fn scaling_down_takes_pods_without_an_engine_and_then_the_least_busy() {
    let mut rollout = started(2);
    show(&mut rollout, &[("a", 1, None), ("b", 1, Some(0)), ("c", 1, Some(2)), ("d", 1, Some(1))]);
    assert_eq!(orders(&rollout), ["1×2 -a -b"]);
}

#[test]
fn a_pod_stays_until_its_jobs_have_left_and_the_choice_holds_meanwhile() {
    let mut rollout = started(1);
    show(&mut rollout, &[("a", 1, Some(2)), ("b", 1, Some(3))]);
    assert!(rollout.is_leaving("a"));
    show(&mut rollout, &[("a", 1, Some(2)), ("b", 1, Some(0))]);
    assert_eq!(orders(&rollout), ["1×2"]);
    show(&mut rollout, &[("a", 1, Some(0)), ("b", 1, Some(2))]);
    assert_eq!(orders(&rollout), ["1×1 -a"]);
    let engines = show(&mut rollout, &[("b", 1, Some(2))]);
    assert_eq!(rollout.status(&engines), DeploymentStatus::Running);
}

#[test]
fn scaling_up_again_reprieves_the_draining_but_not_the_dismissed() {
    let (mut rollout, pods) = (started(0), [("a", 1, Some(1)), ("b", 1, Some(0))]);
    show(&mut rollout, &pods);
    rollout.count = 2;
    show(&mut rollout, &pods);
    assert!(!rollout.is_leaving("a"));
    assert_eq!(orders(&rollout), ["1×2 -b"]);
}

#[test]
fn an_upgrade_gives_up_an_old_engine_for_each_new_one_that_is_online() {
    let (mut rollout, old) = (started(2), [("a", 1, Some(1)), ("b", 1, Some(0))]);
    show(&mut rollout, &old);
    assert!(!rollout.upgrade(spec("first")) && rollout.upgrade(spec("second")));
    show(&mut rollout, &[old[0], old[1], ("c", 2, None), ("d", 2, None)]);
    assert_eq!(orders(&rollout), ["1×2", "2×2"]);
    let engines = show(&mut rollout, &[old[0], old[1], ("c", 2, Some(0)), ("d", 2, None)]);
    assert_eq!(orders(&rollout), ["1×1 -b", "2×2"]);
    assert_eq!(rollout.status(&engines), DeploymentStatus::Upgrading);
    show(&mut rollout, &[("a", 1, Some(0)), ("c", 2, Some(1)), ("d", 2, Some(0))]);
    assert_eq!(orders(&rollout), ["2×2"]);
}

#[test]
fn an_old_pod_that_cannot_start_makes_room_at_once() {
    let mut rollout = started(1);
    let stuck = ObservedPod { name: "a".into(), revision: 1, trouble: Some("No image".into()), is_terminating: false };
    let seen = Observation { pods: vec![stuck], trouble: None };
    rollout.observe(seen.clone(), &Engines::new());
    rollout.upgrade(spec("second"));
    rollout.observe(seen, &Engines::new());
    assert_eq!(orders(&rollout), ["2×1"]);
}

#[test]
fn a_stop_waits_for_jobs_unless_it_is_forced() {
    let mut rollout = Rollout::new(1, spec("first"));
    let engines = show(&mut rollout, &[("a", 1, Some(1))]);
    assert_eq!(orders(&rollout), ["1×1"]);
    rollout.force(&engines);
    assert!(orders(&rollout).is_empty());
    show(&mut rollout, &[]);
    assert_eq!(rollout.status(&engines), DeploymentStatus::Stopping);
    assert_eq!(rollout.status(&Engines::new()), DeploymentStatus::Stopped);
}
