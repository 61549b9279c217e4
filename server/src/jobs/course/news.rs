//! What engines say of the instances that they hold.

use millrace_protocol::link::RunState;
use millrace_protocol::{Failover, Failure, Outcome, Problem, ProblemKind};

use super::{Course, Intent, Order, Step, hub_failure};

impl Course {
    /// Takes in a report. One on an epoch that is no longer held changes nothing.
    pub fn hear(&mut self, epoch: i64, state: &RunState, has_checkpoint: bool, now: i64) {
        let Some(index) = self.held_in(epoch) else { return };
        let slot = &mut self.slots[index];
        let (number, name) = (slot.number, slot.engine_name());
        let Step::Held(hold) = &mut slot.step else { return };
        let (engine, order) = (hold.engine.clone(), hold.order);
        match state {
            RunState::Ended { outcome } => self.end(index, &engine, order, outcome, now),
            _ if *state == hold.heard => {}
            _ => {
                hold.heard = state.clone();
                if order == Order::Run {
                    slot.since = now;
                }
                self.has_begun |= *state != RunState::Starting;
                match state {
                    RunState::Running => self.note(Some(index), "running", format!("Running on “{name}”.")),
                    RunState::Retrying { retry } => self.note(Some(index), "retrying", retry.to_string()),
                    _ => {}
                }
            }
        }
        if has_checkpoint || *state == RunState::Running {
            self.set_home(number, &engine);
        }
        self.settle(now);
    }

    /// The instance stays stopped, whatever its failover, since somebody meant it to.
    pub fn hear_of_stop_on_engine(&mut self, epoch: i64, administrator: &str, now: i64) {
        let Some(index) = self.held_in(epoch) else { return };
        let slot = &mut self.slots[index];
        let message = format!("Stopped on the engine “{}” by its administrator, {administrator}.", slot.engine_name());
        slot.enter(Step::Done(Outcome::Stopped), now);
        slot.problem = Some(Problem { kind: ProblemKind::StoppedOnEngine, message: message.clone(), since: now });
        self.note(Some(index), "instance_stopped", message);
        self.settle(now);
    }

    fn held_in(&self, epoch: i64) -> Option<usize> {
        self.slots.iter().position(|slot| slot.hold().is_some_and(|hold| hold.epoch == epoch))
    }

    fn end(&mut self, index: usize, engine: &str, order: Order, outcome: &Outcome, now: i64) {
        let name = self.slots[index].engine_name();
        let (action, message) = match outcome {
            Outcome::Finished => ("instance_finished", format!("Finished on “{name}”.")),
            Outcome::Stopped => ("instance_stopped", format!("Stopped on “{name}”.")),
            Outcome::Failed(failure) => ("instance_failed", format!("Failed on “{name}”. {failure}")),
        };
        self.note(Some(index), action, message);
        self.slots[index].enter(Step::Done(outcome.clone()), now);
        match outcome {
            _ if self.intent != Intent::Run => {}
            Outcome::Finished => {}
            _ if order != Order::Run => self.slots[index].enter(Step::Queued, now),
            Outcome::Failed(failure) if self.failover() != Failover::Off => self.fail_over(index, engine, failure, now),
            Outcome::Failed(_) | Outcome::Stopped => {}
        }
    }

    fn fail_over(&mut self, index: usize, engine: &str, failure: &Failure, now: i64) {
        if let Some(limit) = self.rules.settings.max_failovers.filter(|limit| self.failovers >= *limit) {
            let message = format!("It has used up its failovers ({limit}), and was stopped. {failure}");
            self.note(None, "failovers_exhausted", &message);
            return self.condemn(ProblemKind::FailoversExhausted, hub_failure("failovers_exhausted", message), now);
        }
        self.failovers += 1;
        let slot = &mut self.slots[index];
        *slot.failures.entry(engine.to_owned()).or_default() += 1;
        slot.last_failure = Some((now, failure.clone()));
        slot.enter(Step::Queued, now);
        self.note(Some(index), "failed_over", "Failing over after the failure.");
    }
}
