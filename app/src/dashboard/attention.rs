//! All that needs attention, kind by kind, or the word that nothing does.

use icondata_lu::LuCircleCheck;
use leptos::prelude::*;
use millrace_protocol::{Concern, Dashboard, Page};

use super::red_jobs;
use crate::engines::engine_path;
use crate::jobs::{Actions, job_path};
use crate::kit::*;
use crate::page::rows;
use crate::schedules::schedule_path;
use crate::sequences::sequence_path;

struct Kind {
    title: &'static str,
    /// Where all of them are listed.
    list: &'static str,
    concerns: fn(&Dashboard) -> &Page<Concern>,
    path: fn(&str) -> String,
    /// What goes before and after a concern's age.
    age: (&'static str, &'static str),
}

const AGO: (&str, &str) = ("", " ago");
const FOR: (&str, &str) = ("For ", "");

const OPEN_ALERTS: &str = "/alerts?state=open";

const KINDS: [Kind; 5] = [
    Kind {
        title: "Open alerts",
        list: OPEN_ALERTS,
        concerns: |all| &all.alert_concerns,
        path: |_| OPEN_ALERTS.to_owned(),
        age: AGO,
    },
    Kind {
        title: "Engines that take no jobs",
        list: "/engines?show=attention",
        concerns: |all| &all.engine_concerns,
        path: engine_path,
        age: FOR,
    },
    Kind { title: "Waiting in the queue", list: "/queue", concerns: |all| &all.queue, path: job_path, age: FOR },
    Kind {
        title: "Schedules that missed or failed lately",
        list: "/schedules",
        concerns: |all| &all.schedule_concerns,
        path: schedule_path,
        age: AGO,
    },
    Kind {
        title: "Failed sequences",
        list: "/sequences",
        concerns: |all| &all.sequence_concerns,
        path: sequence_path,
        age: AGO,
    },
];

/// A hub that `is_new` has had nothing to go wrong, and is not told so.
pub fn panel(dashboard: Memo<Dashboard>, is_new: Memo<bool>, actions: Actions) -> AnyView {
    let is_calm = Memo::new(move |_| {
        dashboard.with(|all| all.red_jobs.total == 0 && KINDS.iter().all(|kind| (kind.concerns)(all).total == 0))
    });
    let groups = move || {
        let total = Memo::new(move |_| dashboard.read().red_jobs.total);
        let jobs = group("Jobs with a problem", "/jobs?attention=true", total, red_jobs::entries(dashboard, actions));
        let others = KINDS.iter().map(|kind| concerns(kind, dashboard)).collect_view();
        view! {
            <section class="card attention" aria-label="Needs attention">
                <h2 class="card-header">"Needs attention"</h2>
                {jobs}
                {others}
            </section>
        }
        .into_any()
    };
    let content = move || {
        match is_calm.get() {
        false => untrack(groups),
        true if is_new.get() => ().into_any(),
        true => view! {
            <section class="card all-clear">
                <Icon icon=LuCircleCheck />
                <div>
                    <h2>"Nothing needs attention"</h2>
                    <p class="muted">"No job has a problem, nothing waits, and no engine, schedule or sequence is in trouble."</p>
                </div>
            </section>
        }
        .into_any(),
    }
    };
    content.into_any()
}

fn concerns(kind: &'static Kind, dashboard: Memo<Dashboard>) -> AnyView {
    let total = Memo::new(move |_| (kind.concerns)(&dashboard.read()).total);
    let items = Signal::derive(move || (kind.concerns)(&dashboard.read()).items.clone());
    let row = move |concern: Memo<Concern>| {
        let state = move || {
            let Concern { state, is_fault, .. } = concern.get();
            view! { <StatusPill tone=if is_fault { Tone::Danger } else { Tone::Warning }>{state}</StatusPill> }
        };
        let reason = move || {
            let Concern { message, since, .. } = concern.get();
            let age = since.map(|ms| view! { <strong>{kind.age.0} <Age ms /> {kind.age.1} ": "</strong> });
            view! { <div class="problem-line">{age}{message}</div> }
        };
        let (path, name) =
            ((kind.path)(&concern.read().about.id), Signal::derive(move || concern.read().about.name.clone()));
        entry(path, name, state.into_any(), reason.into_any(), ().into_any())
    };
    group(kind.title, kind.list, total, rows(items, |concern| &concern.about.id, row))
}

fn group(title: &'static str, list: &'static str, total: Memo<u64>, entries: AnyView) -> AnyView {
    view! {
        <div role="group" aria-label=title hidden=move || total.get() == 0>
            <h3><a href=list>{title} " " <span class="badge tone-neutral">{move || format::count(total.get())}</span></a></h3>
            <ul>{entries}</ul>
        </div>
    }
    .into_any()
}

pub fn entry(path: String, name: Signal<String>, state: AnyView, reason: AnyView, remedy: AnyView) -> AnyView {
    view! { <li><a class="truncate" href=path>{name}</a><div>{state}</div>{reason}<div class="row">{remedy}</div></li> }
        .into_any()
}
