//! The bar above the canvas: what the pipeline is, and what can be done with it.

use icondata_lu::{LuCirclePlay, LuEye, LuGitCommitHorizontal, LuListChecks, LuLoaderCircle, LuPanelLeft};
use leptos::prelude::*;
use millrace_protocol::ValidateRequest;

use super::authoring::{Authoring, EngineChooser};
use super::check_in::CheckInDialog;
use super::draft::{Draft, SaveState};
use super::editor::Editor;
use super::issues::IssuesMenu;
use super::preview::Previewer;
use super::saving::SaveIndicator;
use crate::api::{self, Submission};
use crate::jobs::CreateJobDialog;
use crate::kit::{Badge, Icon, IconButton, Toasts, Tone, format, set_title};

#[derive(Clone, Copy, PartialEq)]
enum Modal {
    CheckIn,
    CreateJob,
}

#[component]
pub fn Toolbar(draft: Draft, library_open: RwSignal<bool>) -> impl IntoView {
    let (editor, authoring, previewer) = (Editor::expect(), Authoring::expect(), Previewer::expect());
    let (id, draft, modal) = (draft.id(), StoredValue::new(draft), RwSignal::new(None));
    let name = Memo::new(move |_| editor.document.read().name.clone());
    Effect::new(move || set_title(&name.read()));
    let version = Memo::new(move |_| Some(draft.read_value().stored.read().summary.published.clone()?.number));
    let is_draft = Memo::new(move |_| {
        let draft = draft.read_value();
        version.read().is_none() || draft.stored.read().summary.has_draft || draft.state() != SaveState::Saved
    });
    let badge = move || match (version.get(), is_draft.get()) {
        (Some(number), false) => view! { <Badge tone=Tone::Success>"v"{number}</Badge> },
        (Some(number), true) => view! { <Badge>"Draft after v"{number}</Badge> },
        (None, _) => view! { <Badge>"Draft"</Badge> },
    };
    let engine_obstacle = Signal::derive(move || authoring.ready().err());
    let unchanged = Signal::derive(move || (!is_draft.get()).then_some("Nothing has changed since the last version"));
    let unpublished = Signal::derive(move || version.read().is_none().then_some("Check the pipeline in first"));
    let (validation, close) = (Validation::new(), move || modal.set(None));
    let open = move |which| move || modal.set(Some(which));
    view! {
        <header class="designer-toolbar">
            <IconButton
                icon=LuPanelLeft
                label="Show or hide the stage library"
                on_click=move || library_open.update(|open| *open = !*open)
            />
            <h1 class="truncate" title=name>{name}</h1>
            {badge}
            <SaveIndicator draft=draft.get_value() />
            <IssuesMenu />
            <EngineChooser pipeline_id=id.clone() />
            <hr />
            <Command
                icon=LuListChecks
                label="Validate"
                obstacle=engine_obstacle
                busy=validation.request.busy
                on_click=move || validation.run()
            />
            <Command
                icon=LuEye
                label="Preview"
                obstacle=engine_obstacle
                busy=previewer.request.busy
                on_click=move || previewer.run()
            />
            <Command
                icon=LuGitCommitHorizontal
                label="Check In"
                obstacle=unchanged
                primary=is_draft
                on_click=open(Modal::CheckIn)
            />
            <Command
                icon=LuCirclePlay
                label="Create Job"
                obstacle=unpublished
                primary=Signal::derive(move || !is_draft.get())
                on_click=open(Modal::CreateJob)
            />
        </header>
        {move || modal.get().map(|modal| match modal {
            Modal::CheckIn => view! {
                <CheckInDialog draft=draft.get_value() on_close=close on_create_job=open(Modal::CreateJob) />
            }
            .into_any(),
            Modal::CreateJob => view! { <CreateJobDialog pipeline_id=id.clone() on_close=close /> }.into_any(),
        })}
    }
    .into_any()
}

/// A button that says why, when it cannot be used.
#[component]
fn Command(
    icon: icondata_core::Icon,
    label: &'static str,
    obstacle: Signal<Option<&'static str>>,
    #[prop(into, optional)] busy: Signal<bool>,
    #[prop(into, optional)] primary: Signal<bool>,
    #[prop(into)] on_click: Callback<()>,
) -> impl IntoView {
    view! {
        <button
            type="button"
            class="btn"
            class:primary=primary
            title=obstacle
            disabled=move || obstacle.read().is_some()
            on:click=move |_| on_click.run(())
        >
            <Show when=move || busy.get() fallback=move || view! { <Icon icon /> }>
                <span class="spin"><Icon icon=LuLoaderCircle /></span>
            </Show>
            {label}
        </button>
    }
}

/// Explicit validation, in which the engine looks at what each stage would read or write.
#[derive(Clone, Copy)]
struct Validation {
    editor: Editor,
    authoring: Authoring,
    request: Submission,
    toasts: Toasts,
}

impl Validation {
    fn new() -> Self {
        Self {
            editor: Editor::expect(),
            authoring: Authoring::expect(),
            request: Submission::default(),
            toasts: Toasts::expect(),
        }
    }

    fn run(self) {
        let Ok(engine) = self.authoring.ready() else { return };
        let document = self.editor.logic.get_untracked();
        let call = api::engine::validate(&engine, &ValidateRequest { document: document.clone() });
        self.request.run(async move { Ok(call.await) }, move |answer| match answer {
            Ok(verdict) => {
                match verdict.blockers().min_by_key(|issue| issue.field.is_none()) {
                    None => self.toasts.success("The engine found no issues."),
                    Some(first) => {
                        self.toasts.error(format!(
                            "The engine found {}.",
                            format::plural(verdict.blockers().count(), "issue")
                        ));
                        self.editor.reveal(first.clone());
                    }
                }
                self.editor.add_findings(document, verdict);
            }
            Err(error) => {
                self.authoring.note_failure(&error);
                self.toasts.error(error);
            }
        });
    }
}
