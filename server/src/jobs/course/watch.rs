//! What the hub does of its own accord: it keeps deadlines, gives up on lost engines, drains, and places what waits.

use millrace_protocol::link::{HUB_LEASE_MILLIS, RunState};
use millrace_protocol::{Engine, Failover, Named, Outcome, Presence, Problem, ProblemKind};

use super::{Course, Fleet, Hold, Intent, Order, Step, hub_failure};

impl Course {
    /// When it must be watched again, even if nothing else happens.
    pub fn next_deadline(&self) -> Option<i64> {
        let deadline = |(_, hold): (_, &Hold)| match hold.order {
            Order::Run => None,
            Order::Stop { deadline } => Some(deadline),
            Order::Kill { since } => Some(since + HUB_LEASE_MILLIS),
        };
        self.holds().filter_map(deadline).min()
    }

    /// Looks after the instances that engines hold.
    pub fn watch(&mut self, fleet: &mut Fleet, now: i64) {
        for index in 0..self.slots.len() {
            self.watch_hold(index, fleet, now);
        }
        self.settle(now);
    }

    /// Watches and places, and tells whether anything came of that. Call it in the order of the queue.
    pub fn steer(&mut self, fleet: &mut Fleet, now: i64) -> bool {
        let before = self.slots.clone();
        self.watch(fleet, now);
        self.place(fleet, now);
        self.slots != before
    }

    /// Gives each queued instance an engine, or the reason that it has none.
    fn place(&mut self, fleet: &mut Fleet, now: i64) {
        for index in 0..self.slots.len() {
            if self.slots[index].step != Step::Queued {
                continue;
            }
            match self.choose(index, fleet, now).cloned() {
                Ok(engine) => {
                    fleet.add_job(&engine.id, now);
                    self.give(index, engine, now);
                }
                Err(reason) => self.explain(index, Some((ProblemKind::Waiting, reason)), now),
            }
        }
        self.settle(now);
    }

    /// Starts a move, and counts it in the fleet so that the next choice allows for it.
    pub(super) fn send_to(&mut self, index: usize, target: &str, fleet: &mut Fleet, purpose: &str, now: i64) {
        let deadline = self.stop_deadline(now);
        let slot = &mut self.slots[index];
        if let Some(hold) = slot.hold() {
            fleet.add_move(&hold.engine, target);
        }
        fleet.last_given.insert(target.to_owned(), now);
        slot.bound_for = Some(target.to_owned());
        slot.ask_to_stop(deadline, now);
        let message = format!("Leaving “{}”, {purpose}.", slot.engine_name());
        self.note(Some(index), "moving", message);
    }

    fn watch_hold(&mut self, index: usize, fleet: &mut Fleet, now: i64) {
        let (failover, new_deadline) = (self.failover(), self.stop_deadline(now));
        // It is to run again, and on no other engine, so giving up on that one would only strand it.
        let must_await_engine = failover == Failover::Off && self.intent != Intent::Stop;
        let slot = &mut self.slots[index];
        let was_away = slot.has(ProblemKind::EngineAway);
        let Step::Held(hold) = &mut slot.step else { return };
        let engine = fleet.get(&hold.engine);
        let (presence, is_draining) =
            (engine.map(|engine| engine.presence), engine.is_some_and(|engine| engine.settings.draining));
        if let Some(engine) = engine {
            hold.engine_version.clone_from(&engine.profile.version);
        }
        if let Order::Stop { deadline } = &mut hold.order
            && must_await_engine
            && if presence == Some(Presence::Online) { was_away } else { now >= *deadline }
        {
            *deadline = new_deadline;
        }
        if matches!(hold.order, Order::Stop { deadline } if now >= deadline) {
            slot.kill(now);
            self.note(Some(index), "forced", "It did not stop in time, so it is being forced to.");
        } else if presence.is_none() {
            slot.kill(now);
        }

        let Some(&Hold { order, .. }) = self.slots[index].hold() else { return };
        // By then the engine has either been told to kill it, or had no renewal for a whole lease.
        let is_overdue =
            matches!(order, Order::Kill { since } if now >= since.max(fleet.watching_since) + HUB_LEASE_MILLIS);
        let is_beyond_reach = match presence {
            // A removed engine's lease may not have run out yet.
            None => failover != Failover::NeverTwice,
            Some(Presence::Lost) => failover != Failover::Off || matches!(order, Order::Kill { .. }),
            Some(Presence::Online | Presence::Away) => false,
        };
        if is_overdue || is_beyond_reach {
            return self.give_up(index, presence.is_none(), now);
        }
        let trouble = match presence {
            Some(Presence::Online) if is_draining && order == Order::Run => self.drain(index, fleet, now),
            Some(Presence::Online) => None,
            _ => Some((ProblemKind::EngineAway, self.absence(index))),
        };
        let retry = || match &self.slots[index].hold()?.heard {
            RunState::Retrying { retry } => Some((ProblemKind::Retrying, retry.to_string())),
            _ => None,
        };
        self.explain(index, trouble.or_else(retry), now);
    }

    /// Takes an instance from an engine that has not reported it ended.
    fn give_up(&mut self, index: usize, was_removed: bool, now: i64) {
        let (name, can_move) = (self.slots[index].engine_name(), self.failover() != Failover::Off);
        if can_move && self.intent != Intent::Stop {
            let next = if self.intent == Intent::Run { Step::Queued } else { Step::Done(Outcome::Stopped) };
            self.slots[index].enter(next, now);
            return self.note(
                Some(index),
                "failed_over",
                format!("Taken from “{name}”, which has shut down or does not answer."),
            );
        }
        let failure = if was_removed {
            let advice = "Files that it had open were not closed, and may hold records that will not be read again. \
                Look at those, and then start the job.";
            hub_failure("engine_removed", format!("The engine “{name}” was removed while it held this job. {advice}"))
        } else {
            let advice = "Check that it is no longer running there, and then acknowledge this.";
            hub_failure("stop_unconfirmed", format!("The engine “{name}” never confirmed that it stopped. {advice}"))
        };
        self.note(Some(index), "abandoned", &failure.message);
        self.slots[index].enter(Step::Done(Outcome::Failed(failure.clone())), now);
        if !was_removed {
            self.condemn(ProblemKind::StopUnconfirmed, failure, now);
        } else if self.intent == Intent::Restart {
            self.intent = Intent::Stop;
        }
    }

    /// Moves an instance off a draining engine, or says why it stays.
    fn drain(&mut self, index: usize, fleet: &mut Fleet, now: i64) -> Option<(ProblemKind, String)> {
        let why = if self.failover() == Failover::Off {
            "This job has no failover, so it stays there until it is stopped."
        } else if let Ok(target) = self.choose(index, fleet, now) {
            let target = target.id.clone();
            self.send_to(index, &target, fleet, "which is being drained", now);
            return None;
        } else {
            "This job stays there until another engine can take it."
        };
        Some((
            ProblemKind::Draining,
            format!("The engine “{}” is being drained. {why}", self.slots[index].engine_name()),
        ))
    }

    fn absence(&self, index: usize) -> String {
        let outlook = match self.intent {
            Intent::Stop => "The job stops when it is back; if that will not be soon, force the stop.",
            _ if self.failover() != Failover::Off => "The job fails over unless it is back within seconds.",
            Intent::Restart => "The job restarts when it is back. Removing the engine ends the run instead.",
            Intent::Run | Intent::Rest => {
                "The job carries on when it is back. Removing the engine ends the run instead."
            }
        };
        format!("The engine “{}” is offline. {outlook}", self.slots[index].engine_name())
    }

    fn give(&mut self, index: usize, engine: Engine, now: i64) {
        self.epoch += 1;
        let named = Named { id: engine.id, name: engine.profile.name };
        let number = self.slots[index].number;
        if self.homes.contains_key(&number) {
            self.set_home(number, &named.id);
        }
        self.remember(&named);
        self.note(Some(index), "placed", format!("Given to “{}”.", named.name));
        let hold = Hold {
            engine: named.id.clone(),
            engine_version: engine.profile.version,
            epoch: self.epoch,
            heard: RunState::Starting,
            order: Order::Run,
        };
        let slot = &mut self.slots[index];
        (slot.engine, slot.bound_for) = (Some(named), None);
        slot.enter(Step::Held(hold), now);
    }

    /// Sets or clears an instance's problem. Its age is that of its kind, however the wording changes.
    fn explain(&mut self, index: usize, trouble: Option<(ProblemKind, String)>, now: i64) {
        let before = self.slots[index].problem.take();
        let kept = |kind| before.as_ref().filter(|before| before.kind == kind).map(|before| before.since);
        let after = trouble.map(|(kind, message)| Problem { since: kept(kind).unwrap_or(now), kind, message });
        match &after {
            _ if after == before => {}
            // Each attempt is noted as it is heard of.
            Some(problem) if problem.kind == ProblemKind::Retrying => {}
            Some(problem) => self.note(Some(index), "delayed", &problem.message),
            None => self.note(Some(index), "recovered", "The problem has cleared."),
        }
        self.slots[index].problem = after;
    }
}
