//! All the charts of one thing, under their controls. They share a range and a cursor.

use leptos::prelude::*;
use millrace_protocol::History;

use super::chart::LineChart;
use super::range;
use crate::api::Remote;
use crate::kit::{Banner, Tone, format};
use crate::page::{Address, loaded};

/// The children are the controls.
#[component]
pub fn Board(address: Address, history: Remote<History>, children: Children) -> impl IntoView {
    let on_zoom = Callback::new(move |(from, to)| range::show(address, from, Some(to)));
    let cursor = RwSignal::new(None);
    let charts = move |history: Memo<History>| {
        let chart = move |index| view! { <LineChart history index cursor on_zoom /> }.into_any();
        let charts: Vec<_> = (0..history.read_untracked().charts.len()).map(chart).collect();
        let many = charts.len() >= 3;
        view! { {problem(history)} <div class="chart-grid" class:many=many>{charts}</div> }.into_any()
    };
    let is_live = Memo::new(move |_| history.error.read().is_none() && history.with(|own| own.is_live) == Some(true));
    let live = move || is_live.get().then(|| view! { <span class="chart-live">"Live"</span> });
    let step =
        move || history.with(|history| format!("Steps of {}. Drag across a chart to zoom.", format::age(history.step)));
    view! {
        <section class="charts" aria-label="Charts">
            <div class="chart-controls">{children()}<span class="muted">{step}</span>{live}</div>
            {loaded(history, charts)}
        </section>
    }
    .into_any()
}

/// Says so when the latest values are not being stored.
pub fn problem(history: Memo<History>) -> AnyView {
    let has_problem = Memo::new(move |_| history.read().problem.is_some());
    let text = move || history.read().problem.clone();
    let banner = move || view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> }.into_any();
    (move || has_problem.get().then(banner)).into_any()
}
