//! One chart. The lines are an SVG that stretches to its box; the labels are HTML, so that they do not stretch.
//!
//! To a keyboard and a screen reader it is a slider over time, which reads out the values at each step.

use leptos::html;
use leptos::prelude::*;
use millrace_protocol::History;
use web_sys::{KeyboardEvent, PointerEvent};

use super::Clock;
use super::axes::{self, DIVISIONS};
use super::plot::Plot;
use crate::kit::format;

const PAGE_STEPS: usize = 10;

/// `cursor` is a time, which charts may share. With `on_zoom`, a range can be chosen by dragging or with Shift.
#[component]
pub fn LineChart(
    history: Memo<History>,
    index: usize,
    cursor: RwSignal<Option<i64>>,
    #[prop(optional)] on_zoom: Option<Callback<(i64, i64)>>,
    #[prop(optional)] clock: Clock,
) -> impl IntoView {
    let plot = Memo::new(move |_| Plot::new(&history.read(), index, clock.clone()));
    let chart = plot.read_untracked().chart.clone();
    let pointed = move || plot.with(|plot| plot.index_of(cursor.get()?));
    // Where a drag began.
    let anchor = RwSignal::new(None::<i64>);
    let area = NodeRef::<html::Div>::new();

    let follow = move |event: PointerEvent| {
        let Some(rect) = area.get_untracked().map(|area| area.get_bounding_client_rect()) else { return };
        cursor.set(Some(plot.read_untracked().time_at((event.client_x() as f64 - rect.left()) / rect.width())));
    };
    let press = move |event: PointerEvent| {
        if let (Some(area), Some(_), 0) = (area.get_untracked(), on_zoom, event.button()) {
            let _ = area.set_pointer_capture(event.pointer_id());
            follow(event);
            anchor.set(cursor.get_untracked());
        }
    };
    let chosen = move || {
        let (one, other) = (anchor.get()?, cursor.get()?);
        (one != other).then(|| (one.min(other), one.max(other) + plot.read().step))
    };
    let zoom = move || {
        let range = untrack(chosen);
        anchor.set(None);
        if let (Some(on_zoom), Some(range)) = (on_zoom, range) {
            on_zoom.run(range);
        }
    };
    let leave = move || {
        anchor.set(None);
        cursor.set(None);
    };
    let position = move || pointed().or_else(|| plot.read().latest()).unwrap_or(0);
    let on_key = move |event: KeyboardEvent| {
        let (now, plot) = (untrack(position), plot.get_untracked());
        let next = match event.key().as_str() {
            "ArrowLeft" | "ArrowDown" => now.saturating_sub(1),
            "ArrowRight" | "ArrowUp" => now + 1,
            "PageDown" => now.saturating_sub(PAGE_STEPS),
            "PageUp" => now + PAGE_STEPS,
            "Home" => 0,
            "End" => usize::MAX,
            "Enter" => return zoom(),
            "Escape" => return leave(),
            _ => return,
        };
        event.prevent_default();
        // The designer moves its selection by the same keys.
        event.stop_propagation();
        let is_choosing = event.shift_key() && on_zoom.is_some();
        anchor.set(is_choosing.then(|| anchor.get_untracked().unwrap_or(plot.start_of(now))));
        cursor.set(Some(plot.start_of(next.min(plot.steps() - 1))));
    };

    let entry = |(number, name): (usize, String)| {
        let value = move || plot.with(|plot| Some(plot.reading(number, pointed().or_else(|| plot.current())?)));
        let total = move || {
            let total = plot.with(|plot| plot.chart.lines[number].total.filter(|_| plot.latest().is_some()));
            total.filter(|_| on_zoom.is_some()).map(|total| format!("{} in all", format::count(total)))
        };
        view! { <li class=format!("series-{number}")>{name}<strong>{value}</strong><small>{total}</small></li> }
    };
    let legend = chart.lines.iter().map(|line| line.name.clone()).enumerate().map(entry).collect_view();
    let line = |number| view! { <path class=format!("series-{number}") d=move || plot.read().path(number, false) /> };
    // The first line lies over the third and later, which are mostly at zero.
    let lines = (2..chart.lines.len()).rev().chain(0..chart.lines.len().min(2)).map(line).collect_view();
    let shares = || (0..=DIVISIONS).rev().map(|tick| f64::from(tick) / f64::from(DIVISIONS));
    let level = |share| view! { <span>{move || axes::level(chart.unit, plot.read().ceiling * share)}</span> };
    let grid: String = shares().map(|share| format!("M0,{}H100", share * 100.0)).collect();
    let times = move || {
        let plot = plot.read();
        let time = |(at, label)| view! { <span style=format!("left: {:.2}%", plot.x(at))>{label}</span> };
        axes::times(&plot.clock, plot.from, plot.to).into_iter().map(time).collect_view()
    };
    let marks = move || {
        let plot = plot.read();
        let band = chosen().map(|(from, to)| {
            let style = format!("left: {:.2}%; right: {:.2}%", plot.x(from).max(0.0), 100.0 - plot.x(to));
            view! { <div class="chart-band" style=style></div> }
        });
        let line = pointed().map(|index| {
            let (style, time) = (format!("--x: {:.2}%", plot.middle_of(index)), plot.start_of(index));
            let moment = axes::moment(&plot.clock, time, plot.step);
            view! { <div class="chart-cursor" style=style><span>{moment}</span></div> }
        });
        let note = plot.latest().is_none().then(|| view! { <p class="chart-note">"No data in this range"</p> });
        (band, line, note).into_any()
    };
    view! {
        <figure class="chart" aria-label=chart.title.clone()>
            <figcaption class="spread"><h2>{chart.title.clone()}</h2><ul class="legend">{legend}</ul></figcaption>
            <div class="chart-levels" aria-hidden="true">{shares().map(level).collect_view()}</div>
            <div
                class="chart-area"
                node_ref=area
                on:pointerdown=press
                on:pointermove=follow
                on:pointerup=move |_| zoom()
                on:pointerleave=move |_| leave()
            >
                <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=format!("{} chart", chart.title)>
                    <path class="chart-rules" d=grid />
                    <path class="chart-fill" d=move || plot.read().path(0, true) />
                    {lines}
                </svg>
                {marks}
                <div
                    role="slider"
                    tabindex="0"
                    aria-label=format!("{} over time", chart.title)
                    aria-valuemin="0"
                    aria-valuemax=move || plot.read().steps() - 1
                    aria-valuenow=position
                    aria-valuetext=move || plot.read().describe(position())
                    on:keydown=on_key
                    on:focus=move |_| cursor.set(Some(untrack(|| plot.read().start_of(position()))))
                    on:blur=move |_| if anchor.get_untracked().is_none() { leave() }
                ></div>
            </div>
            <div class="chart-times" aria-hidden="true">{times}</div>
        </figure>
    }
    .into_any()
}
