//! A stage's records: each input beside what became of it.

use icondata_lu::LuChevronRight;
use leptos::prelude::*;
use millrace_model::EVENT_OUTPUT;
use millrace_protocol::RecordView;

use super::lines::{Content, Difference, Line, attribute_lines, field_lines, mark_differences};
use super::trial::{Fate, Passage};
use crate::canvas::output_label;
use crate::kit::{Badge, Icon, Tone};

const PAGE: usize = 50;
/// Records start unfolded while they take no more lines than this, and the first one always.
const UNFOLDED_LINES: usize = 24;
const FIELDS_IN_GLIMPSE: usize = 6;

/// What the reader wants to see of each record.
#[derive(Clone, Copy, Default)]
pub struct Lens {
    pub attributes: RwSignal<bool>,
    pub changes_only: RwSignal<bool>,
}

#[component]
pub fn Records(passages: Vec<Passage>, lens: Lens) -> impl IntoView {
    let has_input = passages.iter().any(|passage| passage.input.is_some());
    let size = passages.first().and_then(|first| first.output.as_ref().or(first.input.as_ref()));
    let unfolded = (UNFOLDED_LINES / size.map_or(1, |record| record.types.len().max(1))).max(1);
    let failed: Vec<_> = (0..passages.len()).filter(|&at| matches!(passages[at].fate, Fate::Error { .. })).collect();
    let (total, errors_only, shown) = (passages.len(), RwSignal::new(false), RwSignal::new(PAGE));
    let filter = (!failed.is_empty()).then(|| {
        let label = format!("Errors only ({})", failed.len());
        view! { <label><input type="checkbox" bind:checked=errors_only />{label}</label> }
    });
    let listed = Memo::new(move |_| if errors_only.get() { failed.clone() } else { (0..total).collect() });
    let record = move |at: usize| view! { <Record passage=passages[at].clone() lens unfolded={at < unfolded} /> };
    view! {
        <div class="records" class:one-sided=!has_input>
            <div class="record-columns">{has_input.then(|| view! { <h3>"Input"</h3> })}<h3>"Output"</h3>{filter}</div>
            <For each=move || listed.get().into_iter().take(shown.get()) key=|at| *at children=record />
            <Show when=move || shown.get() < listed.read().len()>
                <button type="button" class="btn small" on:click=move |_| *shown.write() += PAGE>
                    "Show more records"
                </button>
            </Show>
        </div>
    }
    .into_any()
}

#[component]
fn Record(passage: Passage, lens: Lens, unfolded: bool) -> impl IntoView {
    let open = RwSignal::new(unfolded);
    let (before, after) = sides(&passage, false);
    let glimpse = glimpse(before.as_ref().or(after.as_ref()).map_or(&[], Vec::as_slice));
    let tally = [(&after, Difference::Added), (&after, Difference::Changed), (&before, Difference::Removed)];
    let tally = tally.map(|(lines, difference)| {
        let count = lines.iter().flatten().filter(|line| line.difference == Some(difference)).count();
        (count > 0).then(
            || view! { <span class="tally" data-difference=difference.name()>{count}" "{difference.name()}</span> },
        )
    });
    let (label, fate) = (passage.label.clone(), fate(&passage.fate));
    let body = move || {
        let (before, after) = open.get().then(|| sides(&passage, lens.attributes.get()))?;
        let changes_only = lens.changes_only.get() && before.is_some() && after.is_some();
        let side = |name, mut lines: Vec<Line>| {
            lines.retain(|line| !changes_only || line.difference.is_some());
            view! {
                <div class="record-side" role="group" aria-label=name>{lines.into_iter().map(line).collect_view()}</div>
            }
        };
        let error = match passage.fate.clone() {
            Fate::Error { message, .. } => Some(view! { <p class="record-error">{message}</p> }),
            _ => None,
        };
        Some(view! {
            <div class="record-sides">
                {error}
                {before.map(|lines| side("Input", lines))}
                {after.map(|lines| side("Output", lines))}
            </div>
        })
    };
    view! {
        <article class="record" aria-label=label.clone()>
            <button
                type="button"
                aria-expanded=move || open.get().to_string()
                on:click=move |_| open.update(|open| *open = !*open)
            >
                <span class="record-start">
                    <Icon icon=LuChevronRight />
                    <strong>{label.clone()}</strong>
                    <span class="glimpse truncate">{glimpse}</span>
                </span>
                <span class="record-end">{fate}{tally}</span>
            </button>
            {body}
        </article>
    }
    .into_any()
}

fn sides(passage: &Passage, with_attributes: bool) -> (Option<Vec<Line>>, Option<Vec<Line>>) {
    let lines = |record: &RecordView| {
        let attributes = if with_attributes { attribute_lines(record) } else { Vec::new() };
        [attributes, field_lines(record)].concat()
    };
    let (mut before, mut after) = (passage.input.as_ref().map(lines), passage.output.as_ref().map(lines));
    if let (Some(before), Some(after)) = (&mut before, &mut after) {
        mark_differences(before, after, Difference::Removed);
        mark_differences(after, before, Difference::Added);
    }
    (before, after)
}

fn glimpse(lines: &[Line]) -> String {
    let texts =
        lines.iter().filter_map(|line| if let Content::Text(text) = &line.content { Some(&**text) } else { None });
    texts.take(FIELDS_IN_GLIMPSE).collect::<Vec<_>>().join(" · ")
}

fn fate(fate: &Fate) -> AnyView {
    let (tone, text) = match fate {
        Fate::Output(output) => match output_label(output) {
            Some(EVENT_OUTPUT) => (Tone::Warning, "Event".to_owned()),
            Some(label) => (Tone::Accent, format!("Output {label}")),
            None => (Tone::Neutral, "Passed on".to_owned()),
        },
        Fate::Error { code, .. } => (Tone::Danger, format!("Error {code}")),
        Fate::Accepted => (Tone::Neutral, "Accepted; a preview writes nothing".to_owned()),
        Fate::AcceptedOrDiscarded => (Tone::Warning, "Accepted or discarded".to_owned()),
        Fate::Dropped => (Tone::Warning, "No output".to_owned()),
    };
    view! { <Badge tone>{text}</Badge> }.into_any()
}

fn line(Line { path, depth, name, type_name, content, difference }: Line) -> impl IntoView {
    let (is_note, text) = match content {
        Content::Text(text) => (false, text),
        Content::Note(text) | Content::Container(text) => (true, text),
    };
    view! {
        <div class="line" data-path=path.clone() data-difference=difference.map(Difference::name)>
            <span class="line-name truncate" title=path.clone() style:padding-left=format!("{}px", depth * 14)>
                {name}
            </span>
            <span class="line-value" class:note=is_note>{text}</span>
            <span class="line-type">{type_name}</span>
        </div>
    }
}
