//! Records per second over a run's last minutes.
//!
//! The lines are an SVG that stretches to its box, in percentages. The labels are HTML, so that they do not stretch.

use leptos::html;
use leptos::prelude::*;
use millrace_protocol::{JobMetrics, MetricSample};
use web_sys::PointerEvent;

use crate::kit::format;

/// The label and the class of each line, in the order of [`Point::rates`].
const SERIES: [(&str, &str); 3] = [("Input", "series-input"), ("Output", "series-output"), ("Errors", "series-error")];
const DIVISIONS: u32 = 4;

#[component]
pub fn ThroughputChart(metrics: Memo<JobMetrics>, running: Signal<bool>) -> impl IntoView {
    let plot = Memo::new(move |_| Plot::new(&metrics.read().samples));
    let area = NodeRef::<html::Div>::new();
    let pointer = RwSignal::new(None);
    let follow = move |event: PointerEvent| {
        let rect = area.get().map(|area| area.get_bounding_client_rect());
        pointer.set(rect.map(|rect| 100.0 * (event.client_x() as f64 - rect.left()) / rect.width()));
    };
    let hovered = Memo::new(move |_| plot.read().nearest(pointer.get()?));
    // A memo, not a closure: an effect that reads `hovered` and then `plot` misses a change that leaves `hovered` as it is.
    let shown =
        Memo::new(move |_| hovered.get().or_else(|| plot.read().points.last().copied().filter(|_| running.get())));

    let legend = SERIES.into_iter().enumerate().map(|(index, (label, class))| {
        let rate = move || shown.get().map(|point| format!("{}/s", format::compact(point.rates[index])));
        view! { <li class=class>{label}<strong>{rate}</strong></li> }
    });
    let lines = SERIES.into_iter().enumerate().map(|(index, (_, class))| {
        view! { <polyline class=class points=move || plot.read().line(index) /> }
    });
    let ticks = || (0..=DIVISIONS).map(|tick| f64::from(tick) / f64::from(DIVISIONS));
    let levels = ticks().rev().map(|share| view! { <span>{move || plot.read().level(share)}</span> });
    let times = ticks().map(|share| view! { <span>{move || plot.read().time(share)}</span> });
    let grid = ticks().map(|share| view! { <line x1="0" x2="100" y1=share * 100.0 y2=share * 100.0 /> });
    let cursor = move || {
        // `plot` is read first, for the reason above.
        let (plot, point) = (plot.read(), hovered.get()?);
        let style = format!("left: {:.2}%", plot.x(point.at));
        Some(view! { <div class="chart-cursor" style=style><span>{format::clock_time(point.at)}</span></div> })
    };
    let waiting =
        move || if running.get() { "Waiting for the first counts…" } else { "Rates appear once the job runs." };
    view! {
        <figure class="chart">
            <figcaption class="spread">
                <h2>"Throughput " <span class="muted">"records per second"</span></h2>
                <ul class="legend">{legend.collect_view()}</ul>
            </figcaption>
            <div class="chart-levels" aria-hidden="true">{levels.collect_view()}</div>
            <div class="chart-area" node_ref=area on:pointermove=follow on:pointerleave=move |_| pointer.set(None)>
                <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="Throughput chart">
                    {grid.collect_view()}
                    <polygon points=move || format!("0,100 {} 100,100", plot.read().line(0)) />
                    {lines.collect_view()}
                </svg>
                {cursor}
                {move || plot.read().points.is_empty().then(|| view! { <p class="chart-note">{waiting}</p> })}
            </div>
            <div class="chart-times" aria-hidden="true">{times.collect_view()}</div>
        </figure>
    }
    .into_any()
}

#[derive(Clone, Copy, PartialEq)]
struct Point {
    at: i64,
    rates: [f64; 3],
}

#[derive(PartialEq)]
struct Plot {
    points: Vec<Point>,
    /// The rate at the top of the chart.
    ceiling: f64,
}

impl Plot {
    fn new(samples: &[MetricSample]) -> Self {
        let mut points = Vec::new();
        for [from, to] in samples.array_windows().filter(|[from, to]| to.at > from.at) {
            let seconds = (to.at - from.at) as f64 / 1000.0;
            let (old, new) = (from.records, to.records);
            let rates = [(old.input, new.input), (old.output, new.output), (old.error, new.error)]
                .map(|(old, new)| new.saturating_sub(old) as f64 / seconds);
            // A run of one interval is a line too.
            if points.is_empty() {
                points.push(Point { at: from.at, rates });
            }
            points.push(Point { at: to.at, rates });
        }
        let peak = points.iter().flat_map(|point| point.rates).fold(0.0, f64::max);
        Self { points, ceiling: round_step(peak / f64::from(DIVISIONS)) * f64::from(DIVISIONS) }
    }

    /// The first moment, and the milliseconds from it to the last.
    fn period(&self) -> Option<(i64, f64)> {
        let (first, last) = (self.points.first()?, self.points.last()?);
        Some((first.at, (last.at - first.at) as f64))
    }

    fn x(&self, at: i64) -> f64 {
        self.period().map_or(0.0, |(start, length)| 100.0 * (at - start) as f64 / length)
    }

    fn line(&self, series: usize) -> String {
        let y = |point: &Point| 100.0 - 100.0 * point.rates[series] / self.ceiling;
        self.points.iter().map(|point| format!("{:.2},{:.2} ", self.x(point.at), y(point))).collect()
    }

    fn level(&self, share: f64) -> Option<String> {
        self.period().map(|_| format::compact(self.ceiling * share))
    }

    /// A short run is labelled at its ends only, or the same second would be repeated.
    fn time(&self, share: f64) -> Option<String> {
        let (start, length) = self.period()?;
        let labelled = share.fract() == 0.0 || length >= 1000.0 * f64::from(DIVISIONS);
        labelled.then(|| format::clock_time(start + (length * share) as i64))
    }

    fn nearest(&self, x: f64) -> Option<Point> {
        let distance = |point: &Point| (self.x(point.at) - x).abs();
        self.points.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

/// The smallest round number that is not below `step`, and at least 1.
fn round_step(step: f64) -> f64 {
    let power = 10f64.powf(step.max(1.0).log10().floor());
    [1.0, 1.5, 2.0, 3.0, 5.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|round| *round >= step)
        .unwrap_or(10.0 * power)
}
