//! What each action is called, what it will do, and what it did.

use icondata_lu::{
    LuCheck, LuCircleArrowUp, LuOctagonX, LuPlay, LuRefreshCw, LuRotateCcw, LuScale, LuSquare, LuTrash2, LuUnlink,
};
use millrace_protocol::{BulkAction, InstanceState, Job, JobAction};

use crate::kit::format;

#[derive(Clone, Copy)]
pub struct Wording {
    pub label: &'static str,
    pub icon: icondata_core::Icon,
    /// It suits one job as well as many.
    pub consequence: &'static str,
    /// Whether something is lost by it.
    pub danger: bool,
}

impl Wording {
    /// The question that heads a dialog.
    pub fn title(self, subject: &str) -> String {
        match self.label {
            RESET => format!("Reset the origin of {subject}?"),
            label => format!("{label} {subject}?"),
        }
    }
}

const RESET: &str = "Reset origin";

pub const DETACH: Wording = Wording {
    label: "Detach",
    icon: LuUnlink,
    consequence: "The job keeps its settings and can be edited, but follows the template no more. It cannot be \
                  attached again.",
    danger: false,
};

pub fn wording(action: BulkAction) -> Wording {
    let (label, icon, consequence) = match action {
        BulkAction::Start => (
            "Start",
            LuPlay,
            "A job carries on from where it left off. It waits in the queue while no engine can take it.",
        ),
        BulkAction::Stop => ("Stop", LuSquare, "A job writes what it has read, closes its files and keeps its place."),
        BulkAction::ForceStop => (
            "Force stop",
            LuOctagonX,
            "A job ends at once, and gives up its work since the last checkpoint. Its next run reads those records \
             again.",
        ),
        BulkAction::ResetOrigin => (
            RESET,
            LuRotateCcw,
            "A job forgets how far it has read. Its next run starts from the beginning, so destinations may get \
             records a second time.",
        ),
        BulkAction::Acknowledge => (
            "Acknowledge",
            LuCheck,
            "The error is cleared, and stays in the job’s history. If an engine never confirmed a stop, first make \
             sure that it is down: or else the next start may run the job twice.",
        ),
        BulkAction::Synchronize => (
            "Synchronize",
            LuRefreshCw,
            "Instances leave the engines that no longer match, and failed ones start again. The others are left alone.",
        ),
        BulkAction::Balance => (
            "Balance",
            LuScale,
            "An instance moves if another engine that matches has less to do. It stops, and carries on there from \
             its offset.",
        ),
        BulkAction::Upgrade => (
            "Upgrade",
            LuCircleArrowUp,
            "A job moves to its pipeline’s current version and keeps its place. If it is active, it restarts.",
        ),
        BulkAction::Delete => (
            "Delete",
            LuTrash2,
            "A job’s history, logs, schedules and place in the origin are deleted. Data SLAs stop watching it, and new reports lack its counts. The pipeline stays.",
        ),
    };
    let danger = matches!(action, BulkAction::ForceStop | BulkAction::ResetOrigin | BulkAction::Delete);
    Wording { label, icon, consequence, danger }
}

/// What follows the job's name once the hub has answered with `job`.
pub fn sequel(action: JobAction, job: &Job) -> String {
    let count = |states: &[InstanceState]| job.instances.iter().filter(|one| states.contains(&one.state)).count();
    let unsettled = count(&[InstanceState::Moving, InstanceState::Starting, InstanceState::Queued]);
    let text = match action {
        JobAction::Start if count(&[InstanceState::Queued]) > 0 => "is in the queue for an engine.",
        JobAction::Start => "is starting.",
        JobAction::Stop | JobAction::ForceStop if job.status.is_inactive() => "has stopped.",
        JobAction::Stop => "is stopping.",
        JobAction::ForceStop => "is being forced to stop.",
        JobAction::ResetOrigin => "starts from the beginning on its next run.",
        JobAction::Acknowledge => "is clear of its error.",
        JobAction::Synchronize if unsettled == 0 => "has every instance where it should be. Nothing was changed.",
        JobAction::Balance if unsettled == 0 => "stays where it is: no engine that matches has less to do.",
        JobAction::Synchronize | JobAction::Balance => {
            return format!("has {} on the way to an engine.", format::plural(unsettled, "instance"));
        }
        JobAction::Upgrade => return format!("is now on v{}.", job.version.name),
    };
    text.to_owned()
}
