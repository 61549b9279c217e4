//! Which version of its fragment a box holds, and moving it to another.

use icondata_lu::{LuCircleArrowUp, LuExternalLink};
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use millrace_model::{FragmentSource, PipelineKind, Stage};
use millrace_protocol::{Subject, Version, VersionDetail};

use super::{READ_ONLY, losses, source_of, version_label};
use crate::api::{self, Live, Remote, Submission};
use crate::designer::commands::{Command, Commands};
use crate::designer::editor::Editor;
use crate::kit::{Badge, ErrorBanner, Icon, Toasts, Tone, unique_id};
use crate::local::is_local;
use crate::pipelines::path_of;

#[derive(Clone, Copy)]
pub struct Versions {
    stage: Memo<Stage>,
    source: Memo<Option<FragmentSource>>,
    published: Remote<Vec<Version>>,
    /// The fragment's current version, unless the box holds it.
    newer: Memo<Option<Version>>,
    /// The id of the version that is being fetched.
    wanted: RwSignal<String>,
    submission: Submission,
    editor: Editor,
    toasts: Toasts,
}

impl Versions {
    pub fn new(stage: Memo<Stage>) -> Self {
        let (editor, toasts, live) = (Editor::expect(), Toasts::expect(), Live::expect());
        let source = Memo::new(move |_| stage.read().fragment.as_ref()?.source.clone().filter(|_| !is_local()));
        let fragment = Memo::new(move |_| source.get().map(|source| source.id));
        let published = Remote::new(move || {
            live.track(Subject::Pipeline);
            let request = fragment.get().map(|id| api::pipelines::versions(&id));
            async move { if let Some(request) = request { request.await } else { Ok(Vec::new()) } }
        });
        let newer = Memo::new(move |_| {
            let current = published.value.get()?.into_iter().max_by_key(|version| version.published_at)?;
            (current.id != source.get()?.version).then_some(current)
        });
        let (wanted, submission) = (RwSignal::default(), Submission::default());
        let versions = Self { stage, source, published, newer, wanted, submission, editor, toasts };
        versions.add_commands();
        versions
    }

    fn add_commands(self) {
        let (commands, navigate) = (Commands::expect(), StoredValue::new_local(use_navigate()));
        let open = move || self.path().into_iter().for_each(|path| navigate.get_value()(&path, Default::default()));
        let unfiled =
            Signal::derive(move || self.source.read().is_none().then_some("This copy is not a fragment of this hub"));
        commands.add(Command::new("Open Fragment", LuExternalLink, open).unless(unfiled));
        let obstacle = Signal::derive(move || match self.editor.read_only.get() {
            true => Some(READ_ONLY),
            false => self.newer.read().is_none().then_some("There is no newer version"),
        });
        commands.add(Command::new("Update Fragment", LuCircleArrowUp, move || self.update()).unless(obstacle));
    }

    fn path(self) -> Option<String> {
        let source = self.source.get()?;
        Some(format!("{}?version={}", path_of(PipelineKind::Fragment, &source.id), source.version))
    }

    fn update(self) {
        self.newer.get_untracked().into_iter().for_each(|version| self.move_to(version.id));
    }

    fn move_to(self, version: String) {
        let Some(FragmentSource { id, .. }) = self.source.get_untracked() else { return };
        let request = api::pipelines::version(&id, &version);
        self.wanted.set(version);
        self.submission.run(request, move |VersionDetail { version, document, .. }| {
            let (source, box_id) = (source_of(&id, &version), self.stage.get_untracked().id);
            let lost = self.editor.edit(|host, catalog| {
                let before = host.clone();
                host.update_fragment(catalog, &box_id, source, document);
                losses(&before, host, &version.number)
            });
            if let Some(lost) = lost {
                self.toasts.error(format!("{lost} Undo goes back."));
            }
        });
    }

    /// Pairs of an id and a label. The box's own version is among them, even if the hub no longer lists it.
    fn options(self) -> Vec<(String, String)> {
        let published = self.published.value.get().unwrap_or_default();
        let own = self.source.get().filter(|source| published.iter().all(|version| version.id != source.version));
        let listed = published.iter().map(|version| (version.id.clone(), version_label(version)));
        listed.chain(own.map(|source| (source.version, format!("v{}", source.number)))).collect()
    }
}

#[component]
pub fn NewerMark(versions: Versions) -> impl IntoView {
    let mark = |version: Version| view! { <Badge tone=Tone::Accent>{format!("v{} available", version.number)}</Badge> };
    move || versions.newer.get().map(mark)
}

#[component]
pub fn VersionChoice(versions: Versions) -> impl IntoView {
    let Versions { stage, source, published, newer, wanted, submission, editor, .. } = versions;
    let id = unique_id("version");
    // A choice that could not be fetched falls back to what the box holds.
    let shown = Memo::new(move |_| match submission.busy.get() {
        true => Some(wanted.get()),
        false => source.get().map(|source| source.version),
    });
    let option = move |(version, label): (String, String)| {
        let own = version.clone();
        view! { <option value=version prop:selected=move || shown.read().as_ref() == Some(&own)>{label}</option> }
    };
    let update = move |version: Version| {
        view! {
            <button type="button" class="btn small" disabled=editor.read_only on:click=move |_| versions.update()>
                <Icon icon=LuCircleArrowUp />
                {format!("Update to v{}", version.number)}
            </button>
        }
    };
    let name = move || stage.read().fragment.as_ref().map(|used| used.document.name.clone());
    let link = move || match versions.path() {
        Some(path) => view! { <a href=path>"Open “" {name} "”"</a> }.into_any(),
        None if is_local() => "This is a copy of a fragment. It is updated on the hub.".into_any(),
        None => "This copy is not a fragment of this hub. To check in, add a published one instead.".into_any(),
    };
    view! {
        <div class="setting" data-shape="line" data-place="fragment">
            <label for=id.clone()>"Version"</label>
            <div class="setting-control">
                <select
                    id=id.clone()
                    class="input"
                    disabled=move || editor.read_only.get() || source.read().is_none()
                    on:change=move |event| versions.move_to(event_target_value(&event))
                >
                    <For each=move || versions.options() key=Clone::clone children=option />
                </select>
                <ErrorBanner message=submission.message() />
                <ErrorBanner message=published.message() on_retry=move || published.reload() />
            </div>
            <div class="setting-help fragment-source">{move || newer.get().map(update)} <span>{link}</span></div>
        </div>
    }
    .into_any()
}
