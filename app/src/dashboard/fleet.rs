//! Jobs and engines by status, and the schedules that fire next.

use leptos::prelude::*;
use millrace_protocol::{Dashboard, Upcoming};

use crate::kit::{Countdown, Tone, format};
use crate::schedules::schedule_path;

/// A label, the list's filter for it, its colour and its count.
type Figure = (&'static str, &'static str, Tone, fn(&Dashboard) -> u64);

const JOBS: &[Figure] = &[
    ("Active", "status=ACTIVE", Tone::Success, |all| all.jobs.active),
    ("Activating", "status=ACTIVATING", Tone::Accent, |all| all.jobs.activating),
    ("Deactivating", "status=DEACTIVATING", Tone::Warning, |all| all.jobs.deactivating),
    ("Inactive", "status=INACTIVE", Tone::Neutral, |all| all.jobs.inactive),
    ("Inactive error", "status=INACTIVE_ERROR", Tone::Danger, |all| all.jobs.inactive_error),
];

const ENGINES: &[Figure] = &[
    ("Available", "show=available", Tone::Success, |all| all.engines.available),
    ("Full", "show=full", Tone::Warning, |all| all.engines.full),
    ("Draining", "show=draining", Tone::Accent, |all| all.engines.draining),
    ("Offline", "show=offline", Tone::Danger, |all| all.engines.offline),
];

pub fn panels(dashboard: Memo<Dashboard>) -> AnyView {
    let upcoming = Memo::new(move |_| dashboard.read().upcoming.clone());
    let firings = move || match upcoming.get() {
        all if all.is_empty() => view! { <p class="muted">"Nothing is scheduled."</p> }.into_any(),
        all => view! { <ul>{all.into_iter().map(firing).collect_view()}</ul> }.into_any(),
    };
    view! {
        <div class="fleet">
            {figures("Jobs", "/jobs", JOBS, dashboard)}
            {figures("Engines", "/engines", ENGINES, dashboard)}
            {panel("Next firings", "/schedules?status=running", ().into_any(), firings.into_any())}
        </div>
    }
    .into_any()
}

fn figures(title: &'static str, list: &'static str, figures: &'static [Figure], dashboard: Memo<Dashboard>) -> AnyView {
    let total = move || format::count(figures.iter().map(|(.., count)| count(&dashboard.read())).sum());
    let part = |&(label, filter, tone, count): &Figure| {
        let count = Memo::new(move |_| count(&dashboard.read()));
        let slice = view! { <i class=tone.class() hidden=move || count.get() == 0 style:flex-grow=move || count.get().to_string()></i> };
        let line = view! {
            <li class:zero=move || count.get() == 0>
                <a href=format!("{list}?{filter}")>
                    <i class=tone.class()></i><span>{label}</span> " " <strong>{move || format::count(count.get())}</strong>
                </a>
            </li>
        };
        (slice.into_any(), line.into_any())
    };
    let (slices, lines): (Vec<_>, Vec<_>) = figures.iter().map(part).unzip();
    panel(title, list, total.into_any(), view! { <div class="slices">{slices}</div><ul>{lines}</ul> }.into_any())
}

fn firing(Upcoming { schedule, action, at }: Upcoming) -> AnyView {
    view! {
        <li>
            <a href=schedule_path(&schedule.id) title=schedule.name>
                <span class="truncate">{action}</span> " " <Countdown ms=at />
            </a>
        </li>
    }
    .into_any()
}

fn panel(title: &'static str, list: &'static str, total: AnyView, body: AnyView) -> AnyView {
    view! { <section class="card" aria-label=title><h2><a href=list>{title} " " <strong>{total}</strong></a></h2>{body}</section> }
        .into_any()
}
