//! The published fragments, as a section of the stage library.

use icondata_lu::{LuChevronRight, LuPuzzle};
use leptos::prelude::*;
use millrace_model::{FragmentUse, PipelineKind};
use millrace_protocol::{PipelineQuery, PipelineSort, PipelineSummary, Subject};

use super::READ_ONLY;
use super::add::AddFragmentDialog;
use crate::api::{self, Live, Remote};
use crate::canvas::StageIcon;
use crate::designer::commands::{Command, Commands};
use crate::designer::editor::Editor;
use crate::kit::{ErrorBanner, Icon, format};

/// Beyond these, a search finds the rest.
const SHOWN: u32 = 100;

#[component]
pub fn FragmentShelf(
    #[prop(into)] search: Signal<String>,
    #[prop(into)] on_pick: Callback<FragmentUse>,
) -> impl IntoView {
    let editor = Editor::expect();
    // Fragments do not nest, and only a hub keeps them.
    let is_offered =
        Memo::new(move |_| editor.logic.read().kind == PipelineKind::Pipeline && !crate::local::is_local());
    move || is_offered.get().then(|| view! { <Shelf search on_pick /> })
}

#[component]
fn Shelf(search: Signal<String>, on_pick: Callback<FragmentUse>) -> impl IntoView {
    let (editor, live) = (Editor::expect(), Live::expect());
    let engine_type = Memo::new(move |_| editor.logic.read().engine);
    let sought = Memo::new(move |_| Some(search.read().trim().to_owned()).filter(|text| !text.is_empty()));
    let found = Remote::new(move || {
        live.track(Subject::Pipeline);
        api::pipelines::list(&PipelineQuery {
            search: sought.get(),
            kind: Some(PipelineKind::Fragment),
            engine_type: Some(engine_type.get()),
            published: Some(true),
            sort: Some(PipelineSort::Name),
            limit: Some(SHOWN),
            ..PipelineQuery::default()
        })
    });
    let total = Memo::new(move |_| found.with(|page| page.total));
    let adding = RwSignal::new(None::<PipelineSummary>);
    let note = move || {
        match total.get()? {
        0 => Some(view! {
            <p class="shelf-note">
                "None is published yet. Select stages and choose Create Pipeline Fragment, or start one in "
                <a href="/fragments">"Pipeline Fragments"</a> "."
            </p>
        }.into_any()),
        total if total > SHOWN.into() => {
            Some(view! { <p class="shelf-note">"Search to find the other " {format::count(total - u64::from(SHOWN))} "."</p> }.into_any())
        }
        _ => None,
    }
    };
    let dialog = move |fragment| view! { <AddFragmentDialog fragment on_pick on_close=move || adding.set(None) /> };
    view! {
        <details open class="fragment-shelf" aria-label="Fragments" hidden=move || sought.read().is_some() && total.get() == Some(0)>
            <summary><Icon icon=LuChevronRight /><h3>"Fragments"</h3>{total}</summary>
            <For
                each=move || found.with(|page| page.items.clone()).unwrap_or_default()
                key=|fragment| (fragment.id.clone(), fragment.name.clone(), caption(fragment))
                children=move |fragment| view! { <Entry fragment adding /> }
            />
            {note}
            <ErrorBanner message=found.message() on_retry=move || found.reload() />
        </details>
        {move || adding.get().map(dialog)}
    }
    .into_any()
}

#[component]
fn Entry(fragment: PipelineSummary, adding: RwSignal<Option<PipelineSummary>>) -> impl IntoView {
    let read_only = Editor::expect().read_only;
    let (name, caption, fragment) = (fragment.name.clone(), caption(&fragment), StoredValue::new(fragment));
    let add = move || adding.set(Some(fragment.get_value()));
    let obstacle = Signal::derive(move || read_only.get().then_some(READ_ONLY));
    Commands::expect().add(Command::new(format!("Add Fragment {name}"), LuPuzzle, add).unless(obstacle));
    view! {
        <button
            type="button"
            class="library-entry"
            aria-label=name.clone()
            title=caption.clone()
            disabled=read_only
            on:click=move |_| add()
        >
            <StageIcon shapes=Some(LuPuzzle.data.to_owned()) role=None />
            <span class="stage-names">
                <span class="truncate">{name.clone()}</span>
                <small class="truncate">{caption.clone()}</small>
            </span>
        </button>
    }
    .into_any()
}

fn caption(fragment: &PipelineSummary) -> String {
    let number = fragment.published.as_ref().map(|version| version.number.as_str()).unwrap_or_default();
    match fragment.description.trim() {
        "" => format!("v{number} · {}", format::plural(fragment.stage_count as usize, "stage")),
        description => format!("v{number} · {description}"),
    }
}
