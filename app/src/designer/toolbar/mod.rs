//! The bar above the canvas: what the pipeline is, and what can be done with it.

mod action;
mod on_engine;
mod validation;

use action::{Action, Look};
use icondata_lu::{
    LuBlocks, LuCirclePlay, LuCopy, LuDownload, LuEllipsis, LuGitCommitHorizontal, LuGitCompare, LuHistory,
    LuListChecks, LuLock, LuPanelLeft, LuPencil, LuSave, LuShare2, LuTrash2, LuUpload,
};
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_model::PipelineKind;
use millrace_protocol::Role;
pub use on_engine::Listed;
use validation::Validation;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::authoring::{Authoring, EngineChooser};
use super::commands::{Command, Commands, PaletteButton};
use super::draft::Saver;
use super::editor::Editor;
use super::issues::IssuesMenu;
use super::preview::PreviewControl;
use super::saving::SaveIndicator;
use super::test_run::TestRunControl;
use super::versions::{Doomed, Modal, VersionDialogs, VersionSelector, Versions};
use crate::kit::{Icon, Menu, Toasts, set_title};
use crate::people::{Me, Sharer};

const READ_ONLY: &str = "This version is read-only. Edit it first";

#[component]
pub fn Toolbar(id: String, library_open: RwSignal<bool>, listed: Option<Listed>) -> impl IntoView {
    let editor = Editor::expect();
    let name = Memo::new(move |_| editor.document.read().name.clone());
    Effect::new(move || set_title(&name.read()));
    let library = Action::new("Stage Library", LuPanelLeft, move || library_open.update(|open| *open = !*open))
        .unless(move || editor.read_only.get().then_some(READ_ONLY));
    let is_library_shown = move || (library_open.get() && !editor.read_only.get()).to_string();
    let title = move || format!("{}{}", name.read(), if listed.is_some_and(Listed::is_changed) { " *" } else { "" });
    view! {
        <header class="designer-toolbar">
            {library.button(Look::Icon).attr("aria-pressed", is_library_shown)}
            <div class="designer-title">
                <h1 class="truncate" title=name>{title}</h1>
                <Mode />
            </div>
            {listed.map_or_else(version_controls, Listed::badges)}
            <span class="toolbar-gap"></span>
            <IssuesMenu />
            {listed.map_or_else(|| hub_controls(id), on_engine::controls)}
        </header>
        <VersionDialogs />
    }
    .into_any()
}

fn version_controls() -> AnyView {
    let versions = Versions::expect();
    let compare = Action::new("Compare with Previous Version", LuGitCompare, move || {
        versions.open(Modal::Compare(versions.shown.get_untracked()));
    })
    .unless(move || {
        versions.previous(versions.shown.get().as_ref()).is_none().then_some("There is no earlier version")
    });
    let history = Action::new("History", LuHistory, move || versions.open(Modal::History));
    view! { <VersionSelector />{history.button(Look::Icon)}{compare.button(Look::Icon)} }.into_any()
}

fn hub_controls(id: String) -> AnyView {
    let is_pipeline = Versions::expect().kind == PipelineKind::Pipeline;
    let [edits, operates] = [Role::PipelineEditor, Role::JobOperator].map(|role| untrack(|| Me::expect().has(role)));
    view! {
        <EngineChooser />
        <hr />
        {(edits && is_pipeline).then(|| view! { <ValidateButton /> })}
        {edits.then(|| view! { <PreviewControl /> })}
        {(edits && is_pipeline).then(|| view! { <TestRunControl /> })}
        {(operates && is_pipeline).then(|| view! { <CreateJobButton /> })}
        {edits.then(|| view! { <CheckInOrEdit /> <hr /> <DeleteButton /> })}
        <PaletteButton />
        <More id edits />
    }
    .into_any()
}

#[component]
fn Mode() -> impl IntoView {
    let (editor, saver, toasts) = (Editor::expect(), Saver::expect(), Toasts::expect());
    let save = move || {
        // A name or a secret is taken when its input is left.
        if let Some(input) = document().active_element().and_then(|element| element.dyn_into::<HtmlElement>().ok()) {
            let _ = input.blur().and_then(|()| input.focus());
        }
        after_saving(saver, toasts, || ());
    };
    let obstacle = Signal::derive(move || editor.read_only.get().then_some(READ_ONLY));
    Commands::expect().add(Command::new("Save Now", LuSave, save).keys("Mod+S").unless(obstacle));
    let words = move || match editor.read_only.get() {
        true => view! { <Icon icon=LuLock />"Read-only mode" }.into_any(),
        false => view! { <Icon icon=LuPencil />"Edit mode" }.into_any(),
    };
    view! {
        <div class="designer-state">
            <span role="status" aria-label="Mode">{words}</span>
            <Show when=move || !editor.read_only.get()><SaveIndicator /></Show>
        </div>
    }
    .into_any()
}

#[component]
fn ValidateButton() -> impl IntoView {
    let (authoring, validation) = (Authoring::expect(), Validation::new());
    Action::new("Validate", LuListChecks, move || validation.run())
        .unless(move || authoring.ready().err())
        .busy(validation.request.busy.into())
        .button(Look::Icon)
}

#[component]
fn CreateJobButton() -> impl IntoView {
    let versions = Versions::expect();
    let version = move || versions.shown.get().or_else(|| versions.current.get());
    let create = move || untrack(version).into_iter().for_each(|version| versions.open(Modal::CreateJob(version.id)));
    let action = Action::new("Create Job", LuCirclePlay, create);
    let action = action.unless(move || version().is_none().then_some("Check the pipeline in first")).register();
    view! { <Show when=move || versions.shown.read().is_some()>{action.view(Look::Labelled)}</Show> }.into_any()
}

/// One button, so that it keeps the focus when it turns from one into the other.
#[component]
fn CheckInOrEdit() -> impl IntoView {
    let (editor, versions, toasts) = (Editor::expect(), Versions::expect(), Toasts::expect());
    let check_in = Action::new("Check In", LuGitCommitHorizontal, move || versions.open(Modal::CheckIn))
        .keys("Mod+Shift+S")
        .unless(move || editor.read_only.get().then_some(READ_ONLY))
        .register();
    let edit = move || versions.shown.get_untracked().into_iter().for_each(|version| versions.edit(version, toasts));
    let edit = Action::new("Edit", LuPencil, edit)
        .keys("Mod+E")
        .unless(move || versions.shown.read().is_none().then_some("You are editing the draft already"))
        .register();
    Action::either(Signal::derive(move || if versions.shown.read().is_some() { edit } else { check_in }), Look::Primary)
}

#[component]
fn DeleteButton() -> impl IntoView {
    let versions = Versions::expect();
    let draft = Action::new("Delete Draft", LuTrash2, move || versions.open(Modal::Delete(Doomed::Draft)))
        .unless(move || versions.draft_label.read().is_none().then_some("There is no draft"))
        .register();
    // More registers the command of this name.
    let published = Action::new(delete_label(versions.kind), LuTrash2, move || {
        versions.open(Modal::Delete(versions.shown.get_untracked().map_or(Doomed::Whole, Doomed::VersionOrWhole)));
    });
    Action::either(Signal::derive(move || if versions.shown.read().is_some() { published } else { draft }), Look::Icon)
}

#[component]
fn More(id: String, edits: bool) -> impl IntoView {
    let (versions, saver, toasts) = (Versions::expect(), Saver::expect(), Toasts::expect());
    // The hub copies the draft that it holds, so that has to be the one on screen.
    let of_shown = move |modal: Modal| {
        move || {
            let modal = modal.clone();
            let open = move || drop(versions.modal.try_set(Some(modal)));
            if versions.shown.read_untracked().is_some() { open() } else { after_saving(saver, toasts, open) }
        }
    };
    let (sharer, editor) = (Sharer::expect(), Editor::expect());
    let items = [
        Action::new("Share", LuShare2, move || sharer.open(&id, &editor.document.read_untracked().name)),
        Action::new("Export", LuDownload, of_shown(Modal::Export)),
        Action::new("Import", LuUpload, move || versions.open(Modal::Import)),
        Action::new("Duplicate", LuCopy, of_shown(Modal::Duplicate)),
        Action::new("Update Stage Libraries", LuBlocks, move || versions.open(Modal::UpdateLibraries))
            .unless(move || editor.read_only.get().then_some(READ_ONLY)),
    ];
    let delete =
        Action::new(delete_label(versions.kind), LuTrash2, move || versions.open(Modal::Delete(Doomed::Whole)));
    // Someone who cannot edit can still share and export.
    let items: Vec<_> =
        items[..if edits { items.len() } else { 2 }].iter().map(|action| action.menu_item(false)).collect();
    let delete = edits.then(|| view! { <hr />{delete.menu_item(true)} });
    view! { <Menu label="More" trigger=|| view! { <Icon icon=LuEllipsis /> }>{items}{delete}</Menu> }.into_any()
}

fn delete_label(kind: PipelineKind) -> &'static str {
    match kind {
        PipelineKind::Pipeline => "Delete Pipeline",
        PipelineKind::Fragment => "Delete Fragment",
    }
}

fn after_saving(saver: Saver, toasts: Toasts, then: impl FnOnce() + 'static) {
    let saving = saver.save();
    spawn_local(async move { saving.await.map_or_else(|error| toasts.error(error), |_| then()) });
}
