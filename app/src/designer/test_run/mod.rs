//! Test runs of the draft. The hub owns the run, so it outlives this page, and any tab can take it up again.
//!
//! On an engine's Home the same controls start the pipeline for good, so they leave out the word “test”.

mod control;
mod monitor;

pub use control::TestRunControl;
use leptos::prelude::*;
use leptos_router::hooks::use_query_map;
use millrace_model::{Parameters, Pipeline};
use millrace_protocol::{Counts, Job, JobAction, JobMetrics, JobStatus, StartDraftRun, Subject};
use monitor::Tab;
pub use monitor::{MonitorPanel, TestRunHistory};

use super::authoring::Authoring;
use super::draft::Saver;
use super::editor::{Editor, Panel};
use crate::api::{self, Live, Remote, Submission};
use crate::jobs::is_busy;
use crate::jobs::monitor::Rules;
use crate::local::hub_or_engine;

#[derive(Clone, Copy)]
pub struct TestRun {
    editor: Editor,
    authoring: Authoring,
    saver: Saver,
    state: Remote<Option<(Job, JobMetrics)>>,
    /// The pipeline's draft run, once it has one.
    job: Memo<Option<Job>>,
    status: Memo<Option<JobStatus>>,
    /// The logic that the latest run started with.
    logic: Memo<Option<Pipeline>>,
    /// The same, as its engine ran it.
    expanded: Memo<Pipeline>,
    rules: Rules,
    tab: RwSignal<Tab>,
    capturing: RwSignal<bool>,
}

impl TestRun {
    pub fn new(editor: Editor, authoring: Authoring, saver: Saver) -> Self {
        let live = Live::expect();
        let state = Remote::new(move || {
            live.track(Subject::Job);
            read_state(saver.pipeline_id())
        });
        let job = Memo::new(move |_| state.with(|state| Some(state.as_ref()?.0.clone())).flatten());
        state.poll_while(move || job.read().as_ref().is_some_and(is_busy));

        let moment = Memo::new(move |_| job.read().as_ref().map(|job| (job.id.clone(), job.status_since)));
        let document = Remote::new(move || {
            let call = moment.read().as_ref().map(|(id, _)| api::jobs::document(id));
            async move { if let Some(call) = call { call.await.map(Some) } else { Ok(None) } }
        });
        let logic =
            Memo::new(move |_| Some(Pipeline { layout: Default::default(), ..document.value.get()??.without_tests() }));
        let expanded = Memo::new(move |_| match &*logic.read() {
            Some(logic) => logic.expanded(&editor.catalog.read()),
            None => Pipeline::new(""),
        });

        if use_query_map().read_untracked().get_str("panel") == Some("monitor") {
            editor.panel.set(Panel::Monitor);
        }
        // A run that is going when the designer opens is shown, so that it is not forgotten.
        Effect::new(move |has_looked: Option<bool>| {
            let Some(is_going) = state.with(|state| state.as_ref().is_some_and(|(job, _)| is_busy(job))) else {
                return false;
            };
            if is_going && has_looked != Some(true) && editor.panel.get_untracked() == Panel::Properties {
                editor.panel.set(Panel::Monitor);
            }
            true
        });
        Self {
            editor,
            authoring,
            saver,
            state,
            job,
            status: Memo::new(move |_| job.read().as_ref().map(|job| job.status)),
            logic,
            expanded,
            rules: Rules::watch(job.into(), expanded),
            tab: RwSignal::new(Tab::Statistics),
            capturing: RwSignal::new(false),
        }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// Of the current run, or else the last.
    pub fn counts(self) -> Option<Counts> {
        self.state.with(|state| Some(state.as_ref()?.1.counts.clone())).flatten()
    }

    pub fn is_running(self) -> bool {
        self.status.get() == Some(JobStatus::Active)
    }

    /// Whether the pipeline has had a test run.
    pub fn exists(self) -> bool {
        self.status.read().is_some()
    }

    /// Also while it starts and stops.
    pub fn is_going(self) -> bool {
        self.status.get().is_some_and(|status| !status.is_inactive())
    }

    /// Why no test run can start.
    fn obstacle(self) -> Option<&'static str> {
        if self.is_going() {
            Some(hub_or_engine("A test run is going", "It is running"))
        } else if self.editor.read_only.get() {
            Some("A published version has no test run. Edit it, or create a job")
        } else if !self.editor.implicit_verdict.read().is_valid() {
            Some(hub_or_engine(
                "A test run needs a complete draft. Mend the validation errors first",
                "Mend the validation errors first",
            ))
        } else {
            self.authoring.ready().err()
        }
    }

    /// Saves the draft first, so that what runs is what is on screen.
    fn start(self, submission: Submission, reset_origin: bool, parameters: Parameters, done: impl FnOnce() + 'static) {
        let (pipeline, engine, saving) = (self.saver.pipeline_id(), self.authoring.ready().ok(), self.saver.save());
        let request = async move {
            let request = StartDraftRun { engine, revision: Some(saving.await?), reset_origin, parameters };
            api::jobs::start_draft_run(&pipeline, &request).await
        };
        submission.run(request, move |job| {
            self.state.value.set(Some(Some((job, JobMetrics::default()))));
            self.state.reload();
            self.show(Tab::Statistics);
            done();
        });
    }

    fn stop(self, submission: Submission) {
        if let Some(request) = self.stopping() {
            submission.run(request, move |_| self.state.reload());
        }
    }

    /// The request that stops the run, if one is going.
    pub fn stopping(self) -> Option<api::Call<Job>> {
        self.job.get_untracked().filter(is_busy).map(|job| api::jobs::act(&job.id, JobAction::Stop))
    }

    /// The hub has all but the counts of such a run.
    pub fn is_controlled(self) -> bool {
        untrack(|| self.saver.is_controlled())
    }

    /// No record passes through the engine of a set-based pipeline.
    fn has(self, tab: Tab) -> bool {
        match tab {
            Tab::Statistics => true,
            _ if self.is_controlled() => false,
            Tab::History => true,
            Tab::Errors | Tab::Alerts | Tab::Snapshots => !self.editor.is_set_based(),
        }
    }

    fn show(self, tab: Tab) {
        self.tab.set(tab);
        self.editor.panel.set(Panel::Monitor);
    }
}

/// The metrics are read after the job, so those of a run that has ended are final.
async fn read_state(pipeline: String) -> api::Result<Option<(Job, JobMetrics)>> {
    let Some(job) = api::jobs::draft_run(&pipeline).await? else { return Ok(None) };
    let metrics = api::jobs::metrics(&job.id).await?;
    Ok(Some((job, metrics)))
}
