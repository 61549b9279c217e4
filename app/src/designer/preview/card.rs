//! One record's fields, with their types, as a tree that folds.

use std::collections::HashSet;
use std::sync::Arc;

use icondata_lu::LuChevronRight;
use leptos::prelude::*;
use millrace_protocol::RecordView;

use super::lines::{Content, Difference, Line, Side, beginning, shortened};
use crate::kit::{Icon, format};

const LINES_AT_ONCE: usize = 200;
const FIRST_CHARACTERS: usize = 200;
const MORE_CHARACTERS: usize = 20_000;
const NAME_CHARACTERS: usize = 200;

/// How far the reader has opened a record. Its input and its output share this.
#[derive(Clone, Copy)]
pub struct Unfolding {
    folded: RwSignal<HashSet<String>>,
    limit: RwSignal<usize>,
}

impl Unfolding {
    pub fn new() -> Self {
        Self { folded: RwSignal::default(), limit: RwSignal::new(LINES_AT_ONCE) }
    }

    /// The lines in view, and one more if there is one.
    pub fn lines(self, side: Side, with_attributes: bool, changes_only: bool) -> Vec<Line> {
        let (folded, limit) = (self.folded.get(), self.limit.get() + 1);
        let attributes =
            side.attributes().filter(|line| if changes_only { line.difference.is_some() } else { with_attributes });
        match changes_only {
            true => attributes.chain(side.changed_fields()).take(limit).collect(),
            false => attributes.chain(side.fields(move |path| folded.contains(path))).take(limit).collect(),
        }
    }
}

/// A record by itself: its header attributes, then its fields.
#[component]
pub fn RecordCard(record: RecordView) -> impl IntoView {
    let (record, unfolding) = (Arc::new(record), Unfolding::new());
    let lines = Memo::new(move |_| unfolding.lines(Side::alone(&record), true, false));
    view! { <div class="record-card"><Lines name="Record" lines unfolding /></div> }.into_any()
}

#[component]
pub fn Lines(
    name: &'static str,
    lines: Memo<Vec<Line>>,
    unfolding: Unfolding,
    /// Whether the members of a container are among the lines.
    #[prop(into, default = true.into())]
    is_tree: Signal<bool>,
) -> impl IntoView {
    let shown = move || {
        let is_tree = is_tree.get();
        lines.get().into_iter().take(unfolding.limit.get()).map(move |line| (line, is_tree))
    };
    let more = move |_| *unfolding.limit.write() += LINES_AT_ONCE;
    let has_more = move || lines.read().len() > unfolding.limit.get();
    view! {
        <div class="record-side" role="group" aria-label=name>
            <For each=shown key=Clone::clone children=move |(own, is_tree)| line(own, is_tree.then_some(unfolding)) />
            <Show when=has_more>
                <button type="button" class="btn small" on:click=more>"Show more fields"</button>
            </Show>
        </div>
    }
    .into_any()
}

/// Says in a sign, and in words, what the colour says.
pub fn sign(difference: Difference) -> impl IntoView {
    view! { <span class="sign" role="img" aria-label=difference.name() title=difference.name()></span> }
}

fn line(Line { path, depth, name, type_name, content, difference }: Line, tree: Option<Unfolding>) -> impl IntoView {
    let name = shortened(&name, NAME_CHARACTERS);
    let name = match tree.filter(|_| matches!(content, Content::Container(_))) {
        Some(unfolding) => fold_button(name, path.clone(), unfolding.folded),
        None => name.into_any(),
    };
    let (is_note, value) = match content {
        Content::Text(text) if beginning(&text, FIRST_CHARACTERS).is_some() => (false, long_text(text)),
        Content::Text(text) => (false, text.into_any()),
        Content::Note(note) => (true, note.into_any()),
        Content::Container(size) => (true, size.into_any()),
    };
    let title = shortened(&path, NAME_CHARACTERS);
    view! {
        <div class="line" data-path=path data-difference=difference.map(Difference::name)>
            {difference.map(sign)}
            <span class="line-name truncate" title=title style:padding-left=format!("{}px", depth * 18)>{name}</span>
            <span class="line-value" class:note=is_note>{value}</span>
            <span class="line-type">{type_name}</span>
        </div>
    }
}

fn fold_button(name: String, path: String, folded: RwSignal<HashSet<String>>) -> AnyView {
    let own = path.clone();
    let toggle = move |_| {
        let mut folded = folded.write();
        if !folded.remove(&path) {
            folded.insert(path.clone());
        }
    };
    view! {
        <button type="button" aria-expanded=move || (!folded.read().contains(&own)).to_string() on:click=toggle>
            <Icon icon=LuChevronRight />
            {name}
        </button>
    }
    .into_any()
}

fn long_text(text: String) -> AnyView {
    let (length, shown) = (text.chars().count(), RwSignal::new(FIRST_CHARACTERS));
    let rest = move || length.saturating_sub(shown.get());
    view! {
        {move || beginning(&text, shown.get()).unwrap_or(&text).to_owned()}
        <Show when=move || rest() != 0>
            <button type="button" class="rest" on:click=move |_| *shown.write() += MORE_CHARACTERS>
                "… "{move || format::plural(rest(), "more character")}
            </button>
        </Show>
    }
    .into_any()
}
