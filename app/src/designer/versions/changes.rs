//! The differences between two documents as a list, with moves apart.

use leptos::html;
use leptos::prelude::*;
use millrace_model::diff::{Diff, Line, Move, Part, Section, Status};
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use crate::kit::{Badge, Tone, format};

/// With `selected`, a stage's name selects it, and the list follows the selection.
#[component]
pub fn Changes(diff: Diff, #[prop(optional)] selected: Option<RwSignal<Option<String>>>) -> impl IntoView {
    let count = match diff.change_count() {
        0 => "No changes".to_owned(),
        count => format::plural(count, "change"),
    };
    let moved = |Move { title, from, to, .. }| {
        view! { <li>{title}<span class="muted">{format!("{}, {} → {}, {}", from.x, from.y, to.x, to.y)}</span></li> }
    };
    let moves = (!diff.moves.is_empty()).then(|| {
        view! {
            <details class="moves">
                <summary>{format::plural(diff.moves.len(), "stage")}" moved"</summary>
                <ul>{diff.moves.into_iter().map(moved).collect_view()}</ul>
            </details>
        }
    });
    let sections = diff.sections.into_iter().map(|section| view! { <SectionCard section selected /> }).collect_view();
    view! { <div class="changes"><p class="change-count">{count}</p>{sections}{moves}</div> }.into_any()
}

#[component]
fn SectionCard(section: Section, selected: Option<RwSignal<Option<String>>>) -> impl IntoView {
    let Section { part, title, status, lines } = section;
    let (card, name) = (NodeRef::<html::Div>::new(), title.clone());
    let (heading, is_selected) = match (part, selected) {
        (Part::Stage(id), Some(selected)) => {
            let own = id.clone();
            let button =
                view! { <button type="button" on:click=move |_| selected.set(Some(id.clone()))>{title}</button> };
            (button.into_any(), Memo::new(move |_| selected.read().as_ref() == Some(&own)).into())
        }
        _ => (title.into_any(), Signal::stored(false)),
    };
    Effect::new(move || {
        if let Some(card) = card.get().filter(|_| is_selected.get()) {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            card.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
    let badge = match status {
        Status::Added => Some(view! { <Badge tone=Tone::Success>"Added"</Badge> }),
        Status::Removed => Some(view! { <Badge tone=Tone::Danger>"Removed"</Badge> }),
        Status::Changed => None,
    };
    let shown = |text: String| if text.is_empty() { "(blank)".to_owned() } else { text };
    let line = |Line { label, old, new }| {
        view! {
            <div class="change">
                <dt>{label}</dt>
                <dd>
                    {old.map(|text| view! { <del>{shown(text)}</del> })}
                    {new.map(|text| view! { <ins>{shown(text)}</ins> })}
                </dd>
            </div>
        }
    };
    view! {
        <div node_ref=card class="change-section" class:selected=is_selected role="group" aria-label=name>
            <h4>{heading}{badge}</h4>
            <dl>{lines.into_iter().map(line).collect_view()}</dl>
        </div>
    }
    .into_any()
}
