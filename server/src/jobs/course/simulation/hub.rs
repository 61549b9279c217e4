//! A model of the hub around the real courses. What is in its database outlives a crash, and its links do not.

use std::collections::BTreeSet;

use fastrand::Rng;
use millrace_protocol::link::RunState;
use millrace_protocol::{EngineSettings, Failover, Outcome, Presence};

use super::super::{Course, Ending, Fleet, Rules, Step, tests};
use super::ENGINES;
use super::engine::Engine;
use super::network::{Down, Task, Up};

pub struct Hub {
    pub courses: Vec<Course>,
    /// Whether each job's last run ended without a stop, for a reason that allows it.
    pub has_ended_itself: Vec<bool>,
    pub abandoned: BTreeSet<usize>,
    /// Every kind of thing that has happened.
    pub seen: BTreeSet<&'static str>,
    pub fault: Option<String>,
    rules: Vec<Rules>,
    /// The instances that were heard to finish since a user last started their job.
    finished: BTreeSet<(usize, u32)>,
    fleet: Fleet,
    /// Each engine's link, with what it was last sent.
    links: [Option<(u32, Option<Vec<Task>>)>; ENGINES],
    lease: i64,
    down_until: i64,
}

impl Hub {
    pub fn new(rules: Vec<Rules>, lease: i64) -> Self {
        let engines = (0..ENGINES).map(|index| tests::engine(&index.to_string(), "")).collect();
        Self {
            courses: vec![Course::default(); rules.len()],
            has_ended_itself: vec![false; rules.len()],
            abandoned: BTreeSet::new(),
            seen: BTreeSet::new(),
            fault: None,
            rules,
            finished: BTreeSet::new(),
            fleet: Fleet { engines, ..Fleet::default() },
            links: Default::default(),
            lease,
            down_until: 0,
        }
    }

    pub fn is_down(&self, now: i64) -> bool {
        now < self.down_until
    }

    pub fn crash(&mut self, until: i64, engines: &mut [Engine]) {
        (self.down_until, self.fleet.watching_since, self.links) = (until, until, Default::default());
        engines.iter_mut().for_each(Engine::drop_link);
    }

    /// Tells whether that began a run.
    pub fn start(&mut self, job: usize, now: i64) -> bool {
        if self.courses[job].can_start() != Ok(true) {
            return false;
        }
        self.finished.retain(|(other, _)| *other != job);
        self.has_ended_itself[job] = false;
        let rules = self.rules[job].clone();
        self.change(job, now, |course, _| course.start(rules, now));
        true
    }

    pub fn change(&mut self, job: usize, now: i64, change: impl FnOnce(&mut Course, &mut Fleet)) {
        change(&mut self.courses[job], &mut self.fleet);
        self.save(job, now);
        self.steer(now);
    }

    pub fn configure(&mut self, engine: usize, now: i64, change: impl FnOnce(&mut EngineSettings)) {
        change(&mut self.fleet.engines[engine].settings);
        self.steer(now);
    }

    pub fn tick(&mut self, now: i64, engines: &mut [Engine], mut storm: Option<&mut Rng>) {
        for engine in engines.iter_mut() {
            while now >= engine.network.cut_until
                && let Some((link, message)) = engine.network.up.receive(now)
            {
                if !self.is_down(now) {
                    self.answer(engine, link, message, now, storm.as_deref_mut());
                }
            }
        }
        if self.is_down(now) {
            return;
        }
        let mut is_due = self.courses.iter().any(|course| course.is_waiting() || course.next_deadline().is_some());
        for (engine, link) in self.fleet.engines.iter_mut().zip(&mut self.links) {
            if engine.presence != Presence::Lost && now >= engine.last_seen_at.max(self.down_until) + self.lease {
                (engine.presence, *link, is_due) = (Presence::Lost, None, true);
            }
        }
        if is_due {
            self.steer(now);
        }
        // A link can miss the notice of a change. It then learns of it only with the next report.
        if storm.as_mut().is_none_or(|rng| rng.bool()) {
            engines.iter_mut().for_each(|engine| self.send_wanted(engine, now, storm.as_deref_mut()));
        }
    }

    fn answer(&mut self, engine: &mut Engine, link: u32, message: Up, now: i64, mut storm: Option<&mut Rng>) {
        let (index, is_current) = (engine.index, self.links[engine.index].as_ref().is_some_and(|own| own.0 == link));
        match message {
            Up::Hello => {
                self.links[index] = Some((link, None));
                let known = &mut self.fleet.engines[index];
                (known.presence, known.last_seen_at) = (Presence::Online, now);
                self.steer(now);
                self.send_wanted(engine, now, storm);
            }
            Up::Report { sent_at, runs } if is_current => {
                self.fleet.engines[index].last_seen_at = now;
                runs.iter().for_each(|(job, epoch, state)| self.hear(*job, *epoch, state, now));
                self.send_wanted(engine, now, storm.as_deref_mut());
                engine.network.down.send(link, Down::Renewed { sent_at }, now, storm);
            }
            Up::Report { .. } => {}
        }
    }

    fn hear(&mut self, job: usize, epoch: i64, state: &RunState, now: i64) {
        let held = self.courses[job].holds().find(|(_, hold)| hold.epoch == epoch);
        if held.is_some_and(|(_, hold)| hold.heard == *state) {
            return;
        }
        if let (Some((slot, _)), RunState::Ended { outcome: Outcome::Finished }) = (held, state) {
            self.finished.insert((job, slot.number));
        }
        self.change(job, now, |course, _| course.hear(epoch, state, true, now));
    }

    fn send_wanted(&mut self, engine: &mut Engine, now: i64, storm: Option<&mut Rng>) {
        let Some((link, sent)) = &mut self.links[engine.index] else { return };
        let id = &self.fleet.engines[engine.index].id;
        let mut tasks = Vec::new();
        for (job, course) in self.courses.iter().enumerate() {
            for (slot, hold) in course.holds().filter(|(_, hold)| hold.engine == *id) {
                tasks.push(Task {
                    job,
                    instance: slot.number,
                    epoch: hold.epoch,
                    wish: hold.wish(),
                    failover: course.failover(),
                });
            }
        }
        if sent.as_ref() != Some(&tasks) {
            engine.network.down.send(*link, Down::Wanted(sent.insert(tasks).clone()), now, storm);
        }
    }

    fn steer(&mut self, now: i64) {
        for job in 0..self.courses.len() {
            self.courses[job].watch(&mut self.fleet, now);
            self.save(job, now);
        }
        for job in 0..self.courses.len() {
            if self.courses[job].is_waiting() {
                self.courses[job].steer(&mut self.fleet, now);
                self.save(job, now);
            }
        }
    }

    fn save(&mut self, job: usize, now: i64) {
        let course = &mut self.courses[job];
        match course.ending.take() {
            Some(Ending { is_restart: true, .. }) => course.resume(self.rules[job].clone(), now),
            Some(Ending { outcome: Outcome::Finished, .. }) => self.has_ended_itself[job] = true,
            Some(Ending { outcome: Outcome::Failed(_), .. }) => {
                self.has_ended_itself[job] |= course.failover() == Failover::Off
            }
            Some(_) | None => {}
        }
        if course.notes.is_empty() {
            return;
        }
        let actions: Vec<_> = course.notes.drain(..).map(|note| note.action).collect();
        self.has_ended_itself[job] |= actions.contains(&"failovers_exhausted");
        self.abandoned.extend(actions.contains(&"abandoned").then_some(job));
        if course
            .slots
            .iter()
            .any(|slot| !matches!(slot.step, Step::Done(_)) && self.finished.contains(&(job, slot.number)))
        {
            self.fault = Some(format!("finished work of job {job} was revived"));
        }
        if course.holds().map(|(_, hold)| &hold.engine).collect::<BTreeSet<_>>().len() < course.holds().count() {
            self.fault = Some(format!("an engine has two instances of job {job}"));
        }
        self.recount(job, actions.contains(&"placed"));
        self.seen.extend(actions);
    }

    fn recount(&mut self, job: usize, has_placed: bool) {
        let holds = || self.courses.iter().flat_map(Course::holds);
        let newest = self.courses[job].holds().max_by_key(|(_, hold)| hold.epoch).filter(|_| has_placed);
        for engine in &mut self.fleet.engines {
            engine.active_jobs = holds().filter(|(_, hold)| hold.engine == engine.id).map(|_| 1).sum();
            let is_overfull = engine.settings.max_jobs.is_some_and(|limit| engine.active_jobs > limit);
            if is_overfull && newest.is_some_and(|(_, hold)| hold.engine == engine.id) {
                self.fault = Some(format!("the engine {} was filled past its limit", engine.id));
            }
        }
        self.fleet.leaving.clear();
        for (slot, hold) in holds() {
            slot.bound_for.iter().for_each(|target| self.fleet.add_move(&hold.engine, target));
        }
    }
}
