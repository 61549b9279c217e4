//! The records of one stage or link, and the choice of how to see them.

use icondata_lu::{LuList, LuPencil, LuTable};
use indexmap::IndexMap;
use leptos::prelude::*;
use millrace_model::EVENT_OUTPUT;

use super::list::RecordList;
use super::passage::{Fate, Passage};
use super::table::RecordTable;
use crate::canvas::output_label;
use crate::kit::{Badge, Icon, IconButton, Tone, format};

const PAGE: usize = 50;

/// What the reader wants to see of each record.
#[derive(Clone, Copy, Default)]
pub struct Lens {
    pub as_table: RwSignal<bool>,
    pub attributes: RwSignal<bool>,
    pub changes_only: RwSignal<bool>,
    /// The record that is open for editing.
    pub editing: RwSignal<Option<Passage>>,
}

/// The children go above the records, and scroll with them.
#[component]
pub fn Records(passages: Memo<Vec<Passage>>, lens: Lens, children: Children) -> impl IntoView {
    let groups = Memo::new(move |_| {
        let mut groups = IndexMap::<String, usize>::new();
        passages.read().iter().for_each(|passage| *groups.entry(group_of(&passage.fate)).or_default() += 1);
        Vec::from_iter(groups)
    });
    let (chosen, start) = (RwSignal::new(String::new()), RwSignal::new(0));
    let group = Memo::new(move |_| Some(chosen.get()).filter(|own| groups.read().iter().any(|(name, _)| name == own)));
    let listed = Memo::new(move |_| {
        let (group, mut passages) = (group.get(), passages.get());
        passages.retain(|passage| group.as_ref().is_none_or(|group| *group == group_of(&passage.fate)));
        passages
    });
    // The first record of the page, and how many there are in all. A run can leave fewer than there were.
    let place = Memo::new(move |_| {
        let total = listed.read().len();
        (start.get().min(total.saturating_sub(1) / PAGE * PAGE), total)
    });
    let page = Memo::new(move |_| {
        let (first, _) = place.get();
        listed.read().iter().skip(first).take(PAGE).cloned().collect::<Vec<_>>()
    });

    let option = move |value: String, label: String, count: usize| {
        let (own, text) = (value.clone(), format!("{label} ({})", format::count(count as u64)));
        view! { <option value=value prop:selected=move || group.get().unwrap_or_default() == own>{text}</option> }
    };
    let options = move || {
        let all = option(String::new(), "All".to_owned(), groups.read().iter().map(|(_, count)| count).sum());
        (all, groups.get().into_iter().map(|(name, count)| option(name.clone(), name, count)).collect_view())
    };
    let choose = move |event| {
        chosen.set(event_target_value(&event));
        start.set(0);
    };
    let view_choice = move |icon, label: &'static str, as_table: bool| {
        let is_pressed = move || (lens.as_table.get() == as_table).to_string();
        let press = move |_| lens.as_table.set(as_table);
        view! { <button type="button" title=label aria-label=label aria-pressed=is_pressed on:click=press><Icon icon /></button> }
    };
    let is_paged = move || place.get().1 > PAGE;
    view! {
        <div class="preview-options">
            <div class="record-views" role="group" aria-label="View">
                {view_choice(LuList, "List view", false)}{view_choice(LuTable, "Table view", true)}
            </div>
            <select class="input" aria-label="Records to show" on:change=choose>{options}</select>
            <Show when=is_paged><Pages place start /></Show>
            <label><input type="checkbox" bind:checked=lens.changes_only />"Changes only"</label>
            <label><input type="checkbox" bind:checked=lens.attributes />"Header attributes"</label>
        </div>
        <div class="preview-body" tabindex="0" role="group" aria-label="Records">
            {children()}
            <Show when=move || !page.read().is_empty()>
                <Show when=move || lens.as_table.get() fallback=move || view! { <RecordList page lens /> }>
                    <RecordTable page lens />
                </Show>
            </Show>
        </div>
    }
    .into_any()
}

#[component]
fn Pages(place: Memo<(usize, usize)>, start: RwSignal<usize>) -> impl IntoView {
    let total = Memo::new(move |_| place.get().1);
    let option = move |first: usize| {
        let last = (first + PAGE).min(total.get());
        let text = format!("{}–{}", format::count(first as u64 + 1), format::count(last as u64));
        view! { <option value=first prop:selected=move || place.get().0 == first>{text}</option> }
    };
    let choose = move |event| start.set(event_target_value(&event).parse().unwrap_or(0));
    view! {
        <select class="input" aria-label="Page" on:change=choose>
            {move || (0..total.get()).step_by(PAGE).map(option).collect_view()}
        </select>
    }
    .into_any()
}

pub fn edit_button(passage: Signal<Passage>, lens: Lens) -> AnyView {
    let label = format!("Edit {}", passage.read_untracked().label);
    view! { <IconButton icon=LuPencil label on_click=move || lens.editing.set(Some(passage.get_untracked())) /> }
        .into_any()
}

pub fn fate_badges(passage: &Passage) -> AnyView {
    let (tone, text) = match &passage.fate {
        Fate::Output(output) if output == EVENT_OUTPUT => (Tone::Warning, "Event".to_owned()),
        Fate::Output(output) if output_label(output).is_some() => (Tone::Accent, group_of(&passage.fate)),
        Fate::Error { code, .. } => (Tone::Danger, format!("Error {code}")),
        Fate::Output(_) | Fate::Accepted => (Tone::Neutral, group_of(&passage.fate)),
        Fate::Written | Fate::AcceptedOrDiscarded | Fate::Dropped => (Tone::Warning, group_of(&passage.fate)),
    };
    let edited = passage.is_edited.then(|| view! { <Badge tone=Tone::Accent>"Edited"</Badge> });
    view! { <Badge tone>{text}</Badge>{edited} }.into_any()
}

fn group_of(fate: &Fate) -> String {
    match fate {
        Fate::Output(output) => match output_label(output) {
            Some(EVENT_OUTPUT) => "Events",
            Some(label) => return format!("Output {label}"),
            None => "Passed on",
        },
        Fate::Error { .. } => "Errors",
        Fate::Written => "Written",
        Fate::Accepted => "Accepted, not written",
        Fate::AcceptedOrDiscarded => "Accepted or discarded",
        Fate::Dropped => "No output",
    }
    .to_owned()
}
