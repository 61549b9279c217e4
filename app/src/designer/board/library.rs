//! The stages that the authoring engine offers, by role.

use icondata_lu::LuChevronRight;
use leptos::prelude::*;
use millrace_model::{Role, StageDefinition};
use web_sys::{MouseEvent, PointerEvent};

use super::{Board, Gesture};
use crate::canvas::{StageIcon, pointer_of};
use crate::kit::{Icon, Loading, SearchField};

const GROUPS: [(Role, &str); 4] = [
    (Role::Origin, "Origins"),
    (Role::Processor, "Processors"),
    (Role::Destination, "Destinations"),
    (Role::Executor, "Executors"),
];

#[component]
pub fn Library(board: Board, #[prop(into)] loading: Signal<bool>) -> impl IntoView {
    let search = RwSignal::new(String::new());
    let groups = move || {
        if loading.get() {
            return view! { <Loading label="Asking the engine" /> }.into_any();
        }
        let (catalog, search) = (board.editor.catalog.get(), search.read().to_lowercase());
        let mut found: Vec<_> = catalog.stages.iter().filter(|definition| matches(definition, &search)).collect();
        // Stages that are named as sought come first, and those for trying things out last.
        found
            .sort_by_key(|stage| (!stage.label.to_lowercase().contains(&search), stage.library == "dev", &stage.label));
        if found.is_empty() {
            return view! { <p class="library-empty">"No stage matches. Another engine may offer more."</p> }
                .into_any();
        }
        let group = |(role, heading): (Role, &'static str)| {
            let members = found.iter().filter(|definition| definition.role == role);
            let entries: Vec<_> =
                members.map(|&definition| view! { <Entry board definition=definition.clone() /> }).collect();
            let count = entries.len();
            (count > 0).then(|| {
                view! {
                    <details open aria-label=heading>
                        <summary><Icon icon=LuChevronRight /><h3>{heading}</h3>{count}</summary>
                        {entries}
                    </details>
                }
            })
        };
        GROUPS.into_iter().map(group).collect_view().into_any()
    };
    view! {
        <aside class="library" aria-label="Stage library">
            <SearchField label="Search stages" value=search />
            <div class="library-groups" class:searching=move || !search.read().is_empty()>{groups}</div>
        </aside>
    }
    .into_any()
}

fn matches(definition: &StageDefinition, search: &str) -> bool {
    let text = format!("{} {} {}", definition.label, definition.summary, definition.stage_type).to_lowercase();
    search.split_whitespace().all(|word| text.contains(word))
}

#[component]
fn Entry(board: Board, definition: StageDefinition) -> impl IntoView {
    let StageDefinition { label, summary, icon, role, .. } = definition.clone();
    let definition = StoredValue::new(definition);
    let pick_up = move |event: PointerEvent| {
        if event.button() == 0 {
            board.begin(Gesture::Place { definition: Box::new(definition.get_value()) }, pointer_of(&event));
        }
    };
    let append = move |event: MouseEvent| {
        board.append(&definition.read_value());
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
            title=summary.clone()
            on:pointerdown=pick_up
            on:click=append
        >
            <StageIcon shapes=Some(icon) role=Some(role) />
            <span class="stage-names">
                <span class="truncate">{label.clone()}</span>
                <small class="truncate">{summary.clone()}</small>
            </span>
        </button>
    }
    .into_any()
}
