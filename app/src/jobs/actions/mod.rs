//! What can be done to one job, alike in the list and on its page.

mod pauses;
mod stop;
mod version;
mod wording;

use futures_util::{FutureExt, TryFutureExt};
use leptos::prelude::*;
use millrace_protocol::{BulkAction, Job, JobAction, JobStatus, Role, Subject};
pub use pauses::Pauses;
use stop::StopDialog;
use version::VersionDialog;
pub use wording::{Wording, wording};

use super::form::{CreateJobDialog, EditJobDialog};
use crate::api::{self, Call, Live, Submission};
use crate::kit::{Icon, Toasts};
use crate::page::ConfirmDialog;
use crate::people::Me;

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Act(JobAction),
    Delete,
    ChangeVersion,
    Edit,
    Duplicate,
    Detach,
}

impl Task {
    pub fn suits(self, job: &Job) -> bool {
        let is_locked = job.status == JobStatus::InactiveError;
        match self {
            Self::Act(action) => job.offers(action),
            Self::Delete => job.status == JobStatus::Inactive,
            Self::ChangeVersion | Self::Edit => job.template.is_none() && !is_locked,
            Self::Duplicate => true,
            Self::Detach => job.template.is_some(),
        }
    }
}

/// A page's way to begin a task. The page shows [`Actions::dialog`].
#[derive(Clone, Copy)]
pub struct Actions {
    /// With the job as it was then, since its row may leave the list meanwhile.
    open: RwSignal<Option<(Task, Memo<Job>, Job)>>,
    on_deleted: Callback<String>,
    live: Live,
    toasts: Toasts,
}

impl Actions {
    /// `on_deleted` takes the job's id.
    pub fn new(on_deleted: Callback<String>) -> Self {
        Self { open: RwSignal::new(None), on_deleted, live: Live::expect(), toasts: Toasts::expect() }
    }

    /// Opens the dialog that says what the task will do.
    pub fn ask(self, task: Task, job: Memo<Job>) {
        self.open.set(Some((task, job, job.get_untracked())));
    }

    pub fn dialog(self) -> AnyView {
        (move || self.open.get().map(|(task, live, job)| untrack(|| self.dialog_for(task, live, job)))).into_any()
    }

    /// The one thing that is most likely wanted of the job as it stands.
    pub fn main_button(self, job: Memo<Job>, small: bool) -> AnyView {
        let submission = Submission::default();
        Effect::new(move |_| submission.error.get().map(|error| self.toasts.error(error)));
        let action = Memo::new(move |_| {
            let job = job.read();
            let steps = [JobAction::Start, JobAction::Stop, JobAction::ForceStop, JobAction::Acknowledge];
            steps.into_iter().find(|action| job.offers(*action))
        });
        let is_test = job.read_untracked().is_draft_run();
        let (me, role) = (Me::expect(), if is_test { Role::PipelineEditor } else { Role::JobOperator });
        let press = move |_| match action.get() {
            // No schedule starts a draft run, so there is nothing to ask.
            Some(action) if action == JobAction::Start || action == JobAction::Stop && job.read().is_draft_run() => {
                submission.run(self.perform(action, &job.read().id), drop);
            }
            Some(action) => self.ask(Task::Act(action), job),
            None => (),
        };
        let face = move || {
            let Wording { icon, label, .. } = wording(action.get()?.into());
            Some(view! { <Icon icon />{label} })
        };
        view! {
            <Show when=move || action.read().is_some() && me.has(role)>
                <button
                    type="button"
                    class="btn"
                    class:start-stop=move || matches!(action.get(), Some(JobAction::Start | JobAction::Stop))
                    class:small=small
                    class:primary=move || !small && matches!(action.get(), Some(JobAction::Start | JobAction::Acknowledge))
                    on:click=press
                >
                    {face}
                </button>
            </Show>
        }
        .into_any()
    }

    /// Says what was done, even if the view that asked for it has gone.
    fn perform(self, action: JobAction, id: &str) -> Call<()> {
        api::jobs::act(id, action).map_ok(move |job| self.report(&job, &wording::sequel(action, &job))).boxed_local()
    }

    fn report(self, job: &Job, sequel: &str) {
        self.toasts.success(format!("“{}” {sequel}", job.name));
        self.live.refresh_one(Subject::Job, &job.id);
    }

    fn dialog_for(self, task: Task, live: Memo<Job>, job: Job) -> AnyView {
        let (on_close, id) = (Callback::new(move |()| self.open.set(None)), StoredValue::new(job.id.clone()));
        let confirm = |Wording { label, consequence, danger, .. }, title, request: Callback<(), Call<()>>| {
            view! { <ConfirmDialog title consequence action=label harmless=!danger request on_done=|| () on_close /> }
                .into_any()
        };
        match task {
            Task::Act(action @ (JobAction::Stop | JobAction::ForceStop)) => {
                view! { <StopDialog job action actions=self on_close /> }.into_any()
            }
            Task::Act(JobAction::Upgrade) | Task::ChangeVersion => {
                view! { <VersionDialog job actions=self on_close /> }.into_any()
            }
            Task::Act(action) => {
                let words = wording(action.into());
                let title = words.title(&format!("“{}”", job.name));
                confirm(words, title, Callback::new(move |()| self.perform(action, &id.read_value())))
            }
            Task::Delete => {
                let (title, done) = (format!("Delete “{}”?", job.name), format!("“{}” is deleted.", job.name));
                let request = move |()| {
                    let (id, done) = (id.get_value(), done.clone());
                    let finish = api::jobs::delete(&id).map_ok(move |()| {
                        self.toasts.success(done);
                        self.on_deleted.try_run(id);
                    });
                    finish.boxed_local()
                };
                confirm(wording(BulkAction::Delete), title, Callback::new(request))
            }
            Task::Detach => {
                let report = move |job| self.report(&job, "no longer follows its template.");
                let request = move |()| api::templates::detach(&id.read_value()).map_ok(report).boxed_local();
                confirm(wording::DETACH, format!("Detach “{}”?", job.name), Callback::new(request))
            }
            Task::Edit => view! { <EditJobDialog job=live on_close /> }.into_any(),
            Task::Duplicate => view! { <CreateJobDialog like=job on_close /> }.into_any(),
        }
    }
}
