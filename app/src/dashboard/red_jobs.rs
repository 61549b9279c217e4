//! The jobs that have a problem, each with what is most likely to help.

use leptos::prelude::*;
use millrace_protocol::{Dashboard, Job, JobAction, ProblemKind};

use super::attention::entry;
use crate::engines::engine_path;
use crate::jobs::{Actions, ProblemLine, StatusBadge, Task, job_path};
use crate::page::rows;

#[derive(Clone, PartialEq)]
enum Remedy {
    /// The label of a link, and its path.
    Visit(&'static str, String),
    Synchronize,
    /// Its last run failed. It can be started again, or let go.
    Restart,
    /// Whatever its page offers first.
    Usual,
}

impl Remedy {
    fn of(job: &Job) -> Self {
        let Some(kind) = job.problem.as_ref().map(|problem| problem.kind) else { return Self::Usual };
        let troubled = job.instances.iter().find(|instance| instance.problem == job.problem);
        match (kind, troubled.and_then(|instance| instance.engine.as_ref())) {
            (ProblemKind::Waiting, _) => Self::Visit("See engines", "/engines".to_owned()),
            (ProblemKind::EngineAway | ProblemKind::Draining, Some(engine)) => {
                Self::Visit("See engine", engine_path(&engine.id))
            }
            (ProblemKind::Retrying, _) => Self::Visit("See log", format!("{}?tab=logs", job_path(&job.id))),
            _ if job.offers(JobAction::Synchronize) => Self::Synchronize,
            _ if job.offers(JobAction::Start) => Self::Restart,
            _ => Self::Usual,
        }
    }

    fn view(self, job: Memo<Job>, actions: Actions) -> AnyView {
        let button = |label: &'static str, action| {
            view! { <button data-needs="job_operator" type="button" class="btn small" on:click=move |_| actions.ask(Task::Act(action), job)>{label}</button> }
                .into_any()
        };
        match self {
            Self::Visit(label, path) => view! { <a class="btn small" href=path>{label}</a> }.into_any(),
            Self::Synchronize => button("Synchronize", JobAction::Synchronize),
            Self::Restart => (button("Acknowledge", JobAction::Acknowledge), actions.main_button(job, true)).into_any(),
            Self::Usual => actions.main_button(job, true),
        }
    }
}

pub fn entries(dashboard: Memo<Dashboard>, actions: Actions) -> AnyView {
    let row = move |job: Memo<Job>| {
        let remedy = Memo::new(move |_| Remedy::of(&job.read()));
        let remedy = move || {
            let remedy = remedy.get();
            untrack(|| remedy.view(job, actions))
        };
        let (path, name) = (job_path(&job.read().id), Signal::derive(move || job.read().name.clone()));
        entry(
            path,
            name,
            view! { <StatusBadge job /> }.into_any(),
            view! { <ProblemLine job /> }.into_any(),
            remedy.into_any(),
        )
    };
    rows(Signal::derive(move || dashboard.read().red_jobs.items.clone()), |job| &job.id, row)
}
