//! How a job and its instances stand. Whatever is red also says why in words, and has a mark of its own shape.

use icondata_lu::LuTriangleAlert;
use leptos::prelude::*;
use millrace_protocol::{Instance, InstanceState, Job, JobStatus, Problem, ProblemKind};

use crate::kit::{Age, Icon, Tone};

/// Each status, with its name in the API and in an address, and its name for people.
pub const STATUSES: [(JobStatus, &str, &str); 5] = [
    (JobStatus::Active, "ACTIVE", "Active"),
    (JobStatus::Activating, "ACTIVATING", "Activating"),
    (JobStatus::Deactivating, "DEACTIVATING", "Deactivating"),
    (JobStatus::Inactive, "INACTIVE", "Inactive"),
    (JobStatus::InactiveError, "INACTIVE_ERROR", "Inactive error"),
];

pub fn status_code(status: JobStatus) -> &'static str {
    STATUSES.iter().find(|(own, ..)| *own == status).map_or("", |(_, code, _)| code)
}

#[derive(Clone, Copy, PartialEq)]
struct Look {
    tone: Tone,
    /// Something is under way.
    live: bool,
    label: &'static str,
}

impl Look {
    fn of_job(job: &Job) -> Self {
        let (tone, label) = match job.status {
            JobStatus::Inactive => (Tone::Neutral, "Inactive"),
            JobStatus::InactiveError => (Tone::Danger, "Inactive error"),
            JobStatus::Activating => (Tone::Accent, "Starting"),
            JobStatus::Active => (Tone::Success, "Running"),
            JobStatus::Deactivating if job.is_restarting => (Tone::Accent, "Restarting"),
            JobStatus::Deactivating => (Tone::Neutral, "Stopping"),
        };
        let names_problem = !matches!(job.status, JobStatus::Deactivating | JobStatus::InactiveError);
        Self { tone, live: !job.status.is_inactive(), label }.with(job.problem.as_ref(), names_problem)
    }

    fn of_instance(instance: &Instance) -> Self {
        let (tone, live, label) = match instance.state {
            InstanceState::Queued => (Tone::Accent, true, "Waiting"),
            InstanceState::Starting => (Tone::Accent, true, "Starting"),
            InstanceState::Running => (Tone::Success, true, "Running"),
            InstanceState::Retrying => (Tone::Danger, true, "Retrying"),
            InstanceState::Stopping => (Tone::Neutral, true, "Stopping"),
            InstanceState::Moving => (Tone::Accent, true, "Moving"),
            InstanceState::Stopped => (Tone::Neutral, false, "Stopped"),
            InstanceState::Finished => (Tone::Neutral, false, "Finished"),
            InstanceState::Failed => (Tone::Danger, false, "Failed"),
        };
        let names_problem = !matches!(instance.state, InstanceState::Stopping | InstanceState::Moving);
        Self { tone, live, label }.with(instance.problem.as_ref(), names_problem)
    }

    /// A problem makes it red. What is on its way out goes on saying so.
    fn with(self, problem: Option<&Problem>, names_problem: bool) -> Self {
        let Some(problem) = problem else { return self };
        let label = match problem.kind {
            _ if !names_problem => self.label,
            ProblemKind::Waiting => "Waiting",
            ProblemKind::EngineAway => "Out of touch",
            ProblemKind::Draining => "Engine draining",
            ProblemKind::Retrying => "Retrying",
            ProblemKind::Failed | ProblemKind::FailoversExhausted => "Failed",
            ProblemKind::StopUnconfirmed => "Stop unconfirmed",
            ProblemKind::StoppedOnEngine => "Stopped on engine",
        };
        Self { tone: Tone::Danger, label, ..self }
    }

    fn pill(self) -> AnyView {
        let mark = (self.tone == Tone::Danger).then(|| view! { <Icon icon=LuTriangleAlert /> });
        view! { <span class=format!("pill {}", self.tone.class()) class:live=self.live>{mark}{self.label}</span> }
            .into_any()
    }
}

#[component]
pub fn StatusBadge(#[prop(into)] job: Signal<Job>) -> impl IntoView {
    let look = Memo::new(move |_| Look::of_job(&job.read()));
    (move || look.get().pill()).into_any()
}

pub fn instance_state(instance: &Instance) -> AnyView {
    Look::of_instance(instance).pill()
}

/// Why a job is red and for how long it has been, if it is.
#[component]
pub fn ProblemLine(#[prop(into)] job: Signal<Job>) -> impl IntoView {
    let problem = Memo::new(move |_| job.read().problem.clone());
    (move || problem.get().map(problem_line)).into_any()
}

pub fn problem_line(Problem { message, since, .. }: Problem) -> AnyView {
    view! { <div class="problem-line" title=message.clone()><strong>"For " <Age ms=since /> ": "</strong>{message.clone()}</div> }
        .into_any()
}

/// A mark for each instance and how many of them run, for a job that has several.
pub fn instances_at_a_glance(job: Memo<Job>) -> AnyView {
    const MOST_MARKS: usize = 8;
    let looks = Memo::new(move |_| job.read().instances.iter().map(Look::of_instance).collect::<Vec<_>>());
    let glance = move || {
        let looks = looks.get();
        let running = looks.iter().filter(|look| look.tone == Tone::Success).count();
        // Of too many to show, those in trouble must not be the ones left out.
        let (troubled, well): (Vec<_>, Vec<_>) = (1..).zip(&looks).partition(|(_, look)| look.tone == Tone::Danger);
        let marks = troubled.into_iter().chain(well).take(MOST_MARKS).map(|(number, look): (u32, _)| {
            view! { <i class=look.tone.class() title=format!("Instance {number}: {}", look.label)></i> }
        });
        let text = format!("{running} of {} running", looks.len());
        (looks.len() > 1)
            .then(|| view! { <div class="glance">{text}<span aria-hidden="true">{marks.collect_view()}</span></div> })
    };
    glance.into_any()
}
