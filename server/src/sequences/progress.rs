//! How far a run has got, and what it does next. Nothing here touches a job or the database.

use millrace_protocol::{SequenceStatus, SequenceStep, StepJob, StepState};
use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub steps: Vec<SequenceStep>,
    pub finish_by: Option<i64>,
    /// Once this is set, nothing more is started.
    pub cut_short: Option<Ending>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub status: SequenceStatus,
    pub reason: String,
}

#[derive(Debug, PartialEq)]
pub enum Move {
    Wait,
    /// Start the pending jobs of the step at this index.
    Start(usize),
    CutShort(Ending),
    End,
}

impl Progress {
    pub fn next_move(&self, now: i64) -> Move {
        if self.cut_short.is_some() {
            return if self.jobs().any(|job| job.state.is_under_way()) { Move::Wait } else { Move::End };
        }
        for (index, step) in self.steps.iter().enumerate() {
            let (number, has_pending) = (index + 1, step.jobs.iter().any(|job| job.state == StepState::Pending));
            if has_pending || step.jobs.iter().any(|job| job.state.is_under_way()) {
                return match self.finish_by {
                    Some(limit) if limit <= now => Move::CutShort(Ending {
                        status: SequenceStatus::TimedOut,
                        reason: format!("Its time ran out in step {number}."),
                    }),
                    _ if has_pending => Move::Start(index),
                    _ => Move::Wait,
                };
            }
            let faulty = step.jobs.iter().filter(|job| job.state.is_error());
            let faulty: Vec<_> = faulty.map(|job| format!("“{}”", job.job.name)).collect();
            if !faulty.is_empty() && !step.ignore_error {
                let reason = format!("In step {number}, {} did not finish.", text::some_of(&faulty));
                return Move::CutShort(Ending { status: SequenceStatus::Failed, reason });
            }
        }
        Move::End
    }

    /// Gives up the jobs that it has not started. The caller stops those that it has.
    pub fn cut_short(&mut self, ending: Ending) {
        self.cut_short = Some(ending);
        for job in self.jobs_mut().filter(|job| matches!(job.state, StepState::Pending | StepState::Waiting)) {
            *job = StepJob { state: StepState::Skipped, ..StepJob::pending(job.job.clone()) };
        }
    }

    pub fn status(&self, has_ended: bool) -> SequenceStatus {
        match (&self.cut_short, has_ended) {
            (None, false) => SequenceStatus::Running,
            (None, true) => SequenceStatus::Finished,
            (Some(_), false) => SequenceStatus::Stopping,
            (Some(ending), true) => ending.status,
        }
    }

    pub fn jobs(&self) -> impl Iterator<Item = &StepJob> {
        self.steps.iter().flat_map(|step| &step.jobs)
    }

    pub fn jobs_mut(&mut self) -> impl Iterator<Item = &mut StepJob> {
        self.steps.iter_mut().flat_map(|step| &mut step.jobs)
    }
}

#[cfg(test)]
mod tests {
    use millrace_protocol::Named;
    use millrace_protocol::StepState::{Failed, Finished, Pending, Running, Skipped, Stopped, Waiting};

    use super::*;

    const LIMIT: i64 = 100;

    /// Two jobs side by side, and then a third.
    fn progress([left, right, last]: [StepState; 3], ignore_error: bool) -> Progress {
        let job =
            |name: &str, state| StepJob { state, ..StepJob::pending(Named { id: name.into(), name: name.into() }) };
        let steps = [vec![job("left", left), job("right", right)], vec![job("last", last)]];
        Progress {
            steps: steps.map(|jobs| SequenceStep { jobs, ignore_error }).into(),
            finish_by: Some(LIMIT),
            cut_short: None,
        }
    }

    fn ending(status: SequenceStatus, reason: &str) -> Ending {
        Ending { status, reason: reason.to_owned() }
    }

    #[test]
    fn a_step_begins_when_every_job_before_it_has_ended_well_enough() {
        let failure = ending(SequenceStatus::Failed, "In step 1, “left”, “right” did not finish.");
        for (states, ignore_error, expected) in [
            ([Pending, Pending, Pending], false, Move::Start(0)),
            ([Finished, Running, Pending], false, Move::Wait),
            ([Finished, Waiting, Pending], false, Move::Wait),
            ([Failed, Running, Pending], false, Move::Wait),
            ([Finished, Finished, Pending], false, Move::Start(1)),
            ([Failed, Stopped, Pending], false, Move::CutShort(failure)),
            ([Failed, Stopped, Pending], true, Move::Start(1)),
            ([Failed, Finished, Failed], true, Move::End),
        ] {
            assert_eq!(progress(states, ignore_error).next_move(LIMIT - 1), expected, "{states:?}");
        }
    }

    #[test]
    fn the_time_limit_cuts_short_only_what_is_left_to_do() {
        let late = ending(SequenceStatus::TimedOut, "Its time ran out in step 2.");
        assert_eq!(progress([Finished, Finished, Pending], false).next_move(LIMIT), Move::CutShort(late));
        assert_eq!(progress([Finished; 3], false).next_move(LIMIT), Move::End);
    }

    #[test]
    fn a_run_that_is_cut_short_waits_only_for_the_jobs_that_it_started() {
        let mut progress = progress([Running, Waiting, Pending], true);
        progress.cut_short(ending(SequenceStatus::Stopped, "Enough."));
        assert_eq!(progress.jobs().map(|job| job.state).collect::<Vec<_>>(), [Running, Skipped, Skipped]);
        assert_eq!((progress.next_move(LIMIT), progress.status(false)), (Move::Wait, SequenceStatus::Stopping));
        progress.steps[0].jobs[0].state = Finished;
        assert_eq!((progress.next_move(LIMIT), progress.status(true)), (Move::End, SequenceStatus::Stopped));
    }
}
