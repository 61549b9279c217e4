//! The range of time that charts show. It lives in the address, so that a link shows the same.

use icondata_lu::LuZoomOut;
use leptos::prelude::*;
use millrace_protocol::{History, HistoryQuery};

use crate::api::Remote;
use crate::kit::{IconButton, format, now_ms};
use crate::page::Address;

const RANGE: &str = "range";
const FROM: &str = "from";
const TO: &str = "to";
const LATEST_RUN: &str = "run";
const CUSTOM: &str = "custom";
const HOUR: u32 = 3600;
/// What the address calls each, its label, and its seconds.
const PRESETS: [(&str, &str, u32); 8] = [
    ("5m", "Last 5 minutes", 300),
    ("", "Last 15 minutes", 900),
    ("1h", "Last hour", HOUR),
    ("6h", "Last 6 hours", 6 * HOUR),
    ("24h", "Last 24 hours", 24 * HOUR),
    ("7d", "Last 7 days", 7 * 24 * HOUR),
    ("30d", "Last 30 days", 30 * 24 * HOUR),
    ("1y", "Last year", 365 * 24 * HOUR),
];

pub fn query(address: Address) -> HistoryQuery {
    let (range, none) = (address.get(RANGE).unwrap_or_default(), HistoryQuery::default());
    match time(address, FROM) {
        Some(from) => HistoryQuery { from: Some(from), to: time(address, TO), ..none },
        None if range == LATEST_RUN => HistoryQuery { latest_run: Some(true), ..none },
        None => {
            HistoryQuery { seconds: PRESETS.iter().find(|preset| preset.0 == range).map(|preset| preset.2), ..none }
        }
    }
}

/// With no end, the range runs to the present and keeps up with it.
pub fn show(address: Address, from: i64, to: Option<i64>) {
    address.set(&[(RANGE, ""), (FROM, &from.to_string()), (TO, &to.map(|to| to.to_string()).unwrap_or_default())]);
}

fn time(address: Address, key: &str) -> Option<i64> {
    address.get(key)?.parse().ok()
}

#[component]
pub fn RangeControl(address: Address, history: Remote<History>, #[prop(optional)] has_runs: bool) -> impl IntoView {
    let chosen = Memo::new(move |_| match time(address, FROM) {
        Some(_) => CUSTOM.to_owned(),
        None => address.get(RANGE).unwrap_or_default(),
    });
    let shown = move || {
        let shown = history.value.with_untracked(|history| history.as_ref().map(|history| (history.from, history.to)));
        shown.unwrap_or((now_ms() - 900_000, now_ms()))
    };
    let choose = move |event| match event_target_value(&event).as_str() {
        CUSTOM => show(address, shown().0, Some(shown().1)),
        preset => address.set(&[(RANGE, preset), (FROM, ""), (TO, "")]),
    };
    let zoom_out = move || {
        let (from, to) = shown();
        let length = to - from;
        let end = to + length;
        show(address, (end.min(now_ms()) - 3 * length).max(0), (end < now_ms()).then_some(end));
    };
    let presets = PRESETS.iter().map(|&(value, label, _)| (value, label));
    let options = has_runs.then_some((LATEST_RUN, "Latest run")).into_iter().chain(presets).chain([(CUSTOM, "Custom")]);
    let option = move |(value, label): (&'static str, &'static str)| {
        view! { <option value=value prop:selected=move || *chosen.read() == value>{label}</option> }
    };
    view! {
        <select class="input filter" aria-label="Time range" on:change=choose>{options.map(option).collect_view()}</select>
        {move || (*chosen.read() == CUSTOM).then(|| untrack(|| custom(address)))}
        <IconButton icon=LuZoomOut label="Zoom out" on_click=zoom_out />
    }
    .into_any()
}

fn custom(address: Address) -> AnyView {
    let field = |key: &'static str, label: &'static str| {
        let text = RwSignal::new(String::new());
        let stated = Memo::new(move |_| time(address, key));
        Effect::new(move |_| {
            text.set(stated.get().map(|at| format::date_time(at).replace(' ', "T")).unwrap_or_default())
        });
        let hint = (key == TO).then_some("Leave it empty to follow the present");
        let input = view! {
            <label title=hint>
                {label}
                <input class="input" type="datetime-local" step="1" required=key == FROM bind:value=text />
            </label>
        };
        // A time that names no zone is read as local.
        let read =
            move || Some(js_sys::Date::parse(&text.get_untracked())).filter(|at| at.is_finite()).map(|at| at as i64);
        (input.into_any(), read)
    };
    let ((from_input, from), (to_input, to)) = (field(FROM, "From"), field(TO, "To"));
    let apply = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        if let Some(from) = from() {
            show(address, from, to());
        }
    };
    view! { <form on:submit=apply>{from_input}{to_input}<button class="btn">"Apply"</button></form> }.into_any()
}
