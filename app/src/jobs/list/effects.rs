//! What became of each of many things, or would.

use leptos::prelude::*;
use millrace_protocol::Effect as Verdict;

use crate::kit::*;

const LINES_AT_ONCE: usize = 100;

#[derive(Clone)]
pub struct Line {
    pub name: String,
    /// Where it can be looked at.
    pub path: Option<String>,
    pub effect: Verdict,
    pub message: String,
}

/// A summary, and the lines with the refused ones first. `words` say that one was done, left as it was, or refused.
pub fn effects(label: &'static str, words: [&'static str; 3], lines: Vec<Line>) -> AnyView {
    let [done, unchanged, refused] = words;
    let kinds = [
        (Verdict::Refused, Tone::Danger, refused),
        (Verdict::Done, Tone::Success, done),
        (Verdict::Unchanged, Tone::Neutral, unchanged),
    ];
    let (mut ordered, mut summary) = (Vec::new(), Vec::new());
    for (effect, tone, word) in kinds {
        let before = ordered.len();
        ordered.extend(lines.iter().filter(|line| line.effect == effect).map(|line| (line.clone(), tone, word)));
        let count = (ordered.len() - before) as u64;
        summary.extend((count > 0).then(|| format!("{word}: {}.", format::count(count))));
    }
    let tone = if lines.iter().any(|line| line.effect == Verdict::Refused) { Tone::Warning } else { Tone::Accent };
    let (total, limit, ordered) = (ordered.len(), RwSignal::new(LINES_AT_ONCE), StoredValue::new(ordered));
    let item = move |at: usize| {
        let (Line { name, path, message, .. }, tone, word) = ordered.read_value()[at].clone();
        view! {
            <li>
                <div class="spread"><a class="truncate" href=path>{name}</a><StatusPill tone>{word}</StatusPill></div>
                <div class="detail">{message}</div>
            </li>
        }
    };
    view! {
        <Banner tone><p>{if total == 0 { "There are none.".to_owned() } else { summary.join(" ") }}</p></Banner>
        <ul class="item-list effects" aria-label=label tabindex="0">
            <For each=move || 0..limit.get().min(total) key=|at| *at children=item />
            <Show when=move || limit.get() < total>
                <li>
                    <button type="button" class="btn small" on:click=move |_| *limit.write() += 5 * LINES_AT_ONCE>
                        "Show more"
                    </button>
                </li>
            </Show>
        </ul>
    }
    .into_any()
}

/// For when the button that had the focus has made way for a list.
pub fn focus_effects() {
    request_animation_frame(|| {
        let list = document().query_selector("dialog .effects").ok().flatten();
        drop(list.map(|list| wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(list).focus()));
    });
}
