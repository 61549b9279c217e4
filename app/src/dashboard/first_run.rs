//! The way from an empty hub to its first job.

use icondata_lu::{LuCircleCheck, LuCircleDashed};
use leptos::prelude::*;
use millrace_protocol::{Dashboard, EngineTally, Subject};

use crate::api::{self, Live, Remote};
use crate::kit::Icon;

/// What to do, why, the label of its link, and where that leads.
const STEPS: [[&str; 4]; 3] = [
    ["Connect an engine", "It runs pipelines, close to your data.", "Go to engines", "/engines"],
    [
        "Publish a pipeline",
        "Start from a sample or a blank canvas, or import one. Then check it in.",
        "Go to pipelines",
        "/pipelines",
    ],
    ["Run it as a job", "From then on, this page tells you when something needs you.", "Go to jobs", "/jobs"],
];

pub fn steps(dashboard: Memo<Dashboard>) -> AnyView {
    let live = Live::expect();
    let published = Remote::new(move || {
        live.track(Subject::Pipeline);
        api::pipelines::published()
    });
    let done = Memo::new(move |_| {
        [dashboard.read().engines != EngineTally::default(), published.with(|page| page.total > 0) == Some(true), false]
    });
    let step = move |(at, [title, text, label, path]): (usize, [&'static str; 4])| {
        let mark = move || match done.get()[at] {
            true => view! { <Icon icon=LuCircleCheck /><span class="sr-only">"Done: "</span> }.into_any(),
            false => view! { <Icon icon=LuCircleDashed /> }.into_any(),
        };
        let is_next = move || done.get().iter().position(|is_done| !is_done) == Some(at);
        view! {
            <li class:done=move || done.get()[at]>
                {mark}
                <div><h3>{title}</h3><p class="muted">{text}</p></div>
                <a class="btn" class:primary=is_next href=path>{label}</a>
            </li>
        }
    };
    view! {
        <section class="card first-run" aria-label="Get started">
            <h2 class="card-header">"Get started"</h2>
            <ol>{STEPS.into_iter().enumerate().map(step).collect_view()}</ol>
        </section>
    }
    .into_any()
}
