//! What the toolbar has on an engine's Home, in place of the hub's versions, jobs and sharing.

use futures_util::FutureExt;
use icondata_lu::{
    LuBlocks, LuCloud, LuCloudUpload, LuCopy, LuDownload, LuEllipsis, LuHistory, LuOctagonX, LuSquare, LuTrash2,
    LuUndo2,
};
use leptos::prelude::*;
use millrace_protocol::{HomeKind, HomePipeline, JobAction, Named};

use super::action::{Action, Look};
use super::{ValidateButton, after_saving};
use crate::api::{self, Live, Remote, Submission};
use crate::designer::commands::PaletteButton;
use crate::designer::draft::Saver;
use crate::designer::preview::PreviewControl;
use crate::designer::test_run::{TestRun, TestRunControl};
use crate::designer::versions::{Modal, Versions, commit_history};
use crate::kit::{ErrorBanner, Icon, Menu, Toasts};
use crate::local::{DELETION, ThisEngine, kind_badges, publish_dialog, stop_controlled_dialog};
use crate::page::{ConfirmDialog, use_go};

const UNPUBLISHED: &str = "It has not been published";

#[derive(Clone, Copy)]
enum Task {
    Publish,
    Revert,
    History,
    Delete,
    StopControlled,
}

/// The pipeline as Home lists it.
#[derive(Clone, Copy)]
pub struct Listed(Remote<HomePipeline>);

impl Listed {
    pub fn new(saver: Saver) -> Self {
        let (changes, go, toasts) = (Live::expect().about(saver.pipeline_id()), use_go(), Toasts::expect());
        let listed = Remote::new(move || {
            changes.track();
            saver.summary.track();
            api::home::pipeline(&saver.pipeline_id())
        });
        let has_ended =
            Memo::new(move |_| listed.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
        Effect::new(move || {
            if has_ended.get() && untrack(|| saver.is_controlled()) {
                toasts.success("The hub's job no longer runs on this engine.");
                go.run("/".to_owned());
            }
        });
        Self(listed)
    }

    fn kind(self) -> Option<HomeKind> {
        self.0.with(|listed| listed.kind.clone())
    }

    pub fn is_changed(self) -> bool {
        matches!(self.kind(), Some(HomeKind::Published { is_changed: true, .. }))
    }

    /// What is wrong with its files, which others may write while it is open.
    pub fn notice(self) -> AnyView {
        let fault = Memo::new(move |_| self.0.with(|listed| listed.fault.clone()).flatten());
        view! { <ErrorBanner message=fault /> }.into_any()
    }

    pub fn badges(self) -> AnyView {
        let kind = Memo::new(move |_| self.kind());
        view! { <div role="status" aria-label="Pipeline type">{move || kind.get().map(kind_badges)}</div> }.into_any()
    }
}

pub fn controls(listed: Listed) -> AnyView {
    let (saver, task) = (Saver::expect(), RwSignal::new(None));
    let on_close = Callback::new(move |()| task.set(None));
    let buttons = match untrack(|| saver.is_controlled()) {
        true => Action::new("Stop", LuSquare, move || task.set(Some(Task::StopControlled))).button(Look::Labelled),
        false => own_controls(listed, task),
    };
    view! { {buttons}{move || task.get().map(|task| untrack(|| dialog(task, listed, on_close)))} }.into_any()
}

fn own_controls(listed: Listed, task: RwSignal<Option<Task>>) -> AnyView {
    let (saver, toasts, versions, run) = (Saver::expect(), Toasts::expect(), Versions::expect(), TestRun::expect());
    let (engine, request) = (ThisEngine::expect(), Submission::default());
    Effect::new(move |_| request.error.get().map(|error| toasts.error(error)));
    // The engine acts on the file, so that has to be what is on screen.
    let begin = move |wanted| move || after_saving(saver, toasts, move || task.try_set(Some(wanted)).map_or((), drop));
    let open = move |modal: fn() -> Modal| {
        move || after_saving(saver, toasts, move || drop(versions.modal.try_set(Some(modal()))))
    };
    let is_published = move || matches!(listed.kind(), Some(HomeKind::Published { .. }));
    let of_hub = [
        Action::new("Publish Pipeline", LuCloudUpload, begin(Task::Publish))
            .unless(move || (!engine.is_registered()).then_some("This engine is not registered with a hub")),
        Action::new("Revert Changes", LuUndo2, begin(Task::Revert)).unless(move || match is_published() {
            true => (!listed.is_changed()).then_some("It has not changed since it was published"),
            false => Some(UNPUBLISHED),
        }),
        Action::new("Commit History", LuHistory, begin(Task::History))
            .unless(move || (!is_published()).then_some(UNPUBLISHED)),
    ];
    let force = move || request.run(api::jobs::act(&saver.pipeline_id(), JobAction::ForceStop), drop);
    let more = [
        Action::new("Export for Control Hub", LuDownload, open(|| Modal::Export)),
        Action::new("Duplicate", LuCopy, open(|| Modal::Duplicate)),
        Action::new("Update Stage Libraries", LuBlocks, move || versions.open(Modal::UpdateLibraries)),
        Action::new("Force Stop", LuOctagonX, force).unless(move || (!run.is_going()).then_some("It is not running")),
    ]
    .map(|action| action.menu_item(false));
    let delete = Action::new("Delete Pipeline", LuTrash2, begin(Task::Delete)).menu_item(true);
    let options = move || {
        let items = of_hub.map(|action| action.menu_item(false));
        view! { <Menu label="Control Hub Options" class="btn" trigger=|| view! { <Icon icon=LuCloud />"Control Hub" }>{items}</Menu> }
    };
    let has_hub = Memo::new(move |_| engine.is_registered() || is_published());
    view! {
        <ValidateButton />
        <PreviewControl />
        <TestRunControl />
        {move || has_hub.get().then(|| untrack(options))}
        <PaletteButton />
        <Menu label="More" trigger=|| view! { <Icon icon=LuEllipsis /> }>{more}<hr />{delete}</Menu>
    }
    .into_any()
}

fn dialog(task: Task, listed: Listed, on_close: Callback<()>) -> AnyView {
    let (saver, live, go) = (Saver::expect(), Live::expect(), use_go());
    let pipeline = Named { id: saver.pipeline_id(), name: saver.summary.get().name };
    let (title, consequence, action) = match task {
        Task::Publish => return publish_dialog(vec![pipeline], Callback::new(move |_| live.refresh_all()), on_close),
        Task::History => return commit_history(Signal::derive(move || listed.is_changed()), on_close),
        Task::StopControlled => return stop_controlled_dialog(pipeline, on_close),
        Task::Revert => {
            ("Revert Changes".to_owned(), "Discard all that has changed since the pipeline was last published?", "Yes")
        }
        Task::Delete => (format!("Delete “{}”?", pipeline.name), DELETION, "Delete"),
    };
    let request = move || {
        let (draft, id) = (saver.draft(), saver.pipeline_id());
        match task {
            Task::Delete => async move { draft.end_by(api::pipelines::delete(&id)).await }.boxed_local(),
            _ => async move { draft.discard_by(api::pipelines::delete_draft(&id)).await }.boxed_local(),
        }
    };
    let on_done = move || if matches!(task, Task::Delete) { go.run("/".to_owned()) } else { listed.0.reload() };
    view! { <ConfirmDialog title consequence action request on_done on_close /> }.into_any()
}
