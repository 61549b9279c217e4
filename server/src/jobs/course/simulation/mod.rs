//! The state machine under seeded schedules of crashes, partitions, delays, repeats and users' whims.
//!
//! The courses are the real ones. The hub around them and the engines are models that keep the rules of the lease.

mod engine;
mod hub;
mod network;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use millrace_protocol::link::{HUB_LEASE_MILLIS, Wish};
use millrace_protocol::{Failover, JobSettings, JobStatus, Outcome};

use super::{Rules, Step};
use engine::Engine;
use hub::Hub;

const SCHEDULES: u64 = 3000;
const TICK: i64 = 500;
const CHAOS_ENDS: i64 = 60_000;
/// Enough for a lease, a forced stop and the back-off after a few failures.
const CALM_ENDS: i64 = 200_000;
const ENGINES: usize = 3;

struct World {
    rng: Rng,
    now: i64,
    hub: Hub,
    engines: Vec<Engine>,
    /// What users last asked of each job, and the hub accepted.
    is_wanted: Vec<bool>,
    /// The jobs that an operator was told may still be running somewhere.
    in_doubt: BTreeSet<usize>,
}

impl World {
    fn new(seed: u64, hub_lease: i64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let rules = [Failover::NeverTwice, Failover::NeverTwice, Failover::StayUp, Failover::Off].map(|failover| {
            let (instance_count, stop_seconds) = (rng.u32(1..=2), rng.u32(1..20));
            let max_failovers = (rng.u8(..4) == 0).then_some(1);
            let settings = JobSettings { failover, instance_count, stop_seconds, max_failovers, ..Default::default() };
            Rules { settings, ..Rules::default() }
        });
        let mut hub = Hub::new(rules.to_vec(), hub_lease);
        (0..rules.len()).for_each(|job| assert!(hub.start(job, 0)));
        let engines = (0..ENGINES).map(Engine::new).collect();
        Self { rng, now: 0, hub, engines, is_wanted: vec![true; rules.len()], in_doubt: BTreeSet::new() }
    }

    fn run(mut self) -> Result<BTreeSet<&'static str>, String> {
        while self.now < CHAOS_ENDS {
            self.misbehave();
            self.tick(true)?;
        }
        self.heal();
        while self.unsettled().is_some() && self.now < CALM_ENDS {
            self.tick(false)?;
        }
        self.unsettled().map_or(Ok(self.hub.seen), Err)
    }

    fn misbehave(&mut self) {
        let (now, job, engine) = (self.now, self.rng.usize(..self.is_wanted.len()), self.rng.usize(..ENGINES));
        let until = now + self.rng.i64(1_000..25_000);
        match self.rng.u8(..120) {
            0 => self.engines[engine].crash(until),
            1 | 2 => self.engines[engine].network.cut_until = until,
            3 => self.engines[engine].network.deaf_until = until,
            4 => self.hub.crash(until, &mut self.engines),
            5..=7 => self.engines[engine].end(job, Outcome::Failed(super::hub_failure("broken", String::new()))),
            8 => self.engines[engine].end(job, Outcome::Finished),
            9 => self.engines[engine].block(job),
            _ if self.hub.is_down(now) => {}
            10..=13 if self.hub.start(job, now) => self.is_wanted[job] = true,
            14 | 15 => {
                let is_forced = self.rng.bool();
                self.hub.change(
                    job,
                    now,
                    |course, _| if is_forced { course.force_stop(now) } else { course.stop(now) },
                );
                self.is_wanted[job] = false;
            }
            16 => self.hub.change(job, now, |course, _| course.restart(now)),
            17..=19 => self.hub.change(job, now, |course, _| _ = course.acknowledge(now)),
            20 => self.hub.change(job, now, |course, fleet| _ = course.synchronize(fleet, now)),
            21 | 22 => self.hub.change(job, now, |course, fleet| _ = course.balance(fleet, None, now)),
            23 => self.hub.configure(engine, now, |settings| settings.draining ^= true),
            24 => self.hub.configure(engine, now, |settings| settings.max_jobs = Some(2)),
            _ => {}
        }
    }

    fn heal(&mut self) {
        for index in 0..ENGINES {
            self.engines[index].heal();
            self.hub.configure(index, self.now, |settings| *settings = Default::default());
        }
    }

    fn tick(&mut self, is_stormy: bool) -> Result<(), String> {
        self.now += TICK;
        for engine in &mut self.engines {
            engine.tick(self.now, is_stormy.then_some(&mut self.rng));
        }
        self.hub.tick(self.now, &mut self.engines, is_stormy.then_some(&mut self.rng));
        self.hub
            .fault
            .take()
            .or_else(|| self.violation())
            .map_or(Ok(()), |fault| Err(format!("{fault} at {}", self.now)))
    }

    fn violation(&mut self) -> Option<String> {
        let mut holders = BTreeMap::<_, u32>::new();
        for (job, instance) in self.engines.iter().flat_map(Engine::working) {
            *holders.entry((job, instance)).or_default() += 1;
        }
        self.in_doubt.extend(&self.hub.abandoned);
        for ((job, instance), count) in holders {
            let course = &self.hub.courses[job];
            let is_excused = match course.failover() {
                Failover::NeverTwice => false,
                Failover::StayUp => true,
                Failover::Off => self.in_doubt.contains(&job),
            };
            if count > 1 && !is_excused {
                return Some(format!("two holders of instance {instance} of job {job}"));
            }
            if course.status.is_inactive() && !is_excused {
                return Some(format!("the inactive job {job} is running"));
            }
        }
        let is_revived = |job: &usize| !self.is_wanted[*job] && self.hub.courses[*job].is_wanted();
        (0..self.is_wanted.len()).find(is_revived).map(|job| format!("the stopped job {job} came back"))
    }

    /// Once all is calm, each job must be just where the hub says, and that must be what its user last asked for.
    fn unsettled(&self) -> Option<String> {
        let working: BTreeSet<_> = self.engines.iter().flat_map(Engine::working).collect();
        let mut expected = Vec::new();
        for (job, course) in self.hub.courses.iter().enumerate() {
            let has_excuse = |step: &Step| match step {
                Step::Done(Outcome::Finished) => true,
                Step::Done(Outcome::Failed(_)) => course.failover() == Failover::Off,
                _ => false,
            };
            let is_over = !self.is_wanted[job] || self.hub.has_ended_itself[job];
            if is_over != course.status.is_inactive() || course.status == JobStatus::Deactivating {
                return Some(format!("job {job} is {:?} in the end", course.status));
            }
            for slot in course.slots.iter().filter(|slot| !is_over && !has_excuse(&slot.step)) {
                if slot.hold().is_none_or(|hold| hold.wish() != Wish::Run) {
                    return Some(format!("instance {} of job {job} is lost: {:?}", slot.number, slot.problem));
                }
                expected.push((job, slot.number));
            }
        }
        let count = self.engines.iter().flat_map(Engine::working).count();
        (!working.iter().eq(&expected) || count != expected.len()).then(|| format!("{working:?} run, not {expected:?}"))
    }
}

#[test]
fn no_schedule_has_two_holders_or_loses_or_revives_a_job() {
    let mut seen = BTreeSet::new();
    for seed in 0..SCHEDULES {
        seen.extend(World::new(seed, HUB_LEASE_MILLIS).run().unwrap_or_else(|fault| panic!("seed {seed}: {fault}")));
    }
    let hard_cases =
        ["abandoned", "acknowledged", "failed_over", "failovers_exhausted", "forced", "moving", "restarting"];
    assert!(hard_cases.iter().all(|action| seen.contains(action)), "the schedules reached only {seen:?}");
}

#[test]
fn a_hub_that_gives_up_before_its_engines_do_is_found_out() {
    let has_two_holders = |seed| World::new(seed, 6_000).run().is_err_and(|fault| fault.contains("two holders"));
    assert!((0..SCHEDULES).any(has_two_holders));
}
