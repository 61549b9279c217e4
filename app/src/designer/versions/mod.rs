//! Which version is on the canvas, and what can be done with versions.

mod changes;
mod commits;
mod compare;
mod delete;
mod edit;
mod history;
mod selector;

pub use changes::Changes;
pub use commits::commit_history;
use compare::CompareDialog;
use delete::DeleteDialog;
pub use delete::Doomed;
use edit::EditDialog;
use history::HistoryDialog;
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{Named, Version};
pub use selector::{VersionNotice, VersionSelector};

use super::check_in::CheckInDialog;
use super::draft::Saver;
use crate::api::{self, Live, Remote};
use crate::jobs::CreateJobDialog;
use crate::local::is_local;
use crate::page::use_go;
use crate::pipelines::{DuplicateDialog, ExportDialog, ImportDialog, path_of};

/// The dialogs that the toolbar opens, one at a time.
#[derive(Clone, PartialEq)]
pub enum Modal {
    CheckIn,
    /// Starts a draft from this version.
    Edit(Version),
    /// Compares this version, or else the draft, with the one before it.
    Compare(Option<Version>),
    History,
    Delete(Doomed),
    /// With the version's id.
    CreateJob(String),
    Export,
    Import,
    Duplicate,
    InstallLibrary(String),
    UpdateLibraries,
}

#[derive(Clone, Copy)]
pub struct Versions {
    pub kind: PipelineKind,
    /// Newest first.
    pub list: Remote<Vec<Version>>,
    /// The version on the canvas; none while that is the draft.
    pub shown: Memo<Option<Version>>,
    /// The one that was published last.
    pub current: Memo<Option<Version>>,
    /// Such as `v3-DRAFT`, while there is a draft.
    pub draft_label: Memo<Option<String>>,
    pub modal: RwSignal<Option<Modal>>,
    /// Whether the address names the version, so that the page stays on it whatever becomes of the draft.
    is_pinned: bool,
    saver: Saver,
    go: Callback<String>,
}

impl Versions {
    pub fn new(saver: Saver, pinned: Option<Version>) -> Self {
        let (id, is_pinned) = (saver.pipeline_id(), pinned.is_some());
        let current = Memo::new(move |_| saver.summary.read().published.clone());
        let changes = Live::expect().about(id.clone());
        let list = Remote::new(move || {
            changes.track();
            current.track();
            api::pipelines::versions(&id)
        });
        let draft_label = Memo::new(move |_| {
            let draft = saver.draft();
            let numbered = || format!("v{}-DRAFT", draft.stored.read().next_number);
            draft.exists().then(|| if is_local() { "The local file".to_owned() } else { numbered() })
        });
        let shown =
            Memo::new(move |_| pinned.clone().or_else(|| current.get().filter(|_| draft_label.read().is_none())));
        let kind = saver.summary.read_untracked().kind;
        Self { kind, list, shown, current, draft_label, modal: RwSignal::new(None), is_pinned, saver, go: use_go() }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn is_pinned(self) -> bool {
        self.is_pinned
    }

    pub fn open(self, modal: Modal) {
        self.modal.set(Some(modal));
    }

    /// Goes to the version with this id, or else to the working copy.
    pub fn show(self, version: Option<&str>) {
        self.modal.set(None);
        if version.is_some() || self.is_pinned {
            self.go.run(self.path_to(version));
        }
    }

    fn path_to(self, version: Option<&str>) -> String {
        let path = path_of(self.kind, &self.saver.pipeline_id());
        version.map_or_else(|| path.clone(), |version| format!("{path}?version={version}"))
    }

    fn is_current(self, version: &Version) -> bool {
        self.current.read().as_ref().is_some_and(|current| current.id == version.id)
    }

    /// The version that this one, or else the draft, was made from. If that is deleted, the next older one.
    pub fn previous(self, of: Option<&Version>) -> Option<Version> {
        let Some(version) = of else {
            return self.saver.draft().stored.read().based_on.clone().or_else(|| self.current.get());
        };
        let list = self.list.value.get()?;
        let mut older = list.iter().skip_while(|other| other.id != version.id).skip(1);
        older.clone().find(|other| Some(&other.number) == version.based_on.as_ref()).or(older.next()).cloned()
    }
}

#[component]
pub fn VersionDialogs() -> impl IntoView {
    let versions = Versions::expect();
    let dialog = move |modal| {
        let on_close = Callback::new(move |()| versions.modal.set(None));
        let pipeline = Named { id: versions.saver.pipeline_id(), name: versions.saver.summary.get().name };
        let version = versions.shown.get().map(|version| version.id);
        match modal {
            Modal::CheckIn => view! { <CheckInDialog on_close /> }.into_any(),
            Modal::Edit(version) => view! { <EditDialog version on_close /> }.into_any(),
            Modal::Compare(version) => view! { <CompareDialog version on_close /> }.into_any(),
            Modal::History => view! { <HistoryDialog on_close /> }.into_any(),
            Modal::Delete(doomed) => view! { <DeleteDialog doomed on_close /> }.into_any(),
            Modal::CreateJob(version) => view! { <CreateJobDialog pipeline_id=pipeline.id version on_close /> }.into_any(),
            Modal::Export => view! { <ExportDialog pipelines=vec![pipeline] noun=versions.kind.noun() nostrip:version=version on_close /> }.into_any(),
            Modal::InstallLibrary(library) => super::libraries::install(library, on_close),
            Modal::UpdateLibraries => super::libraries::update(on_close),
            Modal::Import => view! { <ImportDialog on_close /> }.into_any(),
            Modal::Duplicate => view! { <DuplicateDialog pipeline nostrip:version=version on_close /> }.into_any(),
        }
    };
    move || versions.modal.get().map(|modal| untrack(|| dialog(modal)))
}
