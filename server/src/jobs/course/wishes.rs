//! What users ask of a job. A wish that is already granted changes nothing, and a refusal says what to do instead.

use millrace_protocol::{Failover, JobSettings, JobStatus, Outcome};

use super::{Course, Fleet, Intent, Order, Rules, Slot, Step};

pub type Refusal = &'static str;

const UNACKNOWLEDGED: Refusal = "An engine never confirmed that this job stopped. Acknowledge that first.";

impl Course {
    /// Whether a start would begin a run.
    pub fn can_start(&self) -> Result<bool, Refusal> {
        match self.intent {
            Intent::Rest if self.status == JobStatus::InactiveError => Err(UNACKNOWLEDGED),
            Intent::Rest => Ok(true),
            Intent::Run | Intent::Restart => Ok(false),
            Intent::Stop => Err("This job is still stopping. Start it once it is inactive."),
        }
    }

    /// Queues every instance of a job that [can start](Self::can_start).
    pub fn start(&mut self, rules: Rules, now: i64) {
        self.slots.clear();
        self.resume(rules, now);
    }

    /// Begins the run that follows a restart's ending. Instances that had finished stay so.
    pub fn resume(&mut self, rules: Rules, now: i64) {
        let before = std::mem::take(&mut self.slots);
        let slot = |number| match before.iter().find(|slot| slot.number == number) {
            Some(slot) if slot.step == Step::Done(Outcome::Finished) => slot.clone(),
            Some(slot) if rules.settings.failover == Failover::Off => {
                Slot { bound_for: slot.engine.as_ref().map(|engine| engine.id.clone()), ..Slot::queued(number, now) }
            }
            _ => Slot::queued(number, now),
        };
        self.slots = (1..=rules.settings.instance_count).map(slot).collect();
        (self.intent, self.rules, self.started_at) = (Intent::Run, rules, now);
        (self.has_begun, self.failovers, self.verdict) = (false, 0, None);
        self.note(None, "started", "Started.");
        self.settle(now);
    }

    pub fn stop(&mut self, now: i64) {
        if matches!(self.intent, Intent::Run | Intent::Restart) {
            self.note(None, "stopping", "Asked to stop.");
            self.wind_down(Intent::Stop, now);
            self.settle(now);
        }
    }

    pub fn force_stop(&mut self, now: i64) {
        self.stop(now);
        if self.slots.iter_mut().map(|slot| slot.kill(now)).filter(|is_news| *is_news).count() > 0 {
            self.note(None, "forced", "Forced to stop.");
        }
    }

    /// Has the run make way for another. A stop that came first still wins.
    pub fn restart(&mut self, now: i64) {
        if self.intent == Intent::Run {
            self.note(None, "restarting", "Stopping, to start again with what was changed.");
            self.wind_down(Intent::Restart, now);
            self.settle(now);
        }
    }

    /// Takes up what needs no restart.
    pub fn adjust(&mut self, new: &JobSettings) {
        let JobSettings { priority, max_failures_per_engine, max_failovers, stop_seconds, .. } = *new;
        let kept = std::mem::take(&mut self.rules.settings);
        self.rules.settings = JobSettings { priority, max_failures_per_engine, max_failovers, stop_seconds, ..kept };
    }

    pub fn acknowledge(&mut self, now: i64) -> Result<(), Refusal> {
        if self.intent != Intent::Rest {
            return Err("This job is not inactive. Its problem clears once the cause is gone.");
        }
        if self.problem().is_some() {
            self.verdict = None;
            self.slots.iter_mut().for_each(|slot| slot.problem = None);
            self.note(None, "acknowledged", "The error was acknowledged.");
            self.settle(now);
        }
        Ok(())
    }

    /// Refuses what must wait until nothing of the job can be running.
    pub fn check_inactive(&self) -> Result<(), Refusal> {
        match self.status {
            JobStatus::Inactive => Ok(()),
            JobStatus::InactiveError => Err(UNACKNOWLEDGED),
            _ => Err("This job is not inactive. Stop it first."),
        }
    }

    /// With its offsets gone, nothing ties it to an engine.
    pub fn forget_homes(&mut self) {
        self.homes.clear();
    }

    pub fn synchronize(&mut self, fleet: &Fleet, now: i64) -> Result<(), Refusal> {
        if self.intent != Intent::Run {
            return Err("Only an active job can be synchronized.");
        }
        self.note(None, "synchronized", "Synchronized.");
        let deadline = self.stop_deadline(now);
        for index in 0..self.slots.len() {
            let slot = &mut self.slots[index];
            slot.failures.clear();
            let will_do = |engine| self.rules.suit(engine) && fleet.permits(&self.rules.user, engine);
            let is_misplaced = |engine: &str| fleet.online(engine).is_some_and(|engine| !will_do(engine));
            match &slot.step {
                Step::Done(_) if slot.problem.is_some() => slot.enter(Step::Queued, now),
                Step::Held(hold) if hold.order == Order::Run && is_misplaced(&hold.engine) => {
                    slot.ask_to_stop(deadline, now);
                    let message = format!("Leaving “{}”, which no longer matches the job.", slot.engine_name());
                    self.note(Some(index), "moving", message);
                }
                _ => {}
            }
        }
        self.settle(now);
        Ok(())
    }

    /// Moves each instance, or only the one on the engine `off`, if that makes the load more even. Tells if any moves.
    pub fn balance(&mut self, fleet: &mut Fleet, off: Option<&str>, now: i64) -> Result<bool, Refusal> {
        if self.intent != Intent::Run {
            return Err("Only an active job can be balanced.");
        }
        if self.failover() == Failover::Off {
            return Err("Only a job with failover can be balanced: any other keeps to the engine that it is on.");
        }
        let mut has_moved = false;
        for index in 0..self.slots.len() {
            let hold = self.slots[index].hold().filter(|hold| hold.order == Order::Run);
            let host = hold.filter(|hold| off.is_none_or(|off| off == hold.engine));
            let Some(host) = host.and_then(|hold| fleet.online(&hold.engine)) else { continue };
            if let Ok(target) = self.choose(index, fleet, now)
                && fleet.coming_load(target) + 1 < fleet.coming_load(host)
            {
                let target = target.id.clone();
                self.send_to(index, &target, fleet, "to even the load", now);
                has_moved = true;
            }
        }
        Ok(has_moved)
    }
}
