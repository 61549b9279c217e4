//! The list view: each record's input beside what became of it.

use icondata_lu::LuChevronRight;
use leptos::prelude::*;

use super::card::{Lines, Unfolding};
use super::lines::{Content, Difference, Side, shortened};
use super::passage::{Fate, Passage};
use super::records::{Lens, edit_button, fate_badges};
use crate::kit::{Icon, format};

/// Records start unfolded while they take no more lines than this, and the first one always.
const UNFOLDED_LINES: usize = 24;
const GLIMPSE_FIELDS: usize = 8;
const GLIMPSE_CHARACTERS: usize = 60;

#[component]
pub fn RecordList(page: Memo<Vec<Passage>>, lens: Lens) -> impl IntoView {
    let has_two_sides = Memo::new(move |_| {
        let page = page.read();
        page.iter().any(|passage| passage.input.is_some()) && page.iter().any(|passage| passage.output.is_some())
    });
    let labels = move || page.read().iter().map(|passage| passage.label.clone()).enumerate().collect::<Vec<_>>();
    // A record keeps its elements from one run to the next, so that it stays unfolded and in its place.
    let record = move |(at, label): (usize, String)| {
        let first = page.read_untracked()[at].clone();
        let unfolded = at == 0 || (at + 1) * first.record().map_or(1, |record| record.types.len()) <= UNFOLDED_LINES;
        let passage = Memo::new(move |before: Option<&Passage>| {
            page.read().iter().find(|passage| passage.label == label).or(before).unwrap_or(&first).clone()
        });
        view! { <Record passage lens unfolded /> }
    };
    view! {
        <div class="records" class:one-sided=move || !has_two_sides.get()>
            <Show when=move || has_two_sides.get()>
                <div class="record-columns"><h3>"Input"</h3><h3>"Output"</h3></div>
            </Show>
            <For each=labels key=|(_, label)| label.clone() children=record />
        </div>
    }
    .into_any()
}

#[component]
fn Record(passage: Memo<Passage>, lens: Lens, unfolded: bool) -> impl IntoView {
    let (open, label) = (RwSignal::new(unfolded), passage.read_untracked().label.clone());
    let is_editable = Memo::new(move |_| passage.read().key.is_some());
    let edit = move || is_editable.get().then(|| edit_button(passage.into(), lens));
    view! {
        <article class="record" aria-label=label.clone()>
            <header class:open=open>
                <button
                    type="button"
                    aria-expanded=move || open.get().to_string()
                    on:click=move |_| open.update(|open| *open = !*open)
                >
                    <span class="record-start">
                        <Icon icon=LuChevronRight />
                        <strong>{label.clone()}</strong>
                        <span class="glimpse truncate">{move || glimpse(&passage.read())}</span>
                    </span>
                    <span class="record-end">{move || passage.with(|own| (fate_badges(own), tally(own)))}</span>
                </button>
                {edit}
            </header>
            <Show when=move || open.get()><Sides passage lens /></Show>
        </article>
    }
    .into_any()
}

#[component]
fn Sides(passage: Memo<Passage>, lens: Lens) -> impl IntoView {
    let unfolding = Unfolding::new();
    let changes_only = Memo::new(move |_| lens.changes_only.get() && passage.read().has_both_sides());
    let side = move |name, pick: fn(&Passage) -> Option<Side>| {
        let exists = Memo::new(move |_| pick(&passage.read()).is_some());
        let lines = Memo::new(move |_| {
            let (attributes, changes_only) = (lens.attributes.get(), changes_only.get());
            pick(&passage.read()).map(|side| unfolding.lines(side, attributes, changes_only)).unwrap_or_default()
        });
        let is_tree = Signal::derive(move || !changes_only.get());
        view! { <Show when=move || exists.get()><Lines name lines unfolding is_tree /></Show> }
    };
    let error = move || match &passage.read().fate {
        Fate::Error { message, .. } => Some(view! { <p class="record-error">{shortened(message, 2000)}</p> }),
        _ => None,
    };
    view! { <div class="record-sides">{error}{side("Input", Passage::before)}{side("Output", Passage::after)}</div> }
        .into_any()
}

fn glimpse(passage: &Passage) -> String {
    let lines = passage.before().or(passage.after()).into_iter().flat_map(|side| side.fields(|_| false));
    let texts = lines.take(GLIMPSE_FIELDS).filter_map(|line| match line.content {
        Content::Text(text) => Some(shortened(&text, GLIMPSE_CHARACTERS)),
        Content::Note(_) | Content::Container(_) => None,
    });
    texts.collect::<Vec<_>>().join(" · ")
}

fn tally(passage: &Passage) -> AnyView {
    let mut differences = Vec::new();
    if passage.has_both_sides() && passage.input != passage.output {
        let removed = passage.before().into_iter().flat_map(Side::differences);
        differences.extend(passage.after().into_iter().flat_map(Side::differences));
        differences.extend(removed.filter(|difference| *difference == Difference::Removed));
    }
    let entry = |wanted: Difference| {
        let count = differences.iter().filter(|difference| **difference == wanted).count();
        let text = format!("{} {}", format::count(count as u64), wanted.name());
        (count > 0).then(|| view! { <span class="tally" data-difference=wanted.name()>{text}</span> })
    };
    [Difference::Added, Difference::Changed, Difference::Removed].map(entry).into_any()
}
