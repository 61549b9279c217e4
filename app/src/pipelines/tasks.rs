//! What can be done from a list of pipelines or fragments, and the dialog for each.

use futures_util::{FutureExt, TryFutureExt};
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{Named, PipelineSummary, Subject, TRASH_DAYS};

use super::labels::LabelDialog;
use super::new::NewDialog;
use super::{DuplicateDialog, ExportDialog, ImportDialog, subject};
use crate::api::{self, Live, Remote};
use crate::page::{Address, BulkDialog, Selection};

#[derive(Clone)]
pub enum Task {
    Create,
    Import,
    Duplicate(Box<PipelineSummary>),
    Label(Vec<PipelineSummary>),
    Export(Vec<PipelineSummary>),
    Delete(Vec<PipelineSummary>),
}

/// What the parts of a list's page share.
#[derive(Clone, Copy)]
pub struct Repository {
    pub kind: PipelineKind,
    pub address: Address,
    pub selection: Selection<PipelineSummary>,
    /// Those in use.
    pub labels: Remote<Vec<String>>,
    pub task: RwSignal<Option<Task>>,
}

impl Repository {
    pub fn start(self, task: Task) {
        self.task.set(Some(task));
    }

    pub fn dialog(self, task: Task) -> AnyView {
        let Self { kind, selection, labels, .. } = self;
        let (live, on_close) = (Live::expect(), Callback::new(move |()| self.task.set(None)));
        let on_done = Callback::new(move |ids: Vec<String>| {
            selection.release(&ids);
            live.refresh(Subject::Pipeline);
        });
        match task {
            Task::Create => view! { <NewDialog kind on_close /> }.into_any(),
            Task::Import => view! { <ImportDialog on_close /> }.into_any(),
            Task::Duplicate(item) => view! { <DuplicateDialog pipeline=named(&item) on_close /> }.into_any(),
            Task::Label(items) => view! { <LabelDialog kind items known=labels on_done on_close /> }.into_any(),
            Task::Export(items) => {
                let pipelines = items.iter().map(named).collect();
                view! { <ExportDialog pipelines noun=kind.noun() on_close /> }.into_any()
            }
            Task::Delete(items) => delete_dialog(kind, items.iter().map(named).collect(), on_done, on_close),
        }
    }
}

pub fn named(item: &PipelineSummary) -> Named {
    Named { id: item.id.clone(), name: item.name.clone() }
}

fn delete_dialog(
    kind: PipelineKind,
    items: Vec<Named>,
    on_done: Callback<Vec<String>>,
    on_close: Callback<()>,
) -> AnyView {
    let title = format!("Delete {}?", subject(&items, kind.noun()));
    let request = Callback::new(|id: String| api::pipelines::delete(&id).map_ok(|()| None).boxed_local());
    view! {
        <BulkDialog title items action="Delete" done="Moved to the trash" danger=true request on_done on_close>
            <p class="muted">
                "A deleted " {kind.noun()} " moves to the trash with its draft and versions, and can be restored for "
                {TRASH_DAYS} " days."
            </p>
        </BulkDialog>
    }
    .into_any()
}
