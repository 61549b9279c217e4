//! Choosing an engine for an instance, or saying why it has to wait.

use millrace_protocol::{Engine, Failover};

use super::{Course, Fleet, Rules, Slot, Step};
use crate::text::quoted;

/// How long an instance keeps off an engine on which it has failed once. It doubles with each further failure.
const FIRST_BACK_OFF_MILLIS: i64 = 5_000;
const LONGEST_BACK_OFF_MILLIS: i64 = 300_000;

impl Rules {
    pub fn suit(&self, engine: &Engine) -> bool {
        self.has_type(engine) && self.has_labels(engine) && self.has_libraries(engine)
    }

    fn has_type(&self, engine: &Engine) -> bool {
        engine.profile.engine_type == self.engine_type
    }

    fn has_labels(&self, engine: &Engine) -> bool {
        self.settings.labels.iter().all(|needed| engine.labels().any(|label| label == needed))
    }

    fn has_libraries(&self, engine: &Engine) -> bool {
        self.libraries.iter().all(|needed| engine.profile.libraries.contains(needed))
    }
}

/// The engines that are still in question. The first test that none of them passes is the reason for waiting.
struct Sieve<'a> {
    left: Vec<&'a Engine>,
    /// How a reason begins.
    opening: String,
}

impl Sieve<'_> {
    fn keep(&mut self, passes: impl Fn(&Engine) -> bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
        self.left.retain(|engine| passes(engine));
        if self.left.is_empty() { Err(format!("{} {}", self.opening, otherwise())) } else { Ok(()) }
    }
}

impl Course {
    pub(super) fn choose<'a>(&self, index: usize, fleet: &'a Fleet, now: i64) -> Result<&'a Engine, String> {
        let slot = &self.slots[index];
        let mut sieve = self.matching(fleet)?;
        sieve.keep(|engine| !self.is_taken(engine, slot), || "Each that matches has another instance of it.".into())?;

        let home = self.homes.get(&slot.number);
        let tie = sieve.left.iter().find(|engine| Some(&engine.id) == home && self.failover() == Failover::Off);
        let mut subject = "Each that could run it";
        if let Some(&engine) = tie {
            let opening = format!("Waiting for the engine “{}”, on which this job left off.", engine.profile.name);
            (sieve, subject) = (Sieve { left: vec![engine], opening }, "It");
        }

        let failures = |engine: &Engine| slot.failures.get(&engine.id).copied().unwrap_or(0);
        let (failed_at, failure) =
            slot.last_failure.as_ref().map(|(at, failure)| (*at, failure.to_string())).unwrap_or_default();
        sieve.keep(
            |engine| self.rules.settings.max_failures_per_engine.is_none_or(|limit| failures(engine) < limit),
            || format!("It has failed on each as often as it may; synchronize it to try again. {failure}"),
        )?;
        sieve.keep(
            |engine| fleet.is_in_touch(engine),
            || format!("{subject} is offline. Start it, or remove it if it is gone."),
        )?;
        // Draining leaves a job without failover where it is, and a mere restart must not take it down.
        let restarts_on = slot.bound_for.as_ref().filter(|_| self.failover() == Failover::Off);
        sieve.keep(
            |engine| !engine.settings.draining || restarts_on == Some(&engine.id),
            || format!("{subject} is being drained. Let it take jobs again, or change the labels."),
        )?;
        sieve.keep(
            |engine| failures(engine) == 0 || now >= failed_at + back_off(failures(engine)),
            || format!("It has failed on each that could run it, and tries again shortly. {failure}"),
        )?;
        sieve.keep(Engine::has_room, || format!("{subject} is at its limit of jobs."))?;
        sieve.keep(Engine::has_cpu, || format!("{subject} is at its CPU limit."))?;
        sieve.keep(Engine::has_memory, || format!("{subject} is at its memory limit."))?;
        sieve.keep(
            |engine| fleet.has_settled(engine, now),
            || format!("{subject} has just taken a job, and its CPU and memory are being measured."),
        )?;

        // A fleet that was cut off comes back one engine at a time, and the first must not get the work of all.
        let former = slot.engine.as_ref().and_then(|former| fleet.get(&former.id));
        let is_just_back = |engine: &Engine| fleet.just_back.contains(&engine.id);
        if former.is_some_and(|former| !former.is_online()) && sieve.left.iter().all(|engine| is_just_back(engine)) {
            return Err(format!("{} Engines are coming back, and “{}” may too.", sieve.opening, slot.engine_name()));
        }
        let returning = former.filter(|former| is_just_back(former)).map(|former| &former.id);

        let is = |wanted: Option<&String>, engine: &Engine| wanted == Some(&engine.id);
        let rank = |engine: &&Engine| {
            let is_meant = is(slot.bound_for.as_ref().or(returning), engine);
            (!is_meant, failures(engine), fleet.coming_load(engine), !is(home, engine))
        };
        sieve.left.into_iter().min_by_key(rank).ok_or(sieve.opening)
    }

    fn matching<'a>(&self, fleet: &'a Fleet) -> Result<Sieve<'a>, String> {
        let rules = &self.rules;
        let mut sieve = Sieve { left: fleet.engines.iter().collect(), opening: "Waiting for an engine.".to_owned() };
        sieve.keep(|_| true, || "None is registered yet.".into())?;
        sieve.keep(
            |engine| rules.only_engine.as_ref().is_none_or(|only| *only == engine.id),
            || "Its authoring engine was removed.".into(),
        )?;
        sieve.keep(|engine| rules.has_type(engine), || "None is of the type that the pipeline is made for.".into())?;
        sieve.keep(
            |engine| rules.has_labels(engine),
            || format!("None is labelled {}.", quoted(&rules.settings.labels)),
        )?;
        let mut scarce = rules.libraries.clone();
        scarce.retain(|library| sieve.left.iter().any(|engine| !engine.profile.libraries.contains(library)));
        sieve.keep(
            |engine| rules.has_libraries(engine),
            || format!("None that matches has these stage libraries: {}.", quoted(&scarce)),
        )?;
        sieve.keep(
            |engine| fleet.permits(&rules.user, engine),
            || "Whoever started it may use none that matches. Share one, or synchronize it to take charge.".into(),
        )?;
        Ok(sieve)
    }

    /// Whether the engine holds an instance of this job, or is being kept for another than `own`.
    fn is_taken(&self, engine: &Engine, own: &Slot) -> bool {
        self.slots.iter().any(|slot| {
            let tie = self.homes.get(&slot.number).filter(|_| self.failover() == Failover::Off);
            let is_kept = slot.number != own.number && [slot.bound_for.as_ref(), tie].contains(&Some(&engine.id));
            match &slot.step {
                Step::Held(hold) => hold.engine == engine.id || is_kept,
                Step::Queued => is_kept,
                Step::Done(_) => false,
            }
        })
    }
}

fn back_off(failures: u32) -> i64 {
    (FIRST_BACK_OFF_MILLIS << (failures - 1).min(10)).min(LONGEST_BACK_OFF_MILLIS)
}
