//! The stages that the authoring engine offers, and the published fragments.

use std::collections::BTreeSet;
use std::sync::Arc;

use icondata_lu::{LuChevronRight, LuDownload};
use leptos::prelude::*;
use millrace_model::{Catalog, PipelineKind, Role, StageDefinition};
use web_sys::{MouseEvent, PointerEvent};

use super::Board;
use super::adding::Addition;
use super::gesture::Gesture;
use super::offers::in_order;
use crate::canvas::{StageIcon, pointer_of};
use crate::designer::commands::rank;
use crate::designer::fragments::FragmentShelf;
use crate::designer::versions::{Modal, Versions};
use crate::kit::{Icon, Loading, SearchField};

const GROUPS: [(Role, &str); 4] = [
    (Role::Origin, "Origins"),
    (Role::Processor, "Processors"),
    (Role::Destination, "Destinations"),
    (Role::Executor, "Executors"),
];
const FRAGMENTS: &str = "Fragments";

#[component]
pub fn Library(board: Board, #[prop(into)] loading: Signal<bool>) -> impl IntoView {
    let editor = board.editor;
    // An empty filter lets everything through.
    let [search, heading, library] = [(); 3].map(|()| RwSignal::new(String::new()));
    let passes = |filter: RwSignal<String>, value: &str| filter.with(|chosen| chosen.is_empty() || chosen == value);
    let takes_fragments = Memo::new(move |_| editor.document.read().kind == PipelineKind::Pipeline);
    let headings = Memo::new(move |_| {
        let groups = GROUPS.iter().filter(|(role, _)| *role != Role::Executor || !editor.is_set_based());
        let all = groups.map(|(_, heading)| *heading).chain(takes_fragments.get().then_some(FRAGMENTS));
        all.map(str::to_owned).collect()
    });
    let libraries = Memo::new(move |_| {
        let catalog = editor.catalog.read();
        let names: BTreeSet<_> = listed(&catalog).map(|stage| stage.library.clone()).collect();
        names.into_iter().collect()
    });
    let has_shelf =
        Memo::new(move |_| takes_fragments.get() && passes(heading, FRAGMENTS) && library.read().is_empty());
    let groups = move || {
        if loading.get() {
            return view! { <Loading label="Asking the engine" /> }.into_any();
        }
        let (catalog, search) = (editor.catalog.get(), search.get());
        let ranked = listed(&catalog).filter(|stage| passes(library, &stage.library)).filter_map(|stage| {
            Some((rank(&search, &stage.label, &format!("{} {}", stage.summary, stage.stage_type))?, stage))
        });
        let mut found: Vec<_> = ranked.collect();
        found.sort_by_key(|(rank, _)| *rank);
        let shown = GROUPS.into_iter().filter(|(_, name)| passes(heading, name));
        let groups: Vec<_> = shown.filter_map(|(role, name)| group(board, name, role, &found)).collect();
        if groups.is_empty() && *heading.read() != FRAGMENTS {
            return view! { <p class="library-empty">"No stage matches. Another engine may offer more."</p> }
                .into_any();
        }
        groups.into_any()
    };
    let sought: Signal<String> = search.into();
    let on_pick = Callback::new(move |used| board.append(&Addition::Fragment(Box::new(used))));
    view! {
        <aside class="library" aria-label="Stage library">
            <SearchField label="Search stages" value=search />
            <div class="library-filters">
                <Filter label="Stage type" everything="All types" options=headings chosen=heading />
                <Filter label="Library" everything="All libraries" options=libraries chosen=library />
            </div>
            <div class="library-groups" class:searching=move || !search.read().is_empty()>
                {groups}
                <Show when=move || has_shelf.get()><FragmentShelf search=sought on_pick /></Show>
            </div>
        </aside>
    }
    .into_any()
}

fn listed(catalog: &Catalog) -> impl Iterator<Item = &StageDefinition> {
    in_order(catalog).chain(&catalog.uninstalled)
}

#[component]
fn Filter(
    label: &'static str,
    everything: &'static str,
    options: Memo<Vec<String>>,
    chosen: RwSignal<String>,
) -> impl IntoView {
    // Another engine may lack the library that was chosen.
    Effect::new(move |_| {
        if !options.read().contains(&chosen.read_untracked()) && !chosen.read_untracked().is_empty() {
            chosen.set(String::new());
        }
    });
    view! {
        <select class="input" aria-label=label on:change=move |event| chosen.set(event_target_value(&event))>
            <option value="">{everything}</option>
            <For each=move || options.get() key=Clone::clone children=|name| view! { <option>{name}</option> } />
        </select>
    }
    .into_any()
}

fn group(board: Board, heading: &'static str, role: Role, found: &[(usize, &StageDefinition)]) -> Option<AnyView> {
    let members = found.iter().map(|(_, stage)| *stage).filter(|stage| stage.role == role);
    let entries: Vec<_> = members.map(|stage| view! { <Entry board definition=Arc::new(stage.clone()) /> }).collect();
    let count = Some(entries.len()).filter(|count| *count > 0)?;
    let group = view! {
        <details open aria-label=heading>
            <summary><Icon icon=LuChevronRight /><h3>{heading}</h3>{count}</summary>
            {entries}
        </details>
    };
    Some(group.into_any())
}

#[component]
fn Entry(board: Board, definition: Arc<StageDefinition>) -> impl IntoView {
    let (label, summary) = (definition.label.clone(), definition.summary.clone());
    let is_installed = board.editor.catalog.read_untracked().stage(&definition.stage_type).is_some();
    let hint = if is_installed { summary.clone() } else { format!("Not installed on this engine. {summary}") };
    let versions = Versions::expect();
    let (icon, role, definition) = (definition.icon.clone(), definition.role, StoredValue::new(definition));
    let pick_up = move |event: PointerEvent| {
        if event.button() == 0 && is_installed {
            board.begin(Gesture::Place(definition.get_value()), pointer_of(&event));
        }
    };
    let append = move |event: MouseEvent| {
        if !is_installed {
            return versions.open(Modal::InstallLibrary(definition.read_value().library.clone()));
        }
        board.append(&Addition::Stage(definition.get_value()));
        // Someone who works by keyboard stays in the library.
        if event.detail() > 0 {
            board.focus();
        }
    };
    view! {
        <button
            type="button"
            class="library-entry"
            aria-label=label.clone()
            class:uninstalled=!is_installed
            title=hint
            on:pointerdown=pick_up
            on:click=append
        >
            <StageIcon shapes=Some(icon) role=Some(role) />
            <span class="stage-names">
                <span class="truncate">{label.clone()}</span>
                <small class="truncate">{summary.clone()}</small>
            </span>
            {(!is_installed).then(|| view! { <Icon icon=LuDownload /> })}
        </button>
    }
    .into_any()
}
