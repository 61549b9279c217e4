//! A list to search and choose from without leaving the keyboard: the palette, and the canvas's own lists.

use std::sync::Arc;

use icondata_lu::LuSearch;
use leptos::html;
use leptos::prelude::*;
use web_sys::{Event, KeyboardEvent, PointerEvent, ScrollIntoViewOptions, ScrollLogicalPosition};

use super::Keys;
use crate::canvas::{Face, Point, StageIcon};
use crate::kit::Icon;

/// How many rows Page Up and Page Down pass.
const PAGE: usize = 8;

#[derive(Clone)]
pub struct Choices {
    pub title: String,
    /// Shown in the empty search box.
    pub hint: &'static str,
    /// The point of the window to open at. Without one, the list opens as a dialog does.
    pub at: Option<Point>,
    pub choices: Vec<Choice>,
}

#[derive(Clone)]
pub enum Glyph {
    Icon(icondata_core::Icon),
    Stage(Face),
}

#[derive(Clone)]
pub struct Choice {
    pub label: String,
    pub detail: String,
    pub glyph: Glyph,
    pub keys: Option<&'static str>,
    pub obstacle: Option<&'static str>,
    pub run: Arc<dyn Fn() + Send + Sync>,
}

impl Choice {
    pub fn new(label: impl Into<String>, glyph: Glyph, run: impl Fn() + Send + Sync + 'static) -> Self {
        Self { label: label.into(), detail: String::new(), glyph, keys: None, obstacle: None, run: Arc::new(run) }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

/// How well something answers a search, if it does. Lower is better.
pub fn rank(search: &str, label: &str, detail: &str) -> Option<usize> {
    let (search, label) = (search.trim().to_lowercase(), label.to_lowercase());
    let holds_words = |text: &str| search.split_whitespace().all(|word| text.contains(word));
    let whole = format!("{label} {}", detail.to_lowercase());
    [label == search, label.starts_with(&search), holds_words(&label), holds_words(&whole)]
        .iter()
        .position(|&fits| fits)
}

#[component]
pub fn Chooser(id: String, list: Choices, on_close: Callback<()>) -> impl IntoView {
    let Choices { title, hint, at, choices } = list;
    let (id, choices, dialog) = (StoredValue::new(id), StoredValue::new(choices), NodeRef::<html::Dialog>::new());
    let (search, active) = (RwSignal::new(String::new()), RwSignal::new(0_usize));
    let found = Memo::new(move |_| matching(&choices.read_value(), &search.read()));
    let row_id = move |row: usize| format!("{}-{row}", id.read_value());
    Effect::new(move |_| dialog.get().map(|dialog| dialog.show_modal()));

    // Closing gives the focus back first, so that what is chosen can take it from there.
    let close = move || {
        dialog.get_untracked().inspect(|dialog| dialog.close());
        on_close.run(());
    };
    let pick = move |row: usize| {
        let choice = found.read_untracked().get(row).map(|&at| choices.read_value()[at].clone());
        if let Some(choice) = choice.filter(|choice| choice.obstacle.is_none()) {
            close();
            untrack(|| (choice.run)());
        }
    };
    let go_to = move |row: usize| {
        active.set(row);
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        if let Some(row) = document().get_element_by_id(&row_id(row)) {
            row.scroll_into_view_with_scroll_into_view_options(&options);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        event.stop_propagation();
        let (row, rows) = (active.get_untracked(), found.read_untracked().len().max(1));
        match event.key().as_str() {
            _ if event.is_composing() => return,
            "ArrowDown" => go_to((row + 1) % rows),
            "ArrowUp" => go_to((row + rows - 1) % rows),
            "PageDown" => go_to((row + PAGE).min(rows - 1)),
            "PageUp" => go_to(row.saturating_sub(PAGE)),
            "Enter" => pick(row),
            "Tab" => {}
            _ => return,
        }
        event.prevent_default();
    };
    let on_input = move |event: Event| {
        search.set(event_target_value(&event));
        go_to(0);
    };
    // The backdrop counts as the dialog itself, which its content otherwise covers.
    let press_outside = move |event: PointerEvent| {
        if event.target() == event.current_target() {
            close();
        }
    };
    let row = move |(row, at): (usize, usize)| {
        let Choice { label, detail, glyph, keys, obstacle, .. } = choices.read_value()[at].clone();
        view! {
            <li
                id=row_id(row)
                role="option"
                aria-selected=move || (active.get() == row).to_string()
                aria-disabled=obstacle.map(|_| "true")
                on:pointermove=move |_| active.maybe_update(|active| std::mem::replace(active, row) != row)
                on:click=move |_| pick(row)
            >
                {match glyph {
                    Glyph::Icon(icon) => view! { <Icon icon /> }.into_any(),
                    Glyph::Stage(face) => view! { <StageIcon shapes=face.icon role=face.role /> }.into_any(),
                }}
                <span class="truncate">{label}</span>
                <small class="truncate">{obstacle.map_or(detail, str::to_owned)}</small>
                {keys.map(|keys| view! { <Keys keys /> })}
            </li>
        }
    };
    let is_empty = move || found.read().is_empty();
    view! {
        <dialog
            node_ref=dialog
            class="chooser"
            class:at-point=at.is_some()
            style=at.map(|at| format!("--x: {}px; --y: {}px", at.x, at.y))
            aria-label=title.clone()
            on:cancel=move |_: Event| close()
            on:keydown=on_key
            on:pointerdown=press_outside
        >
            <label>
                <Icon icon=LuSearch />
                <input
                    role="combobox"
                    autocomplete="off"
                    spellcheck="false"
                    placeholder=hint
                    aria-label=hint
                    aria-expanded=move || (!is_empty()).to_string()
                    aria-controls=id.get_value()
                    aria-activedescendant=move || (!is_empty()).then(|| row_id(active.get()))
                    on:input=on_input
                />
            </label>
            <ul
                id=id.get_value()
                role="listbox"
                aria-label=title.clone()
                hidden=is_empty
                on:mousedown=|event| event.prevent_default()
            >
                {move || found.get().into_iter().enumerate().map(row).collect_view()}
            </ul>
            <p role="status">{move || is_empty().then_some("Nothing matches.")}</p>
        </dialog>
    }
    .into_any()
}

/// The places of the choices that answer a search, best first.
fn matching(choices: &[Choice], search: &str) -> Vec<usize> {
    let ranked = |(at, choice): (usize, &Choice)| Some((rank(search, &choice.label, &choice.detail)?, at));
    let mut found: Vec<_> = choices.iter().enumerate().filter_map(ranked).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, at)| at).collect()
}
